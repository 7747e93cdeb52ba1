"""A question to a scope, once memory has chosen what to read for it. Only workers read this."""

from .base import Model
from .checkpoints import Original, Ref
from .request import Request


class Place(Model):
    """A sentence in one of the gathered sources."""

    source_id: str
    block: int
    start: int
    end: int


class Update(Model):
    """A statement, and a later one that says otherwise."""

    earlier: Place
    later: Place


class Said(Model):
    """A turn that may answer."""

    place: Place
    before: Place | None = None
    """The turn just before it."""
    yields_to: list[Place] = []
    """The later turns that may have taken its place."""


class Gathered(Request):
    """`gathered`: the request with the sources that were chosen, which the later stages work on."""

    asked: str
    """The fingerprint of the request as it was sent."""
    question: str
    """What each source is asked: the instruction, less any names that only chose the sources."""
    originals: list[Original]
    evidence: list[Ref]
    groups: list[list[str]]
    """The sources' ids, best first. A document is a group; a conversation's turns are one."""
    updates: list[Update] = []
    said: list[Said] = []
    limitations: list[str] = []

    @property
    def asks_scope(self) -> bool:
        return True

    def fingerprint(self) -> str:
        return self.asked
