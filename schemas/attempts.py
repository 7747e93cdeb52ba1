"""An operation's values in `memory`. Text stays in its own folder, named here by hash alone."""

from typing import Literal

from pydantic import JsonValue

from .base import Event, Sha256
from .operations import Witness
from .outcome import Artifact, Failure

#: `done`; or certainly no effect: the receiver `refused`, was `away`, or the call was `lost`.
Verdict = Literal["done", "refused", "away", "lost"]


class Kept(Event):
    """`input`, `plan`, `report` and `end/<run>`."""

    sha256: Sha256


class Attempt(Event):
    """`attempt/<n>`: written before the effect. Only the writer of the winning nonce may send."""

    nonce: str
    deadline: float
    """In Unix time."""
    repeatable: bool
    """Whether the call leaves nothing behind, so that nobody need ask what became of it."""


class Result(Kept):
    """`result/<n>`: how an attempt ended. Its blob is a `Detail`."""

    verdict: Verdict
    run: str
    at: float


class Detail(Event):
    witness: Witness | None = None
    result: JsonValue = None
    artifacts: list[Artifact] = []
    error: Failure | None = None
    note: str | None = None
