"""The one runner. A stage claims a subject, then does its work in checkpointed steps."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TypeVar

from ...schemas import steps
from ...schemas.base import Model
from ...schemas.checkpoints import Mark, Run, Stored
from ...schemas.errors import CitestreamError, RetryableError, as_known
from ...schemas.progress import Progress
from ...schemas.steps import Step
from .kafka.client import fence
from .retry import Waits
from .services import Services
from .state.checkpoint_log import Checkpoints, Subject
from .state.leases import LEASE_MS, Busy
from .telemetry import RETRIES, log, log_context

T = TypeVar("T")
M = TypeVar("M", bound=Model)

TRIES = 3
_HEARTBEAT = 0.5

#: Stands for the run in work that nobody sent, such as erasing.
CHORE = Run("-", 0)

#: Set by the lane, whose health rests on hearing that its work moves.
on_progress: ContextVar[Callable[[], None]] = ContextVar("on_progress", default=lambda: None)


class Interrupted(Exception):
    """The subject was cancelled or forgotten while a stage was at work on it."""


class Work:
    """One stage's hold on one subject, for one run."""

    def __init__(
        self, services: Services, subject: Subject, run: Run, stage: str, found: Checkpoints
    ) -> None:
        self.services = services
        self.subject = subject
        self.run = run
        self.stage = stage
        self.checkpoints = found
        self.done = 0
        self.total = 0
        """Pieces or model calls, for whoever watches."""
        self._has_expired = False
        self._looked = time.time()

    @property
    def is_forgotten(self) -> bool:
        return self._has_expired or steps.FORGOTTEN in self.checkpoints

    async def step(self, step: Step[M], compute: Callable[[], Awaitable[M]]) -> M:
        """The value of a step: computed and committed unless the log has it, and the winner's."""
        if step not in self.checkpoints:
            value = await self.attempt(step, compute)
            await self.confirm()
            await self.commit(step, value)
        return self.checkpoints[step]

    async def blob_step(self, step: Step[Stored], compute: Callable[[], Awaitable[bytes]]) -> bytes:
        """A step whose value is bytes, kept in the subject's folder."""
        ours: dict[str, bytes] = {}

        async def store() -> Stored:
            data = await compute()
            await self.confirm()
            ref = await self.services.blobs.put(self.subject.folder, data)
            ours[ref] = data
            return Stored(ref=ref, at=datetime.now(UTC))

        ref = (await self.step(step, store)).ref
        return ours[ref] if ref in ours else await self.services.blobs.get(ref)

    async def stored(self, step: Step[Stored]) -> bytes:
        """The bytes of a `blob_step` that an earlier stage took."""
        return await self.services.blobs.get_cached(self.checkpoints[step].ref)

    async def commit(self, step: Step[M], value: M) -> None:
        self._learn(await self.services.log.commit(self.subject, step, value))
        on_progress.get()()

    async def attempt(self, name: str, compute: Callable[[], Awaitable[T]]) -> T:
        """Wait out an outage, try three times what is retryable, and raise any other error."""
        tries = steps.TRY / self.run.id / name
        while True:
            try:
                return await self.services.retry(compute)
            except (Busy, Interrupted):
                raise
            except Exception as error:
                failure = as_known(error)
                if not isinstance(failure, RetryableError):
                    raise
            count = len(self.checkpoints.under(tries)) + 1
            RETRIES.labels(failure.code).inc()
            log.warning("try failed", step=str(name), code=failure.code, tries=count)
            if count >= TRIES:
                raise CitestreamError(failure.code, f"{failure.message} Tried {TRIES} times.")
            await self.confirm()
            await self.commit(tries / count, Mark())
            await asyncio.sleep(0.25 * count**2)

    async def refresh(self) -> None:
        """Learn what others, such as a cancel, have committed meanwhile."""
        self._learn(await self.services.log.read_to(self.subject, self.checkpoints.position))

    async def confirm(self) -> None:
        """Call before writing. While a stage stood still, its id may have gone to another task."""
        if time.time() - self._looked > LEASE_MS / 2000:
            await self.refresh()
        if self._has_expired:
            raise Interrupted

    @contextmanager
    def fenced(self) -> Generator[None]:
        """Meanwhile no record is written without `confirm`, however long it has waited to go."""
        outer = fence.set(self.confirm)
        try:
            yield
        finally:
            fence.reset(outer)

    @asynccontextmanager
    async def unless(self, stopped: Callable[[Checkpoints], bool]) -> AsyncGenerator[None]:
        """Raise `Interrupted` in the body as soon as the log says `stopped`."""
        if stopped(self.checkpoints):
            raise Interrupted

        async def watch() -> None:
            await self.refresh()
            if stopped(self.checkpoints) and not scope.expired():
                scope.reschedule(0)

        scope = asyncio.timeout(None)
        try:
            async with scope:
                with _every_heartbeat(watch):
                    yield
        except TimeoutError:
            if scope.expired():
                raise Interrupted from None
            raise

    def _learn(self, found: Checkpoints) -> None:
        if found.position >= self.checkpoints.position:
            bound = self.checkpoints.raw(steps.INPUT)
            self._has_expired |= bound is not None and found.raw(steps.INPUT) != bound
            self.checkpoints, self._looked = found, time.time()


@asynccontextmanager
async def claim(
    services: Services, subject: Subject, run: Run, stage: str, position: int | None = None
) -> AsyncGenerator[Work]:
    """Take the lease, or raise `Busy`; catch up with the log; and hold the lease meanwhile."""
    lease = f"{subject}/{stage}"
    work: Work | None = None
    waits, began = Waits(), time.monotonic()

    async def beat() -> None:
        services.leases.renew(lease)
        if work:
            _show(work, waits, time.monotonic() - began)

    await services.leases.take(lease)
    names = {"tenant": subject.tenant, "task": subject.id, "run": run.name, "stage": stage}
    outer = log_context.set(names)
    try:
        with waits.listening(), _every_heartbeat(beat):
            if position is None:
                found = await services.log.read(subject)
            else:
                found = await services.log.read_after(subject, position)
            work = Work(services, subject, run, stage, found)
            yield work
    finally:
        services.leases.release(lease)
        log_context.reset(outer)


def _show(work: Work, waits: Waits, seconds: float) -> None:
    services = work.services
    progress = Progress(
        stage=work.stage,
        done=work.done,
        total=work.total,
        seconds=seconds,
        waiting_for=list(waits.reasons.values()),
    )
    key = services.cache.key("progress", str(work.subject))
    services.cache.post("SET", key, progress.to_bytes(), "PX", 1500)


@contextmanager
def _every_heartbeat(routine: Callable[[], Awaitable[None]]) -> Generator[None]:
    """Most stages end before their first heartbeat, and so pay only for a timer."""
    tasks: list[asyncio.Task[None]] = []

    async def repeat() -> None:
        while True:
            await routine()
            await asyncio.sleep(_HEARTBEAT)

    loop = asyncio.get_running_loop()
    timer = loop.call_later(_HEARTBEAT, lambda: tasks.append(loop.create_task(repeat())))
    try:
        yield
    finally:
        for pending in (timer, *tasks):
            pending.cancel()
