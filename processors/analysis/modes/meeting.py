"""`meeting-notes`: decisions, actions, open questions, and what no longer stands."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ....schemas.analysis import Analysis, Finding
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request, Speakers
from ...outline import Entry, Listing, Remark, Row, Section, Table
from ..citing import finding
from ..extractive.excerpts import excerpts, in_english
from ..extractive.keypoints import key_points
from ..extractive.phrases import count
from ..meetings import speakers
from ..meetings.notes import Action, Note, Notes, firm, possible, with_names
from ..mode import Mode, by_citations_and_names

if TYPE_CHECKING:
    from ..prompting.session import Session

OUTRIGHT = (
    "Without a model, only what was said outright is a finding. "
    "More may have been decided or taken on in loose talk."
)
CONFIDENCE = (
    "how plainly it was said, which ranks the items but is not how often they are right. "
    "In tests on long, loose meetings, even many of the surest were not in people's own minutes"
)
UNLABELLED = "{name} does not say who is speaking, so “I will” has no known owner."


def take_notes(documents: Sequence[Document], given: Speakers | None = None) -> Notes:
    """By the fitted models, which read only English."""
    from ..meetings.conversation import follow
    from ..meetings.naming import named
    from ..meetings.utterances import utterances
    from ..meetings.writing import written

    names = named(documents, given)
    talks = (
        utterances(talk, speakers.in_source(names, document.id).values())
        for document in documents
        if in_english(talk := excerpts(document))
    )
    return with_names(written([item for talk in talks for item in follow(talk)]), names)


def without_model(request: Request, documents: list[Document]) -> Analysis:
    data = take_notes(documents, request.speakers)
    limitations = [OUTRIGHT]
    limitations += [
        f"{document.name} is not in English, so its decisions, actions and open questions "
        "can be found only with a model."
        for document in documents
        if not in_english(excerpts(document))
    ]
    findings = _findings(data) or _typical(documents, data)
    return _analysis(documents, data, findings, "", limitations)


async def with_model(session: "Session") -> Analysis:
    from ..meetings import dictation

    followed = await session.locally(partial(take_notes, given=session.request.speakers))
    data = await dictation.take_notes(session, followed.superseded)
    data = with_names(data, followed.speakers or [])
    findings = _findings(data)
    summary = await session.summarize(findings, None, "Summarise the meeting's outcome.")
    return _analysis(session.documents, data, findings, summary, [])


def _findings(data: Notes) -> list[Finding]:
    """Memory and operations act on findings, so what is superseded or only possible is none."""
    return [
        *(finding(f"Decision: {note.text}", note.citations) for note in firm(data.decisions)),
        *(finding(f"Action: {one.text}", one.citations) for one in firm(data.actions)),
        *(finding(f"Open question: {note.text}", note.citations) for note in data.open_questions),
    ]


def _typical(documents: list[Document], data: Notes) -> list[Finding]:
    """Talk that settled nothing was still about something. What is only possible stays out."""
    if data.superseded:
        return []
    doubtful = {(c.source_id, c.block) for note in _doubtful(data) for c in note.citations}
    talks = (
        [one for one in excerpts(document) if (document.id, one.block.index) not in doubtful]
        for document in documents
    )
    return [point.finding() for talk in talks for point in key_points(talk, 3)]


def _doubtful(data: Notes) -> list[Note | Action]:
    return [*possible(data.decisions), *possible(data.actions)]


def _actionable(analysis: Analysis) -> dict[str, JsonValue]:
    data = Notes.model_validate(analysis.data)
    sure = {"decisions": firm(data.decisions), "actions": firm(data.actions)}
    return data.model_copy(update=sure).model_dump(mode="json", exclude={"superseded"})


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
    heard = any(document.blocks for document in documents)
    return Analysis(
        summary=summary or (_counted(data) if heard else "No speech or text was found."),
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations + unlabelled,
    )


def _counts(data: Notes) -> tuple[int, int, int]:
    """Of firm decisions, of firm actions, and of both that are only possible."""
    return len(firm(data.decisions)), len(firm(data.actions)), len(_doubtful(data))


def _totals(documents: list[Document], analysis: Analysis) -> tuple[int, int, int]:
    return _counts(Notes.model_validate(analysis.data))


def _counted(data: Notes) -> str:
    decisions, actions, doubtful = _counts(data)
    return (
        f"Found {count(decisions, 'decision')}, {count(actions, 'action')} "
        f"and {count(len(data.open_questions), 'open question')}."
    ) + (f" Also listed, but in doubt: {doubtful}." if doubtful else "")


def _remarks(analysis: Analysis) -> Iterator[Remark]:
    data = Notes.model_validate(analysis.data)
    for kind, notes in (("decision", possible(data.decisions)), ("action", possible(data.actions))):
        for note in notes:
            about = f"{note.citations[0].location}, confidence {note.confidence:.2f}"
            yield Remark(f"Possible {kind} ({about}): {note.text}")
    yield from speakers.remarks(analysis)


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    def listed(title: str, notes: list[Note]) -> Listing:
        entries = [Entry(n.text, n.citations, confidence=n.confidence) for n in notes]
        return Listing(title, entries, none, numbered=True)

    def cells(action: Action) -> list[str]:
        return [action.task, action.owner + " (inferred)" * bool(action.owner_inferred), action.due]

    def tabled(title: str, tasks: list[Action]) -> Table:
        rows = [Row(cells(one), one.citations, confidence=one.confidence) for one in tasks]
        return Table(title, ["Task", "Owner", "Due"], rows, none)

    data, none = Notes.model_validate(analysis.data), "None found."
    yield listed("Decisions", firm(data.decisions))
    yield tabled("Actions", firm(data.actions))
    yield listed("Open questions", data.open_questions)
    if decisions := possible(data.decisions):
        yield listed("Possible decisions: to be checked", decisions)
    if actions := possible(data.actions):
        yield tabled("Possible actions: to be checked", actions)
    if data.superseded:
        yield listed("Superseded: not to be acted on", data.superseded)
    yield from speakers.sections(analysis)


MODE = Mode(
    title="Meeting notes",
    data=Notes,
    with_model=with_model,
    without_model=without_model,
    sift=by_citations_and_names,
    sound_only=True,
    actionable=_actionable,
    sections=_sections,
    confidence=CONFIDENCE,
    remarks=_remarks,
    totals=_totals,
    faults=speakers.faults,
    transcribed=speakers.transcribed,
)
