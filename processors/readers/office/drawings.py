"""What Office files draw: text in shapes, tables, charts, SmartArt and pictures."""

from collections.abc import Container, Iterator

from ....schemas.evidence import Box
from ..common.backdrops import WHOLE, paper_of
from ..common.items import (
    LINKED_FILE,
    PICTURE,
    Item,
    Passage,
    Unread,
    struck,
    superscript,
)
from ..common.list_numbers import numeral
from ..common.symbol_fonts import as_shown, with_private_symbols
from ..common.tables import DocumentCell, table
from .cell_formats import shown
from .covers import Outline, counts_as_bar
from .enclosed import embedded_file, embedded_picture
from .equations import M, linear
from .fills import is_filled, of_shape
from .hiding import COVERED, Hidden
from .lengths import number
from .ooxml import YES, A, Element, Part, R, local_name

C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"

#: In Office's units.
_INCH = 914_400
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_REARRANGED = "../*[local-name()='tile'] | ../../*/*[(@flipH|@flipV)[.='1' or .='true'] or @rot!=0]"
_DRAWN = "{*}sp", "{*}wsp", "{*}pic"
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_PAINTS = ".//*[local-name()='blip' or (@val and contains(local-name(), 'Clr'))]"
_FILLS = "(. | *[local-name()='spPr'])/*[contains(local-name(), 'Fill')]"


def paragraphs(body: Element, bulleted: Container[int] = ()) -> Iterator[Passage]:
    """The paragraphs of a shape or cell. `bulleted` are the levels at which it inherits bullets."""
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
        is_item |= level in bulleted and paragraph.find(f"{A}pPr/{A}buNone") is None
        yield Passage(text, "list-item", level=level + 1) if is_item else Passage(text)


def _inline(element: Element) -> str:
    if element.tag == f"{A}br":
        return "\n"
    if local_name(element) == "m":
        return "".join(map(linear, element.iter(f"{M}oMath")))
    text = element.findtext(f"{A}t", "")
    if (look := element.find(f"{A}rPr")) is None:
        return text
    text = as_shown(text, _font(look, "latin"))
    text = with_private_symbols(text, _font(look, "sym"))
    if look.get("baseline", "0")[0] not in "0-":
        text = superscript(text)
    return text if look.get("strike", "noStrike") == "noStrike" else struck(text)


def _font(look: Element, script: str) -> str:
    return next((font.get("typeface", "") for font in look.iterchildren(f"{A}{script}")), "")


def _label(count: int, scheme: str) -> str:
    form = next((form for end, form in _PUNCTUATION.items() if scheme.endswith(end)), "{}.")
    return form.format(numeral(count, _NUMERALS.get(scheme[:7], "decimal")))


def picture(element: Element, part: Part) -> Iterator[Item]:
    fill = next(element.iterfind(f".//{A}blip"), element)
    shape = outline(next(fill.iterancestors("{*}pic", "{*}sp", "{*}wsp"), element))
    if fill.get(f"{R}link") and not fill.get(f"{R}embed"):
        yield LINKED_FILE
    elif shape == "other":  # OCR would read what the outline cuts away.
        yield PICTURE
    else:
        stored, hidden = part.linked(fill.get(f"{R}embed")), Hidden.of(fill.get(COVERED))
        yield from embedded_picture(stored, cropping(fill), hidden, shape == "oval")


def outline(shape: Element) -> Outline:
    """Corners that are rounded or snipped leave a rectangle one."""
    if (drawn := shape.find(f"{{*}}spPr/{A}custGeom")) is not None:
        points = {(point.get("x"), point.get("y")) for point in drawn.iter(f"{A}pt")}
        is_upright = len({x for x, _ in points}) == len({y for _, y in points}) == 2
        return "rectangle" if len(points) == 4 and is_upright else "other"
    name = next((one.get("prst", "") for one in shape.iterfind(f"{{*}}spPr/{A}prstGeom")), "rect")
    return "oval" if name == "ellipse" else "rectangle" if "rect" in name.lower() else "other"


def opacity(shape: Element) -> tuple[float, float]:
    """The least and the most that its fill has."""
    found = alphas(shape.xpath(_FILLS))
    return min(found), max(found)


def alphas(fills: list[Element]) -> list[float]:
    """Of each of their colours and pictures, from 0 to 1."""
    paints = (paint for fill in fills for paint in fill.xpath(_PAINTS))
    given = (paint.xpath("*[starts-with(local-name(), 'alpha')]/@*") for paint in paints)
    return [number(next(iter(own), None), 1e5) / 1e5 for own in given] or [1]


def is_bar(shape: Element, part: Part) -> bool:
    if local_name(shape) in ("grpSp", "wgp"):
        members = list(shape.iter(*_DRAWN))
        return bool(members) and all(is_bar(member, part) for member in members)
    if local_name(shape) not in ("sp", "wsp", "pic") or is_hidden(shape):
        return False
    paper = None
    if (blip := shape.find(f".//{{*}}blipFill/{A}blip")) is not None:
        paper = picture_paper(blip, part.linked(blip.get(f"{R}embed")), WHOLE, (1, 1))
    elif not is_filled([shape]):
        return False
    is_blank = not any((text.text or "").strip() for text in shape.iter("{*}t"))
    colour = of_shape(shape, {"tx1": "black", "dk1": "black"})
    return counts_as_bar(outline(shape), opacity(shape)[0], colour, is_blank, paper)


def picture_paper(blip: Element, stored: Part | None, box: Box, word: tuple[float, float]) -> str:
    """A picture's paper in `box`. That and a word's size are fractions of the part that shows."""
    # Its children are effects, which recolour it.
    if stored is None or blip.xpath("*[local-name()!='extLst' and (@* or *)]"):
        return ""
    cut = cropping(blip)
    spans = [1 - cut[axis] - cut[axis + 2] for axis in (0, 1)]
    left, top, right, bottom = (
        cut[side % 2] + min(max(edge, 0), 1) * spans[side % 2]
        for side, edge in enumerate(WHOLE if blip.xpath(_REARRANGED) else box)
    )
    size = word[0] * spans[0], word[1] * spans[1]
    return paper_of(stored.archive, stored.uri.membername, (left, top, right, bottom), size)


def cropping(blip: Element) -> tuple[float, ...]:
    """The fractions that are cut from a picture's left, top, right and bottom."""
    shown_part = next(blip.itersiblings(f"{A}srcRect"), blip)
    crop = [shown_part.get(side, "0") for side in "ltrb"]
    return tuple(float(cut[:-1]) / 100 if "%" in cut else float(cut) / 100_000 for cut in crop)


def is_small(extent: Element | None) -> bool:
    area = 0 if extent is None else float(extent.get("cx", 0)) * float(extent.get("cy", 0))
    return 0 < area < 3 * _INCH**2


def is_hidden(shape: Element) -> bool:
    return any(about.get("hidden") in YES for about in shape.iterfind("*/{*}cNvPr"))


def graphic(data: Element, part: Part, with_figures: bool = True) -> Iterator[Item]:
    """The content of an `a:graphicData` that holds a table, a chart, SmartArt or a file."""
    for content in data.iterchildren("*"):
        name = local_name(content)
        linked = part.linked(content.get(f"{R}id") or content.get(f"{R}dm"))
        if name == "tbl":
            yield from table(list(_rows(content)))
        elif content.tag == f"{C}chart" and linked:
            xml = linked.xml()
            for title in xml.iter(f"{C}title"):
                yield Passage(" ".join(passage.text for passage in paragraphs(title)), "caption")
            # A label that was typed over. One with a field only repeats its figure.
            typed = (one for one in xml.iter(f"{C}dLbl") if one.find(f".//{A}fld") is None)
            yield from (Passage(p.text, "caption") for label in typed for p in paragraphs(label))
            yield from _figures(xml) if with_figures else ()
            # Text boxes that were drawn on the chart.
            yield from (
                p for drawn in linked.parts("chartUserShapes") for p in paragraphs(drawn.xml())
            )
        elif name == "relIds" and linked:
            yield from paragraphs(linked.xml())
        else:
            yield Unread("chart_not_read") if name == "chart" else embedded_file(linked)


def _rows(element: Element) -> Iterator[list[DocumentCell]]:
    has_header = any(about.get("firstRow") in YES for about in element.iterchildren(f"{A}tblPr"))
    for place, row in enumerate(element.iterchildren(f"{A}tr")):
        yield [
            DocumentCell(
                list(paragraphs(cell)),
                column,
                int(cell.get("gridSpan", 1)),
                int(cell.get("rowSpan", 1)),
                is_bold=(has_header and not place) or _is_bold(cell),
            )
            for column, cell in enumerate(row.iterchildren(f"{A}tc"), 1)
            if cell.get("hMerge") not in YES and cell.get("vMerge") not in YES
        ]


def _is_bold(cell: Element) -> bool:
    return all(run.find(f"{A}rPr[@b='1']") is not None for run in cell.iter(f"{A}r"))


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
        rows = [["", *(name for name, _ in columns)]] + [
            [labels.get(point, ""), *(values.get(point, "") for _, values in columns)]
            for point in sorted({point for _, values in columns for point in values})
        ]
        cells = [[DocumentCell([Passage(t)], at) for at, t in enumerate(row, 1)] for row in rows]
        yield from table(cells, headers=1)


def _points(series: Element, name: str) -> dict[int, str]:
    code = series.findtext(f"{C}{name}//{C}formatCode")
    points: dict[int, str] = {}
    for point in series.iterfind(f"{C}{name}//{C}pt"):
        index, value = int(point.get("idx", 0)), point.findtext(f"{C}v", "")
        value = shown(value, code) if code else value
        # Categories on several levels list the innermost first.
        points[index] = f"{value} {points.get(index, '')}".strip()
    return points
