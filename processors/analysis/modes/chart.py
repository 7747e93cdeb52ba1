"""The values in a chart. A model reads them; OCR confirms them; we do the arithmetic."""

import math
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic.json_schema import SkipJsonSchema

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Document
from ....schemas.outcome import Report
from ...outline import Chart, Datum, Entry, Listing, Row, Section, Table
from ..citing import cited_by, finding
from ..mode import Mode, by_its_citations
from ..prompting.shapes import Assertion, CitableGroup, Sight
from ..verification.values import unsupported
from .chart_labels import printed_values
from .vision import quoted

if TYPE_CHECKING:
    from ..prompting.session import Session

TASK = """\
Read every data point of each chart or table, series by series, in the order of its axis, and cite \
its number. Give a value as it is printed; where none is printed, estimate it from the axis. If \
there is no chart, leave the list empty."""

#: The result holds each of them, with its citations.
MOST_POINTS = 20_000


class Point(Model):
    name: str
    """Of its series."""
    label: str
    value: float
    estimated: bool
    """False only for a value that is printed in the source."""
    citations: list[Citation]


class Series(Model):
    name: str
    maximum: float
    change: float
    citations: list[Citation]


class Data(Model):
    series: list[Point] = []
    maximum: float | None = None
    change: float | None = None
    """Last minus first. With several series it is null, and each has its own in `bySeries`."""
    by_series: list[Series] = []


class Read(Assertion):
    statement: SkipJsonSchema[str] = ""
    series: str
    """Its name in the legend, or empty."""
    label: str
    """Its category, or its place on the x axis."""
    value: float
    printed: bool
    """Whether this number is written at the point."""

    def said(self) -> str:
        return f"{self.series} {self.label}: {_plain(self.value)}".strip()


class Answer(Model):
    points: list[Read]


async def with_model(session: "Session") -> Analysis:
    def vet(read: Read) -> str | None:
        if not (math.isfinite(read.value) and abs(read.value) < 1e100):
            return "Its value is no number."
        supported = _is_quoted(read.value, read.citations)
        return None if supported else f"Not in what it cites: {_plain(read.value)}."

    reads: list[Read] = []
    async for passages in session.stretches():
        parts = await session.ask(TASK, Answer, _without_ocr(passages, session.sights), vet)
        reads += (read for part in parts for read in part.answer.points)
        if len(reads) > MOST_POINTS:
            message = f"The sources hold over {MOST_POINTS:,} values, more than a chart can show."
            raise CitestreamError("limit_exceeded", f"{message} Split them, or ask a question.")
    printed = _printed(session.documents, reads)
    points = [
        Point(
            name=read.series.strip(),
            label=read.label.strip(),
            value=read.value,
            estimated=not _is_confirmed(read.value, read.citations, printed, read.printed),
            citations=read.citations,
        )
        for read in reads
    ]
    return _analysis(points)


def _without_ocr(passages: list[CitableGroup], pictured: Container[str]) -> list[CitableGroup]:
    """The pictures alone, and the text of sources that have no picture."""
    lines = (line for passage in passages for line in passage if not isinstance(line, str))
    return [[x] for x in lines if isinstance(x, Sight) or x.document.id not in pictured]


def _analysis(points: list[Point]) -> Analysis:
    """Everything follows from the points, so a check can work it out again."""
    groups: dict[tuple[str, str | None, str], list[Point]] = {}
    for point in points:
        main = point.citations[0]
        groups.setdefault((main.source_id, main.sha256, point.name), []).append(point)
    totals: list[Series] = []
    findings: list[Finding] = []
    for own in groups.values():
        first, last, top = own[0], own[-1], max(own, key=lambda point: point.value)
        change = float(Decimal(str(last.value)) - Decimal(str(first.value)))
        cited = _distinct([*top.citations, *first.citations, *last.citations])
        totals.append(Series(name=first.name, maximum=top.value, change=change, citations=cited))
        said = f"{_of(first)}The maximum is {_shown(top.value, top)}, at {top.label}."
        if len(own) > 1:
            said += f" From {first.label} to {last.label} the change is "
            said += f"{_shown(change, first, last)}."
        findings.append(finding(said, cited))
    summary = " ".join(found.statement for found in findings[:8]) or "No chart could be read."
    findings += [finding(f"{_of(p)}{p.label}: {_shown(p.value, p)}", p.citations) for p in points]
    estimated = sum(point.estimated for point in points)
    note = f"{estimated} of {len(points)} values are estimates: OCR did not find them printed."
    data = Data(
        series=points,
        maximum=max((point.value for point in points), default=None),
        change=totals[0].change if len(totals) == 1 else None,
        by_series=totals,
    )
    return Analysis(
        summary=summary,
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=[note] if estimated else [],
    )


def _distinct(cited: list[Citation]) -> list[Citation]:
    return [citation for n, citation in enumerate(cited) if citation not in cited[:n]]


def _of(point: Point) -> str:
    return f"{point.name}: " if point.name else ""


def _plain(value: float) -> str:
    return f"{Decimal(str(value)).normalize():f}"


def _shown(value: float, *points: Point) -> str:
    return f"{'about ' if any(point.estimated for point in points) else ''}{_plain(value)}"


Printed = dict[tuple[str, str], set[float]]


def _is_quoted(value: float, cited: list[Citation]) -> bool:
    """A value that is drawn from text, such as a table, has to be in it."""
    return any(c.sha256 for c in cited) or not unsupported(_plain(value), [c.quote for c in cited])


def _is_confirmed(value: float, cited: list[Citation], printed: Printed, claimed: bool) -> bool:
    pictures = [(c.source_id, c.location) for c in cited if c.sha256]
    return not pictures or (claimed and any(value in printed.get(at, ()) for at in pictures))


def _printed(documents: Sequence[Document], points: Sequence[Read | Point]) -> Printed:
    """In each picture that is cited."""
    cited = (c for point in points for c in point.citations if c.sha256)
    lines = {(c.source_id, c.location): list[Block]() for c in cited}
    for document in documents:
        for block in document.blocks if document.pictures else ():
            lines.get((document.id, block.location), []).append(block)
    return {at: printed_values(own) for at, own in lines.items()}


def faults(documents: list[Document], analysis: Analysis) -> Iterator[str]:
    points = Data.model_validate(analysis.data).series
    if not all(point.citations for point in points):
        yield "A value of the chart cites nothing."
        return
    expected = _analysis(points)
    if analysis.data != expected.data:
        yield "The chart's maximum or change does not follow from its values."
    said, due = ([a.summary, *(f.statement for f in a.findings)] for a in (analysis, expected))
    only_quotes = not points and all(found.statement == found.quote for found in analysis.findings)
    if said != due and not only_quotes:
        yield "The findings do not follow from the chart's values."
    printed = _printed(documents, points)
    for point in points:
        confirmed = point.estimated or _is_confirmed(point.value, point.citations, printed, True)
        if not (confirmed and _is_quoted(point.value, point.citations)):
            yield f"{_plain(point.value)} is not printed in the chart."


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    charts: dict[tuple[str, str | None], list[Datum]] = {}
    for p in data.series:
        main = p.citations[0]
        datum = Datum(p.name, p.label, p.value, p.estimated, p.citations)
        charts.setdefault((main.source_id, main.sha256), []).append(datum)
    for number, points in enumerate(charts.values(), 1):
        suffix = f" {number}" if len(charts) > 1 else ""
        first = 0 if any(point.series for point in points) else 1
        rows = [Row([p.series, p.label, _reading(p)][first:], p.citations) for p in points]
        yield Chart(f"Chart{suffix}", points)
        title = f"Values of chart{suffix}" if suffix else "Values"
        yield Table(title, ["Series", "Label", "Value"][first:], rows)
    # The findings state each series' maximum and change, and then only repeat the values.
    totals = analysis.findings[: len(data.by_series)]
    if any(found.statement not in analysis.summary for found in totals):
        yield Listing("Maximum and change", [Entry(f.statement, cited_by(f)) for f in totals])


def _reading(datum: Datum) -> str:
    return _plain(datum.value) + (" (estimated)" if datum.estimated else "")


MODE = Mode(
    title="Chart analysis",
    data=Data,
    with_model=with_model,
    without_model=lambda _, documents: quoted(documents, Data()),
    sift=by_its_citations,
    faults=faults,
    generated=True,
    sections=_sections,
)
