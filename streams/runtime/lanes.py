"""A lane is a topic, a consumer group and a concurrency limit, served by one Faust agent."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, cast

from faust import StreamT
from faust.types import Message

from ...schemas.errors import CitestreamError, unexpected
from ...schemas.outcome import DeadLetter, Failure
from .kafka.faust_app import LaneApp
from .kafka.topics import group
from .runner import on_progress
from .services import Services
from .state.leases import Busy
from .telemetry import LAG, STAGE_SECONDS, log

#: Records that may wait for a slot or a lease, beyond those at work.
_WAITING = 256


@dataclass(frozen=True)
class Delivery:
    """A record, as a lane hands it to its stage. It may be handed over more than once."""

    topic: str
    partition: int
    offset: int
    at: int
    """The broker's time, in milliseconds since 1970."""
    value: bytes
    headers: dict[str, bytes]

    @property
    def run(self) -> str:
        return f"{self.partition}-{self.offset}"


Handler = Callable[[Services, Delivery], Awaitable[None]]


@dataclass(frozen=True)
class Lane:
    topic: str
    handle: Handler
    """The record is acknowledged when this returns, and tried again if it raises."""
    concurrency: int = 32
    longest_step: float = 0
    """How long the lane may rightly go without a checkpoint."""
    chore: Callable[[Services, Callable[[], set[int]]], Coroutine[Any, Any, None]] | None = None
    """Runs beside the lane, and is handed a way to ask which partitions this worker holds."""

    @property
    def name(self) -> str:
        return self.topic.removeprefix("lane.")


async def dead_letter(
    services: Services, delivery: Delivery, stage: str, code: str, message: str
) -> None:
    letter = DeadLetter(
        topic=services.settings.prefix + delivery.topic,
        partition=delivery.partition,
        offset=delivery.offset,
        error=Failure(code=code, message=message, stage=stage),
        value=base64.b64encode(delivery.value[: 2**16]).decode(),
        bytes=len(delivery.value),
    )
    origin = f"{delivery.topic}/{delivery.run}"
    await services.kafka.send("dead-letters", origin, origin, letter.to_bytes())
    log.warning("dead letter", origin=origin, code=code)


class RunningLane:
    def __init__(self, lane: Lane, services: Services) -> None:
        self.lane = lane
        self._services = services
        self._room = asyncio.Semaphore(lane.concurrency + _WAITING)
        self._slots = asyncio.Semaphore(lane.concurrency)
        self._in_flight: set[asyncio.Task[None]] = set()
        self._moved = time.monotonic()
        self._seconds = STAGE_SECONDS.labels(lane.name)

        settings = services.settings
        self.app = LaneApp(group(settings, lane.topic), settings, services.retry)
        topic = self.app.topic(settings.prefix + lane.topic, key_type=bytes, value_type=bytes)

        @self.app.agent(topic, name=lane.name)
        async def agent(stream: StreamT[bytes]) -> None:  # pyright: ignore[reportUnusedFunction]
            async for event in cast(Any, stream).noack().events():
                await self._admit(event.message)

    async def start(self) -> None:
        await self.app.start()
        await self.app.ledger.assigned.wait()
        if chore := self.lane.chore:
            self.app.add_future(chore(self._services, lambda: self.app.ledger.partitions))

    async def stop(self, grace: float) -> None:
        """Start nothing new, give what is at work `grace` seconds, and commit what finished."""
        self._services.draining.set()
        if self._in_flight:
            _, late = await asyncio.wait(self._in_flight, timeout=grace)
            for processing in late:
                processing.cancel()
            if late:
                await asyncio.wait(late, timeout=2)
        await self.app.stop()

    def measure(self) -> None:
        LAG.labels(self.lane.name).set(self.app.ledger.lag())

    @property
    def stuck(self) -> bool:
        """There is work, no outage explains it, and none of it has moved for too long."""
        if self._services.retry.waiting_for or not (self._in_flight or self.app.ledger.lag()):
            self._move()
        limit = self.lane.longest_step + self._services.settings.stuck_after_seconds
        return time.monotonic() - self._moved > limit

    def _move(self) -> None:
        self._moved = time.monotonic()

    async def _admit(self, message: Message) -> None:
        await self._room.acquire()
        if not self._services.draining.is_set():
            processing = asyncio.create_task(self._process(message))
            self._in_flight.add(processing)
            processing.add_done_callback(self._done)

    def _done(self, processing: asyncio.Task[None]) -> None:
        self._in_flight.discard(processing)
        self._room.release()

    async def _process(self, message: Message) -> None:
        on_progress.set(self._move)
        ledger, pause = self.app.ledger, 0.01
        while True:
            async with self._slots:
                if self._services.draining.is_set() or not ledger.is_current(message):
                    return None
                try:
                    await self._handle(message)
                except Busy:
                    self._move()
                    pause = min(pause * 2, 0.25)
                except Exception as error:
                    failure = error if isinstance(error, CitestreamError) else unexpected(error)
                    log.error("record kept", lane=self.lane.name, reason=failure.message)
                    pause = min(max(pause * 2, 1), 10)
                else:
                    self._move()
                    return ledger.finish(message)
            await asyncio.sleep(pause)

    async def _handle(self, message: Message) -> None:
        if message.value is None:
            return
        delivery = Delivery(
            self.lane.topic,
            message.partition,
            message.offset,
            round(message.timestamp * 1000),
            message.value,
            dict(message.headers or ()),
        )
        began = time.monotonic()
        await self.lane.handle(self._services, delivery)
        self._seconds.observe(time.monotonic() - began)
