"""The cells of an Excel 97-2003 workbook that shapes lie on. xlrd passes over its shapes."""

from collections.abc import Callable, Iterator
from struct import pack, unpack

from xlrd.sheet import Sheet

from ..grid import DIGIT, ROWS_ABOVE, Axis, Entry, entries_drawn
from ..hiding import Found, among
from ..typeset import Drawn
from ..xlsx.styles import Look
from .compound import Buffer, joined
from .floats import TWIPS
from .shapes import Shape, shapes, stored_pictures
from .xls_records import OBJECT, TEXT, is_comment, records

_CONTINUE, _PICTURES, _DRAWING = 0x3C, 0xEB, 0xEC
_ANY = range(2**16)
#: How a shape begins, and the empty record that stands before its text.
_SHAPE, _TEXT_FOLLOWS = b"\x0f\x00\x04\xf0", b"\x00\x00\x0d\xf0\x00\x00\x00\x00"
#: A table of one property, which hides the shape before it.
_HIDE = pack("<HHIHI", 0x13, 0xF00B, 6, 0x3BF, 0x20002)
#: A corner's place within its cell is in these parts of the cell's width and height.
_ACROSS, _DOWN = 1024, 256
#: Of a usual cell, in points.
_WIDTH, _HEIGHT = 48, 15


def shapes_on(stream: Buffer, starts: list[int]) -> Iterator[list[Shape]]:
    """For the sheets that begin at `starts`, in turn."""
    if stream.find(_SHAPE, 0) < 0:
        yield from ([] for _ in starts)
        return
    pictures = stored_pictures(joined(_parts(stream, 0, _PICTURES)), "")
    for start in starts:
        drawn = shapes(b"".join(_parts(stream, start, _DRAWING)), pictures)
        yield [one for one in drawn if len(one.anchor) == 18]


def hidden(
    sheet: Sheet, found: list[Shape], cells: Callable[[int], Iterator[tuple[int, str, Look]]]
) -> Found:
    """By row and column, which count from 0. `cells` gives a row's, each with its text."""
    columns, rows = _axes(sheet) if found else (Axis(0), Axis(0))
    drawn, near = list[Drawn](), set[int]()
    for shape in found:
        left, x0, top, y0, right, x1, bottom, y1 = unpack("<2x8H", shape.anchor)
        a, c = (columns.within(n + 1, x / _ACROSS) for n, x in ((left, x0), (right, x1)))
        b, d = (rows.within(n + 1, y / _DOWN) for n, y in ((top, y0), (bottom, y1)))
        drawn += shape.drawn((a, b, c, d))
        near.update(range(max(top - ROWS_ABOVE, 0), min(bottom + 2, sheet.nrows)))
    ends = {(top, left): (bottom, right) for top, bottom, left, right in sheet.merged_cells}

    def entries(row: int) -> Iterator[Entry]:
        for column, text, look in cells(row):
            below, beside = ends.get((row, column), (row + 1, column + 1))
            left, right = (columns.start(n + 1) for n in (column, beside))
            box = left, rows.start(row + 1), right, rows.start(below + 1)
            align, is_merged = (look.across or 0, look.down), (row, column) in ends
            yield Entry((row, column), box, text, look.font.size, align, look.wraps, is_merged)

    return among([*(one for row in near for one in entries_drawn(list(entries(row)))), *drawn])


def _axes(sheet: Sheet) -> tuple[Axis, Axis]:
    """A column's width is in 256ths of a digit."""
    columns = Axis((sheet.standardwidth or 0) / 256 * DIGIT or _WIDTH)
    rows = Axis((sheet.default_row_height or 0) / TWIPS or _HEIGHT)
    for n, column in sorted(sheet.colinfo_map.items()):
        columns.add(range(n + 1, n + 2), column.width / 256 * DIGIT * (not column.hidden))
    for n, row in sorted(sheet.rowinfo_map.items()):
        rows.add(range(n + 1, n + 2), (row.height or 0) / TWIPS * (not row.hidden))
    return columns, rows


def _parts(stream: Buffer, start: int, wanted: int) -> Iterator[bytes]:
    """A drawing is cut into records, between which stand those of its shapes' text."""
    part, last = b"", 0
    for kind, body in records(stream, start, _ANY):
        goes_on = last == wanted or body.startswith((_SHAPE, _TEXT_FOLLOWS))
        kind = wanted if kind == _CONTINUE and goes_on else kind
        if kind == wanted:
            yield part
            part = body
        elif kind == OBJECT and is_comment(body):
            part += _HIDE  # Even one that is left open only floats above the cells.
        elif kind == TEXT and body[10:12] == b"\0\0":
            part = part.removesuffix(_TEXT_FOLLOWS)  # It has no letters.
        last = kind
    yield part
