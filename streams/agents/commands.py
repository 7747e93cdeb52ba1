"""commands: carry out each command, and answer it on `replies`."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import JsonValue, TypeAdapter, ValidationError

from ...schemas.base import Id, Model
from ...schemas.checkpoints import Mark
from ...schemas.commands import Cancel, Command, Reply
from ...schemas.errors import CitestreamError, explain
from ..runtime.lanes import Delivery, dead_letter
from ..runtime.log import Subject
from ..runtime.services import Services
from .task import failure

C = TypeVar("C", bound=Command)

_COMMAND = TypeAdapter(Cancel)


class _Named(Model):
    id: Id


async def command(services: Services, delivery: Delivery) -> None:
    await answer(services, delivery, _COMMAND, lambda one: _cancel(services, delivery, one))


async def answer(
    services: Services,
    delivery: Delivery,
    shape: TypeAdapter[C],
    carry_out: Callable[[C], Awaitable[JsonValue]],
) -> None:
    """Reply with the result or the error. A command with no id to answer is a dead letter."""
    stage = delivery.topic
    try:
        parsed = shape.validate_json(delivery.value)
    except ValidationError as invalid:
        error = CitestreamError("invalid_command", explain(invalid))
        try:
            name = _Named.model_validate_json(delivery.value).id
        except ValidationError:
            return await dead_letter(services, delivery, stage, error.code, error.message)
        reply = Reply(command_id=name, error=failure(error, stage))
    else:
        try:
            reply = Reply(command_id=parsed.id, result=await carry_out(parsed))
        except CitestreamError as error:
            reply = Reply(command_id=parsed.id, error=failure(error, stage))
    await services.kafka.send("replies", reply.command_id, reply.command_id, reply.to_bytes())
    return None


def label_subject(label: str) -> Subject:
    return Subject("label", "-", label)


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
