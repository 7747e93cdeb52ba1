"""What a tool's adapter is given, and what it gives back.

An adapter is a module with:

    def signature(tool) -> Signature
    async def perform(tool, job: Job) -> Done
    async def ask(tool, job: Job) -> Done | None

`perform` says what it knows by what it raises: `Outage` when the receiver is away and nothing
took effect, `RetryableError` when the effect may have happened, and any other `CitestreamError`
when it certainly did not. `ask` returns what the receiver did, returns None when the receiver is
sure that it did nothing, and raises when it cannot say.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from pydantic import JsonValue

from ...schemas.errors import CitestreamError
from ...schemas.operations import Arguments
from ...schemas.tools import Schema

MAX_RESULT_BYTES = 64 * 1024
MAX_FILE_BYTES = 64 * 2**20

TEXT: Schema = {"type": "string"}


@dataclass(frozen=True)
class Signature:
    """What a tool takes, and what it does."""

    summary: str
    parameters: dict[str, Schema]
    optional: Collection[str] = ()
    destinations: Collection[str] = ()
    """Arguments that say where the effect lands or what runs, which no source may choose."""
    effect: str | None = None
    contained: bool = False
    """Whether nothing outlives the call, so that it needs no `ask`."""
    check: Callable[[Arguments], object] = lambda arguments: None
    """Refuses arguments that fit `parameters` and yet lie outside the tool's bounds."""


@dataclass(frozen=True)
class Job:
    """One attempt at a call."""

    tenant: str
    workspace: str
    key: str
    """The same for every attempt at an operation, and for no other operation."""
    arguments: Arguments
    deadline: float
    """In Unix time. No effect may start after it."""

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.time(), 0.001)


@dataclass(frozen=True)
class Done:
    result: JsonValue
    files: dict[str, bytes] = field(default_factory=dict[str, bytes])
    """Evidence, by file name."""


def cannot_ask(setting: str) -> CitestreamError:
    return CitestreamError("no_lookup", f"The tool has no {setting} to ask.")


def too_large(what: str) -> CitestreamError:
    return CitestreamError(
        "response_too_large", f"{what} is over {MAX_RESULT_BYTES // 1024} KiB. Ask for less."
    )
