"""Every task in the checkpoint log, read from the topic itself."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from ...schemas import steps
from .. import topics
from ..runtime.kafka.client import Kafka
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
        tasks: dict[Subject, dict[str, bytes]] = {}
        moved: dict[Subject, int] = {}
        bound: dict[Subject, int] = {}
        async for records in kafka.scan(topics.CHECKPOINTS, partition):
            for record in records:
                if not (record.key and record.key.startswith(b"task/")):
                    continue
                subject, key = split_key(record.key)
                if record.value is None:
                    tasks.get(subject, {}).pop(key, None)
                    continue
                moved[subject] = record.timestamp
                if key.startswith(f"{steps.INPUT}/"):
                    bound[subject] = record.timestamp
                if not key.startswith(_PIECES):
                    tasks.setdefault(subject, {})[key] = record.value
        for subject, found in tasks.items():
            if found:
                times = moved[subject], bound.get(subject, 0)
                yield History(subject, Checkpoints(found.items()), *times)
