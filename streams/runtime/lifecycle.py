"""The life of a run, the same for a task and an operation: whatever happens, it is answered."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol

from ...schemas.base import Model
from ...schemas.errors import CitestreamError
from ...schemas.steps import Step
from .runner import Interrupted, Work

Ending = Literal["cancelled", "failed", "rejected"]

#: More than the clocks of a broker and a worker differ by, and less than a restore takes.
_CLOCK_MARGIN = timedelta(minutes=1)


class Refused(CitestreamError):
    """An error that rejects this run, and says nothing about whatever holds the id."""


class Running(Protocol):
    """A task or an operation in one stage's hands."""

    @property
    def work(self) -> Work: ...

    @property
    def ends(self) -> Step[Any]:
        """The family of steps that record how its runs ended."""
        ...

    async def stored_end(self, step: Step[Any]) -> bytes: ...

    async def end(self, status: Ending, error: CitestreamError | None = None) -> None:
        """Record that this run ended short, and publish the first end that was recorded for it."""
        ...

    async def turn_away(self, status: Ending, error: CitestreamError) -> None:
        """Answer this run and store nothing. Every copy of the answer is still the same."""
        ...

    async def erase(self) -> None: ...

    async def reject_gone(self) -> None:
        """Turn this run away because its subject was forgotten, or has expired."""
        ...


def forgotten(work: Work) -> CitestreamError:
    return CitestreamError("forgotten", f"This {work.subject.kind} was forgotten. Use a new id.")


async def carry_through(running: Running, body: Callable[[], Awaitable[None]]) -> None:
    """Run `body`, which passes the run on or answers it. If it raises, the run ends here."""
    work = running.work
    if not work.is_forgotten:
        try:
            await _to_an_end(running, body)
        except CitestreamError as error:  # What was stored for its answer is damaged.
            await work.refresh()
            if not work.is_forgotten:
                await running.turn_away("failed", error)
        # Whatever this stage wrote while its subject was being forgotten has to go too.
        await work.refresh()
    if work.is_forgotten:
        await running.erase()
        await running.reject_gone()


async def _to_an_end(running: Running, body: Callable[[], Awaitable[None]]) -> None:
    status: Ending = "failed"
    error = None
    # A run that has ended stays ended, so that replaying a topic resumes nothing.
    if not await _has_ended(running):
        try:
            with running.work.fenced():
                return await body()
        except Interrupted:
            status = "cancelled"
        except CitestreamError as caught:
            status, error = "rejected" if isinstance(caught, Refused) else "failed", caught
        await running.work.refresh()
    if not running.work.is_forgotten:
        await running.end(status, error)
    return None


class _Dated(Model):
    created_at: datetime


async def _has_ended(running: Running) -> bool:
    work = running.work
    step, by_name = running.ends / work.run.id, running.ends / work.run.name
    if step not in work.checkpoints and by_name in work.checkpoints:
        # Format 1 as 0.1.0 wrote it knows a run by name alone. An end cannot precede its own run.
        ended = _Dated.model_validate_json(await running.stored_end(by_name)).created_at
        if ended + _CLOCK_MARGIN >= work.run.began:
            await work.commit(step, work.checkpoints[by_name])
    return step in work.checkpoints
