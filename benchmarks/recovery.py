"""How soon a dead worker's tasks move again, and what a long log costs."""

import asyncio
import secrets
import threading
import time

import redis

from benchmarks.pipeline import notes, pdfs
from benchmarks.stage import complete, deployed, header, median_latency, row, timed
from tests.support.pipeline import eventually

TASKS = 100_000


async def takeover():
    with deployed(partitions=6) as deployment:
        server, release = deployment.model_server, threading.Event()
        server.script = lambda call: release.wait(120) and None
        doomed = deployment.worker()
        async with deployment.client() as client:
            tasks = asyncio.gather(*(complete(client, one) for one in notes(8, model="scripted")))
            await eventually(lambda: len(server.calls) == 8)
            await asyncio.to_thread(deployment.worker)
            await asyncio.sleep(2)
            doomed.kill()
            release.set()
            seconds, _ = await timed(tasks)
    row("From SIGKILL until all 8 of its tasks had completed elsewhere", f"{seconds:.1f} s")


async def fill(deployment, client):
    """Write one real task's checkpoints again under many ids. Their blobs are not copied."""
    await complete(client, asked := notes(1)[0])
    records = await deployment.records("memory", f"task/acme/{asked['id']}/")
    name = asked["id"].encode()
    async with deployment.producer(linger_ms=20, max_batch_size=2**19) as producer:
        for _ in range(TASKS):
            other = f"t-{secrets.token_hex(6)}"
            partition = await client._kafka.partition("memory", f"acme/{other}")
            for record in records:
                key, value = (
                    part.replace(name, other.encode()) for part in (record.key, record.value)
                )
                await producer.send(deployment.settings.prefix + "memory", value, key, partition)


async def long_log():
    with deployed() as deployment:
        deployment.worker()
        async with deployment.client() as client:

            async def latency():
                await median_latency(client, pdfs(deployment, 100)[1])
                return await median_latency(client, pdfs(deployment, 200)[1])

            empty = await latency()
            await fill(deployment, client)
            full = await latency()
            row("One-page PDF with an empty log", f"{empty * 1000:.1f} ms")
            row(f"With {TASKS:,} finished tasks", f"{full * 1000:.1f} ms ({full / empty - 1:+.0%})")

            cache = redis.from_url(deployment.servers[1].url)
            size = cache.info("memory")["used_memory"] / 2**20
            cache.flushall()
            began = time.monotonic()
            await asyncio.gather(*(complete(client, one) for one in notes(20)))
            row("An emptied Redis is serving again after", f"{time.monotonic() - began:.1f} s")
            row("Redis's memory at that size", f"{size:.0f} MB")
            seconds, tasks = await timed(client.select())
            row(f"Selecting {len(tasks):,} tasks for a replay", f"{seconds:.1f} s")


if __name__ == "__main__":
    header("Measure", "Result")
    asyncio.run(takeover())
    asyncio.run(long_log())
