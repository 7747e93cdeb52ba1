"""Where the shapes of a Word 97-2003 file lie. The structures are named as in [MS-DOC]."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf
from struct import iter_unpack, unpack_from

from .....schemas.evidence import Box
from ..reach import Place, least_height, widest
from .bars import ORIGINS, Cover, Float, covers
from .doc_looks import PLC_SED, Looks
from .doc_properties import Paragraph, sprms
from .lines import CENTRED, LEFT, RIGHT, SCATTERED, Line, Lines, pitch
from .shapes import Shape, shapes, stored_pictures

#: Where the FIB gives the place of each structure.
_DRAWINGS, BODY_SHAPES, BODY_BOXES = 0x22A, 0x1DA, 0x25A
#: For the body and the headers: its story and shapes, then its text boxes' story and their list.
_LAYERS = (0, BODY_SHAPES, 6, BODY_BOXES), (2, 0x1E2, 7, 0x26A)
_BELOW_TEXT, _WRAPPING, _UNWRAPPED = 0x4000, 0x1E0, 0x060
#: The paper's width and height, then its left, top, right and bottom margins, as they are if unset.
_PAGE = {0xB01F: 12240, 0xB020: 15840, 0xB021: 1800, 0x9023: 1440, 0xB022: 1800, 0x9024: 1440}
_TWIPS = 20
#: A paragraph's properties. Of two, the first is the newer.
_BEFORE, _AFTER, _SPACING, _INDENT, _ALIGNMENT = (
    0xA413,
    0xA414,
    0x6412,
    (0x845E, 0x840F),
    (0x2461, 0x2403),
)
#: Those of a frame, and that of writing from the right.
_SCATTERING = 0x8418, 0x841A, 0x2441
_UNSHOWN = re.compile("\x13[^\x13-\x15]*|[\2-\x08\x0c-\x1f]")


def has_a_shape_among_text(looks: Looks) -> bool:
    """Whether one lies behind the text, or on it and is thicker than a rule."""
    for _, listed, _, _ in _LAYERS:
        for _, _, place, flags in anchors(looks.part(listed)):
            if flags & _BELOW_TEXT or (place.is_thick and flags & _WRAPPING == _UNWRAPPED):
                return True
    return False


def near_bars(looks: Looks) -> Iterator[Cover]:
    if not any(looks.part(listed) for _, listed, _, _ in _LAYERS):
        return
    drawn = _drawn(looks)
    for story, listed, box_story, texts in _LAYERS:
        words = dict(boxes(looks.part(texts), looks.stories[box_story].start))
        floats: dict[int, Float] = {}
        for at, number, place, flags in anchors(looks.part(listed)):
            if shape := drawn.get(number):
                span = words.get(number, range(0))
                has_words = bool(looks.letters(span).strip())
                floats[number] = Float(
                    replace(shape, has_words=has_words) if span else shape,
                    looks.stories[story].start + at,
                    place,
                    flags & _WRAPPING == _UNWRAPPED,
                    bool(flags & _BELOW_TEXT),
                    span,
                )
        if stacked := [floats[number] for number in drawn if number in floats]:
            lines = Lines(_lines(looks, looks.stories[story]))
            yield from covers(stacked, lines, _room(looks), is_margin=story > 0)


def anchors(stored: bytes) -> Iterator[tuple[int, int, Place, int]]:
    """The place in the text, id, place on the page and flags of each shape."""
    count = len(stored) // 30
    entries = iter_unpack("<I4iH4x", stored[4 * count + 4 :][: 26 * count])
    for at, entry in zip(unpack_from(f"<{count}I", stored), entries, strict=False):
        left, top, right, bottom = (edge / _TWIPS for edge in entry[1:5])
        across, down = ORIGINS.get(entry[5] >> 1 & 3), ORIGINS.get(entry[5] >> 3 & 3)
        yield at, entry[0], Place((left, top, right, bottom), across, down), entry[5]


def boxes(stored: bytes, start: int) -> Iterator[tuple[int, range]]:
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


def _lines(looks: Looks, story: range) -> Iterator[Line]:
    start = story.start
    for paragraph in (one for one in looks.paragraphs(story) if not one.is_within_a_row):
        yield from [Line(start, start, inf)] * paragraph.begins_a_page
        if paragraph.is_in_table:
            size = looks.size(paragraph)
            letters = len(_UNSHOWN.sub("", looks.letters(range(start, paragraph.span.stop))))
            yield Line(
                start, paragraph.span.stop, least_height(0), letters, size, size, is_tall=True
            )
        else:
            yield from _prose(paragraph, start, looks.size(paragraph))
        start = paragraph.span.stop


def _prose(paragraph: Paragraph, start: int, size: float) -> Iterator[Line]:
    """A page break parts it."""
    own = paragraph.properties

    def number(*names: int) -> int:
        given = next((own[name] for name in names if name in own), b"")
        return int.from_bytes(given[:2], "little", signed=True)

    spacing = pitch(size, number(_SPACING), any(own.get(_SPACING, b"")[2:]))
    for text in re.findall("[^\f]*\f|[^\f]+", paragraph.text):
        is_last = not text.endswith("\f")
        end, words = paragraph.span.stop if is_last else start + len(text), _UNSHOWN.sub("", text)
        is_tall = "\1" in words or "\v" in words
        is_scattered = is_tall or "\t" in words or any(map(number, _SCATTERING))
        alignment = {1: CENTRED, 2: RIGHT}.get(number(*_ALIGNMENT), LEFT)
        yield Line(
            start,
            end,
            least_height(end - start) if is_last else inf,
            len(words.strip()),
            size,
            spacing,
            *(number(*names) / _TWIPS for names in ([_BEFORE], [_AFTER], _INDENT)),
            alignment=SCATTERED if is_scattered else alignment,
            is_tall=is_tall,
        )
        start = end


def _room(looks: Looks) -> Box:
    """The widest that any section leaves for text."""
    stored, rooms = looks.part(PLC_SED), list[Box]()
    count = len(stored) // 16
    for (at,) in iter_unpack("<2xI6x", stored[4 * count + 4 :][: 12 * count]):
        size = int.from_bytes(looks.text[at : at + 2], "little")
        own = dict(sprms(bytes(looks.text[at + 2 : at + 2 + size])))
        width, height, left, top, right, bottom = (
            abs(int.from_bytes(own[sprm], "little", signed=True) if sprm in own else usual) / _TWIPS
            for sprm, usual in _PAGE.items()
        )
        rooms.append((left, top, width - right, height - bottom))
    return widest(rooms)
