"""The rows of an OpenDocument sheet, with values as their cells show them."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from heapq import merge
from itertools import chain
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import BlockKind
from ....paging import spooled
from ...common.colours import WHITE, is_sure, leaves_out
from ...common.items import HIDDEN_COLUMN, HIDDEN_ROW, Item, Passage, Unread, is_flow
from ...common.rows import GridCell, Row, row_of
from ...common.sheets import PAGE_NUMBER, Area, kept, margin, stand_in, tables
from ...contract import Job
from ...sizes import check_size
from ..cell_rules import Rule, Rules, Shown, ruled_out
from ..hiding import Hidden
from .covers import Covers
from .document import Document
from .drawn import Canvas
from .flow import LAST_COLUMN, Flow, cells_in, rows_in, spans
from .rules import mapped, rules_in, shown
from .styles import Styles, attribute, count

#: Of type that is given none.
_SIZE = 10
_MARGINS: tuple[BlockKind, ...] = "header", "footer"
#: What these hold was true only when the file was saved.
_FIELDS = dict.fromkeys(("page-number", "page-count"), PAGE_NUMBER) | {
    name: stand_in(name.replace("-", " "))
    for name in ("sheet-name", "date", "time", "title", "file-name")
}
#: A row's cells, each after the name of its style.
_Asked = list[tuple[str, Shown]]


def sheet_items(
    parts: Iterable[Element], flow: Flow, margins: dict[str, list[Item]], job: Job
) -> Iterator[tuple[int, Item]]:
    """`parts` are the stretches of one sheet."""
    columns: list[tuple[range, Element]] = []
    # Shapes are read once all that may lie on them are known.
    others: list[tuple[int, Item | Element]] = []
    printed: list[Item] = []
    folded: set[int] = set()
    # Rules stand after the rows, so what they ask of the cells is kept until then.
    placed: list[tuple[Area, Rule]] = []
    has_rules = bool(flow.styles.maps) or not is_sure(flow.paper)
    covers = Covers(Canvas(flow.styles, flow.archive, _SIZE))

    def elements() -> Iterator[Element]:
        for part in parts:
            printed.extend(margins.get(attribute(part, "table:style-name"), ()))
            for column in part.get_elements(".//table:table-column"):
                start = columns[-1][0].stop if columns else 1
                end = start + count(column, "table:number-columns-repeated")
                columns.append((range(start, end), column))
                covers.measure(*columns[-1])
            for shapes in part.get_elements("table:shapes"):
                covers.add(shapes)
                others.extend((1, shape) for shape in shapes.children)
            placed.extend(rules_in(part, flow.styles))
            yield from rows_in(part)

    def rows() -> Iterator[tuple[Row, _Asked]]:
        number, size = 1, 0
        for element in elements():
            repeats = count(element, "table:number-rows-repeated")
            covered = covers.of_row(element) if flow.has_shapes else {}
            asked: _Asked = []
            row, items = _row(element, number, columns, covered, flow, asked if has_rules else None)
            if (row.cells or items) and _is_hidden(element):
                others.append((number, HIDDEN_ROW))
            elif row.cells or items:
                # One element may stand for a million rows.
                check_size(size := size + repeats * sum(len(c.text) + 64 for c in row.cells), job)
                numbers = range(number, number + repeats) if row.texts else ()
                if attribute(element, "table:visibility", "visible") != "visible":
                    folded.update(numbers)
                yield from ((row_of(n, row.texts, row.places, row.is_bold), asked) for n in numbers)
                others.extend((number, item) for item in items)
            number += repeats

    def seen(ruled: Iterable[tuple[Row, _Asked]]) -> Iterator[Row]:
        rules, of_style = Rules(placed), cache(partial(mapped, styles=flow.styles))
        for row, asked in ruled:
            gone: set[int] = set()
            for style, cell in asked:
                own = rules.at(row.number, cell.column) or of_style(style)
                if why := ruled_out(own, row.number, cell):
                    others.append((row.number, why))
                    gone.update([cell.column] * leaves_out(why))
            yield row.with_cells([c for c in row.cells if c.column not in gone]) if gone else row

    found = kept(seen(spooled(rows(), _weight)) if has_rules else (row for row, _ in rows()))
    others.sort(key=lambda located: located[0])
    covers.mark_shapes()
    read = (
        (row, item)
        for row, one in others
        for item in (flow.items(one) if isinstance(one, Element) else [one])
    )
    hidden = {
        place for span, column in columns if _is_hidden(column) for place in span[:LAST_COLUMN]
    }
    items = merge(tables(found, (), hidden, folded), list(read), key=lambda located: located[0])
    return chain(items, ((1, item) for item in dict.fromkeys(printed)))


def _weight(ruled: tuple[Row, _Asked]) -> int:
    return sum(100 + 2 * len(text) for text in ruled[0].texts)


def printed_margins(document: Document, archive: ZipFile) -> dict[str, list[Item]]:
    """The printed headers and footers, by the style of the sheets that have them."""
    flow = Flow(Styles([document.shared]), archive, WHITE, {}, set())
    pages = {
        attribute(page, "style:name"): list(_printed_on(page, flow))
        for page in document.shared.get_elements("//style:master-page")
    }
    return {
        attribute(style, "style:name"): pages.get(attribute(style, "style:master-page-name"), [])
        for style in document.opening.get_elements("//style:style[@style:family='table']")
    }


def _printed_on(page: Element, flow: Flow) -> Iterator[Item]:
    for name, text in _FIELDS.items():
        for field in page.get_elements(f".//text:{name}"):
            field.text, field.tail = "", text + (field.tail or "")
    for kind in _MARGINS:
        # Those of first and left pages are turned off with the main one.
        if page.get_elements(f"style:{kind}[not(@style:display='false')]"):
            shown = f"*[starts-with(local-name(), '{kind}')][not(@style:display='false')]"
            for item in (one for part in page.get_elements(shown) for one in flow.inside(part)):
                yield from margin(item.text, kind) if isinstance(item, Passage) else [item]


def _row(
    element: Element,
    number: int,
    columns: list[tuple[range, Element]],
    covered: dict[Hashable, Hidden],
    flow: Flow,
    asked: _Asked | None,
) -> tuple[Row, list[Item | Element]]:
    """`asked` is given the cells that show text."""
    cells: list[GridCell] = []
    others: list[Item | Element] = []
    is_bold = True
    for place, cell in cells_in(element):
        column = next((one for span, one in columns if place in span), element)
        if column is not element and _is_hidden(column):
            others.append(HIDDEN_COLUMN)
            continue
        default = attribute(column, "table:default-cell-style-name")
        style = attribute(cell, "table:style-name", default)
        styled = flow.styled("table-cell", style)
        if place in covered:
            styled = replace(styled, covered=covered[place].paper, veil=covered[place].veil)
        lines: list[str] = []
        for child in cell.children:
            if child.tag.startswith("draw:"):
                others.append(child)
                continue
            for item in styled.items(child):
                if child.tag == "text:p" and is_flow(item):
                    lines.append(item.text)
                else:
                    others.append(item)
        if lines:
            cells.append(GridCell(_value(cell, " ".join(lines)), place, *spans(cell)))
            is_bold = is_bold and styled.is_bold(cell)
            if asked is not None:
                asked.append((style, shown(cell, place, " ".join(lines), styled.look, flow.styles)))
    if element.get_elements("*[@table:formula and not(text:p)]"):
        others.append(Unread("formula_not_calculated"))
    return Row(number, cells, is_bold), others


def _value(cell: Element, text: str) -> str:
    """A date alone is not given as it is shown, since `3/4/25` can be read three ways."""
    date = attribute(cell, "office:date-value")
    return date[:19].removesuffix("T00:00:00").replace("T", " ") or text


def _is_hidden(element: Element) -> bool:
    """A row that is filtered out, or folded in a group, is not."""
    is_folded = element.get_elements("ancestor::table:table-row-group[@table:display='false']")
    return attribute(element, "table:visibility") == "collapse" and not is_folded
