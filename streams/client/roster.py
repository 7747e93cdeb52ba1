"""A client's list of all tasks, which reads only what the log has gained since it last looked."""

import asyncio
import time

from ...schemas import steps
from .. import topics
from ..retention.history import History, PartitionHistories
from ..runtime.kafka.client import Kafka
from ..runtime.state.checkpoint_log import Subject
from .replays import PastTask, Selection, past_task

#: Kafka drops a tombstone in the end, by default after a day. Whoever has not looked for this many
#: seconds begins again, so as not to list a task whose erasure it missed.
TRUSTED_FOR = 3600

#: Most tasks have completed, and all their steps together would fill the memory.
_OF_COMPLETED = steps.INPUT, steps.REPORT, steps.FORGOTTEN


class Roster:
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._reading = asyncio.Lock()
        self._read_at = 0.0
        self._partitions: list[PartitionHistories] = []
        self._tasks: dict[Subject, tuple[PastTask, History | None]] = {}

    async def select(self, selection: Selection) -> list[tuple[PastTask, History | None]]:
        """Oldest first, each with its history unless it has completed."""
        async with self._reading:
            await self._catch_up()
            chosen = (one for one in self._tasks.values() if selection.admits(one[0]))
            return sorted(chosen, key=lambda one: (one[0].at, one[0].id))

    async def _catch_up(self) -> None:
        began = time.time()  # Unlike the monotonic clock, it goes on while the machine sleeps.
        if began - self._read_at >= TRUSTED_FOR:
            self._partitions, self._tasks = [], {}
        count = await self._kafka.partitions(topics.CHECKPOINTS)
        self._partitions += map(PartitionHistories, range(len(self._partitions), count))
        for partition in self._partitions:
            await partition.catch_up(self._kafka)
            while partition.changed:
                self._note(partition, partition.changed.pop())
        self._read_at = began

    def _note(self, partition: PartitionHistories, subject: Subject) -> None:
        history = partition.history(subject) if subject in partition.tasks else None
        if (task := history and past_task(subject, history.checkpoints)) is None:
            self._tasks.pop(subject, None)
        elif task.status == "completed":
            self._tasks[subject] = task, None
            partition.keep_only(subject, _OF_COMPLETED)
        else:
            self._tasks[subject] = task, history
