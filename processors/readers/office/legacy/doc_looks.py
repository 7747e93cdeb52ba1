"""The font and colours of each stretch of a Word 97-2003 file's text, with its styles applied.

Neither library tells these. The structures are named as in [MS-DOC].
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from struct import unpack_from
from typing import NamedTuple

#: The operand of each property that is set, by its `sprm`.
Properties = dict[int, bytes]

#: Where the FIB gives the place and length of each structure in the table stream.
_STSH, _PLC_BTE_CHPX, _PLC_BTE_PAPX, _STTBF_FFN, _CLX = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
_FONT, _SYMBOL, _STYLE, _SIZE, _VANISH, _MARKER = 0x4A4F, 0x6A09, 0x4A30, 0x4A43, 0x083C, 0x2A0C
_DELETED, _PAGE_BEFORE, _ON = 0x0800, 0x2407, (b"\1", b"\x81")
_IN_TABLE, _ENDS_ROW, _DEFINES_TABLE, _STORED_APART = 0x2416, 0x2417, 0xD608, (0x6646, 0x646B)
#: Each of these is set as red, green and blue; and before that, or only, as one of 16 colours.
_INK, _RUN_SHADE, _SHADE, _CELL_SHADES = (
    (0x6870, 0x2A42),
    (0xCA71, 0x4866),
    (0xC64D, 0x442D),
    (0xD612, 0xD609),
)
_SIXTEEN = "black blue cyan lime magenta red yellow white navy teal green purple maroon olive gray"
_COLOURS = dict(enumerate([*_SIXTEEN.split(), "silver"], 1))
_PAGE, _COMPRESSED, _DEEPEST = 512, 1 << 30, 20


class Stretch(NamedTuple):
    start: int
    end: int
    """Offsets in the stream `WordDocument`."""
    is_narrow: bool
    """Whether it is stored at a byte a character."""
    font: str
    ink: str | None
    """None for the automatic colour."""
    shade: str | None
    """The nearest colour behind it, if there is any. Empty for a pattern."""
    is_marked: bool
    """Whether that is a marker pen's."""
    is_unseen: bool
    """Marked hidden, or a point high."""
    is_deleted: bool


class Piece(NamedTuple):
    span: range
    """Of the document's characters."""
    start: int
    is_narrow: bool

    def offsets(self, span: range) -> range:
        """Of those of these characters that it holds."""
        first, last = max(span.start, self.span.start), min(span.stop, self.span.stop)
        width = 1 if self.is_narrow else 2
        start = self.start + width * (first - self.span.start)
        return range(start, start + width * max(last - first, 0))


class _Paragraph(NamedTuple):
    end: int
    properties: Properties
    cell_shade: str | None = None


@dataclass(frozen=True)
class Looks:
    text: bytes
    table: bytes
    data: Callable[[], bytes]
    """With the two above, the streams `WordDocument`, `1Table` or `0Table`, and `Data`."""

    def stretches(self) -> Iterator[Stretch]:
        fonts, paragraphs = list(_fonts(self.part(_STTBF_FFN))), self._paragraphs
        narrow = [piece.offsets(piece.span) for piece in self.pieces if piece.is_narrow]
        for start, end, page, at in self._entries(_PLC_BTE_CHPX, 1):
            own = dict(sprms(page[at + 1 :][: page[at]])) if at else {}
            own = _over(self._style(_number(own.get(_STYLE, b"\xff\x0f"))), own)
            place = bisect_right(paragraphs, start, key=lambda paragraph: paragraph.end)
            while start < end:
                paragraph = paragraphs[place] if place < len(paragraphs) else _Paragraph(end, {})
                look, stop = _over(paragraph.properties, own), min(end, max(paragraph.end, start))
                marker = _COLOURS.get(_number(look.get(_MARKER, b"")))
                shades = marker, *_shades(look, _RUN_SHADE), *_shades(look, _SHADE)
                # An inserted symbol names its own character, and the library reads that.
                font = [] if _SYMBOL in look else fonts[_number(look.get(_FONT, b"\xff\xff")) :]
                yield Stretch(
                    start,
                    stop,
                    any(start in piece for piece in narrow),
                    "".join(font[:1]),
                    _ink(look),
                    next((one for one in shades if one is not None), paragraph.cell_shade),
                    marker is not None,
                    look.get(_VANISH) in _ON or look.get(_SIZE) in (b"\1\0", b"\2\0"),
                    look.get(_DELETED) in _ON,
                )
                start, place = stop, place + 1

    def is_within_a_row(self, offset: int) -> bool:
        """Whether the paragraph there is a cell's."""
        return _IN_TABLE in (own := self._paragraph_at(offset)) and _ENDS_ROW not in own

    def begins_a_page(self, offset: int) -> bool:
        return self._paragraph_at(offset).get(_PAGE_BEFORE) in _ON

    def _paragraph_at(self, offset: int) -> Properties:
        place = bisect_right(self._paragraphs, offset, key=lambda paragraph: paragraph.end)
        return self._paragraphs[place].properties if place < len(self._paragraphs) else {}

    def letters(self, piece: Piece) -> str:
        """One for each of Word's places, so a surrogate pair stays two."""
        where = piece.offsets(piece.span)
        stored = self.text[where.start : where.stop]
        if piece.is_narrow:
            return stored.decode("latin-1")
        return "".join(map(chr, unpack_from(f"<{len(stored) // 2}H", stored)))

    def part(self, at: int) -> bytes:
        start, length = unpack_from("<II", self.text, at)
        return self.table[start : start + length]

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(_pieces(self.part(_CLX)))

    @cached_property
    def _paragraphs(self) -> list[_Paragraph]:
        return list(self._shaded_paragraphs())

    def _shaded_paragraphs(self) -> Iterator[_Paragraph]:
        """A row's shading is stored after its cells, so their paragraphs wait for it."""
        waiting: list[tuple[_Paragraph, int]] = []
        cell = 0
        for _, end, page, at in self._entries(_PLC_BTE_PAPX, 13):
            stored = b""
            if at:
                stored = page[at + 1 :][: 2 * page[at] - 1]
                stored = stored if page[at] else page[at + 2 :][: 2 * page[at + 1]]
            own = dict(sprms(stored[2:]))
            for offset in [_number(own[sprm]) for sprm in _STORED_APART if sprm in own]:
                size = _number(self._data[offset : offset + 2])
                own |= dict(sprms(self._data[offset + 2 : offset + 2 + size]))
            waiting.append((_Paragraph(end, _over(self._style(_number(stored[:2])), own)), cell))
            cell += self.text[end - 1 : end] == b"\7" or self.text[end - 2 : end] == b"\7\0"
            if _ENDS_ROW in own or _IN_TABLE not in own:
                shades = dict(enumerate(_shades(own, _CELL_SHADES)))
                yield from (one._replace(cell_shade=shades.get(n)) for one, n in waiting)
                waiting, cell = [], 0
        yield from (one for one, _ in waiting)

    def _entries(self, index: int, width: int) -> Iterator[tuple[int, int, bytes, int]]:
        """Each run's or paragraph's offsets, then its page and where its properties are on that."""
        stored, done = self.part(index), 0
        count = len(stored) // 8
        for number in dict.fromkeys(unpack_from(f"<{count}I", stored, 4 * count + 4)):
            page = self.text[number * _PAGE : (number + 1) * _PAGE]
            edges = unpack_from(f"<{page[-1] + 1}I", page)
            halves = page[4 * len(edges) :: width]
            for (start, end), half in zip(pairwise(edges), halves, strict=False):
                yield max(start, done), min(end, len(self.text)), page, 2 * half
                done = max(done, end)

    def _style(self, number: int, depth: int = 0) -> Properties:
        if number not in self._styles or depth > _DEEPEST:
            return {}
        base, own = self._styles[number]
        return _over(self._style(base, depth + 1), own)

    @cached_property
    def _styles(self) -> dict[int, tuple[int, Properties]]:
        """The base and the properties of each paragraph or character style."""
        sheet, styles = self.part(_STSH), dict[int, tuple[int, Properties]]()
        at, count, fixed = unpack_from("<3H", sheet)
        for number, style in zip(range(count), _records(sheet, at + 2), strict=False):
            base, kind = divmod(_number(style[2:4]), 16)
            groups = list(_records(style, fixed + 4 + 2 * _number(style[fixed : fixed + 2])))
            if groups and kind in (1, 2):
                # A paragraph style's first group begins with the style's own number.
                groups[0] = groups[0][2:] if kind == 1 else groups[0]
                styles[number] = base, {k: v for group in groups for k, v in sprms(group)}
        return styles

    @cached_property
    def _data(self) -> bytes:
        return self.data()


def _number(operand: bytes) -> int:
    return int.from_bytes(operand, "little")


def _records(stored: bytes, at: int) -> Iterator[bytes]:
    """Each has its length before it, and is padded to an even one."""
    while at + 2 <= len(stored):
        size = _number(stored[at : at + 2])
        yield stored[at + 2 : at + 2 + size]
        at += 2 + size + size % 2


def _over(base: Properties, own: Properties) -> Properties:
    """One of 16 colours replaces an exact one that was inherited."""
    replaced = [exact for exact, named in (_INK, _RUN_SHADE, _SHADE) if named in own]
    return {sprm: operand for sprm, operand in base.items() if sprm not in replaced} | own


def _rgb(colour: bytes) -> str | None:
    return f"#{colour[:3].hex()}" if colour[3:] == b"\0" else None


def _ink(look: Properties) -> str | None:
    exact, named = _INK
    return _rgb(look[exact]) if exact in look else _COLOURS.get(_number(look.get(named, b"")))


def _shades(look: Properties, pair: tuple[int, int]) -> Iterator[str | None]:
    """One for a run or a paragraph, and one for each cell of a row."""
    exact, named = pair
    stored = look[exact][1:] if exact in look else look.get(named, b"")[named == _CELL_SHADES[1] :]
    size = 10 if exact in look else 2
    for shade in (stored[at : at + size] for at in range(0, len(stored), size)):
        if exact in look:
            front, back, pattern = _rgb(shade[:4]), _rgb(shade[4:8]), _number(shade[8:])
        else:
            bits = _number(shade)
            front, back, pattern = _COLOURS.get(bits & 31), _COLOURS.get(bits >> 5 & 31), bits >> 10
        yield {0: back, 1: front or "black", 0x3F: None, 0xFFFF: None}.get(pattern, "")


def _fonts(sttb: bytes) -> Iterator[str]:
    at = 4
    for _ in range(_number(sttb[:2])):
        end = at + 1 + sttb[at]
        yield sttb[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0]
        at = end


def _pieces(clx: bytes) -> Iterator[Piece]:
    at = 0
    while clx[at] == 1:
        at += 3 + unpack_from("<H", clx, at + 1)[0]
    count = unpack_from("<I", clx, at + 1)[0] // 12
    for number, (first, last) in enumerate(pairwise(unpack_from(f"<{count + 1}I", clx, at + 5))):
        (place,) = unpack_from("<I", clx, at + 11 + 4 * count + 8 * number)
        is_narrow = bool(place & _COMPRESSED)
        yield Piece(
            range(first, last), (place - _COMPRESSED) // 2 if is_narrow else place, is_narrow
        )


def sprms(grpprl: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 2 < len(grpprl):
        (sprm,) = unpack_from("<H", grpprl, at)
        given = _number(grpprl[at + 2 : at + (4 if sprm == _DEFINES_TABLE else 3)])
        end = at + 2 + (1, 1, 2, 4, 2, 2, 1 + given, 3)[sprm >> 13]
        yield sprm, grpprl[at + 2 : end]
        at = end
