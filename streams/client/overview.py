"""All tasks at once: how each is getting on, and expiring the old ones."""

import time
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal

from ...schemas import steps
from ...schemas.base import Model, Sparse
from ...schemas.commands import Expire
from ...schemas.errors import CitestreamError
from ...schemas.memory import Erasure
from ...schemas.outcome import Failure, Outcome
from ...schemas.progress import LaneStatus, Progress
from .. import topics
from ..retention.aged import AgedTask, aged_tasks, cutoff_of
from ..retention.history import History
from .composing import valid
from .connection import Connection
from .replays import Selection
from .roster import Roster

State = Literal["running", "waiting", "stuck", "failed", "paused", "cancelled", "completed"]

_UNSETTLED: tuple[State, ...] = ("running", "waiting", "stuck", "failed")

#: The first step that a task lacks tells its stage, and the lanes in which it may be queued.
_STAGES = (
    (
        steps.MATERIAL,
        "parse",
        (topics.PARSE, topics.PARSE_SLOW, topics.SAVE, topics.MEMORY_COMMANDS),
    ),
    (steps.ANALYSIS, "understand", (topics.UNDERSTAND, topics.UNDERSTAND_MODEL)),
    (steps.REPORT, "deliver", (topics.DELIVER,)),
)


class Standing(Model):
    status: State
    stage: Sparse[str] = None
    reason: Sparse[str] = None
    """Why it waits or is stuck."""
    error: Sparse[Failure] = None


class TaskStanding(Standing):
    tenant: str
    task_id: str
    mode: str
    created_at: datetime
    """When it first reached Kafka."""


class Overview(Connection):
    async def tasks(
        self,
        selection: Selection | None = None,
        *,
        states: Collection[State] = (),
        after: str = "",
        limit: int | None = None,
    ) -> list[TaskStanding]:
        """The tasks in these states, oldest first. Left out: running, waiting, stuck or failed.

        For the next page, select `since` the last task's time, and give its id as `after`.
        """
        from .status import pipeline_status

        selection = selection or Selection()
        wanted = states or (None if selection.statuses else _UNSETTLED)
        since = selection.since and selection.since.astimezone()
        chosen = await self._roster.select(selection)
        is_settled = all(history is None for _, history in chosen)
        lanes = {} if is_settled else (await pipeline_status(self.settings)).lanes
        found: list[TaskStanding] = []
        for task, history in chosen:
            if len(found) == limit:
                break
            if task.at == since and task.id <= after:
                continue
            standing = await self._standing(history, lanes)
            if wanted is None or standing.status in wanted:
                names = {"tenant": task.tenant, "task_id": task.id, "mode": task.mode}
                fields = dict(standing) | names | {"created_at": task.at}
                found.append(TaskStanding.model_validate(fields))
        return found

    async def expiring(
        self, older_than: timedelta, *, tenant: str = "default", all_tenants: bool = False
    ) -> list[AgedTask]:
        """The tasks that `expire` would erase, oldest first."""
        return await aged_tasks(self._kafka, cutoff_of(_expiry(older_than, tenant, all_tenants)))

    async def expire(
        self, older_than: timedelta, *, tenant: str = "default", all_tenants: bool = False
    ) -> Erasure:
        """Erase the tasks that have ended and are older than this. Their ids are then free."""
        return Erasure.model_validate(await self._ask(_expiry(older_than, tenant, all_tenants)))

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self._kafka)

    async def _standing(self, history: History | None, lanes: dict[str, LaneStatus]) -> Standing:
        if history is None:
            return Standing(status="completed")
        cache, _ = await self._open_index()
        if shown := await cache.run("GET", cache.key("progress", str(history.subject))):
            return self._in_hand(history, Progress.model_validate_json(shown))
        if history.checkpoints.last_end():
            return await self._ended(history)
        return self._queued(history, lanes)

    def _in_hand(self, history: History, progress: Progress) -> Standing:
        if progress.waiting_for:
            reason = " ".join(progress.waiting_for)
            return Standing(status="waiting", stage=progress.stage, reason=reason)
        longest = self.settings.slow_timeout + self.settings.stuck_after_seconds
        if min(progress.seconds, _idle(history)) > longest:
            reason = (
                "A worker holds it, and has recorded nothing for longer than any step may take."
            )
            return Standing(status="stuck", stage=progress.stage, reason=reason)
        return Standing(status="running", stage=progress.stage)

    def _queued(self, history: History, lanes: dict[str, LaneStatus]) -> Standing:
        stage, queues = next(one[1:] for one in _STAGES if one[0] not in history.checkpoints)
        unserved = [one.lane for one in queues if one.lane in lanes and not lanes[one.lane].workers]
        reason = f"No worker serves {', '.join(unserved)}." if unserved else None
        if _idle(history) <= self.settings.stuck_after_seconds:
            return Standing(status="waiting", stage=stage, reason=reason)
        if lanes and not any(lane.lag for lane in lanes.values()):
            reason = "No lane holds it. `citestream replay --retry --status running` resumes it."
        return Standing(status="stuck" if reason else "waiting", stage=stage, reason=reason)

    async def _ended(self, history: History) -> Standing:
        last = history.checkpoints.last_end()
        assert last and last[1].status != "rejected"
        try:
            error = Outcome.model_validate_json(await self._blobs.get(last[1].outcome)).error
        except CitestreamError as damage:
            return Standing(status=last[1].status, reason=damage.message)
        return Standing(status=last[1].status, stage=error and error.stage, error=error)


def _idle(history: History) -> float:
    return time.time() - history.moved / 1000


def _expiry(older_than: timedelta, tenant: str, all_tenants: bool) -> Expire:
    now = datetime.now(UTC)
    if older_than < timedelta(0):
        raise CitestreamError("invalid_request", "An age cannot be negative.")
    before = now - min(older_than, timedelta(seconds=now.timestamp()))
    return valid(Expire, tenant=tenant, before=before, all_tenants=all_tenants)
