"""The cells of an Excel 97-2003 workbook that shapes lie on. xlrd passes over its shapes."""

from collections.abc import Callable, Iterator
from struct import unpack

from xlrd.sheet import Sheet

from ...common.sheets import Area
from ..grid import DIGIT, ROWS_ABOVE, Axis
from ..hiding import Found
from ..page_parts import Drawn
from ..word_pages import TWIPS
from ..xlsx.covered import Filled, covered
from .shapes import Shape

#: A corner's place within its cell is in these parts of the cell's width and height.
_ACROSS, _DOWN = 1024, 256
#: Of a usual cell, in points.
_WIDTH, _HEIGHT = 48, 15


def hidden(
    sheet: Sheet, found: list[Shape], merges: list[Area], filled: Callable[[int], Iterator[Filled]]
) -> Found:
    """`filled` gives the cells of a row, which it counts from 0."""
    columns, rows = _axes(sheet) if found else (Axis(0), Axis(0))
    drawn, near = list[Drawn](), set[int]()
    for shape in found:
        left, x0, top, y0, right, x1, bottom, y1 = unpack("<2x8H", shape.anchor)
        a, c = (columns.within(n + 1, x / _ACROSS) for n, x in ((left, x0), (right, x1)))
        b, d = (rows.within(n + 1, y / _DOWN) for n, y in ((top, y0), (bottom, y1)))
        drawn += shape.drawn((a, b, c, d))
        near.update(range(max(top - ROWS_ABOVE, 0), min(bottom + 2, sheet.nrows)))
    cells = [cell for row in sorted(near) for cell in filled(row)]
    return covered(cells, merges, rows, columns, drawn)


def _axes(sheet: Sheet) -> tuple[Axis, Axis]:
    """A column's width is in 256ths of a digit."""
    columns = Axis((sheet.standardwidth or 0) / 256 * DIGIT or _WIDTH)
    rows = Axis((sheet.default_row_height or 0) / TWIPS or _HEIGHT)
    for n, column in sorted(sheet.colinfo_map.items()):
        columns.add(range(n + 1, n + 2), column.width / 256 * DIGIT * (not column.hidden))
    for n, row in sorted(sheet.rowinfo_map.items()):
        rows.add(range(n + 1, n + 2), (row.height or 0) / TWIPS * (not row.hidden))
    return columns, rows
