"""The shape of meeting notes."""

from ....schemas.analysis import Citation
from ....schemas.base import Model, Sparse

UNSPECIFIED = "unspecified"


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


class Notes(Model):
    decisions: list[Note]
    actions: list[Action]
    open_questions: list[Note]
    superseded: list[Note] = []
    """What was withdrawn, reversed or passed to another. Each cites both moments."""
