"""How each mode's `data` is laid out. A mode with no entry here shows its findings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Protocol

from pydantic import JsonValue

from ...schemas.analysis import Analysis, Citation
from ...schemas.outcome import Report
from ..analysis.citing import cited_by
from .exhibits import key
from .formatting import one_line
from .outline import Change, Changes, Chart, Entry, Listing, Point, Row, Section, Side, Table
from .redline import redline

# A mode's module is imported where it is used: a task needs one, and some are slow to load.


def sections(report: Report, analysis: Analysis) -> list[Section]:
    """The mode's own sections, then each finding that they do not show."""
    lay_out = _LAYOUTS.get(report.mode or "")
    own = list(lay_out(report, analysis)) if lay_out else []
    if own and report.mode == "chart-understanding":
        return [*own]
    shown = {frozenset(map(key, item.citations)) for section in own for item in section.items}
    rest = [Entry(found.statement, cited_by(found)) for found in analysis.findings]
    rest = [entry for entry in rest if frozenset(map(key, entry.citations)) not in shown]
    title = "Further findings" if shown else "Findings"
    return [*own, Listing(title, rest, numbered=True)] if rest else [*own]


Itemised = Listing | Table | Changes | Chart


class _Note(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def citations(self) -> list[Citation]: ...


def _entries(notes: Sequence[_Note]) -> list[Entry]:
    return [Entry(note.text, note.citations) for note in notes]


def _parsing(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.parsing import Data

    if points := Data.model_validate(analysis.data).key_points:
        yield Listing("Key points", _entries(points), numbered=True)


def _question(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    if entries := [Entry(found.statement, cited_by(found)) for found in analysis.findings]:
        title = "Evidence, best first" if analysis.data["answer"] else "Closest passages"
        yield Listing(title, entries, numbered=True)


def _transcription(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.transcription import Data

    if topics := Data.model_validate(analysis.data).topics:
        yield Listing("Topics", _entries(topics), numbered=True)


def _meeting(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.meeting import Data

    data, none = Data.model_validate(analysis.data), "None found."
    actions = [Row([a.task, a.owner, a.due], a.citations) for a in data.actions]
    yield Listing("Decisions", _entries(data.decisions), none, numbered=True)
    yield Table("Actions", ["Task", "Owner", "Due"], actions, none)
    yield Listing("Open questions", _entries(data.open_questions), none, numbered=True)


def _review(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.review import Data

    data = Data.model_validate(analysis.data)
    words = {rule.id: f"{rule.text} ({rule.id})" for rule in report.rules or []}
    verdicts = [*((i, i.type) for i in data.issues), *((p, "passed") for p in data.passed)]
    entries = [
        Entry(ruling.explanation, ruling.citations, words.get(ruling.rule, ruling.rule), status)
        for ruling, status in verdicts
    ]
    yield Listing("Checklist", entries)


def _comparison(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.comparison import Data

    data = Data.model_validate(analysis.data)
    changes: list[Change] = []
    for difference in data.differences:
        # What a null side cites only shows the place. It is no earlier or later wording.
        old, new = (
            [c for c in difference.citations if c.source_id == source.id and text is not None]
            for source, text in zip(
                report.sources, (difference.before, difference.after), strict=True
            )
        )
        removed, added = redline(_passage(old), _passage(new))
        before, after = Side(removed, old) if old else None, Side(added, new) if new else None
        explanation = difference.explanation.removeprefix(f"{difference.field}: ")
        if report.analyst == "extractive" and not (before and after):
            explanation = "Added." if after else "Removed."  # It would only repeat the text.
        changes.append(Change(difference.field, explanation, before, after))
    if changes:
        yield Changes("Differences", changes)
    if data.common:
        yield Listing("Unchanged", _entries(data.common))


def _passage(cited: Sequence[Citation]) -> str:
    """The quotes, with a line for each block."""
    blocks = groupby(cited, lambda citation: citation.block)
    return "\n".join(one_line(" ".join(c.quote for c in quotes)) for _, quotes in blocks)


def _image(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.image import Data

    entries: list[Entry] = []
    objects = Data.model_validate(analysis.data).objects
    for seen, found in zip(objects, analysis.findings, strict=False):
        traits = [t for t in (seen.color, seen.shape, seen.position) if t and t != "unspecified"]
        label = f"{seen.label} ({', '.join(traits)})" if traits else seen.label
        entries.append(Entry(found.statement, seen.citations, label))
    if entries:
        yield Listing("Objects", entries, illustrated=True)


def _video(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.video import Data

    data = Data.model_validate(analysis.data)
    moving = data.direction not in (None, "none")
    title = f"Events (main movement: {data.direction})" if moving else "Events"
    if events := [Entry(e.description, e.citations) for e in data.events]:
        yield Listing(title, events, illustrated=True)


def _chart(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.chart import Data

    data = Data.model_validate(analysis.data)
    charts: dict[tuple[str, str | None], list[Point]] = defaultdict(list)
    for p in data.series:
        main = p.citations[0]
        charts[main.source_id, main.sha256].append(
            Point(p.name, p.label, p.value, p.estimated, p.citations)
        )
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


def _reading(point: Point) -> str:
    value = f"{Decimal(str(point.value)).normalize():f}"
    return f"{value} (estimated)" if point.estimated else value


def _extraction(report: Report, analysis: Analysis) -> Iterator[Itemised]:
    from ..analysis.modes.extraction import Data
    from ..analysis.prompting.form import pointer

    data = Data.model_validate(analysis.data)
    fields = {field.path: field for field in data.fields}
    rows: list[Row] = []
    for path, leaf in _leaves(data.value, ()):
        name = " › ".join(str(step + 1) if isinstance(step, int) else step for step in path)
        if field := fields.get(pointer(path)):
            shown = ("yes" if leaf else "no") if isinstance(leaf, bool) else str(leaf)
            shown += "" if field.stated else " (the model's judgement)"
            rows.append(Row([name or "value", shown], field.citations))
        else:
            rows.append(Row([name or "value", "(not found)"], []))
    yield Table("Fields", ["Field", "Value"], rows)


def _leaves(
    value: JsonValue, path: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], JsonValue]]:
    """With the nulls and empty lists, since what was not found is worth showing."""
    if not (value and isinstance(value, dict | list)):
        yield path, value
        return
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(child, (*path, step))


_LAYOUTS: dict[str, Callable[[Report, Analysis], Iterator[Itemised]]] = {
    "document-parsing": _parsing,
    "document-comparison": _comparison,
    "document-review": _review,
    "image-understanding": _image,
    "chart-understanding": _chart,
    "audio-transcription": _transcription,
    "video-understanding": _video,
    "meeting-notes": _meeting,
    "question": _question,
    "extraction": _extraction,
}
