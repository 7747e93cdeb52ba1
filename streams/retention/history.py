"""Every task in the checkpoint log, read from the topic itself."""

from collections.abc import AsyncGenerator, Collection
from dataclasses import dataclass, field

from ...schemas import steps
from .. import topics
from ..runtime.kafka.client import Kafka, Record
from ..runtime.state.checkpoint_log import Checkpoints, Subject, split_key

#: A long task has thousands of these.
_PIECES = tuple(f"{step}/" for step in (steps.READ, steps.CALL, steps.CHECK))


@dataclass(frozen=True)
class History:
    subject: Subject
    checkpoints: Checkpoints
    """Without its pieces, calls and checks."""
    moved: int
    """When its last record was written, in milliseconds since 1970."""
    bound: int
    """When a worker bound its id, or 0. Unlike its request's time, no sender can set this."""


def first_sent(found: Checkpoints) -> int | None:
    """When a task first reached Kafka. 0.1.0 kept no time for one that it erased."""
    if binding := found.get(steps.INPUT):
        return binding.at
    return next((one.at for one in found.under(steps.REMAINS).values() if one.at), None)


async def histories(kafka: Kafka) -> AsyncGenerator[History]:
    for partition in range(await kafka.partitions(topics.CHECKPOINTS)):
        read = PartitionHistories(partition)
        await read.catch_up(kafka)
        for subject in read.tasks:
            yield read.history(subject)


@dataclass
class _Written:
    records: dict[str, bytes] = field(default_factory=dict[str, bytes])
    moved: int = 0
    bound: int = 0


@dataclass
class PartitionHistories:
    """The tasks of one partition, as far as it has been read."""

    partition: int
    position: int = 0
    tasks: dict[Subject, _Written] = field(default_factory=dict[Subject, _Written])
    changed: set[Subject] = field(default_factory=set[Subject])
    """Those with a new record, or none left. Whoever follows them empties this."""

    async def catch_up(self, kafka: Kafka) -> None:
        end = await kafka.end(topics.CHECKPOINTS, self.partition)
        while self.position < end:
            records, after = await kafka.fetch(topics.CHECKPOINTS, self.partition, self.position)
            for record in records:
                if record.key and record.key.startswith(b"task/"):
                    self._apply(*split_key(record.key), record)
            self.position = after

    def history(self, subject: Subject) -> History:
        task = self.tasks[subject]
        return History(subject, Checkpoints(task.records.items()), task.moved, task.bound)

    def keep_only(self, subject: Subject, kept: Collection[str]) -> None:
        """Let go of a task's other steps."""
        task = self.tasks[subject]
        task.records = {k: v for k, v in task.records.items() if k.rpartition("/")[0] in kept}

    def _apply(self, subject: Subject, key: str, record: Record) -> None:
        task = self.tasks.setdefault(subject, _Written())
        self.changed.add(subject)
        if record.value is None:
            task.records.pop(key, None)
        else:
            task.moved = record.timestamp
            if key.startswith(f"{steps.INPUT}/"):
                task.bound = record.timestamp
            if not key.startswith(_PIECES):
                task.records[key] = record.value
        if not task.records:
            del self.tasks[subject]
