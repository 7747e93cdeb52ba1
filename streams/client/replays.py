"""Choosing past tasks from the log, and replaying them."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Literal

from ...processors.concurrency import gather_or_cancel
from ...schemas import steps
from ...schemas.base import Input
from ...schemas.commands import Cancel, Replay, Reply
from ...schemas.outcome import Status
from .. import topics
from ..retention.history import histories
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from .composing import valid
from .connection import Connection


@dataclass(frozen=True)
class PastTask:
    tenant: str
    id: str
    mode: str
    status: Status | Literal["running"]
    run: str
    at: datetime
    """When its first run, `run`, reached Kafka."""


@dataclass(frozen=True)
class Replayed:
    task: PastTask
    status: str
    """How its replay ended, or the code of the error that kept it from starting."""


class Selection(Input):
    """Tasks that meet every condition given. Replays and forgotten tasks are never selected."""

    tenant: str | None = None
    ids: list[str] = []
    """Ids, or patterns such as `nda-*`."""
    modes: list[str] = []
    statuses: list[Status | Literal["running"]] = []
    since: datetime | None = None
    until: datetime | None = None
    """Exclusive. A time without a zone is local."""
    partition: int | None = None
    from_offset: int | None = None
    to_offset: int | None = None
    """On `requests`, inclusive."""

    def admits(self, task: PastTask) -> bool:
        partition, offset = map(int, task.run.split("-"))
        return (
            self.tenant in (None, task.tenant)
            and (not self.ids or any(fnmatchcase(task.id, pattern) for pattern in self.ids))
            and (not self.modes or task.mode in self.modes)
            and (not self.statuses or task.status in self.statuses)
            and (self.since is None or task.at >= self.since.astimezone())
            and (self.until is None or task.at < self.until.astimezone())
            and self.partition in (None, partition)
            and (self.from_offset or 0) <= offset
            and (self.to_offset is None or offset <= self.to_offset)
        )


class Replays(Connection):
    async def select(self, selection: Selection | None = None) -> list[PastTask]:
        """The past tasks that a replay would take, oldest first."""
        selection = selection or Selection()
        found = [past_task(one.subject, one.checkpoints) async for one in histories(self._kafka)]
        tasks = (task for task in found if task and selection.admits(task))
        return sorted(tasks, key=lambda task: task.at)

    async def replay(
        self,
        tasks: Sequence[PastTask],
        action: Literal["republish", "retry", "reprocess"],
        label: str,
        *,
        model: str | None = None,
        instruction: str | None = None,
        reparse: bool = False,
    ) -> AsyncGenerator[Replayed]:
        """Queue the tasks, then yield each as it ends. Workers go on if the caller stops."""
        changes = {"model": model, "instruction": instruction, "reparse": reparse}
        orders = [
            valid(
                Replay, tenant=task.tenant, task_id=task.id, action=action, label=label, **changes
            )
            for task in tasks
        ]
        pending = {order.id: task for order, task in zip(orders, tasks, strict=True)}
        async with self._expecting(topics.REPLIES, *pending) as replies:
            for start in range(0, len(orders), 500):
                await gather_or_cancel(
                    self._kafka.send(topics.REPLAYS, order.id, None, order)
                    for order in orders[start : start + 500]
                )
            while pending:
                reply = Reply.model_validate_json((await self._next(replies)).value or b"")
                if task := pending.pop(reply.command_id, None):
                    result = reply.result if isinstance(reply.result, dict) else {}
                    yield Replayed(task, reply.error.code if reply.error else str(result["status"]))

    async def cancel_replay(self, label: str) -> bool:
        """Stop what is queued under a label, and say if any replay has started under it."""
        result = await self._ask(valid(Cancel, label=label))
        return isinstance(result, dict) and bool(result["known"])


def past_task(subject: Subject, found: Checkpoints) -> PastTask | None:
    binding = found.get(steps.INPUT)
    if binding is None or binding.replay_of or steps.FORGOTTEN in found:
        return None
    last = found.last_end()
    status = "completed" if steps.REPORT in found else last[1].status if last else "running"
    at = datetime.fromtimestamp(binding.at / 1000, UTC)
    return PastTask(subject.tenant, subject.id, binding.mode, status, binding.run, at)
