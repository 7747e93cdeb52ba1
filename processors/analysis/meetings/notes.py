"""The shape of meeting notes, and how the items of a conversation are written down in it."""

from collections.abc import Iterable, Sequence

from ....schemas.analysis import Citation
from ....schemas.base import Model, Sparse
from ..extractive.excerpts import Excerpt, supported
from .items import Item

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


def written(items: Sequence[Item]) -> Notes:
    standing = [item for item in items if item.state == "stands"]
    return Notes(
        decisions=[_note(item) for item in standing if item.kind == "decision"],
        actions=[_action(item) for item in standing if item.kind == "action"],
        open_questions=[_note(item) for item in standing if item.kind == "question"],
        superseded=[_superseded(item) for item in items if item.state == "superseded"],
    )


def cite(evidence: Iterable[Excerpt]) -> list[Citation]:
    return [citation for said in evidence for citation in said.cite()]


def _note(item: Item) -> Note:
    cited = cite(item.evidence)
    text = supported(item.evidence[0].statement, cited, item.evidence)
    return Note(text=text, confidence=round(item.confidence, 2), citations=cited)


def _superseded(item: Item) -> Note:
    moments = dict.fromkeys(said[0].excerpt for said in (item.said, item.undone_by))
    text, cited = " Later: ".join(said.statement for said in moments), cite(item.evidence)
    return Note(text=supported(text, cited, item.evidence), citations=cited)


def _action(item: Item) -> Action:
    action = Action(
        owner=item.owner or UNSPECIFIED,
        task=item.text,
        due=item.due or UNSPECIFIED,
        confidence=round(item.confidence, 2),
        citations=cite(item.evidence),
    )
    # Cut from its sentence, a figure may read as another. Then the sentence is given whole.
    if supported(action.text, action.citations, item.evidence) != action.text:
        return action.model_copy(update={"task": action.citations[0].quote, "due": UNSPECIFIED})
    return action
