"""`question`: an answer with its value and its confidence, or else the closest passages."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Confidence, Model, Sparse
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...outline import Entry, Listing, Section
from ..citing import cited_by
from ..mode import Mode, keeping

if TYPE_CHECKING:
    from ..answers.consulting import Consulted
    from ..answers.sources import Reply
    from ..prompting.session import Session

NAME = "question"

RANKED = (
    "Passages were ranked by how well they match the question. Whether they settle it was not "
    "judged, and an answer in quite other words may have been missed."
)
UNSUPPORTED = "The model's answer was not supported by what it cited."
UNANSWERED = "The sources do not answer the question."


class Answered(Model):
    answer: str | None
    value: str | None = None
    """The short answer as the source writes it, or `yes` or `no`."""
    confidence: Confidence | None = None
    """Null where it is not measured, as with a language model."""
    formula: Sparse[str] = None
    reason: str | None = None
    """Why there is no answer."""
    read: Sparse[float] = None
    """The share of the sources' text that a language model was shown."""
    citations: list[Citation] = []


class Numbered(Answered):
    id: str


class Data(Answered):
    answers: Sparse[list[Numbered]] = None
    """For a request with `questions`, in their order."""


def without_model(request: Request, documents: list[Document]) -> Analysis:
    from ..answers.long_tables import partly_read

    replies = _replies(request, documents)
    if request.questions:
        findings = [reply.answer.finding for reply in replies if reply.answer]
        analysis = _several(request, [_answered(reply) for reply in replies], findings)
    else:
        analysis = _single(_answered(replies[0]), replies[0].findings)
    ranked = any(reply.answer and reply.answer.confidence is None for reply in replies)
    limitations = ([RANKED] if ranked else []) + partly_read(documents)
    return analysis.model_copy(update={"limitations": limitations})


def _replies(request: Request, documents: list[Document]) -> list["Reply"]:
    from ..answers.sources import Sources

    sources = Sources(documents)
    if request.questions:
        return [sources.ask(asked.text, asked.type) for asked in request.questions]
    return [sources.ask(request.instruction or "")]


def _closest(request: Request, documents: list[Document]) -> Iterator[Citation]:
    """An answer's rivals too, without which it would seem surer than it is."""
    for reply in _replies(request, documents):
        for found in reply.findings:
            yield from cited_by(found)


def _answered(reply: "Reply") -> Answered:
    if reply.answer is None:
        return Answered(answer=None, reason=reply.reason)
    found = reply.answer.finding
    return Answered(
        answer=found.statement,
        value=reply.answer.value,
        confidence=reply.answer.confidence,
        formula=found.formula,
        citations=cited_by(found),
    )


async def with_model(session: "Session") -> Analysis:
    from ..answers.consulting import consult_one, consult_several

    if not session.request.questions:
        result = await consult_one(session)
        return _single(_consulted(result), [point.finding() for point in result.points])
    results = await consult_several(session, session.request.questions)
    findings = [point.finding() for result in results for point in result.points]
    return _several(session.request, list(map(_consulted, results)), findings)


def _consulted(result: "Consulted") -> Answered:
    if not result.points:
        reason = UNSUPPORTED if result.was_rejected else UNANSWERED
        return Answered(answer=None, reason=reason, read=result.read)
    return Answered(
        answer=result.answer,
        value=result.points[0].short(),
        formula=result.points[0].arithmetic(),
        read=result.read,
        citations=[citation for point in result.points for citation in point.citations],
    )


def _single(answered: Answered, findings: Sequence[Finding]) -> Analysis:
    summary = answered.answer or answered.reason or ""
    return Analysis(summary=summary, data=answered.model_dump(mode="json"), findings=list(findings))


def _several(request: Request, answers: Sequence[Answered], findings: list[Finding]) -> Analysis:
    asked = zip(request.questions or (), answers, strict=True)
    data = Data(answer=None, answers=[Numbered(id=one.id, **dict(own)) for one, own in asked])
    count = sum(own.answer is not None for own in answers)
    summary = f"Questions answered: {count} of {len(answers)}."
    return Analysis(summary=summary, data=data.model_dump(mode="json"), findings=findings)


def _needs(request: Request) -> str | None:
    asks = request.questions or (request.instruction or "").strip()
    return None if asks else "the question as `instruction`, or `questions`"


def _totals(_: list[Document], analysis: Analysis) -> list[float]:
    return [sum(own.answer is not None for own in Data.model_validate(analysis.data).answers or ())]


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    if data.answers is not None:
        texts = {one.id: one.name for one in report.sources}
        texts |= {asked.id: asked.text for asked in report.questions or ()}
        yield Listing("Answers", [_entry(own, texts.get(own.id, own.id)) for own in data.answers])
        return
    others = analysis.findings
    if data.confidence is not None:
        yield Listing("Answer", [_entry(data)])
        others = others[1:]
    if entries := [Entry(found.statement, cited_by(found)) for found in others]:
        ranked = data.answer and data.confidence is None
        yield Listing(
            "Evidence, best first" if ranked else "Closest passages", entries, numbered=True
        )


def _entry(own: Answered, label: str = "") -> Entry:
    text = own.answer or "Not found."
    return Entry(
        text, own.citations, label, value=own.value, confidence=own.confidence, formula=own.formula
    )


MODE = Mode(
    title="Question",
    data=Data,
    needs=_needs,
    takes_instruction=lambda request: not request.questions,
    skims_tables=True,
    with_model=with_model,
    without_model=without_model,
    sift=keeping(_closest),
    totals=_totals,
    sections=_sections,
    headline=lambda report, _: report.instruction,
)
