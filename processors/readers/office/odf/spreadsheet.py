"""The rows of an OpenDocument sheet, with values as their cells show them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import merge

from odfdo import Element

from ...common.items import HIDDEN_COLUMN, HIDDEN_ROW, Item, Unread, is_flow
from ...common.rows import GridCell, Row, row_of
from ...common.sheets import kept, tables
from ...contract import Job
from ...sizes import check_size
from .bars import BARRED, mark_pictures
from .covers import Covers
from .flow import LAST_COLUMN, Flow, cells_in, rows_in, spans
from .styles import attribute, count


def sheet_items(parts: Iterable[Element], flow: Flow, job: Job) -> Iterator[tuple[int, Item]]:
    """`parts` are the stretches of one sheet."""
    columns: list[tuple[range, Element]] = []
    others: list[tuple[int, Item]] = []
    covers = Covers(flow, columns)

    def elements() -> Iterator[Element]:
        for part in parts:
            for column in part.get_elements(".//table:table-column"):
                start = columns[-1][0].stop if columns else 1
                end = start + count(column, "table:number-columns-repeated")
                columns.append((range(start, end), column))
            for shapes in part.get_elements("table:shapes"):
                covers.add(shapes)
                mark_pictures(shapes.children, flow.styles, flow.archive)
                others.extend((1, item) for item in flow.inside(shapes))
            yield from rows_in(part)

    def rows() -> Iterator[Row]:
        number, size = 1, 0
        for element in elements():
            repeats = count(element, "table:number-rows-repeated")
            covers.begin(element)
            row, items = _row(element, number, columns, covers, flow)
            if (row.cells or items) and _is_hidden(element):
                others.append((number, HIDDEN_ROW))
            elif row.cells or items:
                # One element may stand for a million rows.
                check_size(size := size + repeats * sum(len(c.text) + 64 for c in row.cells), job)
                numbers = range(number, number + repeats) if row.texts else ()
                yield from (row_of(n, row.texts, row.places, row.is_bold) for n in numbers)
                others.extend((number, item) for item in items)
            number += repeats

    found = kept(rows())
    hidden = {
        place for span, column in columns if _is_hidden(column) for place in span[:LAST_COLUMN]
    }
    return merge(tables(found, hidden=hidden), others, key=lambda located: located[0])


def _row(
    element: Element,
    number: int,
    columns: list[tuple[range, Element]],
    covers: Covers,
    flow: Flow,
) -> tuple[Row, list[Item]]:
    cells: list[GridCell] = []
    others: list[Item] = []
    is_bold = True
    for place, cell in cells_in(element):
        column = next((one for span, one in columns if place in span), element)
        if column is not element and _is_hidden(column):
            others.append(HIDDEN_COLUMN)
            continue
        default = attribute(column, "table:default-cell-style-name")
        styled = flow.styled("table-cell", attribute(cell, "table:style-name", default))
        covers.add(cell, number, place)
        if covers.hides(number, place):
            styled = replace(styled, pictured=BARRED)
        lines: list[str] = []
        for child in cell.children:
            for item in styled.items(child):
                if child.tag == "text:p" and is_flow(item):
                    lines.append(item.text)
                else:
                    others.append(item)
        if lines:
            cells.append(GridCell(_value(cell, " ".join(lines)), place, *spans(cell)))
            is_bold = is_bold and styled.is_bold(cell)
    if element.get_elements("*[@table:formula and not(text:p)]"):
        others.append(Unread("formula_not_calculated"))
    return Row(number, cells, is_bold), others


def _value(cell: Element, shown: str) -> str:
    """A date alone is not given as it is shown, since `3/4/25` can be read three ways."""
    date = attribute(cell, "office:date-value")
    return date[:19].removesuffix("T00:00:00").replace("T", " ") or shown


def _is_hidden(element: Element) -> bool:
    """What is filtered out, or folded in a group, is not."""
    is_folded = element.get_elements("ancestor::*[@table:display='false']")
    return attribute(element, "table:visibility") == "collapse" and not is_folded
