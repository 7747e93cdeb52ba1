"""`citestream serve`, as a process or in this one, and HTTP clients for its tenants."""

import asyncio
import re
import secrets
import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx

from citestream.streams.http import server
from citestream.streams.http.tokens import read_tokens
from tests.support.pipeline import CLI, request
from tests.support.services import wait_until

TOKENS = {"acme": "acme-0123456789abcdef", "globex": "globex-0123456789abcdef"}
UPLOAD_LIMIT = 3_000_000
PAIRS = " ".join(f"{tenant}:{token}" for tenant, token in TOKENS.items())


@contextmanager
def serving(deployment, **settings):
    """Yields the server's URL. It must stop cleanly, and log no traceback or warning."""
    environment = deployment.environment(**settings) | {"CITESTREAM_TOKENS": PAIRS}
    log = deployment.folder / f"serve-{secrets.token_hex(3)}.log"
    with log.open("wb") as file:
        process = subprocess.Popen([*CLI, "serve", "--port", "0"], env=environment, stderr=file)
    try:
        wait_until(lambda: "Serving" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
        process.terminate()
        assert process.wait(60) == 0
        assert not re.search("Traceback|Warning", log.read_text()), log.read_text()
    finally:
        process.kill()
        process.wait()


@asynccontextmanager
async def serving_here(client):
    """Yields the URL of a server in this process, which costs no start."""
    with server.listen("127.0.0.1", 0) as listener:
        running = asyncio.create_task(server.serve(client, read_tokens(PAIRS), listener))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.cancel()
            await running


def calling(url, tenant):
    headers = {"Authorization": f"Bearer {TOKENS[tenant]}"}
    return httpx.AsyncClient(base_url=url, headers=headers, timeout=200, trust_env=False)


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def anonymous(**fields):
    return {name: value for name, value in request(**fields).items() if name != "tenant"}


async def post(client, path, **body):
    return (await client.post(path, json=body)).raise_for_status().json()
