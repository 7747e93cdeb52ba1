"""What the pipeline adds to its processors, and how it scales.

python -m benchmarks.pipeline [latency documents long model replay lanes]
"""

import asyncio
import hashlib
import statistics
import sys
import time
from itertools import repeat
from pathlib import Path

import av

from benchmarks.peers import corpus
from benchmarks.pieces import processes
from benchmarks.stage import (
    complete,
    deployed,
    header,
    median_latency,
    pdf,
    prose,
    rate,
    row,
    timed,
)
from citestream.processors import jobs, readers
from citestream.processors.readers.contract import Job
from citestream.schemas import Report, Request
from citestream.schemas.config import Analysts
from citestream.streams import Selection
from tests.support.pipeline import eventually, request


def direct(path, limits, speech):
    """The same work as a `document-parsing` task, with no pipeline."""
    began = time.perf_counter()
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    job = Job(path, readers.detect(path, path.name, None), limits, speech)
    sources = [jobs.Packed("s", path.name, digest, readers.read_all(job).to_bytes())]
    asked = Request.model_validate(request(sources=[{"id": "s", "path": path.name}]))
    analyzed = jobs.analyze_locally(asked, sources, Analysts())
    report = Report(tenant="t", task_id="t", mode=asked.mode, status="completed", created_at=0)
    jobs.render(report, sources, analyzed, {digest: path})
    return time.perf_counter() - began


def pdfs(deployment, count, pages=1):
    names = [request()["id"] + ".pdf" for _ in range(count)]
    paths = [deployment.source(name, pdf(pages)) for name in names]
    return paths, [request(sources=[{"id": "s", "path": name}]) for name in names]


def notes(count, **fields):
    return [
        request(sources=[{"id": "s", "text": " ".join(prose(5))}], **fields) for _ in range(count)
    ]


async def latency(deployment, client):
    paths, requests = pdfs(deployment, 130)
    await median_latency(client, requests[:30])
    ours = await median_latency(client, requests[30:])
    options = deployment.settings.limits, deployment.settings.speech
    bare = await asyncio.to_thread(statistics.median, (direct(path, *options) for path in paths))
    row("One-page PDF, produce to consume", f"{ours * 1000:.0f} ms")
    row("The same work called directly", f"{bare * 1000:.0f} ms")
    asking = {"mode": "question", "instruction": "When is the insurance report due?"}
    questions = [one | asking for one in pdfs(deployment, 40)[1]]
    row("One-page PDF, `question`", f"{await median_latency(client, questions) * 1000:.0f} ms")


async def documents(deployment, client):
    for pages, warming, count in (10, 32, 200), (200, 4, 24):
        paths, requests = pdfs(deployment, warming + count, pages)
        await rate(client, requests[:warming], in_flight=16)
        ours = await rate(client, requests[warming:], in_flight=16)
        options = repeat(deployment.settings.limits), repeat(deployment.settings.speech)
        with processes() as pool:
            list(pool.map(direct, paths[:warming], *options))
            began = time.perf_counter()
            each = statistics.median(pool.map(direct, paths[warming:], *options))
            bare = count / (time.perf_counter() - began)
        row(
            f"{pages}-page PDFs ({each * 1000:.0f} ms each)",
            f"{ours:.1f} a second, {ours / bare:.0%} of the processors' own {bare:.1f}",
        )


async def long(deployment, client):
    names = ["long-117p-geotopo.pdf", "two-column-paper.pdf", "warn-report-tables.pdf"]
    rounds = []
    for number in range(7):
        tenant, total = f"long{number}", 0
        for name in names:
            deployment.source(name, (corpus() / "pdf" / name).read_bytes(), tenant)
            asked = request(tenant=tenant, mode="ingest", sources=[{"id": "s", "path": name}])
            total += (await timed(complete(client, asked)))[0]
        rounds.append(total)
    row("The three PDFs to evidence and an outcome", f"{statistics.median(rounds):.2f} s")


async def model(*_):
    for workers, calls in ((1, 64), (1, 16), (2, 16), (3, 16)):
        with deployed(partitions=12) as deployment:
            server = deployment.model_server
            for _ in range(workers):
                deployment.worker(model="scripted", models=None, **_endpoint(server, calls))
            async with deployment.client() as client:
                await rate(client, notes(100))
                server.delay, ideal = 2, workers * calls / 2
                speed = await rate(client, notes(int(ideal * 50)), in_flight=8 * workers * calls)
        row(
            f"A 2 s model, {workers} × {calls} calls in flight",
            f"{speed:.1f} a second, {speed / ideal:.0%} of the ideal",
        )


def _endpoint(server, calls):
    return {"model_url": server.url, "model_concurrency": calls}


async def replay(deployment, client):
    files = [f for f in (corpus() / "audio").iterdir() if f.suffix != ".json"]
    files += (corpus() / "pdf").glob("scanned*")
    modes = {".pdf": "document-parsing"}
    first, _ = await timed(
        asyncio.gather(
            *(
                client.analyze(f, tenant="past", mode=modes.get(f.suffix, "audio-transcription"))
                for f in files
            )
        )
    )
    parses = len(deployment.events("parsed"))

    async def again():
        tasks = await client.select(Selection(tenant="past"))
        return [done.status async for done in client.replay(tasks, "reprocess", "v2")]

    second, statuses = await timed(again())
    assert statuses == ["completed"] * len(files)
    row(
        f"Replaying {len(files)} recordings and scans",
        f"{second:.2f} s against {first:.1f} s: {first / second:.0f}×, "
        f"{len(deployment.events('parsed')) - parses} decodes",
    )


async def lanes(deployment, client):
    hour = deployment.source("hour.mp3", b"")
    _repeat(corpus() / "audio/fleurs-german.mp3", hour, 3600)
    asked = request(mode="audio-transcription", sources=[{"id": "s", "path": hour.name}])
    await client.submit(asked)
    await eventually(lambda: deployment.parses(asked["id"]) > 2, 600)
    times = [(await timed(complete(client, one)))[0] for one in pdfs(deployment, 40)[1]]
    assert await client.cancel(asked["id"], tenant="acme") == "cancelled"
    row(
        "One-page PDF while an hour is transcribed",
        f"{statistics.median(times) * 1000:.0f} ms, at worst {max(times) * 1000:.0f} ms",
    )


def _repeat(source: Path, target: Path, seconds):
    with av.open(source) as container:
        frames = b"".join(bytes(packet) for packet in container.demux(audio=0))
        target.write_bytes(frames * -int(-seconds * av.time_base // container.duration))


PARTS = {part.__name__: part for part in (latency, documents, long, replay, lanes, model)}


async def main(names):
    header("Measure", "Result")
    with deployed() as deployment:
        deployment.worker()
        async with deployment.client() as client:
            for name in names:
                await PARTS[name](deployment, client)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or PARTS))
