"""What the pipeline's benchmarks share: services, workers, inputs and a table."""

import asyncio
import random
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pymupdf

from tests.support.model_server import ModelServer
from tests.support.pipeline import Deployment
from tests.support.services import Kafka, Redis

WORDS = [
    "supplier", "customer", "invoice", "delivery", "warranty", "notice", "payment", "schedule",
    "licence", "audit", "records", "services", "goods", "premises", "insurance", "liability",
    "renewal", "approval", "report", "security", "data",
]  # fmt: skip


@contextmanager
def deployed(broker=Kafka, **settings):
    """A deployment as the embedded stack makes it, with `servers` and no worker yet."""
    with tempfile.TemporaryDirectory() as name, ModelServer() as model:
        folder = Path(name)
        with broker(folder / "kafka") as kafka, Redis(folder / "redis") as redis:
            settings = {"embedded": broker is Kafka, "partitions": 2} | settings
            with Deployment(kafka.address, redis.url, folder, model, **settings) as deployment:
                deployment.servers = kafka, redis
                yield deployment


def prose(sentences, seed=None):
    """Clauses that no other call returns, so that no evidence is reused."""
    rng = random.Random(seed)
    return [
        "The {} shall provide the {} {} and the {} {} within {} days of the {}.".format(
            *rng.sample(WORDS, 5), rng.randrange(5, 500), rng.choice(WORDS)
        )
        for _ in range(sentences)
    ]


def pdf(pages=1, seed=None):
    """Pages of about 450 words."""
    with pymupdf.open() as document:
        for page in range(pages):
            lines = prose(28, seed and f"{seed}-{page}")
            text = "\n\n".join(" ".join(lines[n : n + 4]) for n in range(0, 28, 4))
            document.new_page().insert_textbox((72, 72, 523, 770), text, fontsize=10.5)
        return document.tobytes(deflate=True)


async def timed(awaitable):
    began = time.perf_counter()
    result = await awaitable
    return time.perf_counter() - began, result


async def complete(client, asked):
    outcome = await client.run(asked)
    assert outcome.status == "completed", outcome.error
    return outcome


async def median_latency(client, requests):
    return statistics.median([(await timed(complete(client, one)))[0] for one in requests])


async def rate(client, requests, in_flight=64):
    """Tasks a second."""
    slots = asyncio.Semaphore(in_flight)

    async def one(asked):
        async with slots:
            await complete(client, asked)

    return len(requests) / (await timed(asyncio.gather(*map(one, requests))))[0]


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(pid):
    return sum(sum(process.cpu_times()[:2]) for process in family(pid))


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 2**20


def row(what, *figures):
    print("|", " | ".join([what, *figures]), "|", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))
