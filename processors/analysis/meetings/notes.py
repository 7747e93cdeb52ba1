"""The shape of meeting notes."""

from collections.abc import Sequence
from typing import TypeVar

from ....schemas.analysis import Citation
from ....schemas.base import Model, Sparse
from ..citing import distinct
from .speakers import Speaker, Spoken, in_source

UNSPECIFIED = "unspecified"
#: With less confidence than this, a decision or an action is only possible, and is no finding.
FIRM = 0.5


class Note(Model):
    text: str
    confidence: Sparse[float] = None
    citations: list[Citation]


class Action(Model):
    owner: str
    owner_inferred: Sparse[bool] = None
    """True where the owner is a numbered speaker, whose name the last citations give."""
    task: str
    due: str
    confidence: Sparse[float] = None
    citations: list[Citation]

    @property
    def text(self) -> str:
        owner = f"{self.owner}, inferred" if self.owner_inferred else self.owner
        return f"{self.task.rstrip('.')} (owner: {owner}; due: {self.due})"


Noted = TypeVar("Noted", Note, Action)


class Notes(Spoken):
    decisions: list[Note]
    actions: list[Action]
    open_questions: list[Note]
    superseded: list[Note] = []
    """What was withdrawn, reversed or passed to another. Each cites both moments."""


def with_names(notes: Notes, speakers: list[Speaker]) -> Notes:
    actions = [_owned(action, speakers) for action in notes.actions]
    return notes.model_copy(update={"actions": actions, "speakers": speakers or None})


def _owned(action: Action, speakers: list[Speaker]) -> Action:
    """An owner's name is cited, unless the action's own words give it."""
    is_said = any(action.owner in cited.quote for cited in action.citations)
    for one in in_source(speakers, action.citations[0].source_id).values():
        if action.owner == one.label or (action.owner == one.name and not is_said):
            cited = distinct([*action.citations, *one.citations])
            update = {"owner": one.name, "owner_inferred": True, "citations": cited}
            return action.model_copy(update=update)
    return action


def firm(notes: Sequence[Noted]) -> list[Noted]:
    return [note for note in notes if not _is_doubtful(note)]


def possible(notes: Sequence[Noted]) -> list[Noted]:
    return [note for note in notes if _is_doubtful(note)]


def _is_doubtful(note: Note | Action) -> bool:
    return note.confidence is not None and note.confidence < FIRM
