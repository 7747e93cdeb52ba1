"""The shape of meeting notes."""

from collections.abc import Sequence
from typing import TypeVar

from ....schemas.analysis import Citation
from ....schemas.base import Model, Sparse

UNSPECIFIED = "unspecified"
#: With less confidence than this, a decision or an action is only possible, and is no finding.
FIRM = 0.5


class Note(Model):
    text: str
    confidence: Sparse[float] = None
    citations: list[Citation]


class Action(Model):
    owner: str
    task: str
    due: str
    confidence: Sparse[float] = None
    citations: list[Citation]

    @property
    def text(self) -> str:
        return f"{self.task.rstrip('.')} (owner: {self.owner}; due: {self.due})"


Noted = TypeVar("Noted", Note, Action)


class Notes(Model):
    decisions: list[Note]
    actions: list[Action]
    open_questions: list[Note]
    superseded: list[Note] = []
    """What was withdrawn, reversed or passed to another. Each cites both moments."""


def firm(notes: Sequence[Noted]) -> list[Noted]:
    return [note for note in notes if not _is_doubtful(note)]


def possible(notes: Sequence[Noted]) -> list[Noted]:
    return [note for note in notes if _is_doubtful(note)]


def _is_doubtful(note: Note | Action) -> bool:
    return note.confidence is not None and note.confidence < FIRM
