"""The grid for spreadsheets. Whatever a source says stays text, and is never a formula."""

import csv
import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.worksheet import Worksheet

from ..context import head
from ..formatting import cited_place, one_line, percent
from ..outline import PROMISE
from .table import Grid, State

#: A spreadsheet calculates a CSV value that begins so, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+]\d[\d.,]*%?$)[-=+@－＝＋＠]")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
#: Excel reads `_x000D_` as the character of that number.
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_DOUBT = " (?)"
_LONGEST_CELL = 30_000
#: Points. Excel's rows hold 27 such lines at most.
_LINE = 14

#: The colours of the letters and of the ground.
_COLOURS: dict[State | str, tuple[str, str | None]] = {
    "heading": ("FFFFFF", "24344D"),
    "found": ("181D25", None),
    "adverse": ("A3231C", "FDE4E1"),
    "doubtful": ("7A4E00", "FFF3D6"),
    "absent": ("6B7482", None),
    "failed": ("596373", "E7E9ED"),
}

#: A cell's text, and the name of its colours.
Styled = tuple[str, str]


def values_csv(grid: Grid) -> bytes:
    file = io.StringIO()
    for line in _values(grid):
        texts = (one_line(text) + _DOUBT * (style == "doubtful") for text, style in line)
        safe = [f"'{text}" if _FORMULA.match(text) else text for text in texts]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerow(safe)
    return file.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to see UTF-8.


def workbook(grid: Grid) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator, book.properties.title = "Citestream", _text(grid.title)
    answers = book.create_sheet("Grid")
    _fill(answers, list(_values(grid)), widest=44, most_lines=8)
    answers.print_title_cols, answers.page_setup.scale = "A:A", 55
    for title, lines in (("Quotes", _quotes(grid)), ("Key", _key(grid))):
        sheet = book.create_sheet(title)
        _fill(sheet, list(lines), widest=80, most_lines=27)
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.page_setup.fitToHeight = 0
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _values(grid: Grid) -> Iterator[list[Styled]]:
    yield _headings("File", *grid.columns, "Notes")
    for row in grid.rows:
        cells = [(cell.text, cell.state) for cell in row.cells]
        yield [(row.name, "found"), *cells, (row.note, "found")]


def _quotes(grid: Grid) -> Iterator[list[Styled]]:
    yield _headings("File", "Question", "Answer", "Quote", "Place", "Confidence", "Remark")
    for row in grid.rows:
        for column, cell in zip(grid.columns, row.cells, strict=True):
            cited = [(one.citation.quote, cited_place(one.citation)) for one in cell.quotes]
            confidence = "" if cell.confidence is None else percent(cell.confidence)
            for quote, place in cited or ([("", "")] if cell.remark else []):
                texts = row.name, column, head(cell.text, 36), quote, place, confidence, cell.remark
                yield [(text, cell.state if n == 2 else "found") for n, text in enumerate(texts)]


def _key(grid: Grid) -> Iterator[list[Styled]]:
    yield _headings("Cell", "Meaning")
    for state, (example, meaning) in grid.key.items():
        yield [(example, state), (meaning, "found")]
    yield [("Quotes", "found"), (PROMISE, "found")]


def _headings(*texts: str) -> list[Styled]:
    return [(text, "heading") for text in texts]


def _fill(
    sheet: Worksheet, lines: Sequence[Sequence[Styled]], widest: int, most_lines: int
) -> None:
    widths = [_width([text for text, _ in column], widest) for column in zip(*lines, strict=True)]
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width + 3
    for number, line in enumerate(lines, 1):
        sheet.append([_cell(sheet, *styled) for styled in line])
        wrapped = (
            textwrap.wrap(t[: w * most_lines], w) for (t, _), w in zip(line, widths, strict=True)
        )
        sheet.row_dimensions[number].height = min(max(map(len, wrapped)), most_lines) * _LINE + 6
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    sheet.print_title_rows, sheet.page_setup.orientation = "1:1", "landscape"
    sheet.page_margins = PageMargins(0.4, 0.4, 0.5, 0.5)
    sheet.sheet_view.showGridLines = False


def _width(texts: Sequence[str], widest: int) -> int:
    """In characters: enough for most of a column's cells, and for its heading on three lines."""
    heading, *lengths = map(len, texts)
    lengths = sorted(filter(None, lengths)) or [0]
    return min(max(lengths[len(lengths) * 9 // 10] + 4, heading // 3 + 4, 16), widest)


def _cell(sheet: Worksheet, text: str, style: str) -> SheetCell:
    cell = WriteOnlyCell(sheet, value=_text(text) or None)
    if text:
        cell.data_type = "s"
    cell.font, cell.fill, cell.border, cell.alignment = _look(style)
    # The question mark shows on paper too, and is no part of the value.
    cell.number_format = f'@"{_DOUBT}"' if style == "doubtful" else "@"
    return cell


def _text(text: str) -> str:
    return head(_ESCAPE.sub("_x005F_", _NOT_XML.sub("\ufffd", one_line(text))), _LONGEST_CELL)


@cache
def _look(style: str) -> tuple[Font, PatternFill, Border, Alignment]:
    ink, ground = _COLOURS[style]
    rule = Side("thin", color="D5DAE1")
    return (
        Font("Calibri", 11, color=ink, bold=style == "heading", italic=style == "absent"),
        PatternFill("solid", fgColor=ground) if ground else PatternFill(),
        Border(right=rule, bottom=rule),
        Alignment("left", "top", wrap_text=True, indent=1),
    )
