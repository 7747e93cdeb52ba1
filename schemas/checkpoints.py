"""The stored formats that only workers read: stage events and the values in `memory`.

None holds a user's text. That stays in the blob store, where forgetting can delete it.
"""

from datetime import UTC, datetime
from typing import NamedTuple

from .base import Event, Model, Sparse
from .outcome import Status
from .request import Priority, StopAfter

#: A path in the blob store whose last part is the SHA-256 of its bytes.
Ref = str


class Run(NamedTuple):
    """One sending of a request, an operation or a command."""

    name: str
    """Its record's partition and offset: what its sender knows it by."""
    at: int
    """When it reached Kafka, in milliseconds since 1970."""

    @property
    def id(self) -> str:
        """What the log knows it by. Names repeat once offsets start again, as after a restore."""
        return f"{self.name}/{self.at}"

    @property
    def began(self) -> datetime:
        return datetime.fromtimestamp(self.at / 1000, UTC)


class Identity(Event):
    """The first record of `memory`: what a worker must agree with before it starts."""

    id: str
    partitions: dict[str, int]
    """For each compacted topic."""


class Binding(Event):
    """`input`: ties an id to one request for good."""

    fingerprint: str
    request: Ref
    mode: str
    run: str
    at: int
    """When the first run reached Kafka, in milliseconds since 1970."""
    replay_of: Sparse[str] = None
    reparse: bool = False


class Original(Model):
    sha256: str
    bytes: int
    media_type: str


class Snapshot(Event):
    """`snapshot`: the bytes of each source, in the request's order."""

    run: str
    sources: list[Original]


class Material(Event):
    """`material`: what was decoded from each source, in the request's order."""

    sources: list[Ref]


class Stored(Event):
    """Any step whose result is a blob: a slow piece, a model call, `analysis`, `report`."""

    ref: Ref
    at: datetime


class Ended(Event):
    """`end/<run>`: the outcome of a run that did not complete."""

    status: Status
    outcome: Ref


class Mark(Event):
    """A step that only records that something happened: a cancel, a failed try, a check."""

    at: int = 0
    run: Sparse[str] = None
    """The one run that a cancel is for."""


class Ticket(Event):
    """What one stage hands to the next."""

    tenant: str
    id: str
    run: str
    at: int
    """When this run reached Kafka. A cancel stops the runs from before it."""
    stop_after: Sparse[StopAfter] = None
    priority: Sparse[Priority] = None
    replay: bool = False
    """Replays yield to live requests."""
    material: Sparse[Material] = None
    """What `save` is to record."""
    bound: Sparse[int] = None
    """The `at` of the task's binding. An id that has expired may be bound anew."""
    position: Sparse[int] = None
    """How far its sender had read the checkpoint log."""

    def as_run(self) -> Run:
        return Run(self.run, self.at)
