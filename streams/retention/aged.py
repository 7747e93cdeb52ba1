"""Which tasks are old enough to expire. A dry run asks the same question as a worker."""

from collections.abc import Callable
from datetime import UTC, datetime

from ...schemas import steps
from ...schemas.base import Model
from ...schemas.commands import Expire
from ..runtime.kafka.client import Kafka
from .history import History, first_sent, histories

#: For a tenant, the time before which its tasks expire, if any do.
Cutoff = Callable[[str], datetime | None]


class AgedTask(Model):
    tenant: str
    task_id: str
    status: str
    """How it ended, or `forgotten`."""
    created_at: datetime
    """When it first reached Kafka."""


def cutoff_of(command: Expire) -> Cutoff:
    return lambda name: command.before if command.all_tenants or name == command.tenant else None


async def aged_tasks(kafka: Kafka, cutoff: Cutoff) -> list[AgedTask]:
    """Oldest first. A replay goes with its original, and is not listed."""
    found = [task async for one in histories(kafka) if (task := _as_aged(one, cutoff))]
    return sorted(found, key=lambda task: task.created_at)


def _as_aged(history: History, cutoff: Cutoff) -> AgedTask | None:
    found, (_, tenant, name) = history.checkpoints, history.subject
    binding, remains = found.get(steps.INPUT), list(found.under(steps.REMAINS).values())
    if binding.replay_of if binding else not remains or remains[0].replay_of:
        return None
    last = found.last_end()
    status = "completed" if steps.REPORT in found else last and last[1].status
    status = "forgotten" if steps.FORGOTTEN in found else status
    first = first_sent(found) or history.moved
    at, before = datetime.fromtimestamp(first / 1000, UTC), cutoff(tenant)
    if not (status and before and max(first, history.bound) < before.timestamp() * 1000):
        return None
    return AgedTask(tenant=tenant, task_id=name, status=status, created_at=at)
