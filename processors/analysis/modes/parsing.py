"""`document-parsing`: what the sources are about, and their main points."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...outline import Entry, Listing, Section
from ..answers.long_tables import LONG, Shortened, has_long_table
from ..answers.main_terms import main_terms
from ..citing import cited_by, finding
from ..extractive.excerpts import excerpts
from ..extractive.keypoints import MOST, key_points, title, title_text
from ..extractive.phrases import digest
from ..mode import Mode, by_its_citations
from ..prompting.shapes import Calculation
from ..verification.values import unsupported

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "document-parsing"

TASK = """\
State the main points of the text: at most 8, the most important first. Each is one sentence that \
makes sense alone and keeps the text's figures and names. Cover every source. Leave out page \
headers, references and boilerplate."""

#: For all sources together, unless there are so many that each gets only one.
MOST_IN_ALL = 24


class KeyPoint(Model):
    text: str
    citations: list[Citation]


class Data(Model):
    subject: str
    key_points: list[KeyPoint]


class Answer(Model):
    points: list[Calculation]
    subject: str
    """What the text is about, in a few words."""
    summary: str
    """One to three sentences, saying nothing that the points do not."""


def without_model(request: Request, documents: list[Document]) -> Analysis:
    subjects: list[str] = []
    findings: list[Finding] = []
    best: list[Finding] = []
    short = Shortened(documents, "total") if has_long_table(documents) else None
    for document in short.documents if short else documents:
        if outline := excerpts(document):
            points = key_points(outline, _share(documents), main_terms)
            named = title(outline)
            subjects.append(title_text(named) if named else document.name)
            own = [point.finding() for point in points]
            # The subject, too, may state only what is cited, and a title may hold a date.
            if named and unsupported(subjects[-1], [found.quote for found in own]):
                own[-1] = finding(own[-1].statement, [*cited_by(own[-1]), *named.cite()])
            own = list(map(short.restored, own)) if short else own
            best += sorted(own[: 2 if len(documents) == 1 else 1], key=_place)
            findings += sorted(own, key=_place)
    limitations = ["The points are the sources' own sentences, chosen without a model."]
    if short:
        limitations.append(f"Of a table over {LONG:,} rows, only the ends and totals were used.")
    return _analysis("; ".join(subjects[:5]), digest(best[:3]), findings, limitations)


async def with_model(session: "Session") -> Analysis:
    parts = await session.ask(TASK, Answer)
    points = [point for part in parts for point in part.answer.points]
    findings: list[Finding] = []
    limitations: list[str] = []
    for document in session.documents:
        own = [point for point in points if point.citations[0].source_id == document.id]
        kept = await session.best(own, _share(session.documents), "the main points of the text")
        findings += [point.finding() for point in kept]
        cited = {citation.source_id for point in points for citation in point.citations}
        if document.blocks and document.id not in cited:
            limitations.append(f"The model read {document.name} and made no point about it.")
    summary = await session.summarize(
        findings, parts[0].answer.summary if len(parts) == 1 else None
    )
    subjects = list(dict.fromkeys(part.answer.subject for part in parts))[:3]
    fits = await session.fitting([(text, findings) for text in subjects])
    subject = next((text for text, is_apt in zip(subjects, fits, strict=True) if is_apt), None)
    names = "; ".join(document.name for document in session.documents[:5])
    return _analysis(subject or names, summary, findings, limitations)


def _place(found: Finding) -> tuple[int, int]:
    return found.block or 0, found.start or 0


def _share(documents: Sequence[Document]) -> int:
    return max(1, min(MOST, MOST_IN_ALL // len(documents)))


def _analysis(
    subject: str, summary: str, findings: list[Finding], limitations: list[str]
) -> Analysis:
    points = [KeyPoint(text=found.statement, citations=cited_by(found)) for found in findings]
    return Analysis(
        summary=summary or "No main points were found.",
        data=Data(subject=subject, key_points=points).model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    if points := Data.model_validate(analysis.data).key_points:
        yield Listing("Key points", [Entry(p.text, p.citations) for p in points], numbered=True)


MODE = Mode(
    title="Summary",
    data=Data,
    with_model=with_model,
    without_model=without_model,
    sift=by_its_citations,
    skims_tables=True,
    sections=_sections,
    headline=lambda _, analysis: Data.model_validate(analysis.data).subject,
)
