"""A Word 97-2003 file's text and how each part of it looks, a page of formats at a time.

The structures are named as in [MS-DOC].
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from struct import calcsize, iter_unpack, unpack_from
from typing import NamedTuple

from .compound import Buffer
from .doc_properties import (
    BOLD,
    DELETED,
    ENDS_ROW,
    IN_TABLE,
    LIST_LEVEL,
    RAISED,
    STORED_APART,
    STRIKES,
    STYLE,
    VANISH,
    Paragraph,
    Properties,
    Styles,
    integer,
    over,
    sprms,
)

#: Where the FIB gives the place and length of each structure in the table stream.
_STSH, _PLC_BTE_CHPX, _PLC_BTE_PAPX, _STTBF_FFN, _CLX = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
#: And the place of the sections, and the length of each story.
_PLC_SED, _STORIES = 0xCA, 0x4C
_PAGE, _COMPRESSED = 512, 1 << 30
#: So many characters are decoded at once, and kept of a paragraph.
_CHUNK = 2**15
_REMEMBERED = 256
#: The `sgc` of a `sprm`.
_OF_RUNS = 2
_ENDS = re.compile("[\r\7\f]")
#: What a fast save may change with no more than a `Prm0`.
_SHORT = {
    0x0C: LIST_LEVEL, 0x18: IN_TABLE, 0x19: ENDS_ROW, 0x41: DELETED, 0x55: BOLD, 0x57: STRIKES[0],
    0x5C: VANISH, 0x68: RAISED,
}  # fmt: skip


class Run(NamedTuple):
    span: range
    text: str
    properties: Properties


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


@dataclass(frozen=True)
class Looks:
    text: Buffer
    table: Buffer
    data: Callable[[], Buffer]
    """With the two above, the streams `WordDocument`, `1Table` or `0Table`, and `Data`."""
    _held: dict[int, list[_Format]] = field(default_factory=dict[int, list[_Format]])
    """The formats on the pages that were last looked at."""
    _known: dict[bytes, Properties] = field(default_factory=dict[bytes, Properties])

    def runs(self, span: range) -> Iterator[Run]:
        for piece, where in self.located(span):
            at, start, width = max(span.start, piece.span.start), where.start, 2 - piece.is_narrow
            while start < where.stop:
                end, own = self._format(_PLC_BTE_CHPX, start) or (where.stop, {})
                count = max((min(end, where.stop) - start) // width, 1)
                stored = self.text[start : (start := start + count * width)]
                text = stored.decode("cp1252" if piece.is_narrow else "utf-16-le", "replace")
                yield Run(range(at, at := at + count), text, self._changed(own, piece, True))

    def paragraphs(self, span: range) -> Iterator[Paragraph]:
        """A page break ends one only with its section."""
        start, opening = span.start, ""
        for first in range(span.start, span.stop, _CHUNK):
            text, done = self.letters(range(first, min(first + _CHUNK, span.stop))), 0
            for mark in _ENDS.finditer(text):
                end = first + mark.end()
                if mark[0] != "\f" or end in self.sections:
                    words = opening + text[done : mark.end()]
                    yield Paragraph(range(start, end), words, self._paragraph_at(end - 1) or {})
                    start, opening, done = end, "", mark.end()
            opening = (opening + text[done:])[:_CHUNK]
        if opening:
            yield Paragraph(range(start, span.stop), opening, {})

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
        has_formats = span and self._indexes[_PLC_BTE_PAPX][0]
        is_formatted = not has_formats or self._paragraph_at(span[-1]) is not None
        return is_formatted and sum(stored) == len(span)

    def part(self, at: int) -> bytes:
        start, length = unpack_from("<II", self.text, at)
        return self.table[start : start + length]

    def plc(self, at: int, layout: str = "") -> tuple[Sequence[int], list[tuple[int, ...]]]:
        """The places in such a list, and its entries, which are one fewer."""
        stored, size = self.part(at), calcsize(layout)
        count = max(len(stored) - 4, 0) // (4 + size)
        entries = iter_unpack(layout, stored[4 * count + 4 :][: size * count]) if size else ()
        return unpack_from(f"<{count + bool(count)}I", stored), list(entries)

    @cached_property
    def fonts(self) -> list[str]:
        return list(_fonts(self.part(_STTBF_FFN)))

    @cached_property
    def stories(self) -> list[range]:
        """The body, footnotes, headers, none, comments, endnotes, and two kinds of text box."""
        # A damaged file may claim more text than it could hold.
        lengths = (min(one, len(self.text)) for one in unpack_from("<8I", self.text, _STORIES))
        return [range(*edges) for edges in pairwise(accumulate(lengths, initial=0))]

    @cached_property
    def sections(self) -> dict[int, Properties]:
        """By where each ends."""
        ends, entries = self.plc(_PLC_SED, "<2xI6x")
        stored = (self.text[at + 2 : at + 2 + integer(self.text[at : at + 2])] for (at,) in entries)
        return {end: dict(sprms(own)) for end, own in zip(ends[1:], stored, strict=True)}

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(_pieces(self.part(_CLX), sum(map(len, self._modifiers))))

    @cached_property
    def _modifiers(self) -> list[bytes]:
        clx, at, found = self.part(_CLX), 0, list[bytes]()
        while unpack_from("B", clx, at) == (1,):
            found.append(clx[at : (at := at + 3 + unpack_from("<H", clx, at + 1)[0])])
        return found

    @cached_property
    def _styles(self) -> Styles:
        return Styles(self.part(_STSH))

    def _changed(self, own: Properties, piece: Piece, is_run: bool) -> Properties:
        """A fast save's changes to the runs are none to their paragraph."""
        if not (modifier := piece.modifier):
            return own
        changes = [(_SHORT.get(modifier >> 1 & 0x7F, 0), bytes([modifier >> 8]))]
        if modifier & 1:
            changes = sprms(b"".join(self._modifiers[modifier >> 1 : (modifier >> 1) + 1])[3:])
        return own | {n: value for n, value in changes if n and (n >> 10 & 7 == _OF_RUNS) == is_run}

    @cached_property
    def _piece_ends(self) -> list[int]:
        return [piece.span.stop for piece in self.pieces]

    def _paragraph_at(self, at: int) -> Properties | None:
        for piece, where in self.located(range(at, at + 1)):
            if found := self._format(_PLC_BTE_PAPX, where.start):
                return self._changed(found.properties, piece, False)
        return None

    def _format(self, index: int, offset: int) -> _Format | None:
        numbers, ends = self._indexes[index]
        page = bisect_right(ends, offset)
        formats = self._formats(index, numbers[page]) if page < len(numbers) else ()
        return next((own for own in formats if own.end > offset), None)

    def _formats(self, index: int, number: int) -> list[_Format]:
        if number not in self._held:
            for held in (self._held, self._known):
                if len(held) > _REMEMBERED:
                    held.clear()
            page, is_run = self._page(number), index == _PLC_BTE_CHPX
            edges = unpack_from(f"<{page[-1] + 1}I", page)
            halves = page[4 * len(edges) :: 1 if is_run else 13]
            read = self._run if is_run else self._paragraph
            self._held[number] = [
                _Format(end, read(page[2 * half :] if half else b"\0\0"))
                for end, half in zip(edges[1:], halves, strict=False)
            ]
        return self._held[number]

    def _run(self, stored: bytes) -> Properties:
        if (key := b"r" + stored[1 : 1 + stored[0]]) not in self._known:
            own = dict(sprms(key[1:]))
            style = self._styles.of(integer(own.get(STYLE, b"\xff\x0f")))
            self._known[key] = over(style, own)
        return self._known[key]

    def _paragraph(self, stored: bytes) -> Properties:
        stored = stored[1 : 2 * stored[0]] if stored[0] else stored[2 : 2 + 2 * stored[1]]
        if (key := b"p" + stored) not in self._known:
            own = dict(sprms(stored[2:]))
            for offset in [integer(own[sprm]) for sprm in STORED_APART if sprm in own]:
                size = integer(self.data()[offset : offset + 2])
                own |= dict(sprms(self.data()[offset + 2 : offset + 2 + size]))
            self._known[key] = over(self._styles.of(integer(stored[:2])), own)
        return self._known[key]

    def _page_number(self, given: int, first: int) -> int:
        """Of the page whose formats begin at this offset. LibreOffice keeps only 16 bits of it."""
        for number in range(given, len(self.text) // _PAGE, 2**16):
            if unpack_from("<I", self.text, number * _PAGE) == (first,):
                return number
        return given

    def _page(self, number: int) -> bytes:
        return unpack_from(f"{_PAGE}s", self.text, number * _PAGE)[0]

    @cached_property
    def _indexes(self) -> dict[int, tuple["array[int]", "array[int]"]]:
        """For runs and for paragraphs: each page's number, and the offset that it goes up to."""
        found: dict[int, tuple[array[int], array[int]]] = {}
        for index in (_PLC_BTE_CHPX, _PLC_BTE_PAPX):
            count = len(stored := self.part(index)) // 8
            listed = unpack_from(f"<{2 * count + 1}I", stored) if count else ()
            numbers = array("I", dict.fromkeys(map(self._page_number, listed[count + 1 :], listed)))
            ends = (unpack_from("<I", page, 4 * page[-1])[0] for page in map(self._page, numbers))
            found[index] = numbers, array("I", accumulate(ends, max))
        return found


def _letters(stored: bytes, is_narrow: bool) -> str:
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
        is_narrow = bool(place & _COMPRESSED)
        start = (place - _COMPRESSED) // 2 if is_narrow else place
        yield Piece(range(first, last), start, is_narrow, modifier)
