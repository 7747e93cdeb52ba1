"""`meeting-notes`: decisions, actions, open questions, and what no longer stands."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Finding
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...outline import Entry, Listing, Row, Section, Table
from ..citing import finding
from ..extractive.excerpts import excerpts, in_english
from ..extractive.keypoints import key_points
from ..extractive.phrases import count
from ..meetings.notes import Note, Notes
from ..mode import Mode

if TYPE_CHECKING:
    from ..prompting.session import Session

UNLABELLED = "{name} does not say who is speaking, so “I will” has no known owner."


def take_notes(documents: Sequence[Document]) -> Notes:
    """By the fitted models, which read only English."""
    from ..meetings.conversation import follow
    from ..meetings.utterances import utterances
    from ..meetings.writing import written

    talks = filter(in_english, map(excerpts, documents))
    return written([item for talk in talks for item in follow(utterances(talk))])


def without_model(request: Request, documents: list[Document]) -> Analysis:
    data = take_notes(documents)
    limitations = ["Without a model, only what was said outright is noted."]
    limitations += [
        f"{document.name} is not in English, so its decisions, actions and open questions "
        "can be found only with a model."
        for document in documents
        if not in_english(excerpts(document))
    ]
    # Talk that settled nothing was still about something.
    findings = _findings(data) or [
        point.finding()
        for document in documents
        for point in key_points(excerpts(document), 3)
        if not data.superseded
    ]
    return _analysis(documents, data, findings, "", limitations)


async def with_model(session: "Session") -> Analysis:
    from ..meetings import dictation

    followed = await session.runtime.compute(take_notes, session.documents)
    data = await dictation.take_notes(session, followed.superseded)
    findings = _findings(data)
    summary = await session.summarize(findings, None, "Summarise the meeting's outcome.")
    return _analysis(session.documents, data, findings, summary, [])


def _findings(data: Notes) -> list[Finding]:
    """Memory and operations act on findings, so what is superseded is none."""
    return [
        *(finding(f"Decision: {note.text}", note.citations) for note in data.decisions),
        *(finding(f"Action: {action.text}", action.citations) for action in data.actions),
        *(finding(f"Open question: {note.text}", note.citations) for note in data.open_questions),
    ]


def _analysis(
    documents: list[Document],
    data: Notes,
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
        entries = [Entry(n.text, n.citations, confidence=n.confidence) for n in notes]
        return Listing(title, entries, none, numbered=True)

    data, none = Notes.model_validate(analysis.data), "None found."
    actions = [
        Row([a.task, a.owner, a.due], a.citations, confidence=a.confidence) for a in data.actions
    ]
    yield listed("Decisions", data.decisions)
    yield Table("Actions", ["Task", "Owner", "Due"], actions, none)
    yield listed("Open questions", data.open_questions)
    if data.superseded:
        yield listed("Superseded: not to be acted on", data.superseded)


MODE = Mode(
    title="Meeting notes",
    data=Notes,
    with_model=with_model,
    without_model=without_model,
    sound_only=True,
    sections=_sections,
)
