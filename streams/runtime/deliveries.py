"""A record in an agent's hands, and reading it when its sender may have got it wrong."""

import base64
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from pydantic import ValidationError

from ...schemas.base import Id, Model
from ...schemas.checkpoints import Run
from ...schemas.errors import CitestreamError, explain
from ...schemas.outcome import DeadLetter, Failure
from .. import topics
from ..topics import AnyTopic
from .services import Services
from .telemetry import log

T = TypeVar("T")
N = TypeVar("N", bound=Model)


@dataclass(frozen=True)
class Delivery:
    """A record, as a lane hands it to its agent. It may be handed over more than once."""

    topic: AnyTopic
    partition: int
    offset: int
    at: int
    """The broker's time, in milliseconds since 1970."""
    key: bytes | None
    value: bytes
    headers: dict[str, bytes]

    @classmethod
    def of(cls, topic: AnyTopic, record: Any, at: int) -> Self:
        """From Faust's message or aiokafka's record, which differ only in their time's unit."""
        headers = dict(record.headers or ())
        return cls(topic, record.partition, record.offset, at, record.key, record.value, headers)

    @property
    def run(self) -> Run:
        return Run(f"{self.partition}-{self.offset}", self.at)


def json_in(value: bytes) -> bytes:
    """Schema Registry puts a zero byte and a schema's id first; some editors, a BOM."""
    return value[5:] if value.startswith(b"\0") else value.removeprefix(BOM_UTF8)


class Address(Model):
    """As much of a bad record as it takes to answer it."""

    id: Id
    tenant: Id = "default"


@dataclass(frozen=True)
class Invalid(Generic[N]):
    address: N
    error: CitestreamError


async def read(
    services: Services,
    delivery: Delivery,
    stage: str,
    parse: Callable[[bytes], T],
    code: str,
    address: type[N] = Address,
    not_json: str | None = None,
) -> T | Invalid[N] | None:
    """The event; or why it is invalid, and whom to tell; or None, when it is a dead letter."""
    value = json_in(delivery.value)
    try:
        return parse(value)
    except ValidationError as invalid:
        error = CitestreamError(code, explain(invalid))
    except CitestreamError as refusal:
        error = refusal
    try:
        return Invalid(address.model_validate_json(value), error)
    except ValidationError as nameless:
        if not_json and any(fault["type"] == "json_invalid" for fault in nameless.errors()):
            code = not_json
        await dead_letter(services, delivery, stage, CitestreamError(code, explain(nameless)))
    return None


def failure(error: CitestreamError, stage: str) -> Failure:
    return Failure(code=error.code, message=error.message[:4000], stage=stage)


async def dead_letter(
    services: Services, delivery: Delivery, stage: str, error: CitestreamError
) -> None:
    letter = DeadLetter(
        topic=services.settings.prefix + delivery.topic,
        partition=delivery.partition,
        offset=delivery.offset,
        error=failure(error, stage),
        value=base64.b64encode(delivery.value[: 2**16]).decode(),
        bytes=len(delivery.value),
    )
    origin = f"{delivery.topic}/{delivery.run.name}"
    await services.kafka.send(topics.DEAD_LETTERS, origin, origin, letter)
    log.warning("dead letter", origin=origin, code=error.code)
