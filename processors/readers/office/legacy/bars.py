"""The text of a .doc or RTF file that a bar, a picture or another shape may lie on or under."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.colours import ANY
from ..reach import Origin, Place, within
from . import overlap
from .lines import Line, Lines
from .shapes import Shape

#: By their numbers. The fourth, a letter or a line, is known only downwards.
ORIGINS: dict[int, Origin] = {0: "margin", 1: "page", 2: "text"}
#: The paper of text that is kept, though something may lie on it.
IN_DOUBT = ""
#: In points, between a text box's edge and its words.
_PADDING = 7


class Float(NamedTuple):
    shape: Shape
    at: int
    """The place in the text that it hangs on."""
    place: Place
    """As Word 97 knows it. The shape's properties may say more."""
    is_unwrapped: bool
    """Whether the text does not flow round it."""
    is_behind: bool
    words: range
    """Where its own text is."""


class Cover(NamedTuple):
    span: range
    paper: str
    """The colour of a bar behind this text, `ANY` for what lies on it, or `IN_DOUBT`."""
    is_boxed: bool = False
    """Whether it is a text box's."""


def covers(floats: Sequence[Float], lines: Lines, room: Box, is_margin: bool) -> Iterator[Cover]:
    """`floats` go from the lowest to the topmost, and `room` is the page's for text."""
    anchors = sorted((one.at, level) for level, one in enumerate(floats))
    for level, one in enumerate(floats):
        own, place = lines.number(one.at), _place(one)
        if own == len(lines) or not one.is_unwrapped or one.shape.properties.get("fPseudoInline"):
            continue
        if not (reach := place.reach(room, is_margin)):
            continue
        near = _reached(lines, own, *reach)
        span, is_bar = range(near[0].start, near[-1].end), place.is_thick and one.shape.is_bar
        if one.is_behind or one.shape.properties.get("fBehindDocument"):
            yield from [Cover(span, one.shape.colour)] if is_bar else []
            continue
        first, last = (bisect_left(anchors, (at,)) for at in (span.start, span.stop))
        lower = [
            (floats[low], lines.number(at) == own) for at, low in anchors[first:last] if low < level
        ]
        if is_bar:
            yield Cover(span, ANY)
            for low, is_beside in lower:
                if place.may_cover(_place(low), room, is_beside):
                    yield Cover(low.words, ANY, is_boxed=True)
        elif patch := one.shape.patch(_in_room(one, room)):
            found = [
                *_on_lines(one, patch, lines, near, room, is_margin),
                *_on_boxes(one, patch[1], lower, room),
            ]
            # Where a header's lines stand is not known, and most letterheads have their logo there.
            yield from (cover for cover in found if cover.paper == ANY or not is_margin)


def _reached(lines: Lines, own: int, above: float, below: float) -> list[Line]:
    def side(reach: float, numbers: range) -> list[Line]:
        return list(within(reach, map(lines.__getitem__, numbers), lambda line: line.height))

    following = side(below, range(own, len(lines))) or [lines[own]]
    return side(above, range(own)[::-1])[::-1] + following


def _on_lines(
    one: Float,
    patch: tuple[Box, Box | None],
    lines: Lines,
    near: list[Line],
    room: Box,
    is_margin: bool,
) -> Iterator[Cover]:
    (outer, core), own = patch, lines.number(one.at)
    width, height = size = room[2] - room[0], room[3] - room[1]
    if _origins(one)[0] is None:
        outer, core = (-inf, outer[1], inf, outer[3]), None
    if _origins(one)[1] == "text":
        placed = list(overlap.from_paragraph(lines, own, width, outer))
    else:
        placed = None if is_margin else overlap.from_page(lines, own, size, outer)
    for found in placed or ():
        if core and overlap.surely_covers(core, found, width):
            yield Cover(range(found.line.start, found.line.end), ANY)
        elif overlap.may_cover(outer, found, width):
            yield Cover(range(found.line.start, found.line.end), IN_DOUBT)
    if placed is None and outer[1] < height and outer[3] > 0:
        fills_page = core and core[1] <= 0 and core[3] >= height and not is_margin
        for line in (line for line in near if overlap.may_be_across(outer, line, width)):
            is_sure = core and fills_page and overlap.is_surely_across(core, line, width)
            paper = ANY if is_sure and line == lines[own] else IN_DOUBT
            yield Cover(range(line.start, line.end), paper)


def _on_boxes(
    one: Float, core: Box | None, lower: list[tuple[Float, bool]], room: Box
) -> Iterator[Cover]:
    """Each of the `lower` ones comes with whether it hangs on the same paragraph."""
    place = Place(_in_room(one, room), *_origins(one))
    for low, is_beside in (pair for pair in lower if pair[0].shape.has_words):
        left, top, right, bottom = _in_room(low, room)
        words = left + _PADDING, top + _PADDING / 2, right - _PADDING, bottom - _PADDING / 2
        other = Place(words, *_origins(low))
        is_known = None not in (place.across, other.across) and place.down == other.down
        is_known &= is_beside or place.down != "text"
        is_inside = core and all(
            core[n] <= words[n] and core[n + 2] >= words[n + 2] for n in (0, 1)
        )
        if is_known and is_inside:
            yield Cover(low.words, ANY, is_boxed=True)
        elif place.may_cover(other, room, is_beside):
            yield Cover(low.words, IN_DOUBT, is_boxed=True)


def _anchored(one: Float) -> tuple[Origin, Origin]:
    own, (_, across, down) = one.shape.properties, one.place
    across = ORIGINS.get(own["posrelh"]) if "posrelh" in own else across
    return across, ORIGINS.get(own["posrelv"], "text") if "posrelv" in own else down


def _place(one: Float) -> Place:
    own, (across, down) = one.shape.properties, _anchored(one)
    # One that is aligned is measured from nothing.
    is_aligned = own.get("posv") and down != "text"
    return Place(one.place.box, None if own.get("posh") else across, None if is_aligned else down)


def _origins(one: Float) -> tuple[Origin, Origin]:
    """Of what `_in_room` gives. Inside and outside, the last two alignments, depend on the page."""
    across, down = _anchored(one)
    is_known = across and one.shape.properties.get("posh", 0) <= 3
    return "margin" if is_known else None, "text" if down == "text" else "margin"


def _in_room(one: Float, room: Box) -> Box:
    """Its box, from the corner of the room for text or from its paragraph."""
    box = list(one.place.box)
    for axis, origin in enumerate(_anchored(one)):
        start = -room[axis] if origin == "page" else 0
        alignment = one.shape.properties.get(("posh", "posv")[axis], 0)
        if 0 < alignment <= 3 and not (axis and origin == "text"):
            free = room[axis + 2] - room[axis] - 2 * start - (box[axis + 2] - box[axis])
            start += free * (alignment - 1) / 2 - box[axis]
        box[axis], box[axis + 2] = box[axis] + start, box[axis + 2] + start
    return box[0], box[1], box[2], box[3]
