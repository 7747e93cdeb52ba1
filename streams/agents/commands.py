"""Carry out a cancel, or pass a memory command to the worker that holds its scope."""

from functools import partial
from typing import Annotated

from pydantic import Field, JsonValue, TypeAdapter

from ...schemas import steps
from ...schemas.checkpoints import Mark
from ...schemas.commands import Cancel, Expire, Forget, MemoryCommand
from ...schemas.memory import owner_of
from .. import topics
from ..retention.remains import scope_of
from ..runtime.deliveries import Delivery
from ..runtime.lanes import agent
from ..runtime.replies import HandedOn, answer
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject

_COMMAND: TypeAdapter[Cancel | MemoryCommand] = TypeAdapter(
    Annotated[Cancel | MemoryCommand, Field(discriminator="type")], config={"defer_build": True}
)


@agent("restore", reads=topics.COMMANDS, writes=[topics.MEMORY_COMMANDS, topics.REPLIES])
async def commands(services: Services, delivery: Delivery) -> None:
    await answer(services, delivery, _COMMAND, partial(_carry_out, services, delivery))


async def _carry_out(
    services: Services, delivery: Delivery, order: Cancel | MemoryCommand
) -> JsonValue:
    if isinstance(order, Cancel):
        return await _cancel(services, delivery, order)
    if isinstance(order, Forget) and order.task_id and not order.scope:
        found = await services.log.read(Subject("task", order.tenant, order.task_id))
        order = order.model_copy(update={"scope": await scope_of(services, found)})
    # The lane's partition has the number of the scope's on `observations`, whatever the sender's.
    scope = None if isinstance(order, Expire) else order.scope
    kafka, owner = services.kafka, owner_of(order.tenant, scope) if scope else order.id
    partition = await kafka.partition(topics.OBSERVATIONS, owner)
    send = partial(kafka.try_send, topics.MEMORY_COMMANDS, partition, owner, order)
    await services.retry(lambda: send(at=str(delivery.at)))
    raise HandedOn


async def _cancel(services: Services, delivery: Delivery, cancel: Cancel) -> JsonValue:
    if cancel.label:
        subject = Subject.of_label(cancel.label)
    else:
        subject = Subject("task", cancel.tenant, cancel.task_id or "")
    # The command's own time goes in, so that delivering it again stops no later run.
    step = steps.CANCEL / delivery.run.id
    found = await services.log.read(subject)
    if step not in found:
        found = await services.log.commit(subject, step, Mark(at=delivery.at, run=cancel.run))
    known = (steps.REPLAY if cancel.label else steps.INPUT) in found
    return {"known": known, "completed": steps.REPORT in found}
