"""Answering a command on `replies`."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import JsonValue, TypeAdapter

from ...schemas.base import Id, Model
from ...schemas.commands import Command, Reply
from ...schemas.errors import CitestreamError
from .. import topics
from .deliveries import Delivery, Invalid, failure, read
from .services import Services

C = TypeVar("C", bound=Command)


class HandedOn(Exception):
    """Someone else will send the reply."""


class _CommandId(Model):
    id: Id


async def answer(
    services: Services,
    delivery: Delivery,
    shape: TypeAdapter[C],
    carry_out: Callable[[C], Awaitable[JsonValue]],
    **headers: str,
) -> None:
    """Reply with the result or the error. A command with no id to answer is a dead letter."""
    stage = delivery.topic.lane
    found = await read(
        services, delivery, stage, shape.validate_json, "invalid_command", _CommandId
    )
    if found is None:
        return
    if isinstance(found, Invalid):
        reply = Reply(command_id=found.address.id, error=failure(found.error, stage))
    else:
        try:
            reply = Reply(command_id=found.id, result=await carry_out(found))
        except HandedOn:
            return
        except CitestreamError as error:
            reply = Reply(command_id=found.id, error=failure(error, stage))
    try:
        await send_reply(services, reply, **headers)
    except CitestreamError as error:
        if error.code != "event_too_large":
            raise
        too_large = CitestreamError(error.code, "The reply is larger than the broker takes.")
        await send_reply(
            services, Reply(command_id=reply.command_id, error=failure(too_large, stage))
        )


async def send_reply(services: Services, reply: Reply, **headers: str) -> None:
    await services.kafka.send(topics.REPLIES, reply.command_id, reply.command_id, reply, **headers)
