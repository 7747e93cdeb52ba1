"""commands: carry out a cancel, pass a memory command to its scope's owner, answer on `replies`."""

from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from ...schemas.base import Id, Model
from ...schemas.checkpoints import Mark
from ...schemas.commands import Cancel, Command, Forget, MemoryCommand, Reply
from ...schemas.errors import CitestreamError, explain
from ...schemas.memory import owner_of
from ..retention.erase import scope_of
from ..runtime.lanes import Delivery, dead_letter
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..tasks.task import failure

C = TypeVar("C", bound=Command)

_COMMAND: TypeAdapter[Cancel | MemoryCommand] = TypeAdapter(
    Annotated[Cancel | MemoryCommand, Field(discriminator="type")], config={"defer_build": True}
)


class HandedOn(Exception):
    """Someone else will send the reply."""


class _Named(Model):
    id: Id


async def command(services: Services, delivery: Delivery) -> None:
    await answer(services, delivery, _COMMAND, partial(_carry_out, services, delivery))


async def answer(
    services: Services,
    delivery: Delivery,
    shape: TypeAdapter[C],
    carry_out: Callable[[C], Awaitable[JsonValue]],
) -> None:
    """Reply with the result or the error. A command with no id to answer is a dead letter."""
    stage, value = delivery.topic.removeprefix("lane."), delivery.value.removeprefix(BOM_UTF8)
    try:
        parsed = shape.validate_json(value)
    except ValidationError as invalid:
        error = CitestreamError("invalid_command", explain(invalid))
        try:
            name = _Named.model_validate_json(value).id
        except ValidationError:
            return await dead_letter(services, delivery, stage, error.code, error.message)
        reply = Reply(command_id=name, error=failure(error, stage))
    else:
        try:
            reply = Reply(command_id=parsed.id, result=await carry_out(parsed))
        except HandedOn:
            return None
        except CitestreamError as error:
            reply = Reply(command_id=parsed.id, error=failure(error, stage))
    name = reply.command_id
    try:
        await services.kafka.send("replies", name, name, reply.to_bytes())
    except CitestreamError as error:  # Trying again would never end.
        too_large = CitestreamError(error.code, "The reply is larger than the broker takes.")
        reply = Reply(command_id=name, error=failure(too_large, stage))
        await services.kafka.send("replies", name, name, reply.to_bytes())
    return None


def label_subject(label: str) -> Subject:
    return Subject("label", "-", label)


async def _carry_out(
    services: Services, delivery: Delivery, order: Cancel | MemoryCommand
) -> JsonValue:
    if isinstance(order, Cancel):
        return await _cancel(services, delivery, order)
    if isinstance(order, Forget) and order.task_id and not order.scope:
        found = await services.log.read(Subject("task", order.tenant, order.task_id))
        order = order.model_copy(update={"scope": await scope_of(services, found)})
    # The lane's partition has the number of the scope's on `observations`, whatever the sender's.
    kafka, owner = services.kafka, owner_of(order.tenant, order.scope) if order.scope else order.id
    partition = await kafka.partition("observations", owner)
    send = partial(kafka.try_send, "lane.memory", partition, owner, order.to_bytes())
    await services.retry(lambda: send(at=str(delivery.at)))
    raise HandedOn


async def _cancel(services: Services, delivery: Delivery, cancel: Cancel) -> JsonValue:
    if cancel.label:
        subject = label_subject(cancel.label)
    else:
        subject = Subject("task", cancel.tenant, cancel.task_id or "")
    # The command's own time goes in, so that delivering it again stops no later run.
    step = f"cancel/{delivery.run}"
    found = await services.log.read(subject)
    if step not in found:
        found = await services.log.commit(subject, step, Mark(at=delivery.at))
    return {"known": "input" in found, "completed": "report" in found}
