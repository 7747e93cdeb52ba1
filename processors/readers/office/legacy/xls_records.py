"""What xlrd passes over in an Excel 97-2003 workbook, from the records of [MS-XLS]."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from struct import Struct, pack, unpack_from

from xlrd.biffh import unpack_string, unpack_unicode, unpack_unicode_update_pos
from xlrd.book import Book

from .....schemas.evidence import BlockKind
from ...common.items import EMBEDDED_FILE, HIDDEN_SHEET, PICTURE, Item, Unread
from ..xlsx.margins import coded_margin
from .compound import Buffer, joined
from .shapes import Shape, Stored, shapes, stored_pictures
from .xls_rules import RULE_RECORDS

_OBJECT, _TEXT, _CONTINUE, _PICTURES, _DRAWING = 0x5D, 0x1B6, 0x3C, 0xEB, 0xEC
#: How a shape begins, and the empty record that stands before its text.
_SHAPE, _TEXT_FOLLOWS = b"\x0f\x00\x04\xf0", b"\x00\x00\x0d\xf0\x00\x00\x00\x00"
#: A table of one property, which hides the shape before it.
_HIDE = pack("<HHIHI", 0x13, 0xF00B, 6, 0x3BF, 0x20002)
_HEAD = Struct("<HH")
_BOFS, _EOF = {0x009, 0x209, 0x409, 0x809}, 0x0A
_SHEET, _CALCULATION, _CALCULATES_ON_SAVE = 0x85, 0x0D, 0x5F
_FORMULAS, _BITMAPS = (0x006, 0x206, 0x406), (0x7F, 0xE9)
_MARGINS: dict[int, BlockKind] = {0x14: "header", 0x15: "footer"}
#: The margins of even and first pages, and the ends of a saved view, which has its own.
_MORE_MARGINS, _VIEW, _VIEW_END = 0x89C, 0x1AA, 0x1AB
_WANTED = {
    *(_OBJECT, _TEXT, _CALCULATION, _CALCULATES_ON_SAVE, _MORE_MARGINS, _VIEW, _VIEW_END),
    *(_DRAWING, *_FORMULAS, *_BITMAPS, *_MARGINS, *RULE_RECORDS),
}
#: Kinds of object, and the part of a picture that names the file which it stands for.
_CHART, _TEXT_BOX, _PICTURE, _COMMENT, _SOURCE = 5, 6, 8, 0x19, 9
_EXCEL_97 = 80
_CHART_NOT_READ, _TEXT_BOX_NOT_READ = Unread("chart_not_read"), Unread("text_box_not_read")
#: Sheets of macros and of one chart.
_OTHER_SHEETS = {1: Unread("sheet_not_read"), 2: _CHART_NOT_READ}


@dataclass
class Extras:
    """What a sheet has beside its cells."""

    margins: list[Item] = field(default_factory=list[Item])
    gaps: list[Item] = field(default_factory=list[Item])
    shapes: list[Shape] = field(default_factory=list[Shape])
    rules: list[tuple[int, bytes]] = field(default_factory=list[tuple[int, bytes]])
    """The records of its conditional formatting."""
    may_be_stale: bool = False


def _records(stream: Buffer, at: int, wanted: Container[int]) -> Iterator[tuple[int, bytes]]:
    """Those of one sheet or of the workbook itself, without those of the charts on it."""
    depth, before, last = 0, 0, len(stream) - _HEAD.size
    while at <= last:
        kind, size = _HEAD.unpack_from(stream, at)
        depth += (kind in _BOFS) - (kind == _EOF)
        if depth <= 0:
            return
        if kind == _CONTINUE and before in (_PICTURES, _DRAWING):
            kind = before
        elif kind == _CONTINUE and stream[at + 4 : at + 12].startswith((_SHAPE, _TEXT_FOLLOWS)):
            kind = _DRAWING  # The records of its shapes' text stand between its parts.
        before = kind if depth == 1 else before
        if depth == 1 and kind in wanted:
            yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def pictures_in(stream: Buffer) -> list[Stored]:
    """Those that the shapes of all its sheets share."""
    return stored_pictures(joined(body for _, body in _records(stream, 0, {_PICTURES})), "")


def other_sheets(book: Book, stream: Buffer) -> Iterator[tuple[str, Item]]:
    """Those that are no worksheets, by name."""
    for _, body in _records(stream, 0, {_SHEET}):
        if gap := _OTHER_SHEETS.get(body[5]):
            yield _string(book, body[6:], 1), HIDDEN_SHEET if body[4] & 3 else gap


def extras(book: Book, stream: Buffer, start: int, pictures: list[Stored]) -> Extras:
    found, latest, in_view, drawing = Extras(), dict[int, bytes](), False, [b""]
    for kind, body in _records(stream, start, _WANTED):
        latest[kind] = body
        if kind in (_VIEW, _VIEW_END):
            in_view = kind == _VIEW
        elif kind in _MARGINS and body and not in_view:
            found.margins += coded_margin(_string(book, body, 2), _MARGINS[kind])
        elif kind == _MORE_MARGINS and not any(body[12:28]):  # Else it names a view.
            found.margins += _more_margins(body)
        elif kind == _DRAWING:
            drawing.append(body)
        elif kind == _OBJECT:
            found.gaps += _unread(body, book.biff_version < _EXCEL_97)
            # Even a comment that is left open only floats above the cells.
            drawing[-1] += _HIDE * (_kind_of(body) == _COMMENT)
        elif kind == _TEXT and not any(body[10:12]):  # It has no letters.
            drawing[-1] = drawing[-1].removesuffix(_TEXT_FOLLOWS)
        elif kind == _TEXT and _kind_of(latest.get(_OBJECT, b"")) != _COMMENT:
            found.gaps.append(_TEXT_BOX_NOT_READ)
        elif kind in RULE_RECORDS:
            found.rules.append((kind, body))
        elif kind in _BITMAPS:
            found.gaps.append(PICTURE)
    found.shapes = [one for one in shapes(b"".join(drawing), pictures) if len(one.anchor) == 18]
    is_manual = latest.get(_CALCULATION) == latest.get(_CALCULATES_ON_SAVE) == b"\0\0"
    found.may_be_stale = is_manual and any(kind in latest for kind in _FORMULAS)
    return found


def _string(book: Book, stored: bytes, width: int) -> str:
    """Its length takes `width` bytes, or one before Excel 97."""
    if book.biff_version < _EXCEL_97:
        return unpack_string(stored, 0, book.encoding or "cp1252", 1)
    return unpack_unicode(stored, 0, width)


def _more_margins(body: bytes) -> Iterator[Item]:
    """The header and footer of even pages, then those of the first. Each pair has a switch."""
    switches, *sizes = unpack_from("<5H", body.ljust(38, b"\0"), 28)
    at = 38
    for place, size in enumerate(sizes):
        if size:
            coded, at = unpack_unicode_update_pos(body, at, 2)
            if switches >> place // 2 & 1:
                yield from coded_margin(coded, "footer" if place % 2 else "header")


def _kind_of(about: bytes) -> int:
    return int.from_bytes(about[4:6], "little")


def _unread(about: bytes, is_old: bool) -> Iterator[Item]:
    """Before Excel 97 an object held its own text, and had no parts."""
    kind, at = _kind_of(about), 0
    if kind == _CHART:
        yield _CHART_NOT_READ
    elif kind == _TEXT_BOX and is_old:
        yield _TEXT_BOX_NOT_READ
    while kind == _PICTURE and not is_old and at + _HEAD.size <= len(about):
        part, size = _HEAD.unpack_from(about, at)
        yield from [EMBEDDED_FILE] * (part == _SOURCE)
        at += _HEAD.size + size
