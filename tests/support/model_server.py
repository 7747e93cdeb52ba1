"""A scripted OpenAI-compatible server on loopback, for tests and benchmarks.

    with ModelServer(delay=0.1) as server:
        server.script = lambda call: Reply(status=503) if call.number == 3 else None
        ...  # use server.url, or server.endpoint()
        assert len(server.calls) == 11

A script runs in the request's own thread, so it may block. It returns None for the default: a
valid, supported answer, made from the schema and the numbered lines that were sent. Or it returns
a dict (the answer), a str (the message's content), or a `Reply`.

Calls that ask for a judge's verdicts go to `server.judge` and `server.judged` instead. By default
the judge agrees with every statement.
"""

import json
import re
import socket
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from citestream.schemas.config import Analysts, Endpoint


@dataclass
class Reply:
    content: dict | str | None = None
    """Left out, the default answer."""
    finish: str | None = "stop"
    usage: dict | None = None
    status: int = 200
    body: object = None
    """The whole response, as JSON or bytes, in place of a completion."""
    headers: dict = field(default_factory=dict)
    hang_up: bool = False


@dataclass
class Call:
    number: int
    """From 1, in order of arrival."""
    path: str
    headers: dict
    raw: bytes
    port: int
    """The client's, which tells connections apart."""

    @cached_property
    def body(self):
        return json.loads(self.raw) if "json" in self.headers.get("content-type", "") else {}

    @cached_property
    def parts(self):
        contents = [message["content"] for message in self.body.get("messages", [])]
        listed = [[{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents]
        return [part for parts in listed for part in parts]

    @cached_property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]

    @cached_property
    def lines(self):
        return {int(n): text for n, text in re.findall(r"^\[(\d+)\] (.*)", self.text, re.MULTILINE)}

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def fields(self):
        return list(self.schema["properties"]) if self.schema else []

    @property
    def is_repair(self):
        return "item1" in self.fields

    @property
    def is_judge(self):
        return "statement1" in self.fields

    @property
    def tokens(self):
        # Never a round number, which a client may take for a cut prompt.
        count = len(self.text.encode()) // 4 + 300 * len(self.images)
        return count + 17 if count % 1000 == 0 or (count + 8) % 1024 < 16 else count

    def find(self, words):
        """The number of the first line that holds `words`."""
        return next(n for n, text in self.lines.items() if words in text)


def default_answer(call):
    """Lists hold a claim for each of the first lines, which repeats that line."""
    numbers = list(call.lines)

    def fill(node, name, n):
        if "anyOf" in node:
            return fill(node["anyOf"][0], name, n)
        if "enum" in node:
            return node["enum"][0]
        if node["type"] == "object":
            return {key: fill(child, key, n) for key, child in node["properties"].items()}
        if node["type"] == "array":
            if name == "cites":
                return [n]
            claims = "cites" in node["items"].get("properties", {})
            listed = claims or node["items"].get("type") == "integer"
            return [fill(node["items"], name, n) for n in numbers[:3]] if listed else []
        if node["type"] == "string":
            if name == "statement":
                return call.lines[n]
            listed = re.findall(r"^- (.*)", call.text, re.MULTILINE)
            first = next(iter([*call.lines.values(), *listed]), "")
            return first if name == "summary" else "unspecified"
        figure = re.search(r"\d+", call.lines.get(n, ""))
        number = int(figure[0]) if figure else n
        return {"integer": n, "number": number, "boolean": False, "null": None}[node["type"]]

    if call.schema is None:
        return "OK"
    if "leaves" in call.fields:  # extraction: nothing that a user's schema asks for is there
        return {"leaves": []}
    return fill(call.schema, "", numbers[0] if numbers else 1)


class ModelServer:
    def __init__(self, script=None, *, delay=0.0, key=None, serial=False, cuts_at=None):
        """`serial` answers one call at a time. `cuts_at` drops, silently, tokens past that many."""
        self.script = script
        self.delay = delay
        self.key = key
        self.cuts_at = cuts_at
        self.models = ["scripted", "scripted-vision"]
        """None makes `/models` answer with `models_status`."""
        self.models_status = 404
        self.calls = []
        self.judge = None
        self.judged = []
        self.in_flight = self.most_in_flight = self.port = 0
        self._turn = threading.Lock() if serial else nullcontext()
        self._lock = threading.Lock()
        self._connections = set()
        self._http = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def endpoint(self, **settings):
        return Endpoint(**{"url": self.url, "model": "scripted", "api_key": self.key} | settings)

    def analysts(self, **settings):
        vision = self.endpoint(**{"model": "scripted-vision", "vision": True} | settings)
        return Analysts(text=self.endpoint(**settings), vision=vision)

    def start(self):
        """After `stop`, on the same port."""
        self._http = _Http(("127.0.0.1", self.port), _Handler)
        self._http.owner = self
        self.port = self._http.server_address[1]
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if self._http:
            self._http.shutdown()
            self._http.server_close()
            self._http = None
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    def _serve(self, *request):
        with self._lock:
            call = Call(len(self.calls) + 1, *request)
            (self.judged if call.is_judge else self.calls).append(call)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            with self._turn:
                time.sleep(self.delay)
                script = self.judge if call.is_judge else self.script
                reply = script(call) if script else None
        finally:
            with self._lock:
                self.in_flight -= 1
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.body is None and reply.status != 200:
            reply = Reply(**vars(reply) | {"body": {"error": {"message": "Scripted failure"}}})
        if reply.body is not None:
            return reply
        content = default_answer(call) if reply.content is None else reply.content
        content = content if isinstance(content, str) else json.dumps(content)
        read = min(call.tokens, self.cuts_at or call.tokens)
        usage = {"prompt_tokens": read, "completion_tokens": len(content) // 4}
        choice = {
            "message": {"role": "assistant", "content": content},
            "finish_reason": reply.finish,
        }
        body = {"choices": [choice], "usage": usage if reply.usage is None else reply.usage}
        return Reply(**vars(reply) | {"body": body})


class _Http(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        connections = self.server.owner._connections
        connections.add(self.connection)
        with suppress(OSError):
            super().handle()
        connections.discard(self.connection)

    def do_GET(self):
        owner = self.server.owner
        listed = Reply(body={"data": [{"id": name} for name in owner.models or ()]})
        missing = Reply(status=owner.models_status, body={})
        self._send(self._refusal() or (missing if owner.models is None else listed))

    def do_POST(self):
        raw = self.rfile.read(size := int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = self.path, headers, raw, self.client_address[1]
        if len(raw) == size:
            self._send(self._refusal() or self.server.owner._serve(*request))

    def _refusal(self):
        key, given = self.server.owner.key, self.headers.get("authorization", "")
        if key and given != f"Bearer {key}":
            return Reply(status=401, body={"error": {"message": f"Incorrect API key: {given[7:]}"}})
        return None

    def _send(self, reply):
        if reply.hang_up:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"content-type": "application/json"} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
