"""Excel workbooks: a block for each row, with values as their cells show them.

Sheets are streamed here because openpyxl's streaming mode tells neither which rows are hidden nor
which formulas were never calculated.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from lxml.etree import iterparse
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from ..common.encoding import check_size
from ..common.items import EMBEDDED_FILE, Item, Omitted, Passage, Unread, collect, row_texts, struck
from ..contract import Job, Piece, Reading
from ..formats import XLSX
from . import drawings
from .cell_formats import shown
from .ooxml import Element, Part, R, choose_alternatives, local_name, main_part

_YES = ("1", "true")
_DIGITS = "0123456789"
#: East Asian versions of Excel have further built-in date formats, and openpyxl's 44 has no `;`.
_FORMATS = (
    BUILTIN_FORMATS
    | dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")
    | dict.fromkeys(range(32, 36), "h:mm:ss")
    | {44: '"$"#,##0.00;"$"(#,##0.00);"$"-'}
)


@dataclass(frozen=True)
class _Workbook:
    strings: list[str]
    formats: dict[str, str]
    """The format code of each cell style, by its number."""
    struck: set[str]
    """The styles that cross a cell out."""
    from_1904: bool
    people: dict[str, str]


def read(job: Job, piece: Piece | None) -> Reading:
    with main_part(job) as main:
        return collect(_sheets(main, job), XLSX.decoder)


def _sheets(main: Part, job: Job) -> Iterator[tuple[str, Item]]:
    root = main.xml()
    styles = [part.xml() for part in main.parts("styles")]
    workbook = _Workbook(
        strings=[_string(si) for part in main.parts("sharedStrings") for si in _stream(part, "si")],
        formats={key: code for sheet in styles for key, code in _formats(sheet)},
        struck={key for sheet in styles for key in _struck(sheet)},
        from_1904=any(about.get("date1904") in _YES for about in root.iter("{*}workbookPr")),
        people={
            person.get("id", ""): person.get("displayName", "")
            for part in main.parts("person")
            for person in part.xml()
        },
    )
    for sheet in root.iterfind("{*}sheets/{*}sheet"):
        name = f"sheet:{unescape(sheet.get('name', ''))}"
        link = main.links.get(sheet.get(f"{R}id", ""))
        if sheet.get("state", "visible") != "visible":
            yield name, Omitted("A hidden sheet")
        elif link is None:
            yield name, Unread("sheet_not_read")
        else:
            part = link[1]
            found = [*_rows(part, workbook, job), *_comments(part, workbook), *_drawings(part)]
            for row, item in sorted(found, key=lambda pair: pair[0]):
                yield f"{name}!{row}", item


def _stream(part: Part, *names: str) -> Iterator[Element]:
    """The named elements one by one, each freed once it has been used."""
    with part.open() as file:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in iterparse(file, tag=tags, resolve_entities=False):
            yield element
            element.clear()
            if element.getprevious() is not None and (parent := element.getparent()) is not None:
                del parent[0]


def _string(element: Element) -> str:
    """Plain or rich text, without the pronunciation guide that Japanese cells carry."""
    if len(element) == 1 and not len(element[0]):
        return unescape(element[0].text or "")
    texts = [*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t")]
    return unescape("".join(text.text or "" for text in texts))


def _formats(styles: Element) -> Iterator[tuple[str, str]]:
    codes = _FORMATS | {
        int(custom.get("numFmtId", 0)): custom.get("formatCode", "")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        yield str(number), codes.get(int(style.get("numFmtId", 0)), "General")


def _struck(styles: Element) -> Iterator[str]:
    fonts = {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(strike.get("val", "1") in _YES for strike in font.iter("{*}strike"))
    }
    cells = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return (str(number) for number, style in cells if style.get("fontId") in fonts)


def _is_hidden(element: Element) -> bool:
    """A row or column in a folded group is not: the sheet shows a button that unfolds it."""
    return element.get("hidden") in _YES and element.get("outlineLevel", "0") == "0"


def _filtered(element: Element) -> Iterator[range]:
    """The rows that each filter in use applies to."""
    for found in element.iter("{*}autoFilter"):
        if found.find("{*}filterColumn/*") is not None:
            _, first, _, last = range_boundaries(found.get("ref", "A:A"))
            yield range(first or 1, (last or 2**20) + 1)


def _rows(part: Part, workbook: _Workbook, job: Job) -> Iterator[tuple[int, Item]]:
    rows: dict[int, dict[int, str]] = {}
    hidden_rows: list[int] = []
    hidden_columns: set[int] = set()
    filtered = [span for table in part.parts("table") for span in _filtered(table.xml())]
    number = 0
    for element in _stream(part, "col", "row", "autoFilter"):
        match local_name(element):
            case "autoFilter":
                filtered += _filtered(element)
            case "col" if _is_hidden(element):
                first, last = int(element.get("min", 1)), min(int(element.get("max", 1)), 2**14)
                hidden_columns.update(range(first, last + 1))
            case "row":
                number = int(element.get("r", number + 1))
                cells, is_calculated = _cells(element, workbook)
                if not is_calculated:
                    yield number, Unread("formula_not_calculated")
                if hidden_columns and not hidden_columns.isdisjoint(cells):
                    cells = {at: text for at, text in cells.items() if at not in hidden_columns}
                    yield number, Omitted("A hidden column")
                if cells:
                    rows[number] = cells
                    hidden_rows += [number] if _is_hidden(element) else []
            case _:
                pass
    # A filter is a passing view of the data. The sheet names it only after the rows.
    for number in hidden_rows:
        if not any(number in span for span in filtered):
            rows.pop(number, None)
            yield number, Omitted("A hidden row")
    # A small file can repeat one long string in every cell, or scatter cells far apart.
    check_size(sum(len(text) for cells in rows.values() for text in cells.values()), job)
    size = 0
    for number, text in zip(rows, row_texts(list(rows.values())), strict=True):
        check_size(size := size + len(text), job)
        yield number, Passage(text, "table-row")


def _cells(row: Element, workbook: _Workbook) -> tuple[dict[int, str], bool]:
    """The row's text by column, and whether each of its formulas has a stored result."""
    cells: dict[int, str] = {}
    column, is_calculated = 0, True
    for cell in row:
        place = cell.get("r")
        column = column_index_from_string(place.rstrip(_DIGITS)) if place else column + 1
        if not len(cell):
            continue
        kind, last = cell.get("t", "n"), cell[-1]
        stored = last.text if str(last.tag).endswith("}v") else cell.findtext("{*}v")
        if kind == "inlineStr":
            cells[column] = "".join(map(_string, cell.iterfind("{*}is")))
        elif not stored:
            is_calculated &= kind == "str" or cell.find("{*}f") is None
        elif kind == "s":
            cells[column] = workbook.strings[int(stored)]
        elif kind == "n":
            code = workbook.formats.get(cell.get("s", "0"), "General")
            cells[column] = shown(stored, code, workbook.from_1904)
        elif kind == "b":
            cells[column] = "TRUE" if stored in _YES else "FALSE"
        else:
            cells[column] = stored.removesuffix("T00:00:00") if kind == "d" else unescape(stored)
        if workbook.struck and column in cells and cell.get("s") in workbook.struck:
            cells[column] = struck(cells[column])
    return cells, is_calculated


def _comments(sheet: Part, workbook: _Workbook) -> Iterator[tuple[int, Item]]:
    def row(comment: Element) -> int:
        return int("".join(filter(str.isdigit, comment.get("ref", "1").partition(":")[0])))

    for part in sheet.parts("threadedComment"):
        for comment in part.xml().iter("{*}threadedComment"):
            author = workbook.people.get(comment.get("personId", ""))
            yield row(comment), Passage(comment.findtext("{*}text", "").strip(), "comment", author)
    for part in sheet.parts("comments"):
        root = part.xml()
        authors = {str(n): author.text for n, author in enumerate(root.iter("{*}author"))}
        for comment in root.iter("{*}comment"):
            author = authors.get(comment.get("authorId", ""))
            if not (author or "").startswith("tc="):  # Marks a threaded comment's second copy.
                text = "".join(map(_string, comment.iterfind("{*}text")))
                yield row(comment), Passage(text.strip(), "comment", author)


def _drawings(sheet: Part) -> Iterator[tuple[int, Item]]:
    if sheet.parts("oleObject") or sheet.parts("package"):
        yield 1, EMBEDDED_FILE
    for part in sheet.parts("drawing"):
        for anchor in choose_alternatives(part.xml()):
            row = int(anchor.findtext("{*}from/{*}row") or 0) + 1
            for element in anchor.iter("{*}txBody", "{*}pic", "{*}graphicData"):
                match local_name(element):
                    case "txBody":
                        items = drawings.paragraphs(element)
                    case "pic":
                        items = [drawings.picture(element)]
                    case _:
                        # A chart's figures are in the sheets already.
                        items = drawings.graphic(element, part.related, with_figures=False)
                yield from ((row, item) for item in items)
