"""Excel 97-2003 workbooks, by the same rules as newer ones."""

import io
from collections.abc import Iterator
from heapq import merge

import xlrd
from xlrd.biffh import XLRDError
from xlrd.book import Book
from xlrd.sheet import Cell, Sheet

from .....schemas.errors import CitestreamError
from ...common.colours import WHITE
from ...common.items import (
    DOUBTFUL_TEXT,
    HIDDEN_COLUMN,
    HIDDEN_ROW,
    HIDDEN_SHEET,
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Passage,
    Unread,
    collect,
)
from ...common.rows import GridCell, Row
from ...common.sheets import Area, kept, merged, tables
from ...contract import Job, Piece, Reading
from ...formats import XLS
from ...sizes import file_bytes
from ..cell_formats import hides_text, shown
from ..xlsx.styles import FORMATS, Font, Look
from .xls_bars import under_bars

#: xlrd passes over pictures, shapes and filters, so they are known by their first bytes.
_PICTURES = (b"\x89PNG\r\n", b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1")
_TEXT_OBJECT = b"\xb6\x01\x12\x00"
_FILTER_IN_USE = b"\x9b\x00\x00\x00\x9d\x00\x02\x00"
_SOLID = 1


def read(job: Job, piece: Piece | None) -> Reading:
    data = file_bytes(job)
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            logfile=io.StringIO(),
        )
    except XLRDError as error:
        if "encrypted" not in str(error):
            raise
        message = "The workbook is protected by a password. Send a copy without one."
        raise CitestreamError("password_protected", message) from error
    return collect(_sheets(book, data), XLS.decoder)


def _sheets(book: Book, data: bytes) -> Iterator[tuple[str, Item]]:
    looks, comments = list(_looks(book)), 0
    for number, barred in enumerate(under_bars(book, data)):
        sheet = book.sheet_by_index(number)
        book.unload_sheet(number)
        comments += len(sheet.cell_note_map)
        name = f"sheet:{sheet.name}"
        if sheet.visibility:
            yield name, HIDDEN_SHEET
        else:
            # A filter hides rows just as a person does, but only for a passing view.
            has_filter = ("_filterdatabase", sheet.number) in book.name_and_scope_map
            items = _items(book, sheet, looks, barred, has_filter and _FILTER_IN_USE in data)
            yield from ((f"{name}!{row}", item) for row, item in items)
    first = f"sheet:{''.join(book.sheet_names()[:1])}"
    if any(mark in data for mark in _PICTURES):
        yield first, PICTURE
    if data.count(_TEXT_OBJECT) > comments:
        yield first, Unread("text_box_not_read")


def _looks(book: Book) -> Iterator[Look]:
    def colour(index: int, automatic: str) -> str:
        rgb = book.colour_map.get(index)
        return f"#{bytes(rgb).hex()}" if rgb else automatic

    for style in book.xf_list:
        font, fill = book.font_list[style.font_index], style.background
        assert fill
        own = book.format_map.get(style.format_key)
        solid = colour(fill.pattern_colour_index, "") if fill.fill_pattern == _SOLID else ""
        yield Look(
            (own and own.format_str) or FORMATS.get(style.format_key, "General"),
            Font(
                font.name,
                colour(font.colour_index, "black"),
                is_bold=font.weight > 400,
                is_struck=bool(font.struck_out),
                is_raised=font.escapement == 1,
                is_tiny=font.height <= 20,
            ),
            solid if fill.fill_pattern else WHITE,
        )


def _items(
    book: Book, sheet: Sheet, looks: list[Look], barred: list[Area], is_filtered: bool
) -> Iterator[tuple[int, Item]]:
    closed = [
        {place for place, about in extents.items() if about.hidden and not about.outline_level}
        for extents in ({} if is_filtered else sheet.rowinfo_map, sheet.colinfo_map)
    ]
    rows: list[Row] = []
    others: list[tuple[int, Item]] = []
    for place in range(sheet.nrows):
        cells: list[GridCell] = []
        is_bold = True
        for column, cell in enumerate(sheet.row(place)):
            if not str(cell.value).strip():
                continue
            look = looks[cell.xf_index or 0]
            text = _text(cell, look, bool(book.datemode))
            if place in closed[0] or column in closed[1]:
                others.append((place + 1, HIDDEN_ROW if place in closed[0] else HIDDEN_COLUMN))
            elif look.font.concealment_on(look.paper) or (not text and look.code.startswith(";")):
                others.append((place + 1, HIDDEN_TEXT))
            elif any(place + 1 in bar.rows and column + 1 in bar.columns for bar in barred):
                others.append((place + 1, DOUBTFUL_TEXT))
            elif text:
                cells.append(GridCell(look.font.shows(text), column + 1))
                is_bold &= look.font.is_bold
        rows.append(Row(place + 1, cells, is_bold))
    others += (
        (place + 1, Passage(note.text.strip(), "comment", note.author.strip() or None))
        for (place, column), note in sheet.cell_note_map.items()
        if place not in closed[0] and column not in closed[1]
    )
    merges = [
        Area(range(top + 1, bottom + 1), range(left + 1, right + 1))
        for top, bottom, left, right in sheet.merged_cells
    ]
    others.sort(key=lambda located: located[0])
    found = tables(kept(merged(rows, merges)), hidden=closed[1])
    return merge(found, others, key=lambda one: one[0])


def _text(cell: Cell, look: Look, from_1904: bool) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            return shown(repr(cell.value), look.code, from_1904)
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(int(cell.value), "#N/A")
        case _:
            return "" if hides_text(look.code) else str(cell.value).strip()
