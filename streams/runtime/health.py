"""`/health` and `/metrics`, on a thread of their own so that a blocked event loop is noticed."""

import json
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ...schemas.errors import CitestreamError
from .retry import Waits

_SILENCE = 30


@dataclass
class Health:
    waits: Waits
    ready: bool = False
    stuck: list[str] = field(default_factory=list)
    checked: float = field(default_factory=time.monotonic)
    """When the event loop last looked at its lanes."""

    def report(self) -> tuple[int, dict[str, object]]:
        """A worker that waits out an outage is healthy: restarting it would not help."""
        blocked = self.ready and time.monotonic() - self.checked > _SILENCE
        stuck = ["event loop"] if blocked else self.stuck
        waiting = list(self.waits.reasons)  # Codes only: anyone who reaches the port may ask.
        if stuck:
            return 503, {"status": "stuck", "stuck": stuck}
        if not self.ready:
            return 503, {"status": "starting", "waitingFor": waiting}
        return 200, {"status": "waiting" if waiting else "ok", "waitingFor": waiting}


@contextmanager
def serve_http(address: str, health: Health) -> Generator[None]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path == "/metrics":
                status, kind, body = 200, CONTENT_TYPE_LATEST, generate_latest()
            elif self.path == "/health":
                status, report = health.report()
                kind, body = "application/json", json.dumps(report).encode()
            else:
                return self.send_error(404)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)
            return None

        def log_message(self, format: str, *args: Any) -> None:
            pass

    host, _, port = address.rpartition(":")
    try:
        server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    except (OSError, ValueError) as error:
        raise CitestreamError("bad_settings", f"CITESTREAM_HTTP={address}: {error}") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
