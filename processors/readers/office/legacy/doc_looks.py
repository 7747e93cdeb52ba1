"""A Word 97-2003 file's text and how each part of it looks, a page of formats at a time.

office-oxide does not tell these. The structures are named as in [MS-DOC].
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from mmap import mmap
from struct import unpack_from
from typing import NamedTuple

from .compound import Buffer
from .doc_properties import (
    CELL_SHADES,
    COLOURS,
    DELETED,
    ENDS_ROW,
    FONT,
    IN_TABLE,
    LIST_LEVEL,
    MARKER,
    ON,
    OUTLINE,
    RUN_SHADE,
    SHADE,
    SIZE,
    STORED_APART,
    STYLE,
    SYMBOL,
    VANISH,
    Paragraph,
    Properties,
    Styles,
    ink_of,
    integer,
    over,
    shades_of,
    sprms,
)

#: Where the FIB gives the place and length of each structure in the table stream.
STSH, PLC_BTE_CHPX, PLC_BTE_PAPX, _STTBF_FFN, CLX = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
#: And the place of the sections, and the length of each story.
PLC_SED, STORIES = 0xCA, 0x4C
PAGE, COMPRESSED = 512, 1 << 30
#: So many characters are decoded at once, and kept of a paragraph.
_CHUNK = 2**15
_REMEMBERED = 256
_ENDS = re.compile("[\r\7\f]")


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
    modifier: int
    """Its `Prm`, by which a fast save changes the formats of all its text."""

    def offsets(self, span: range) -> range:
        """Of those of these characters that it holds."""
        first, last = max(span.start, self.span.start), min(span.stop, self.span.stop)
        width = 1 if self.is_narrow else 2
        start = self.start + width * (first - self.span.start)
        return range(start, start + width * max(last - first, 0))


class _Format(NamedTuple):
    end: int
    properties: Properties
    is_outlined: bool = False
    cell_shade: str | None = None


@dataclass(frozen=True)
class Looks:
    text: bytearray | mmap
    table: Buffer
    data: Callable[[], Buffer]
    """With the two above, the streams `WordDocument`, `1Table` or `0Table`, and `Data`."""
    _held: dict[int, list[_Format]] = field(default_factory=dict[int, list[_Format]])
    """The formats on the pages that were last looked at."""
    _known: dict[bytes, _Format] = field(default_factory=dict[bytes, _Format])

    def stretches(self) -> Iterator[Stretch]:
        """In the order in which they are stored."""
        fonts, paragraphs = list(_fonts(self.part(_STTBF_FFN))), self._shaded_paragraphs()
        narrow = sorted((piece.start, len(piece.span)) for piece in self.pieces if piece.is_narrow)
        paragraph = _Format(0, {})
        for start, end, own in self._entries(PLC_BTE_CHPX):
            while start < end:
                while paragraph.end <= start:
                    paragraph = next(paragraphs, _Format(len(self.text), {}))
                look, stop = over(paragraph.properties, own.properties), min(end, paragraph.end)
                marker = COLOURS.get(integer(look.get(MARKER, b"")))
                shades = marker, *shades_of(look, RUN_SHADE), *shades_of(look, SHADE)
                # An inserted symbol names its own character, and the library reads that.
                font = [] if SYMBOL in look else fonts[integer(look.get(FONT, b"\xff\xff")) :]
                piece = bisect_left(narrow, (start + 1,))
                yield Stretch(
                    start,
                    stop,
                    piece > 0 and start < sum(narrow[piece - 1]),
                    "".join(font[:1]),
                    ink_of(look),
                    next((one for one in shades if one is not None), paragraph.cell_shade),
                    marker is not None,
                    look.get(VANISH) in ON or look.get(SIZE) in (b"\1\0", b"\2\0"),
                    look.get(DELETED) in ON,
                )
                start = stop

    def paragraphs(self, span: range) -> Iterator[Paragraph]:
        """Those that end within these characters. A page break ends one only with its section."""
        start, opening = span.start, ""
        for first in range(span.start, span.stop, _CHUNK):
            text, done = self.letters(range(first, min(first + _CHUNK, span.stop))), 0
            for mark in _ENDS.finditer(text):
                end = first + mark.end()
                if mark[0] != "\f" or end in self._section_ends:
                    piece, own = self._format_at(PLC_BTE_PAPX, end - 1)
                    changes = self._changes(piece.modifier) if piece and piece.modifier else None
                    properties = own.properties | changes if changes else own.properties
                    words = opening + text[done : mark.end()]
                    yield Paragraph(range(start, end), words, properties, own.is_outlined)
                    start, opening, done = end, "", mark.end()
            opening = (opening + text[done:])[:_CHUNK]

    def size(self, paragraph: Paragraph) -> float:
        """Of its first letter, in points."""
        own = self.run(paragraph.span.start)
        return integer(own.get(SIZE) or paragraph.properties.get(SIZE, b"\x14")) / 2

    def run(self, at: int) -> Properties:
        """Of this character."""
        return self._format_at(PLC_BTE_CHPX, at)[1].properties

    def is_removed(self, at: int) -> bool:
        """Whether this character is hidden or deleted."""
        own = self.run(at)
        return own.get(VANISH) in ON or own.get(DELETED) in ON

    def places_of(self, letter: str) -> Iterator[int]:
        """In all the stories."""
        end = self.stories[-1].stop
        for first in range(0, end, _CHUNK):
            text = self.letters(range(first, min(first + _CHUNK, end)))
            yield from (first + found.start() for found in re.finditer(letter, text))

    def located(self, span: range) -> Iterator[tuple[Piece, range]]:
        """The pieces that hold these characters, and their offsets."""
        for number in range(bisect_right(self._piece_ends, span.start), len(self.pieces)):
            if (piece := self.pieces[number]).span.start >= span.stop:
                return
            if offsets := piece.offsets(span):
                yield piece, offsets

    def letters(self, span: range) -> str:
        """One for each of Word's places, so two for a surrogate pair."""
        return "".join(
            _letters(self.text[where.start : where.stop], piece.is_narrow)
            for piece, where in self.located(span)
        )

    def holds(self, span: range) -> bool:
        """Whether all these characters are there, with the format of the last if any has one."""
        stored = (
            len(where) // (2 - piece.is_narrow)
            for piece, where in self.located(span)
            if where.stop <= len(self.text)
        )
        has_formats = span and self._indexes[PLC_BTE_PAPX][0]
        is_formatted = not has_formats or self._format_at(PLC_BTE_PAPX, span[-1])[0] is not None
        return is_formatted and sum(stored) == len(span)

    def part(self, at: int) -> bytes:
        start, length = unpack_from("<II", self.text, at)
        return self.table[start : start + length]

    def pages(self, index: int, offsets: range) -> Iterator[bytes]:
        """Those that give the formats of this text's runs, or of its paragraphs."""
        numbers, ends = self._indexes[index]
        first, last = bisect_right(ends, offsets.start), bisect_left(ends, offsets.stop)
        return map(self._page, numbers[first : last + 1])

    @cached_property
    def stories(self) -> list[range]:
        """The body, footnotes, headers, none, comments, endnotes, and two kinds of text box."""
        # A damaged file may claim more text than it could hold.
        lengths = (min(one, len(self.text)) for one in unpack_from("<8I", self.text, STORIES))
        return [range(*edges) for edges in pairwise(accumulate(lengths, initial=0))]

    @cached_property
    def section_ends(self) -> list[int]:
        stored = self.part(PLC_SED)
        return sorted(unpack_from(f"<{len(stored) // 16}I", stored, 4 * bool(stored)))

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(_pieces(self.part(CLX), len(self.modifiers)))

    @cached_property
    def modifiers(self) -> bytes:
        """What stands before the table of pieces."""
        return b"".join(self._modifiers)

    @cached_property
    def _modifiers(self) -> list[bytes]:
        clx, at, found = self.part(CLX), 0, list[bytes]()
        while unpack_from("B", clx, at) == (1,):
            found.append(clx[at : (at := at + 3 + unpack_from("<H", clx, at + 1)[0])])
        return found

    @cached_property
    def _styles(self) -> Styles:
        return Styles(self.part(STSH))

    def _changes(self, modifier: int) -> Properties:
        """Of the short kind, only that of an item's level matters here."""
        if modifier & 1:
            return dict(sprms(b"".join(self._modifiers[modifier >> 1 :][:1])[3:]))
        return {LIST_LEVEL: bytes([modifier >> 8])} if modifier >> 1 & 0x7F == 0x0C else {}

    @cached_property
    def _section_ends(self) -> set[int]:
        return set(self.section_ends)

    @cached_property
    def _piece_ends(self) -> list[int]:
        return [piece.span.stop for piece in self.pieces]

    def _shaded_paragraphs(self) -> Iterator[_Format]:
        """A row's shading is stored after its cells, so their paragraphs wait for it."""
        waiting: list[tuple[_Format, int]] = []
        cell = 0
        for _, end, own in self._entries(PLC_BTE_PAPX):
            waiting.append((own, cell))
            cell += self.text[end - 1 : end] == b"\7" or self.text[end - 2 : end] == b"\7\0"
            if ENDS_ROW in own.properties or IN_TABLE not in own.properties:
                shades = dict(enumerate(shades_of(own.properties, CELL_SHADES)))
                yield from (_Format(*one[:3], shades.get(n)) for one, n in waiting)
                waiting, cell = [], 0
        yield from (one for one, _ in waiting)

    def _entries(self, index: int) -> Iterator[tuple[int, int, _Format]]:
        """Each run's or paragraph's offsets, and its format."""
        done = 0
        for number in self._indexes[index][0]:
            done = max(done, unpack_from("<I", self._page(number))[0])
            for own in self._formats(index, number):
                yield done, min(own.end, len(self.text)), own
                done = max(done, own.end)

    def _format_at(self, index: int, at: int) -> tuple[Piece | None, _Format]:
        numbers, ends = self._indexes[index]
        for piece, where in self.located(range(at, at + 1)):
            if (page := bisect_right(ends, where.start)) < len(numbers):
                for own in self._formats(index, numbers[page]):
                    if own.end > where.start:
                        return piece, own
        return None, _Format(0, {})

    def _formats(self, index: int, number: int) -> list[_Format]:
        if number not in self._held:
            for held in (self._held, self._known):
                if len(held) > _REMEMBERED:
                    held.clear()
            page, is_run = self._page(number), index == PLC_BTE_CHPX
            edges = unpack_from(f"<{page[-1] + 1}I", page)
            halves = page[4 * len(edges) :: 1 if is_run else 13]
            read = self._run if is_run else self._paragraph
            self._held[number] = [
                _Format(end, *read(page[2 * half :] if half else b"\0\0"))
                for end, half in zip(edges[1:], halves, strict=False)
            ]
        return self._held[number]

    def _run(self, stored: bytes) -> tuple[Properties, bool]:
        if (key := b"r" + stored[1 : 1 + stored[0]]) not in self._known:
            own = dict(sprms(key[1:]))
            style = self._styles.of(integer(own.get(STYLE, b"\xff\x0f")))
            self._known[key] = _Format(0, over(style, own))
        return self._known[key][1:3]

    def _paragraph(self, stored: bytes) -> tuple[Properties, bool]:
        stored = stored[1 : 2 * stored[0]] if stored[0] else stored[2 : 2 + 2 * stored[1]]
        if (key := b"p" + stored) not in self._known:
            own = dict(sprms(stored[2:]))
            is_outlined = own.get(OUTLINE, b"\x09") < b"\x09"
            for offset in [integer(own[sprm]) for sprm in STORED_APART if sprm in own]:
                size = integer(self.data()[offset : offset + 2])
                own |= dict(sprms(self.data()[offset + 2 : offset + 2 + size]))
            self._known[key] = _Format(
                0, over(self._styles.of(integer(stored[:2])), own), is_outlined
            )
        return self._known[key][1:3]

    def _page_number(self, given: int, first: int) -> int:
        """Of the page whose formats begin at this offset. LibreOffice keeps only 16 bits of it."""
        for number in range(given, len(self.text) // PAGE, 2**16):
            if unpack_from("<I", self.text, number * PAGE) == (first,):
                return number
        return given

    def _page(self, number: int) -> bytes:
        return unpack_from(f"{PAGE}s", self.text, number * PAGE)[0]

    @cached_property
    def _indexes(self) -> dict[int, tuple["array[int]", "array[int]"]]:
        """For runs and for paragraphs: each page's number, and the offset that it goes up to."""
        found: dict[int, tuple[array[int], array[int]]] = {}
        for index in (PLC_BTE_CHPX, PLC_BTE_PAPX):
            count = len(stored := self.part(index)) // 8
            listed = unpack_from(f"<{2 * count + 1}I", stored) if count else ()
            numbers = array("I", dict.fromkeys(map(self._page_number, listed[count + 1 :], listed)))
            ends = (unpack_from("<I", page, 4 * page[-1])[0] for page in map(self._page, numbers))
            found[index] = numbers, array("I", accumulate(ends, max))
        return found


def _letters(stored: bytes | bytearray, is_narrow: bool) -> str:
    if is_narrow:
        return stored.decode("latin-1")
    text = stored.decode("utf-16-le", "replace")
    return text if 2 * len(text) == len(stored) else re.sub("[^\0-\uffff]", "\ufffd" * 2, text)


def _fonts(sttb: bytes) -> Iterator[str]:
    at = 4
    for _ in range(integer(sttb[:2])):
        end = at + 1 + unpack_from("B", sttb, at)[0]
        yield sttb[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0]
        at = end


def _pieces(clx: bytes, at: int) -> Iterator[Piece]:
    count = unpack_from("<I", clx, at + 1)[0] // 12
    for number, (first, last) in enumerate(pairwise(unpack_from(f"<{count + 1}I", clx, at + 5))):
        place, modifier = unpack_from("<IH", clx, at + 11 + 4 * count + 8 * number)
        is_narrow = bool(place & COMPRESSED)
        start = (place - COMPRESSED) // 2 if is_narrow else place
        yield Piece(range(first, last), start, is_narrow, modifier)
