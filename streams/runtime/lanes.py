"""An agent is declared with its topics. A lane runs it: one Faust App and consumer group each."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from faust import StreamT

from ...schemas.errors import CitestreamError, as_known
from ..settings import Settings
from ..topics import AnyTopic
from .backlog import Backlog, Place, share_of
from .deliveries import Delivery
from .kafka.admin import group
from .kafka.faust_app import LaneApp, messages_in
from .kafka.transactions import check_none_left_open
from .retry import Waits
from .runner import on_progress
from .services import Services
from .slots import Share, Slots, current_share
from .state.leases import Busy
from .telemetry import LAG, STAGE_SECONDS, log
from .tracing import current_trace, trace_in

#: Records that may wait for a lease or another try without holding a slot.
_RESTING = 256

#: The outages that stop every lane. Any other excuses only the lane that met it.
_SHARED_OUTAGES = {"kafka_unavailable", "redis_unavailable", "redis_full", "blobs_unavailable"}

#: The record is acknowledged when this returns, and tried again if it raises.
Handler = Callable[[Delivery], Awaitable[None]]


@dataclass(frozen=True)
class Pace:
    concurrency: int = 32
    longest_step: float = 0
    """How long the agent may rightly go without a checkpoint."""
    spare: int = 32
    """Further slots, one for each share that would otherwise wait behind others' long work."""
    drains: bool = True
    """Whether a stopping worker gives its work time to finish."""


def usual_pace(_: Settings) -> Pace:
    return Pace()


@dataclass(frozen=True)
class Agent:
    stage: str
    """What `citestream worker --stages` selects it by."""
    reads: AnyTopic
    writes: Sequence[AnyTopic]
    start: Callable[["Lane"], Handler]
    """Called once in each worker, so a handler may keep state."""
    pace: Callable[[Settings], Pace] = usual_pace


def agent(
    stage: str,
    *,
    reads: AnyTopic,
    writes: Sequence[AnyTopic],
    pace: Callable[[Settings], Pace] = usual_pace,
) -> Callable[[Callable[[Services, Delivery], Awaitable[None]]], Agent]:
    """Declare a function as the agent that handles each record of a topic."""
    return lambda handle: Agent(
        stage, reads, writes, lambda lane: partial(handle, lane.services), pace
    )


class Lane:
    def __init__(self, agent: Agent, services: Services) -> None:
        settings = services.settings
        self.agent = agent
        self.name = agent.reads.lane
        self.services = services
        self._pace = agent.pace(settings)
        self._slots = Slots(self._pace.concurrency, self._pace.spare)
        self._resting = asyncio.Semaphore(_RESTING)
        self._in_flight: set[asyncio.Task[None]] = set()
        self._moved = time.monotonic()
        self._waits = Waits()
        self._seconds = STAGE_SECONDS.labels(self.name)

        self.app = LaneApp(group(settings, agent.reads), settings, services.retry)
        topic = self.app.topic(settings.prefix + agent.reads, key_type=bytes, value_type=bytes)
        self.app.agent(topic, name=self.name)(self._consume)
        self._handler = agent.start(self)

    async def _consume(self, stream: StreamT[bytes]) -> None:
        """The Faust agent. A record is acknowledged when it is finished, not when it is taken."""
        backlog, generation = None, None
        async for message in messages_in(stream):
            if message.value is None:
                self.app.ledger.finish(message.partition, message.offset)
                continue
            # After a rebalance, all that is unfinished is handed out again.
            if backlog is None or generation != message.generation_id:
                backlog = Backlog(self.services.kafka, self.agent.reads)
                generation = message.generation_id
            share, at = share_of(message.value), round(message.timestamp * 1000)
            if await backlog.add(share, Delivery.of(self.agent.reads, message, at)):
                self.run_beside(self._feed(backlog, share, generation))

    @property
    def partitions(self) -> set[int]:
        """Those of its topic that this worker holds."""
        return self.app.ledger.partitions

    def run_beside(self, chore: Coroutine[Any, Any, None]) -> None:
        """The chore stops with the lane, and the lane crashes with the chore."""
        self.app.add_future(chore)

    async def start(self) -> None:
        await self.app.start()
        await self.app.wait(self.app.ledger.assigned.wait())
        self.raise_if_crashed()
        self.run_beside(self._watch_transactions())

    async def _watch_transactions(self) -> None:
        kafka, settings, ledger = self.services.kafka, self.services.settings, self.app.ledger
        with self._waits.listening():
            while True:
                await asyncio.sleep(settings.stuck_after_seconds / 10)
                await self.services.retry(
                    lambda: check_none_left_open(
                        kafka, settings, self.agent.reads, ledger.held_back()
                    )
                )

    def raise_if_crashed(self) -> None:
        if isinstance(reason := self.app.crash_reason, CitestreamError):
            raise reason
        if self.app.crashed:
            cause = type(reason).__name__
            raise CitestreamError("lane_crashed", f"Lane {self.name} crashed: {cause}.")

    async def stop(self, grace: float) -> None:
        """Start nothing new, give what is at work `grace` seconds, and commit what finished."""
        self.services.draining.set()
        if self._in_flight:
            _, late = await asyncio.wait(self._in_flight, timeout=grace if self._pace.drains else 0)
            for processing in late:
                processing.cancel()
            if late:
                await asyncio.wait(late, timeout=2)
        await self.app.stop()

    def measure(self) -> None:
        LAG.labels(self.name).set(self.app.ledger.lag())

    @property
    def stuck(self) -> bool:
        """There is work, no outage explains it, and none of it has moved for too long."""
        excused = self._waits.reasons or _SHARED_OUTAGES & self.services.retry.waits.reasons.keys()
        if excused or not (self._in_flight or self.app.ledger.lag()):
            self._move()
        limit = self._pace.longest_step + self.services.settings.stuck_after_seconds
        return time.monotonic() - self._moved > limit

    def _move(self) -> None:
        self._moved = time.monotonic()

    def _may_start(self, generation: int | None) -> bool:
        return self.app.ledger.is_current(generation) and not self.services.draining.is_set()

    async def _feed(self, backlog: Backlog, share: Share, generation: int | None) -> None:
        """Start a share's records, each as soon as the share is given a slot."""
        current_share.set(share)
        on_progress.set(self._move)
        while share in backlog:
            await self._slots.acquire(share)
            if not self._may_start(generation):
                self._slots.release(share)
                return backlog.drop(share)
            place, delivery = await backlog.take(share)
            processing = asyncio.create_task(self._process(share, place, delivery, generation))
            self._in_flight.add(processing)
            processing.add_done_callback(self._in_flight.discard)
        return None

    async def _process(
        self, share: Share, place: Place, delivery: Delivery | None, generation: int | None
    ) -> None:
        """Try a record until it is finished. It comes with a slot, and gives that up to pause."""
        pause = 0.01
        while self._may_start(generation):
            try:
                if delivery:
                    await self._handle(delivery)
            except Busy:
                self._move()
                pause = min(pause * 2, 0.25)
            except Exception as error:
                log.error("record kept", lane=self.name, reason=as_known(error).message)
                pause = min(max(pause * 2, 1), 10)
            else:
                self._move()
                self.app.ledger.finish(*place)
                break
            async with self._resting:
                self._slots.release(share)
                await asyncio.sleep(pause)
            await self._slots.acquire(share)
        self._slots.release(share)

    async def _handle(self, delivery: Delivery) -> None:
        began = time.monotonic()
        current_trace.set(trace_in(delivery.headers))
        beat = self.services.beat.joined(current_share.get(), self.services.pools.are_queueing)
        with self._waits.listening(), beat:
            await self._handler(delivery)
        self._seconds.observe(time.monotonic() - began)
