"""`meeting-notes`: decisions, actions and open questions. What was not said is `unspecified`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...language.tokens import is_english, words
from ...outline import Entry, Listing, Row, Section, Table
from ..citing import finding
from ..extractive import commitments
from ..extractive.commitments import UNSPECIFIED, Commitment
from ..extractive.excerpts import Excerpt, excerpts, supported
from ..extractive.keypoints import key_points
from ..extractive.phrases import count
from ..mode import Mode
from ..prompting.shapes import Assertion

if TYPE_CHECKING:
    from ..prompting.session import Session

TASK = f"""\
Take the notes of this meeting. List what was decided (not what was only \
proposed, or was later withdrawn), the actions that someone is to take, and the questions left \
open. An action's statement is the task alone. Its owner is a name that was spoken, or the label \
of the speaker who said "I will". Copy a deadline as it was said: "Friday" stays "Friday". Where \
no owner or deadline was given, write "{UNSPECIFIED}". Cite the lines that give each of them."""

UNLABELLED = "{name} does not say who is speaking, so “I will” has no known owner."
_NOBODY = {"", UNSPECIFIED, "unknown", "none", "n/a", "i", "me", "we", "you", "speaker", "someone"}


class Note(Model):
    text: str
    citations: list[Citation]


class Action(Model):
    owner: str
    task: str
    due: str
    citations: list[Citation]


class Data(Model):
    decisions: list[Note]
    actions: list[Action]
    open_questions: list[Note]


class Decided(Assertion):
    def meaning(self) -> str:
        return f"It was decided: {self.statement}"


class Assigned(Assertion):
    owner: str
    due: str

    def meaning(self) -> str:
        is_owned = _said(self.owner) != UNSPECIFIED
        return f"{self.owner} is to do this: {self.statement}" if is_owned else self.statement

    def terms(self) -> Iterable[str]:
        return [term for term in (self.owner, self.due) if _said(term) != UNSPECIFIED]


class Answer(Model):
    decisions: list[Decided]
    actions: list[Assigned]
    open_questions: list[Assertion]


def without_model(request: Request, documents: list[Document]) -> Analysis:
    decisions: list[Note] = []
    actions: list[Action] = []
    questions: list[Note] = []
    points: list[Finding] = []
    limitations = [
        "Without a model, notes are found by their wording, such as “we decided” or “I will”. What "
        "was only implied is missed, and what was later withdrawn may still be listed."
    ]
    for document in documents:
        talk = excerpts(document)
        taken = list(commitments.actions(talk))
        decisions += map(_note, commitments.decisions(talk))
        actions += map(_action, taken)
        questions += map(_note, commitments.open_questions(talk, {c.evidence[0] for c in taken}))
        points += [point.finding() for point in key_points(talk, 3)]
        if not is_english(" ".join(said.text for said in talk[:: len(talk) // 40 + 1])):
            limitations.append(
                f"{document.name} is not in English, so its decisions, actions and open questions "
                "can be found only with a model."
            )
    data = Data(decisions=decisions, actions=actions, open_questions=questions)
    # Talk that settled nothing was still about something.
    findings = _findings(data) or points
    return _analysis(documents, data, findings, "", limitations)


async def with_model(session: "Session") -> Analysis:
    answers = [part.answer for part in await session.ask(TASK, Answer)]
    actions = [
        Action(owner=_said(c.owner), task=c.statement, due=_said(c.due), citations=c.citations)
        for answer in answers
        for c in answer.actions
    ]
    data = Data(
        decisions=_notes(claim for answer in answers for claim in answer.decisions),
        actions=_distinct(actions),
        open_questions=_notes(claim for answer in answers for claim in answer.open_questions),
    )
    limitations: list[str] = []
    if len(answers) > 1:
        limitations.append(
            "The meeting was read in parts. A decision or question from an early part may have "
            "been overturned or answered in a later one."
        )
    findings = _findings(data)
    summary = await session.summarize(findings, None, "Summarise the meeting's outcome.")
    return _analysis(session.documents, data, findings, summary, limitations)


def _said(value: str) -> str:
    return UNSPECIFIED if value.strip().lower() in _NOBODY else value.strip()


def _cite(evidence: Sequence[Excerpt]) -> list[Citation]:
    return [citation for said in evidence for citation in said.cite()]


def _note(evidence: Sequence[Excerpt]) -> Note:
    text, cited = " ".join(said.statement for said in evidence), _cite(evidence)
    return Note(text=supported(text, cited, evidence), citations=cited)


def _action(taken: Commitment) -> Action:
    cited = _cite(taken.evidence)
    action = Action(owner=taken.owner, task=taken.task, due=taken.due, citations=cited)
    # Cut from its sentence, a figure may read as another. Then the sentence is given whole.
    if supported(_line(action), cited, taken.evidence) != _line(action):
        return Action(owner=taken.owner, task=cited[0].quote, due=UNSPECIFIED, citations=cited)
    return action


def _notes(claims: Iterable[Assertion]) -> list[Note]:
    return _distinct([Note(text=claim.statement, citations=claim.citations) for claim in claims])


Item = TypeVar("Item", Note, Action)


def _distinct(items: list[Item]) -> list[Item]:
    """A recap repeats what was said. The first saying is kept."""
    first: dict[tuple[str, ...], Item] = {}
    for item in items:
        first.setdefault(tuple(words(item.text if isinstance(item, Note) else _line(item))), item)
    return list(first.values())


def _line(action: Action) -> str:
    return f"{action.task.rstrip('.')} (owner: {action.owner}; due: {action.due})"


def _findings(data: Data) -> list[Finding]:
    return [
        *(finding(f"Decision: {note.text}", note.citations) for note in data.decisions),
        *(finding(f"Action: {_line(action)}", action.citations) for action in data.actions),
        *(finding(f"Open question: {note.text}", note.citations) for note in data.open_questions),
    ]


def _analysis(
    documents: list[Document],
    data: Data,
    findings: list[Finding],
    summary: str,
    limitations: list[str],
) -> Analysis:
    unlabelled = [
        UNLABELLED.format(name=document.name)
        for document in documents
        if document.blocks and not any(block.speaker for block in document.blocks)
    ]
    counted = (
        f"Found {count(len(data.decisions), 'decision')}, {count(len(data.actions), 'action')} "
        f"and {count(len(data.open_questions), 'open question')}."
    )
    heard = any(document.blocks for document in documents)
    return Analysis(
        summary=summary or (counted if heard else "No speech or text was found."),
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations + unlabelled,
    )


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    def listed(title: str, notes: list[Note]) -> Listing:
        return Listing(title, [Entry(n.text, n.citations) for n in notes], none, numbered=True)

    data, none = Data.model_validate(analysis.data), "None found."
    actions = [Row([a.task, a.owner, a.due], a.citations) for a in data.actions]
    yield listed("Decisions", data.decisions)
    yield Table("Actions", ["Task", "Owner", "Due"], actions, none)
    yield listed("Open questions", data.open_questions)


MODE = Mode(
    title="Meeting notes",
    data=Data,
    with_model=with_model,
    without_model=without_model,
    sound_only=True,
    sections=_sections,
)
