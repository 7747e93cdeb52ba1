"""What Office files draw: text in shapes, tables, charts, SmartArt and pictures."""

from collections.abc import Iterator

from ..common.items import (
    EMBEDDED_FILE,
    PICTURE,
    Item,
    Omitted,
    Passage,
    Unread,
    row_text,
    struck,
    superscript,
    table,
)
from ..common.list_numbers import numeral
from .cell_formats import shown
from .equations import M, linear
from .ooxml import Element, R, Related, local_name

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"

#: Three square inches, in Office's units. Anything smaller is a logo or an icon.
_SMALL_PICTURE = 3 * 914_400**2
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def paragraphs(body: Element) -> Iterator[Passage]:
    """The paragraphs of a shape or cell, with their automatic numbers."""
    counts: dict[int, int] = {}
    for paragraph in body.iter(f"{A}p"):
        if not (text := "".join(map(_inline, paragraph)).strip()):
            continue
        settings = paragraph.find(f"{A}pPr")
        level = 0 if settings is None else int(settings.get("lvl", 0))
        numbering = paragraph.find(f"{A}pPr/{A}buAutoNum")
        previous = counts.get(level)
        counts = {above: count for above, count in counts.items() if above < level}
        if numbering is not None:
            counts[level] = int(numbering.get("startAt", 1)) if previous is None else previous + 1
            text = f"{_label(counts[level], numbering.get('type', ''))} {text}"
        is_item = numbering is not None or paragraph.find(f"{A}pPr/{A}buChar") is not None
        yield Passage(text, "list-item" if is_item else "paragraph")


def _inline(element: Element) -> str:
    if element.tag == f"{A}br":
        return "\n"
    if local_name(element) == "m":
        return "".join(map(linear, element.iter(f"{M}oMath")))
    text = element.findtext(f"{A}t", "")
    if (look := element.find(f"{A}rPr")) is None:
        return text
    if look.get("baseline", "0")[0] not in "0-":
        text = superscript(text)
    return text if look.get("strike", "noStrike") == "noStrike" else struck(text)


def _label(number: int, scheme: str) -> str:
    form = next((form for end, form in _PUNCTUATION.items() if scheme.endswith(end)), "{}.")
    return form.format(numeral(number, _NUMERALS.get(scheme[:7], "decimal")))


def picture(element: Element) -> Item:
    return Omitted("A small picture") if is_small(element.find(f".//{A}xfrm/{A}ext")) else PICTURE


def is_small(extent: Element | None) -> bool:
    area = 0 if extent is None else float(extent.get("cx", 0)) * float(extent.get("cy", 0))
    return 0 < area < _SMALL_PICTURE


def graphic(data: Element, related: Related, with_figures: bool = True) -> Iterator[Item]:
    """The content of an `a:graphicData` that holds a table, a chart, SmartArt or a file."""
    for content in data.iterchildren("*"):
        name = local_name(content)
        if name == "tbl":
            yield from table([_cells(row) for row in content.iterchildren(f"{A}tr")])
        elif content.tag == f"{C}chart" and (xml := related(content.get(f"{R}id", ""))) is not None:
            for title in xml.iter(f"{C}title"):
                yield Passage(" ".join(passage.text for passage in paragraphs(title)), "caption")
            yield from _figures(xml) if with_figures else ()
        elif name == "relIds" and (xml := related(content.get(f"{R}dm", ""))) is not None:
            yield from paragraphs(xml)
        else:
            yield Unread("chart_not_read") if name == "chart" else EMBEDDED_FILE


def _cells(row: Element) -> dict[int, list[Item]]:
    return {
        column: list(paragraphs(cell))
        for column, cell in enumerate(row.iterchildren(f"{A}tc"))
        if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
    }


def _figures(chart: Element) -> Iterator[Item]:
    """The figures that a chart was drawn from, as a table."""
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in chart.iter(f"{C}ser"):
        if values := _points(series, "val") or _points(series, "yVal"):
            labels = _points(series, "cat") or _points(series, "xVal")
            name = series.findtext(f"{C}tx//{C}v", "")
            tables.setdefault(tuple(labels.items()), []).append((name, values))
    if not tables:
        yield Unread("chart_not_read")
    for pairs, columns in tables.items():
        labels = dict(pairs)
        yield Passage(row_text(["", *(name for name, _ in columns)]), "table-row")
        for point in sorted({point for _, values in columns for point in values}):
            cells = [labels.get(point, ""), *(values.get(point, "") for _, values in columns)]
            yield Passage(row_text(cells), "table-row")


def _points(series: Element, name: str) -> dict[int, str]:
    code = series.findtext(f"{C}{name}//{C}formatCode")
    points: dict[int, str] = {}
    for point in series.iterfind(f"{C}{name}//{C}pt"):
        index, value = int(point.get("idx", 0)), point.findtext(f"{C}v", "")
        value = shown(value, code) if code else value
        # Categories on several levels list the innermost first.
        points[index] = f"{value} {points.get(index, '')}".strip()
    return points
