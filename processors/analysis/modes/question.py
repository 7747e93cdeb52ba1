"""`question`: the passages that answer the instruction, best first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...outline import Entry, Listing, Section
from ..citing import cited_by
from ..extractive.excerpts import excerpts
from ..extractive.ranking import Index
from ..mode import Mode
from ..prompting.shapes import Assertion

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "question"

TASK = """\
Answer the instruction from the text alone. If it is a statement, say whether the text bears it \
out. Give at most 5 findings, the one that answers most directly first; include exceptions and \
anything that contradicts it. If the text does not bear on the instruction, give no findings."""

RANKED = (
    "Passages were ranked by how well they match the question. Whether they settle it was not "
    "judged, and an answer in quite other words may have been missed."
)

MOST = 5


class Data(Model):
    answer: str | None
    reason: str | None = None
    """Why there is no answer."""
    citations: list[Citation] = []


class Answer(Model):
    findings: list[Assertion]
    answer: str
    """One to three sentences, saying nothing that the findings do not. Empty without findings."""


def without_model(request: Request, documents: list[Document]) -> Analysis:
    index = Index([excerpt for document in documents for excerpt in excerpts(document)])
    if not index.excerpts:
        return _unanswered("The sources hold no text to answer from.")
    hits = index.search(request.instruction or "")
    findings = [hit.excerpt.finding() for hit in hits[:MOST]]
    if not hits:
        analysis = _unanswered("No passage was found that bears on the question.")
    elif not hits[0].answers:
        analysis = _unanswered("No passage clearly answers the question. The closest are listed.")
    else:
        analysis = _answered(findings[0].statement, findings, cited_by(findings[0]))
    return analysis.model_copy(update={"findings": findings, "limitations": [RANKED]})


async def with_model(session: "Session") -> Analysis:
    parts = await session.ask(TASK, Answer)
    claims = [claim for part in parts for claim in part.answer.findings]
    if not claims:
        if any(part.rejected for part in parts):
            return _unanswered("The model's answer was not supported by what it cited.")
        return _unanswered("The sources do not answer the question.")
    answering = [part.answer for part in parts if part.answer.findings]
    whole = len(answering) == 1
    claims = await session.best(claims, MOST, "the answer to the instruction", rank=not whole)
    findings = [claim.finding() for claim in claims]
    draft = answering[0].answer if whole else None
    answer = await session.summarize(findings, draft, "Answer the instruction.")
    return _answered(answer, findings, [c for claim in claims for c in claim.citations])


def _answered(answer: str, findings: list[Finding], citations: list[Citation]) -> Analysis:
    data = Data(answer=answer, citations=citations).model_dump(mode="json")
    return Analysis(summary=answer, data=data, findings=findings)


def _unanswered(reason: str) -> Analysis:
    return Analysis(summary=reason, data=Data(answer=None, reason=reason).model_dump(mode="json"))


def _needs(request: Request) -> str | None:
    return None if (request.instruction or "").strip() else "the question as `instruction`"


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    if entries := [Entry(found.statement, cited_by(found)) for found in analysis.findings]:
        title = "Evidence, best first" if analysis.data["answer"] else "Closest passages"
        yield Listing(title, entries, numbered=True)


MODE = Mode(
    title="Question",
    data=Data,
    needs=_needs,
    with_model=with_model,
    without_model=without_model,
    sections=_sections,
    headline=lambda report, _: report.instruction,
)
