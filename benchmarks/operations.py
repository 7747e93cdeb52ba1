"""What the pipeline adds to a stated HTTP call: python -m benchmarks.operations"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import httpx

from tests.support.operations import Site, operation
from tests.support.pipeline import Deployment
from tests.support.services import Kafka, Redis

WARM_UP, CALLS = 100, 200


async def measure(call):
    """Milliseconds for each call, one at a time, and how many gave the right answer."""
    times, right = [], 0
    for number in range(-WARM_UP, CALLS):
        began = time.perf_counter()
        answer = await call()
        if number >= 0:
            times.append((time.perf_counter() - began) * 1000)
            right += answer == {"state": "closed"}
    return times, right


async def compare(pipeline, site):
    async with httpx.AsyncClient(trust_env=False) as http, pipeline.client() as client:

        async def direct():
            return (await http.post(site.origin, json={})).json()

        async def operated():
            return (await client.operate(operation("close"))).result["body"]

        print("| POST on loopback | Median, ms | 95th percentile, ms | Right | Sent twice |")
        print("| --- | --- | --- | --- | --- |")
        medians = []
        for name, call in ("httpx alone", direct), ("Operation to receipt", operated):
            site.seen.clear()
            times, right = await measure(call)
            medians.append(statistics.median(times))
            slow, extra = statistics.quantiles(times, n=20)[-1], len(site.seen) - WARM_UP - CALLS
            print(f"| {name} | {medians[-1]:.1f} | {slow:.1f} | {right}/{CALLS} | {extra} |")
        print(f"\nThe pipeline adds {medians[1] - medians[0]:.1f} ms at the median.")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        Redis(Path(folder, "redis")) as redis,
        Site({"/": (200, {"state": "closed"})}) as site,
    ):
        tools = {"acme": {"close": {"kind": "http", "origin": site.origin, "method": "POST"}}}
        with Deployment(kafka.address, redis.url, Path(folder), tools=tools) as pipeline:
            pipeline.worker()
            asyncio.run(compare(pipeline, site))


if __name__ == "__main__":
    main()
