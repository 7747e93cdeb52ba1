"""`audio-transcription`: the topics of a recording. Its transcript is the evidence itself."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request, Speakers
from ...outline import Entry, Listing, Section
from ..citing import cited_by
from ..extractive.excerpts import excerpts
from ..extractive.keypoints import key_points
from ..extractive.phrases import digest
from ..meetings import speakers
from ..mode import Mode, by_citations_and_names
from ..prompting.shapes import Assertion

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "audio-transcription"

TASK = """\
List the topics of this transcript in the order they come up, at most 8. State each in one \
sentence that says what was said about it."""

MOST = 12


class Topic(Model):
    text: str
    citations: list[Citation]


class Data(speakers.Spoken):
    topics: list[Topic]


class Answer(Model):
    topics: list[Assertion]
    summary: str
    """One to three sentences, saying nothing that the topics do not."""


def without_model(request: Request, documents: list[Document]) -> Analysis:
    findings: list[Finding] = []
    for document in documents:
        talk = excerpts(document)
        # One sentence from each stretch, so that the end of a long recording counts as well.
        stretches = min(MOST, math.ceil(math.sqrt(len(talk) / 2)))
        for n in range(stretches):
            stretch = talk[n * len(talk) // stretches : (n + 1) * len(talk) // stretches]
            findings += [point.finding() for point in key_points(stretch, 1)]
    summary = digest(findings[:2])
    limitations = ["Without a model, each topic is a typical sentence from a stretch of the talk."]
    names = _named(documents, request.speakers)
    return _analysis(documents, names, findings, summary, limitations if findings else [])


async def with_model(session: "Session") -> Analysis:
    parts = await session.ask(TASK, Answer)
    findings: list[Finding] = []
    for document in session.documents:
        own = [t for p in parts for t in p.answer.topics if t.citations[0].source_id == document.id]
        topics = await session.best(own, MOST, "the main topics, from start to end")
        findings += sorted((t.finding() for t in topics), key=lambda found: found.block or 0)
    draft = parts[0].answer.summary if len(parts) == 1 else None
    names = await session.locally(partial(_named, given=session.request.speakers))
    summary = await session.summarize(findings, draft)
    return _analysis(session.documents, names, findings, summary, [])


def _named(documents: list[Document], given: Speakers | None) -> list[speakers.Speaker]:
    from ..meetings.naming import named

    return named(documents, given)


def _analysis(
    documents: list[Document],
    names: list[speakers.Speaker],
    findings: list[Finding],
    summary: str,
    limitations: list[str],
) -> Analysis:
    topics = [Topic(text=found.statement, citations=cited_by(found)) for found in findings]
    heard = any(document.blocks for document in documents)
    return Analysis(
        summary=summary or ("No topics were found." if heard else "No speech was found."),
        data=Data(topics=topics, speakers=names or None).model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    if topics := Data.model_validate(analysis.data).topics:
        yield Listing("Topics", [Entry(t.text, t.citations) for t in topics], numbered=True)
    yield from speakers.sections(analysis)


MODE = Mode(
    title="Transcription",
    data=Data,
    with_model=with_model,
    without_model=without_model,
    sift=by_citations_and_names,
    sound_only=True,
    sections=_sections,
    shows_transcript=True,
    transcribed=speakers.transcribed,
    remarks=speakers.remarks,
    faults=speakers.faults,
)
