"""A worker: some stages in one process, from start-up to drain."""

import asyncio
import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import NoReturn

import uvloop

from ..processors.concurrency import gather_or_cancel
from ..processors.operations.registry import load_tools
from ..processors.readers.audio.speech.engines import speech_engine
from ..processors.readers.image.engines import ocr_engine
from ..schemas.errors import CitestreamError
from . import topics
from .recall.upgrade import withhold_forgotten
from .retention.trim import tend
from .runtime.health import Health, serve_http
from .runtime.lanes import Agent, Lane
from .runtime.retry import OutageRetry
from .runtime.services import Pools, Services, open_services, say_why
from .runtime.telemetry import configure_logging, log
from .settings import Settings
from .topology import agents_of


def work(
    settings: Settings, stages: Sequence[str] = (), on_ready: Callable[[], None] = lambda: None
) -> None:
    """Serve the named stages, or all, until SIGTERM or SIGINT."""
    agents = agents_of(stages)
    analyses = any(agent.reads == topics.UNDERSTAND for agent in agents)
    if analyses and not (settings.model or settings.embedded):
        raise CitestreamError(
            "bad_settings",
            "A cluster worker must name its analyst. Set CITESTREAM_MODEL to a model, "
            "or to `extractive`.",
        )
    # A bad tool or engine stops us now, and does not fail tasks later.
    load_tools(settings.tools)
    ocr_engine(settings.ocr_engine)
    speech_engine(settings.speech.engine)
    os.environ["CITESTREAM_CACHE"] = str(settings.cache)  # Where local models are looked for.
    configure_logging(settings.debug)
    uvloop.run(_until_signalled(settings, agents, on_ready))
    signal.alarm(0)


async def _until_signalled(
    settings: Settings, agents: list[Agent], on_ready: Callable[[], None]
) -> None:
    # For the blob store. With more, they only take the GIL from each other.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(8))
    serving = asyncio.create_task(_serve(settings, agents, on_ready))

    def stop() -> None:
        if not serving.cancelling():
            serving.cancel()
            # If draining hangs, the alarm ends the process. Nothing is lost by that.
            signal.alarm(int(settings.drain_seconds) + 5)
            log.info("draining")

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()
    log.info("stopped")


async def _serve(settings: Settings, agents: list[Agent], on_ready: Callable[[], None]) -> None:
    retry, pools = OutageRetry(say=say_why), Pools.of(settings)
    health = Health(retry.waits)
    stages = list(dict.fromkeys(agent.stage for agent in agents))
    async with AsyncExitStack() as stack:
        if settings.http:
            stack.enter_context(serve_http(settings.http, health))
        first = {"parse": pools.quick, "understand": pools.analysis, "deliver": pools.reports}
        for pool in (*first.values(), pools.slow):
            stack.push_async_callback(pool.close)
        for name in first.keys() & stages:
            await first[name].warm()

        services = await stack.enter_async_context(open_services(settings, retry, pools))
        await withhold_forgotten(services)
        refusal = services.blobs.watch_for_refusal()
        lanes = [Lane(agent, services) for agent in agents]
        stack.push_async_callback(_drain, lanes, settings.drain_seconds)
        await asyncio.gather(*(lane.start() for lane in lanes))

        gc.freeze()
        gc.set_threshold(20_000, 10, 10)
        retry.waits.clear()
        health.ready = True
        log.info("ready", stages=stages, lanes=[lane.name for lane in lanes])
        on_ready()
        served = [agent.reads for agent in agents]
        stack.callback(asyncio.create_task(tend(services, served)).cancel)
        await gather_or_cancel([_watch(lanes, health, refusal), _listen_for_kafka(services)])


async def _watch(
    lanes: list[Lane], health: Health, refusal: asyncio.Future[CitestreamError]
) -> NoReturn:
    while True:
        if refusal.done():
            raise refusal.result()
        for lane in lanes:
            lane.raise_if_crashed()
            lane.measure()
        health.stuck = [lane.name for lane in lanes if lane.stuck]
        health.checked = time.monotonic()
        await asyncio.sleep(0.5)


async def _listen_for_kafka(services: Services) -> NoReturn:
    """Consumers reconnect in silence, so without this an idle worker would not say why it waits."""
    while True:
        await asyncio.sleep(2)
        await services.kafka.end(topics.CHECKPOINTS, 0)


async def _drain(lanes: list[Lane], grace: float) -> None:
    await asyncio.gather(*(lane.stop(grace) for lane in lanes))


if __name__ == "__main__":
    # The embedded stack's worker: settings come on standard input, where no one else can see them.
    try:
        work(
            Settings.from_json(sys.stdin.readline()),
            on_ready=lambda: print("ready", flush=True),
        )
    except CitestreamError as refusal:
        sys.exit(refusal.message)
