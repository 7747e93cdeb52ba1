"""Sending a question to the worker that holds its scope's index."""

from ...schemas.memory import owner_of
from .. import topics
from .task import Task

#: The header that tells a ticket on `lane.memory` from a command.
TICKET = "ticket"


async def forward_to_scope(task: Task) -> None:
    scope = (await task.request()).scope
    assert scope
    owner = owner_of(task.ticket.tenant, scope)
    partition = await task.services.kafka.partition(topics.OBSERVATIONS, owner)
    await task.send_ticket(topics.MEMORY_COMMANDS, partition, task.ticket.material, **{TICKET: ""})
