"""Receivers that can misbehave, and the other real components that tools are tested on."""

import os
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from citestream.examples.operations import services
from citestream.processors.operations import registry
from citestream.processors.operations.kind import Invocation
from citestream.processors.operations.shown_text import shown_text
from citestream.schemas.errors import CitestreamError
from citestream.schemas.operations import Receipt
from tests.support.model_server import Reply
from tests.support.pipeline import eventually
from tests.support.reading import job_for
from tests.support.services import free_port

NOTES = Path(services.__file__).with_name("notes.html")
TEAM = "team@example.com"
TEXT = {"type": "string"}


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def tool(kind, **settings):
    return registry.load_tools({"acme": {"it": {"kind": kind, **settings}}})["acme"]["it"]


def job(tool, arguments=None, key=None, tenant="acme"):
    key = key or secrets.token_hex(16)
    return Invocation(tenant, "task-1", key, arguments or {}, time.time() + tool.timeout)


async def read_shown(content):
    return shown_text(job_for("", media_type=""), content)


async def perform(tool, key=None, /, **arguments):
    return await registry.perform(tool, job(tool, arguments, key), read_shown)


async def ask(tool, key, /, **arguments):
    return await registry.ask(tool, job(tool, arguments, key), read_shown)


@contextmanager
def raises(code, kind=CitestreamError):
    """The exact kind matters: it says whether the effect can have happened."""
    with pytest.raises(CitestreamError) as caught:
        yield caught
    assert (type(caught.value), caught.value.code) == (kind, code), caught.value.message


def operation(tool, arguments=None, /, **fields):
    """An authorized operation under a new id, which states a call of `tool` if there is one."""
    stated = {"tools": [tool], "call": {"tool": tool, "arguments": arguments or {}}} if tool else {}
    name = f"op-{secrets.token_hex(4)}"
    return {"id": name, "tenant": "acme", "authorized": True, **stated, **fields}


async def receipts(pipeline, name, count=1):
    """An operation's receipts on the topic, once there are `count` of them."""

    async def published():
        records = await pipeline.records("receipts", f"acme/{name}")
        return len(records) >= count and records

    return [Receipt.model_validate_json(one.value) for one in await eventually(published, 150)]


def tool_calls(*calls, finish="tool_calls"):
    """A scripted model's answer, from pairs of a tool's name and its arguments as JSON text."""
    listed = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": None, "tool_calls": listed}
    return Reply(body={"choices": [{"message": message, "finish_reason": finish}]})


class Site(services.WebService):
    """Answers from `routes`, by path: an answer, or a function of the headers that gives one."""

    def __init__(self, routes=None):
        super().__init__()
        self.routes = routes or {}
        self.seen = []

    def answer(self, method, path, headers, body):
        self.seen.append((method, path, headers, body))
        answer = self.routes.get(path.partition("?")[0], (404, "Not found"))
        return answer(headers) if callable(answer) else answer


class Tickets(services.Tickets):
    """Each of `faults` handles one PATCH, and is given the function that would apply it."""

    def __init__(self, file):
        super().__init__(file)
        self.faults = []
        self.patches = []
        """The key of every PATCH that was let through, even one that repeats a key."""

    def answer(self, method, path, headers, body):
        def apply():
            if method == "PATCH":
                self.patches.append(headers["Idempotency-Key"])
            return services.Tickets.answer(self, method, path, headers, body)

        return self.faults.pop(0)(apply) if method == "PATCH" and self.faults else apply()

    def table(self, **settings):
        return {
            "kind": "record",
            "origin": self.origin,
            "path": "/tickets/{record}",
            "fields": {"status": {"enum": ["open", "closed"]}, "notes": TEXT},
            "status": "/operations/{key}",
            **settings,
        }


class MailServer(services.MailServer):
    """Each of `faults` handles one mail: `keep` or `lose` it and hang up, or an SMTP reply."""

    def __init__(self, **smtp):
        super().__init__(TEAM, **smtp)
        self.faults = []
        self.on_delivery = lambda: None

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.pop(0) if self.faults else None
        if fault in (None, "keep"):
            reply = await super().handle_DATA(server, session, envelope)
            self.on_delivery()
        if fault in ("keep", "lose"):
            server.transport.abort()
        return fault or reply

    def table(self, **settings):
        return {
            "kind": "mail",
            "host": services.LOOPBACK,
            "port": self.smtp_port,
            "security": "none",
            "sender": "Citestream <notes@example.com>",
            "recipients": [TEAM],
            "status": {"origin": self.origin, "path": "/messages/{key}"},
            **settings,
        }


NOTE_STEPS = {
    "parameters": {"title": TEXT, "text": TEXT},
    "steps": [
        {"do": "fill", "on": "#title", "value": "{title}"},
        {"do": "fill", "on": "#text", "value": "{text}"},
        {"do": "download", "on": "#save", "value": "note.txt"},
        {"do": "expect", "on": "#status", "value": "Saved {title}"},
        {"do": "read", "on": "#status", "value": "status"},
    ],
}


def notes_site(origin):
    steps = [{"do": "goto", "value": "/notes"}, *NOTE_STEPS["steps"]]
    return {"kind": "browser", "origin": origin, **NOTE_STEPS, "steps": steps}


def notes_app(root, display, page=NOTES):
    return {
        "kind": "desktop",
        "command": ["chromium", f"--app={page.as_uri()}"],
        "reads": [str(page.parent)],
        "root": str(root),
        "display": display,
        **NOTE_STEPS,
    }


@contextmanager
def x_display():
    """A new X display. Without Xvfb it names none, and the tests that need one skip."""
    if not shutil.which("Xvfb"):
        yield ":9999"
        return
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()


@contextmanager
def postgres():
    """The URL of a new PostgreSQL server."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := installed[-1] if installed else shutil.which("initdb")):
        pytest.skip("needs PostgreSQL's initdb")
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", folder, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=citestream", "--encoding=UTF8")
        run("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-l", f"{folder}/log")
        try:
            yield f"postgresql://citestream:correct-horse@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
