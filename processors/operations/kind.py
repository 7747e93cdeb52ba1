"""A kind of tool: what it is given, and what it gives back."""

import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import JsonValue

from ...schemas.errors import CitestreamError
from ...schemas.operations import Arguments
from ...schemas.tools import Schema, Tool

T = TypeVar("T", bound=Tool)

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
class Invocation:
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


@dataclass(frozen=True)
class Kind(Generic[T]):
    """Offered under the entry point `citestream.tools`, whose name is what `kind` says."""

    settings: type[T]
    signature: Callable[[T], Signature]
    """May raise `ValueError` for settings that do not fit together."""
    perform: Callable[[T, Invocation], Awaitable[Done]]
    """Says what it knows by what it raises: `Outage` when the receiver is away and nothing took
    effect, `RetryableError` when the effect may have happened, and any other `CitestreamError`
    when it certainly did not."""
    ask: Callable[[T, Invocation], Awaitable[Done | None]] | None = None
    """Returns what the receiver did, returns None when the receiver is sure that it did nothing,
    and raises when it cannot say."""
    needs: Collection[str] = ()
    """Modules that come with Citestream's `tools` extra."""
    is_heavy: bool = False
    """Whether a call takes a process or a thread, so that a worker runs only a few at once."""
    cleanup_seconds: float = 0
    """For a tool that stops itself at the deadline: how long it may then take to clear up."""


def cannot_ask(setting: str) -> CitestreamError:
    return CitestreamError("no_lookup", f"The tool has no {setting} to ask.")


def too_large(what: str) -> CitestreamError:
    return CitestreamError(
        "response_too_large", f"{what} is over {MAX_RESULT_BYTES // 1024} KiB. Ask for less."
    )
