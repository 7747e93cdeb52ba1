"""Everything that a worker holds open."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ...schemas.config import Endpoint
from ...schemas.errors import Outage
from ..settings import Settings
from .batching import Beat
from .blobs.store import Blobs, filesystem
from .kafka.client import Kafka
from .processes.environment import without_keys
from .processes.pool import Pool
from .retry import OutageRetry
from .side_loop import SideLoop
from .slots import Slots
from .state.checkpoint_log import CheckpointLog
from .state.identity import establish
from .state.leases import Leases
from .state.redis import Cache
from .telemetry import RETRIES, log

T = TypeVar("T")

_JOBS = "citestream.processors.jobs"
_PDF = "citestream.processors.readers.pdf"
_HTML = "citestream.processors.reports.composing"


@dataclass(frozen=True)
class Pools:
    quick: Pool
    """Text layers."""
    slow: Pool
    """Speech, video and OCR, at a low priority so that quick work passes it."""
    analysis: Pool
    reports: Pool

    @property
    def are_queueing(self) -> bool:
        return self.quick.is_queueing or self.analysis.is_queueing or self.reports.is_queueing

    @classmethod
    def of(cls, settings: Settings) -> "Pools":
        size, quick, slow = settings.processes, settings.parse_timeout, settings.slow_timeout
        environment = without_keys(settings.pool_environment)
        pool = partial(Pool, environment=environment, debug=settings.debug)
        # A spare process keeps one file that hangs from stopping all the others.
        return cls(
            quick=pool(max(size, 2), quick, "CITESTREAM_PARSE_TIMEOUT", preload=[_JOBS, _PDF]),
            # A new process takes longer to load its models than a page takes to end.
            slow=pool(size, slow, "CITESTREAM_SLOW_TIMEOUT", nice=15, spare_after=4),
            analysis=pool(max(size, 2), slow, "CITESTREAM_SLOW_TIMEOUT", preload=[_JOBS]),
            reports=pool(
                max(size, 2), slow, "CITESTREAM_SLOW_TIMEOUT", preload=[_JOBS, _PDF, _HTML]
            ),
        )


@dataclass(frozen=True)
class Services:
    settings: Settings
    log_id: str
    retry: OutageRetry
    kafka: Kafka
    cache: Cache
    log: CheckpointLog
    leases: Leases
    blobs: Blobs
    pools: Pools
    exits: AsyncExitStack
    """Closed when the worker stops."""
    draining: asyncio.Event = field(default_factory=asyncio.Event)
    beat: Beat = field(default_factory=Beat)
    side_loop: SideLoop = field(default_factory=SideLoop)
    _slots: dict[tuple[str, ...], Slots] = field(default_factory=dict)

    async def copying(self, read: Callable[[], T]) -> T:
        """Read a source in a thread. One tenant's slow disk must not take all the threads."""
        async with self._slots.setdefault(("copies",), Slots(4, spare=2)).hold():
            return await asyncio.to_thread(read)

    def model_slots(self, endpoint: Endpoint) -> Slots:
        """For its calls."""
        key = "calls", endpoint.url, endpoint.model
        return self._slots.setdefault(key, Slots(endpoint.concurrency))

    def task_slots(self, endpoint: Endpoint) -> Slots:
        """For its tasks: more than it has calls, so that one is ready when a call ends."""
        key = "tasks", endpoint.url, endpoint.model
        return self._slots.setdefault(key, Slots(2 * endpoint.concurrency, spare=8))

    def tool_slots(self, kind: str) -> Slots:
        return self._slots.setdefault(
            ("tools", kind), Slots(max(self.settings.processes, 2), spare=1)
        )


def say_why(outage: Outage) -> None:
    RETRIES.labels(outage.code).inc()
    log.warning("waiting", code=outage.code, reason=outage.message)


@asynccontextmanager
async def open_services(
    settings: Settings, retry: OutageRetry, pools: Pools
) -> AsyncGenerator[Services]:
    assert settings.blobs
    async with AsyncExitStack() as exits:
        if settings.sources:  # A bad URL stops us now, and does not fail tasks later.
            filesystem(settings.sources, "CITESTREAM_SOURCES")
        blobs = Blobs(settings.blobs, retry)
        kafka = Kafka(settings, retry)
        exits.push_async_callback(kafka.close)
        identity = await establish(settings, kafka, blobs, retry)
        cache = Cache(settings, identity.id, retry)
        exits.push_async_callback(cache.close)
        await cache.run("PING")
        checkpoints, leases = CheckpointLog(kafka, cache, retry), Leases(cache)
        yield Services(
            settings, identity.id, retry, kafka, cache, checkpoints, leases, blobs, pools, exits
        )
