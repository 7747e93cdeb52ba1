"""Run text and vision through a real llama.cpp server, with two very small models.

It proves the protocol, not the quality of answers: such models invent freely, and most of what they
say is rightly rejected. It needs `llama-server` on PATH (conda-forge's
`llama.cpp`) and the `gguf` package.
"""

import asyncio
import hashlib
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import platformdirs

from benchmarks import smol
from citestream.processors import readers
from citestream.processors.analysis import check_endpoint
from citestream.schemas import CitestreamError
from citestream.schemas.config import Analysts, Endpoint
from citestream.schemas.evidence import Document
from tests.support.analysis import LocalRuntime, document, run
from tests.support.reading import job_for

CACHE = platformdirs.user_cache_path("citestream") / "gguf"
SHAPES = Path(__file__).parent.parent / "examples" / "shapes.png"
CONTEXT = 2048
TERMS = document(
    "Acme sells paper to Globex. The fee is $1,500 a month.",
    "Either party may end the agreement with 30 days of notice.",
)
FEE = document("The fee is $1,500 a month.")


@contextmanager
def serving(repo):
    CACHE.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", *smol.converted(repo, CACHE), "--host", "127.0.0.1", "--port", port]
    # Models this small repeat themselves without end unless the sampler stops them.
    command += ["--ctx-size", CONTEXT, "--parallel", 1, "--seed", 1, "--dry-multiplier", 0.8]
    command += ["--threads", max(1, os.cpu_count() // 2)]
    with (CACHE / "server.log").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
    try:
        while not _is_ready(port):
            if process.poll() is not None:
                raise SystemExit(f"llama-server stopped: see {log.name}")
            time.sleep(0.2)
        yield Endpoint(
            url=f"http://127.0.0.1:{port}/v1",
            model=repo,
            context=CONTEXT,
            concurrency=1,
            timeout=900,
        )
    finally:
        process.kill()
        process.wait()


def _is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def shapes():
    reading = readers.read(job_for(SHAPES), None)
    sha256 = hashlib.sha256(SHAPES.read_bytes()).hexdigest()
    fields = {"id": "shapes", "name": SHAPES.name, "media_type": "image/png", "decoder": "Pillow"}
    return Document(**fields, sha256=sha256, blocks=[], pictures=reading.pictures), reading.pixels


async def row(name, mode, source, endpoint, files=None, **request):
    await check_endpoint(endpoint)
    runtime, analysts = LocalRuntime(files), Analysts(text=endpoint, vision=endpoint)
    try:
        analysis = (await run(mode, source, analysts=analysts, runtime=runtime, **request)).analysis
        result = f"{len(analysis.findings)} verified, {len(analysis.rejected)} rejected"
        result += "".join(f': "{found.statement[:70]}"' for found in analysis.findings[:1])
    except CitestreamError as error:
        result = f"`{error.code}`: {error.message[:160]}"
    refused = sum(b'"overflow":"prompt"' in reply for reply in runtime.results.values())
    print(
        f"| {name} | {len(runtime.results)} | {refused} | {' '.join(result.split())} |", flush=True
    )


async def main():
    picture, pixels = shapes()
    print("| Case | Calls kept | Refused as too long | Result |\n| --- | --- | --- | --- |")
    with serving(smol.VISION) as model:
        await row("Picture", "image-understanding", picture, model, pixels)
    with serving(smol.TEXT) as model:
        await row("Picture, no projector", "image-understanding", picture, model, pixels)
        await row("Main points", "document-parsing", TERMS, model)
        await row("One sentence", "question", FEE, model, instruction="What is the fee?")
        long = document(*(f"Shelf {n} holds {'blue paper, ' * 34}and ink." for n in range(18)))
        overstated = model.model_copy(update={"context": 4 * CONTEXT})
        await row("Context set too high", "question", long, overstated, instruction="What is held?")


if __name__ == "__main__":
    asyncio.run(main())
