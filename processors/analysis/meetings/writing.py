"""The items of a conversation, written down as notes."""

from collections.abc import Iterable, Sequence

from ....schemas.analysis import Citation
from ..extractive.excerpts import Excerpt, supported
from .items import Item
from .notes import UNSPECIFIED, Action, Note, Notes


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
