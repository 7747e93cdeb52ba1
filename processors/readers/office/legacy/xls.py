"""Excel 97-2003 workbooks, by the same rules as newer ones."""

from collections.abc import Iterator
from heapq import merge

import olefile
import xlrd
from xlrd.book import Book
from xlrd.sheet import Cell, Sheet

from ...common.colours import WHITE, concealment, leaves_out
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
    text_of,
)
from ...common.rows import GridCell, Row
from ...common.sheets import Area, kept, merged, tables, with_stale_note
from ...contract import Job, Piece, Reading
from ...failures import damaged
from ...formats import XLS
from ...sizes import check_memory
from ..cell_formats import hides_text, shown
from ..cell_rules import Rules, Shown, ruled_out
from ..conditions import Error, Value
from ..xlsx.covered import Filled
from ..xlsx.styles import FORMATS, Font, Look
from .compound import Buffer, mapped, opened, release
from .pictures import shown as shown_in
from .xls_book import complaints, workbook, worksheet
from .xls_covers import hidden
from .xls_records import Extras, extras, other_sheets, pictures_in
from .xls_rules import colour, rules_in

#: xlrd passes over filters, so they are known by their first bytes.
_FILTER_IN_USE = b"\x9b\x00\x00\x00\x9d\x00\x02\x00"
_SOLID = 1
_ACROSS = {1: 0, 2: 0.5, 3: 1, 6: 0.5}
#: Bytes of memory for each of a sheet's own.
_GROWTH = 8


def read(job: Job, piece: Piece | None) -> Reading:
    stream, stale = _stream(job), list[str]()
    sheets = _sheets(workbook(stream, job.media_type), stream, stale, job)
    return with_stale_note(collect(sheets, XLS.decoder), bool(stale))


def _stream(job: Job) -> Buffer:
    if not olefile.isOleFile(str(job.path)):
        # The oldest files are only the stream, and their one sheet is loaded on opening.
        check_memory(job.path.stat().st_size, _GROWTH, job.limits)
        return mapped(job)
    with opened(job) as file:
        return file.stream("Workbook") or file.stream("Book")


def _sheets(book: Book, stream: Buffer, stale: list[str], job: Job) -> Iterator[tuple[str, Item]]:
    """`stale` is given the sheets whose formulas may be out of date."""
    looks = dict(_looks(book))
    starts: list[int] = vars(book)["_sh_abs_posn"]
    is_filtering = stream.find(_FILTER_IN_USE, 0) >= 0
    stored = pictures_in(stream)
    for number, start in enumerate(starts):
        end = min((other for other in starts if other > start), default=len(stream))
        check_memory(end - start, _GROWTH, job.limits)
        sheet = worksheet(book, number, job.media_type)
        with complaints(job.media_type):
            beside = extras(book, stream, start, stored)
        release(stream)
        name = f"sheet:{sheet.name}"
        stale += [name] * beside.may_be_stale
        if sheet.visibility:
            yield name, HIDDEN_SHEET
        else:
            # A filter hides rows just as a person does, but only for a passing view.
            has_filter = ("_filterdatabase", sheet.number) in book.name_and_scope_map
            items = _items(book, sheet, looks, beside, has_filter and is_filtering, job)
            is_guessed = False
            for row, item in items:
                is_guessed |= book.codepage is None and not text_of(item).isascii()
                yield f"{name}!{row}", item
            yield from [(name, Unread("encoding_unknown"))] * is_guessed
            yield from ((f"{name}!1", item) for item in dict.fromkeys(beside.margins))
            drawn = (one for shape in beside.shapes for one, _ in shown_in(shape))
            pictures = [PICTURE for one in drawn if one.picture_number or one.is_word_art]
            yield from ((name, gap) for gap in dict.fromkeys(beside.gaps + pictures))
        book.unload_sheet(number)
        vars(sheet).clear()  # It refers to itself, and so would stay until garbage is collected.
    with complaints(job.media_type):
        others = list(other_sheets(book, stream))
    yield from ((f"sheet:{name}", item) for name, item in others)


def _looks(book: Book) -> Iterator[tuple[int, Look]]:
    """By number. One whose font is missing is left out, since no cell may use it."""
    for number, style in enumerate(book.xf_list):
        if style.font_index >= len(book.font_list):
            continue
        font, fill = book.font_list[style.font_index], style.background
        align = style.alignment
        assert fill and align
        own = book.format_map.get(style.format_key)
        solid = colour(book, fill.pattern_colour_index, "") if fill.fill_pattern == _SOLID else ""
        look = Look(
            (own and own.format_str) or FORMATS.get(style.format_key, "General"),
            Font(
                font.name,
                colour(book, font.colour_index, "black"),
                is_bold=font.weight > 400,
                is_struck=bool(font.struck_out),
                is_raised=font.escapement == 1,
                is_tiny=font.height <= 20,
                size=font.height / 20,
            ),
            solid if fill.fill_pattern else WHITE,
            across=_ACROSS.get(align.hor_align),
            down=min(align.vert_align, 2) / 2,
            wraps=bool(align.text_wrapped),
        )
        yield number, look


def _items(
    book: Book,
    sheet: Sheet,
    looks: dict[int, Look],
    beside: Extras,
    is_filtered: bool,
    job: Job,
) -> Iterator[tuple[int, Item]]:
    unfiltered = () if is_filtered else sheet.rowinfo_map.items()
    closed = (
        {place for place, about in unfiltered if about.hidden and not about.outline_level},
        {place for place, about in sheet.colinfo_map.items() if about.hidden},
    )
    others: list[tuple[int, Item]] = []
    shapes, rules = beside.shapes, Rules(rules_in(book, beside.rules))

    def filled(place: int) -> Iterator[Filled]:
        for column, cell in enumerate(sheet.row(place)):
            if not str(cell.value).strip():
                continue
            # Some programs export the oldest kind of file with no formats at all.
            look = looks.get(cell.xf_index or 0) if book.font_list else Look()
            if look is None:
                raise damaged(job.media_type, "a cell's format or font is missing")
            if shapes and look.across is None:
                look = look._replace(across=cell.ctype != xlrd.XL_CELL_TEXT)
            yield Filled(place + 1, column + 1, _text(cell, look, bool(book.datemode)), look)

    merges = [
        Area(range(top + 1, bottom + 1), range(left + 1, right + 1))
        for top, bottom, left, right in sheet.merged_cells
    ]
    covered = hidden(sheet, shapes, merges, filled)

    def row(place: int) -> Row:
        cells: list[GridCell] = []
        reported: dict[Item, None] = {}
        is_bold = True
        for number, column, text, look, _ in filled(place):
            why = (under := covered.get((number, column))) and concealment("", under.paper)
            if text and not leaves_out(why) and (own := rules.at(number, column)):
                value = _typed(sheet.cell(place, column - 1), text)
                why = (
                    ruled_out(own, number, Shown(column, value, (look.font.ink,), look.paper))
                    or why
                )
            if place in closed[0] or column - 1 in closed[1]:
                reported[HIDDEN_ROW if place in closed[0] else HIDDEN_COLUMN] = None
            elif look.font.concealment_on(look.paper) or (not text and look.code.startswith(";")):
                reported[HIDDEN_TEXT] = None
            elif leaves_out(why):
                reported[HIDDEN_TEXT if why == HIDDEN_TEXT else DOUBTFUL_TEXT] = None
            elif text:
                cells.append(GridCell(look.font.shows(text), column))
                is_bold &= look.font.is_bold
                if why:
                    reported[DOUBTFUL_TEXT] = None
        others.extend((place + 1, why) for why in reported)
        return Row(place + 1, cells, is_bold)

    rows = kept(merged(map(row, range(sheet.nrows)), merges))
    others += (
        (place + 1, Passage(note.text.strip(), "comment", note.author.strip() or None))
        for (place, column), note in sheet.cell_note_map.items()
        if place not in closed[0] and column not in closed[1]
    )
    others.sort(key=lambda located: located[0])
    folded = {place + 1 for place, about in sheet.rowinfo_map.items() if about.hidden}
    return merge(tables(rows, (), closed[1], folded), others, key=lambda one: one[0])


def _typed(cell: Cell, text: str) -> Value:
    if cell.ctype in (xlrd.XL_CELL_TEXT, xlrd.XL_CELL_ERROR):
        return str(cell.value) if cell.ctype == xlrd.XL_CELL_TEXT else Error(text)
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else float(cell.value)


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
