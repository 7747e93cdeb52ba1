"""Excel workbooks: a block for each row, with values as their cells show them.

Sheets are streamed here because openpyxl's streaming mode tells neither which rows are hidden nor
which formulas were never calculated.
"""

from collections.abc import Iterator
from heapq import merge
from itertools import chain
from math import inf

from openpyxl.utils import coordinate_to_tuple
from openpyxl.utils.escape import unescape

from ...common.backdrops import WHOLE, paper_of
from ...common.colours import WHITE, any_of, perhaps
from ...common.items import (
    HIDDEN_SHEET,
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Omitted,
    Passage,
    Unread,
    collect,
)
from ...common.sheets import with_stale_note
from ...contract import Job, Piece, Reading
from ...formats import XLSX
from ...sizes import check_memory
from .. import drawings, fills
from ..drawn import take_out
from ..enclosed import embedded_file
from ..ooxml import YES, A, Element, Part, R, local_name, main_part
from .cells import Workbook, text_of
from .controls import Controls
from .covers import Covers
from .sheet import Sheet
from .styles import Styles

#: Any cell may name any shared string, so these are held: bytes of memory for each of their XML.
_STRING_GROWTH = 6
#: A short word's share of the sides of a picture on a sheet.
_WORD = 0.1, 0.04


def read(job: Job, piece: Piece | None) -> Reading:
    with main_part(job) as main:
        root = main.xml()
        reading = collect(_sheets(main, root, job), XLSX.decoder)
        return with_stale_note(reading, _may_be_stale(main, root))


def _may_be_stale(main: Part, root: Element) -> bool:
    is_manual = any(
        about.get("calcMode") == "manual" and about.get("calcOnSave", "1") not in YES
        for about in root.iterfind("{*}calcPr")
    )
    rows = (row for sheet in main.parts("worksheet") for row in sheet.stream("row"))
    return is_manual and any(row.find("*/{*}f") is not None for row in rows)


def _sheets(main: Part, root: Element, job: Job) -> Iterator[tuple[str, Item]]:
    theme = main.first("theme")
    styles = Styles(main.first("styles"), theme)
    check_memory(sum(part.size for part in main.parts("sharedStrings")), _STRING_GROWTH, job.limits)
    workbook = Workbook(
        [text_of(si, styles) for part in main.parts("sharedStrings") for si in part.stream("si")],
        styles,
        from_1904=any(about.get("date1904") in YES for about in root.iter("{*}workbookPr")),
    )
    people = {
        person.get("id", ""): person.get("displayName", "")
        for part in main.parts("person")
        for person in part.xml()
    }
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        name = f"sheet:{unescape(entry.get('name', ''))}"
        part = main.linked(entry.get(f"{R}id"))
        if entry.get("state", "visible") != "visible":
            yield name, HIDDEN_SHEET
        elif part is None:
            yield name, Unread("sheet_not_read")
        else:
            tiled = (paper_of(one.archive, one.uri.membername) for one in part.parts("image"))
            backdrop = next(tiled, None) if _has_backdrop(part) else None
            sheet = Sheet(part, workbook, backdrop, Covers(part, theme))
            rows = sheet.items(job)
            commented = merge(rows, sorted(_comments(sheet, people), key=_row), key=_row)
            # Shapes come last, or a chart's title would be taken for that of a table.
            for row, item in chain(commented, _drawings(sheet, fills.palette(theme, []))):
                yield f"{name}!{row}", item
            yield from ((f"{name}!1", item) for item in dict.fromkeys(sheet.margins))


def _has_backdrop(sheet: Part) -> bool:
    """The pictures of a sheet's own are its background, or the icons of embedded files."""
    return any(True for _ in sheet.stream("picture")) if sheet.parts("image") else False


def _row(located: tuple[int, Item]) -> int:
    return located[0]


def _comments(sheet: Sheet, people: dict[str, str]) -> Iterator[tuple[int, Item]]:
    def located(comment: Element, text: str, author: str | None) -> tuple[int, Item]:
        row, column = coordinate_to_tuple(comment.get("ref", "A1").partition(":")[0])
        if row in sheet.hidden_rows or column in sheet.hidden_columns:
            return row, Omitted("A comment on a hidden cell")
        return row, Passage(text.strip(), "comment", author)

    for part in sheet.part.parts("threadedComment"):
        for comment in part.xml().iter("{*}threadedComment"):
            author = people.get(comment.get("personId", ""))
            yield located(comment, comment.findtext("{*}text", ""), author)
    for part in sheet.part.parts("comments"):
        root = part.xml()
        authors = {str(n): author.text for n, author in enumerate(root.iter("{*}author"))}
        for comment in root.iter("{*}comment"):
            author = authors.get(comment.get("authorId", ""))
            if not (author or "").startswith("tc="):  # Marks a threaded comment's second copy.
                runs = [*comment.iterfind("{*}text/{*}t"), *comment.iterfind("{*}text/{*}r/{*}t")]
                yield located(comment, unescape("".join(run.text or "" for run in runs)), author)


def _drawings(sheet: Sheet, colours: fills.Palette) -> Iterator[tuple[int, Item]]:
    for part in sheet.part.parts("oleObject") + sheet.part.parts("package"):
        yield 1, embedded_file(part)
    for element, why in list(take_out(sheet.hidden_in_shapes.items())):
        yield _row_of([element, *element.iterancestors()][-2]), why
    pictures: list[tuple[Element, Element]] = []
    controls = Controls(sheet.part)
    for part, anchor in sheet.covers.anchors:
        pictures += ((anchor, blip) for blip in anchor.iter(f"{A}blip"))
        is_text = anchor.find(f".//{A}t") is not None
        papers = (
            drawings.picture_paper(blip, part.linked(blip.get(f"{R}embed")), WHOLE, _WORD)
            for other, blip in (pictures if is_text else ())
            if _may_overlap(anchor, other)
        )
        # The cells that lie behind a clear shape may have any colour.
        behind = perhaps(any_of(WHITE, sheet.backdrop or "", *papers))
        items = _shapes(anchor, part, colours, behind, controls)
        yield from ((_row_of(anchor), item) for item in items)


def _row_of(anchor: Element) -> int:
    return int(anchor.findtext("{*}from/{*}row") or 0) + 1


def _may_overlap(one: Element, other: Element) -> bool:
    def at(anchor: Element, corner: str, axis: str, unknown: float) -> float:
        return float(anchor.findtext(f"{{*}}{corner}/{{*}}{axis}") or unknown)

    return all(
        at(first, "from", axis, 0) <= at(second, "to", axis, inf)
        for axis in ("row", "col")
        for first, second in ((one, other), (other, one))
    )


def _shapes(
    parent: Element, part: Part, colours: fills.Palette, behind: str, controls: Controls
) -> Iterator[Item]:
    for shape in parent.iterchildren("*"):
        name = local_name(shape)
        if shape.find("*/{*}cNvPr//{*}compatExt") is not None:
            # It stands in for an embedded file or a control, and is always marked as hidden.
            yield from controls.label(shape)
        elif drawings.is_hidden(shape):
            has_content = next(shape.iter(f"{A}t", f"{A}blip", f"{A}graphicData"), None) is not None
            yield from [HIDDEN_TEXT] * has_content
        elif name == "sp":
            yield from fills.erase_blended([shape], colours, behind)
            yield from drawings.paragraphs(shape)
            if shape.find("{*}spPr/{*}blipFill") is not None:
                yield from drawings.picture(shape, part)
        elif name == "pic":
            yield from drawings.picture(shape, part)
        elif name == "contentPart":  # Handwriting.
            yield PICTURE
        elif name == "graphicData":
            # A chart's figures are in the sheets already.
            yield from drawings.graphic(shape, part, with_figures=False)
        else:
            yield from _shapes(shape, part, colours, behind, controls)
