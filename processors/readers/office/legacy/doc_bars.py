"""Where the shapes of a Word 97-2003 file lie. The structures are named as in [MS-DOC]."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from .....schemas.evidence import Box
from ..reach import Place, least_height, widest
from .bars import ORIGINS, Cover, Float, Margin, covers, is_logo
from .doc_looks import PLC_SED, Looks
from .doc_properties import Paragraph, sprms
from .lines import CENTRED, LEFT, RIGHT, SCATTERED, Line, Lines, pitch, spread
from .shapes import Shape, shapes, stored_pictures

#: Where the FIB gives the place of each structure.
_DRAWINGS, BODY_SHAPES, BODY_BOXES, HEADERS = 0x22A, 0x1DA, 0x25A, 0xF2
#: For the body and the headers: its story and shapes, then its text boxes' story and their list.
_LAYERS = (0, BODY_SHAPES, 6, BODY_BOXES), (2, 0x1E2, 7, 0x26A)
_BELOW_TEXT, _WRAPPING, _UNWRAPPED = 0x4000, 0x1E0, 0x060
#: The paper's width and height, then its left, top, right and bottom margins, as they are if unset.
_PAGE = {0xB01F: 12240, 0xB020: 15840, 0xB021: 1800, 0x9023: 1440, 0xB022: 1800, 0x9024: 1440}
#: And how far its header and its footer stand from the paper's edge.
_EDGES = {0xB017: 720, 0xB018: 720}
#: Which of a section's six stories are footers. As many separators of notes come first.
_STORIES, _FOOTERS = 6, (2, 3, 5)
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


class Layers(NamedTuple):
    floats: list[Float]
    covers: list[Cover]
    has_a_backdrop: bool
    """Whether a shape lies behind the text, or among it and is thicker than a rule."""


def layers(looks: Looks) -> Layers:
    if not any(looks.part(listed) for _, listed, _, _ in _LAYERS):
        return Layers([], [], False)
    drawn, (room, margins) = _drawn(looks), _page(looks)
    every, found, has_a_backdrop = list[Float](), list[Cover](), False
    for story, listed, box_story, texts in _LAYERS:
        words = dict(boxes(looks.part(texts), looks.stories[box_story].start))
        floats: dict[int, Float] = {}
        for offset, number, place, flags in anchors(looks.part(listed)):
            at, span = looks.stories[story].start + offset, words.get(number, range(0))
            shape = drawn.get(number, Shape())
            one = floats[number] = Float(
                replace(shape, has_words=bool(looks.letters(span).strip())) if span else shape,
                at,
                place,
                flags & _WRAPPING == _UNWRAPPED,
                bool(flags & _BELOW_TEXT),
                span or range(at, at + 1),
            )
            is_among_text = one.is_behind or (place.is_thick and one.is_unwrapped)
            has_a_backdrop |= is_among_text and not (story and is_logo(one, room))
        stacked = [floats[number] for number in drawn if number in floats]
        every += stacked
        for span, is_footer, own in _by_story(looks, story, stacked):
            margin = margins[is_footer] if story else None
            found += covers(own, Lines(_lines(looks, span)), room, margin)
    return Layers(every, found, has_a_backdrop)


def _by_story(
    looks: Looks, story: int, floats: list[Float]
) -> Iterator[tuple[range, bool, list[Float]]]:
    """The body, or each header and footer: where it is, whether it is a footer, and its shapes."""
    whole, stored = looks.stories[story], looks.part(HEADERS) if story else b""
    starts = sorted(whole.start + at for at in unpack_from(f"<{len(stored) // 4}I", stored))
    edges = [whole.start, *(min(at, whole.stop) for at in starts), whole.stop]
    found = defaultdict[int, list[Float]](list)
    for one in floats:
        found[bisect_right(starts, one.at)].append(one)
    for place, own in found.items():
        yield (
            range(*edges[place : place + 2]),
            bool(place) and (place - 1) % _STORIES in _FOOTERS,
            own,
        )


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
    (start,) = unpack_from("<I", looks.text, _DRAWINGS)
    pictures = stored_pictures(b"".join(parts[:1]), "Table", start, looks.text)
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
            yield from _prose(paragraph, start, looks.size(paragraph), story.start > 0)
        start = paragraph.span.stop


def _prose(paragraph: Paragraph, start: int, size: float, is_margin: bool) -> Iterator[Line]:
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
        left, centre, right = spread(words.replace("\1", ""), alignment) if is_margin else (0, 0, 0)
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
            at_left=left,
            at_centre=centre,
            at_right=right,
        )
        start = end


def _page(looks: Looks) -> tuple[Box, list[Margin]]:
    """The widest room that any section leaves for text, and the first one's header and footer."""
    margins: list[Margin] = []
    stored, rooms = looks.part(PLC_SED), list[Box]()
    count = len(stored) // 16
    for (at,) in iter_unpack("<2xI6x", stored[4 * count + 4 :][: 12 * count]):
        size = int.from_bytes(looks.text[at : at + 2], "little")
        own = dict(sprms(bytes(looks.text[at + 2 : at + 2 + size])))
        width, height, left, top, right, bottom, header, footer = (
            abs(int.from_bytes(own[sprm], "little", signed=True) if sprm in own else usual) / _TWIPS
            for sprm, usual in (_PAGE | _EDGES).items()
        )
        rooms.append((left, top, width - right, height - bottom))
        margins = margins or [Margin(header, False), Margin(height - footer, True)]
    return widest(rooms), margins or [Margin(0, False)] * 2
