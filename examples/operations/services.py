"""Reference receivers on loopback: a ticket service, and a mail server that accepts one address.

python -m citestream.examples.operations.services
"""

import json
import re
import socket
import sqlite3
import threading
from contextlib import closing, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from aiosmtpd.controller import Controller

LOOPBACK = "127.0.0.1"


class WebService:
    """Serves `answer` at `origin`. After `stop`, `start` serves it on the same port again."""

    def __init__(self, port=0):
        self.port = port
        self._server = None

    @property
    def origin(self):
        return f"http://{LOOPBACK}:{self.port}"

    def answer(self, method, path, headers, body):
        """A status, a body and optionally headers; or None, to hang up."""
        raise NotImplementedError

    def start(self):
        self._server = ThreadingHTTPServer((LOOPBACK, self.port), _Handler)
        self._server.service = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self, *_):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    __enter__, __exit__ = start, stop


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.service.answer(self.command, self.path, self.headers, sent)
        if answer is None:
            return
        status, body, headers = (*answer, {})[:3]
        kind = "text/html; charset=utf-8" if isinstance(body, str) else "application/json"
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass


class Tickets(WebService):
    """`GET` and `PATCH /tickets/<id>`, and `GET /operations/<idempotency key>`."""

    def __init__(self, file, port=0):
        super().__init__(port)
        self.file = file
        with closing(sqlite3.connect(file)) as database:
            database.executescript("""
                CREATE TABLE IF NOT EXISTS tickets (id TEXT PRIMARY KEY, ticket TEXT);
                CREATE TABLE IF NOT EXISTS updates (key TEXT PRIMARY KEY, ticket TEXT);
                INSERT OR IGNORE INTO tickets
                VALUES ('T-42', '{"id": "T-42", "status": "open", "notes": "", "version": 1}');
            """)

    def answer(self, method, path, headers, body):
        # One transaction: an update and the record of its key are kept together or not at all.
        with closing(sqlite3.connect(self.file)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            match method, *path.split("/")[1:]:
                case "GET", "tickets", name:
                    return _found(database, "tickets WHERE id", name) or (404, {"id": name})
                case "GET", "operations", key:
                    return _found(database, "updates WHERE key", key) or (404, {"key": key})
                case "PATCH", "tickets", name if key := headers.get("Idempotency-Key"):
                    earlier = _found(database, "updates WHERE key", key)
                    return earlier or _update(database, name, key, json.loads(body))
        return 400, {"error": "No such route, or no Idempotency-Key."}


def _found(database, where, value):
    row = database.execute(f"SELECT ticket FROM {where} = ?", [value]).fetchone()
    return row and (200, json.loads(row[0]))


def _update(database, name, key, changes):
    if not (found := _found(database, "tickets WHERE id", name)):
        return 404, {"error": f"There is no ticket {name}."}
    ticket = {**found[1], **changes, "id": name, "version": found[1]["version"] + 1}
    database.execute("UPDATE tickets SET ticket = ? WHERE id = ?", [json.dumps(ticket), name])
    database.execute("INSERT INTO updates VALUES (?, ?)", [key, json.dumps(ticket)])
    return 200, ticket


class MailServer(WebService):
    """SMTP at `smtp_port` for one address. Its mailbox lookup is `GET /messages/<key>`."""

    def __init__(self, address, smtp_port=0, port=0, **smtp):
        super().__init__(port)
        self.address = address
        self.messages = []
        with socket.create_server((LOOPBACK, smtp_port)) as probe:
            self.smtp_port = probe.getsockname()[1]
        self._options = {"hostname": LOOPBACK, "server_hostname": "localhost", **smtp}
        self._smtp = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.lower() != self.address:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 Accepted"

    def answer(self, method, path, headers, body):
        if not (asked := re.fullmatch(r"/messages/(\w+)", path)):
            return 400, {"error": "No such route."}
        held = any(asked[1] in message["Message-ID"] for message in self.messages)
        return 200 if held else 404, {"key": asked[1]}

    def start(self):
        self._smtp = Controller(self, port=self.smtp_port, ready_timeout=30, **self._options)
        self._smtp.start()
        return super().start()

    def stop(self, *_):
        if self._smtp:
            self._smtp.stop()
            self._smtp = None
        super().stop()

    __enter__, __exit__ = start, stop


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        Tickets(Path(folder, "tickets.db"), port=8042) as tickets,
        MailServer("team@example.com", smtp_port=8025, port=8026) as mail,
        suppress(KeyboardInterrupt),
    ):
        print(f"Tickets at {tickets.origin}, mail on port {mail.smtp_port}. Ctrl-C stops both.")
        threading.Event().wait()
