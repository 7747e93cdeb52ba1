"""Where the shapes of a Word 97-2003 file lie. The structures are named as in [MS-DOC]."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from struct import iter_unpack, unpack_from

from .....schemas.evidence import Box
from ..reach import Place, least_height, widest
from .bars import ORIGINS, Float, Line, covers
from .doc_looks import Looks, sprms
from .shapes import Shape, shapes, stored_pictures

#: Where the FIB gives the length of each story, and the place of each structure.
_STORIES, _PLC_SED, _DRAWINGS = 0x4C, 0xCA, 0x22A
#: For the body and the headers: its story and shapes, then its text boxes' story and their list.
_LAYERS = (0, 0x1DA, 6, 0x25A), (2, 0x1E2, 7, 0x26A)
_BELOW_TEXT, _WRAPPING, _UNWRAPPED = 0x4000, 0x1E0, 0x060
#: The paper's width and height, then its left, top, right and bottom margins, as they are if unset.
_PAGE = {0xB01F: 12240, 0xB020: 15840, 0xB021: 1800, 0x9023: 1440, 0xB022: 1800, 0x9024: 1440}
_TWIPS = 20
_ENDS = re.compile("[\r\7\f]")


def has_a_shape_among_text(looks: Looks) -> bool:
    """Whether one lies behind the text, or on it and is thicker than a rule."""
    for _, listed, _, _ in _LAYERS:
        for _, _, place, flags in _anchors(looks.part(listed)):
            if flags & _BELOW_TEXT or (place.is_thick and flags & _WRAPPING == _UNWRAPPED):
                return True
    return False


def near_bars(looks: Looks) -> Iterator[tuple[range, str]]:
    """Offsets in the stream `WordDocument`, and the paper that a bar may give the text there."""
    text = "".join(map(looks.letters, looks.pieces))
    starts = list(accumulate(unpack_from("<8I", looks.text, _STORIES), initial=0))
    drawn = _drawn(looks)
    for story, listed, box_story, boxes in _LAYERS:
        words = dict(_boxes(looks.part(boxes), starts[box_story]))
        floats: dict[int, Float] = {}
        for at, number, place, flags in _anchors(looks.part(listed)):
            if shape := drawn.get(number):
                span = words.get(number, range(0))
                has_words = bool(text[span.start : span.stop].strip())
                floats[number] = Float(
                    replace(shape, has_words=has_words) if span else shape,
                    starts[story] + at,
                    place,
                    flags & _WRAPPING == _UNWRAPPED,
                    bool(flags & _BELOW_TEXT),
                    span,
                )
        lines = list(_lines(looks, text, starts[story], starts[story + 1]))
        stacked = [floats[number] for number in drawn if number in floats]
        for cover in covers(stacked, lines, _room(looks), is_margin=story > 0):
            offsets = (piece.offsets(cover.span) for piece in looks.pieces)
            yield from ((span, cover.paper) for span in offsets if span)


def _anchors(stored: bytes) -> Iterator[tuple[int, int, Place, int]]:
    """The place in the text, id, place on the page and flags of each shape."""
    count = len(stored) // 30
    entries = iter_unpack("<I4iH4x", stored[4 * count + 4 :][: 26 * count])
    for at, entry in zip(unpack_from(f"<{count}I", stored), entries, strict=False):
        left, top, right, bottom = (edge / _TWIPS for edge in entry[1:5])
        across, down = ORIGINS.get(entry[5] >> 1 & 3), ORIGINS.get(entry[5] >> 3 & 3)
        yield at, entry[0], Place((left, top, right, bottom), across, down), entry[5]


def _boxes(stored: bytes, start: int) -> Iterator[tuple[int, range]]:
    """The id of each text box, and where its text is."""
    if count := len(stored) // 26:
        edges = pairwise(unpack_from(f"<{count + 1}I", stored))
        entries = iter_unpack("<14xI4x", stored[4 * count + 4 :][: 22 * count])
        for (first, last), (number,) in zip(edges, entries, strict=False):
            yield number, range(start + first, start + last)


def _drawn(looks: Looks) -> dict[int, Shape]:
    """The store of pictures comes first. Then a byte stands before each layer's drawing."""
    stored, at, parts = looks.part(_DRAWINGS), 0, list[bytes]()
    while at + 8 <= len(stored):
        end = at + 8 + unpack_from("<I", stored, at + 4)[0]
        parts.append(stored[at:end])
        at = end + 1
    pictures = stored_pictures(b"".join(parts[:1]), looks.text)
    return {shape.id: shape for part in parts[1:] for shape in shapes(part, pictures)}


def _lines(looks: Looks, text: str, start: int, end: int) -> Iterator[Line]:
    for mark in _ENDS.finditer(text, start, end):
        place = bisect_right(looks.pieces, mark.start(), key=lambda piece: piece.span.stop)
        offset = looks.pieces[min(place, len(looks.pieces) - 1)].offsets(range(*mark.span())).start
        if not looks.is_within_a_row(offset):
            yield from [Line(range(start, start), float("inf"))] * looks.begins_a_page(offset)
            letters = 0 if mark[0] == "\7" else mark.end() - start
            height = float("inf") if mark[0] == "\f" else least_height(letters)
            yield Line(range(start, mark.end()), height)
            start = mark.end()


def _room(looks: Looks) -> Box:
    """The widest that any section leaves for text."""
    stored, rooms = looks.part(_PLC_SED), list[Box]()
    count = len(stored) // 16
    for (at,) in iter_unpack("<2xI6x", stored[4 * count + 4 :][: 12 * count]):
        size = int.from_bytes(looks.text[at : at + 2], "little")
        own = dict(sprms(looks.text[at + 2 : at + 2 + size]))
        width, height, left, top, right, bottom = (
            abs(int.from_bytes(own[sprm], "little", signed=True) if sprm in own else usual) / _TWIPS
            for sprm, usual in _PAGE.items()
        )
        rooms.append((left, top, width - right, height - bottom))
    return widest(rooms)
