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
from .shapes import Patch, Shape

#: By their numbers. The fourth, a letter or a line, is known only downwards.
ORIGINS: dict[int, Origin] = {0: "margin", 1: "page", 2: "text"}
#: The paper of text that is kept, though something may lie on it.
IN_DOUBT = ""
#: In points, between a text box's edge and its words.
_PADDING = 7
#: And how far a logo may jut into the room for text, which its header then pushes away.
_JUT = 40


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
    """Where its own text is, or else its mark."""


class Cover(NamedTuple):
    span: range
    paper: str
    """The colour of a bar behind this text, `ANY` for what lies on it, or `IN_DOUBT`."""
    is_boxed: bool = False
    """Whether it is a text box's."""


class Margin(NamedTuple):
    """A header or a footer."""

    edge: float
    """From the top of the page to that of a header, or to the bottom of a footer."""
    is_footer: bool


def is_logo(one: Float, room: Box) -> bool:
    """Of a header's or footer's shape: whether it is a picture that keeps clear of the body."""
    _, top, _, bottom = _in_room(one, room)
    if not one.shape.picture_number:
        return False
    if _origins(one)[1] == "text":
        return bottom - top <= 2 * _JUT and top >= -2 * _JUT and bottom <= 2 * _JUT
    return bottom <= _JUT or top >= room[3] - room[1] - _JUT


def covers(
    floats: Sequence[Float], lines: Lines, room: Box, margin: Margin | None
) -> Iterator[Cover]:
    """`floats` go from the lowest to the topmost, and `room` is the page's for text."""
    anchors = sorted((one.at, level) for level, one in enumerate(floats))
    for level, one in enumerate(floats):
        own, place = lines.number(one.at), _place(one)
        if own == len(lines) or not one.is_unwrapped or one.shape.properties.get("fPseudoInline"):
            continue
        if not (reach := place.reach(room, margin is not None)):
            continue
        near = _reached(lines, own, *reach)
        span, is_bar = range(near[0].start, near[-1].end), place.is_thick and one.shape.is_bar
        box = _in_room(one, room)
        if one.is_behind or one.shape.properties.get("fBehindDocument"):
            yield from [Cover(span, one.shape.colour)] if is_bar else []
            if margin and not is_bar and is_logo(one, room):  # Words may not show on it.
                for outer, _ in one.shape.patches(box):
                    yield from _on_lines(one, (outer, None), lines, near, room, margin)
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
        outline = [(side, None) for side in one.shape.outline(box)]
        for patch in outline if is_bar else one.shape.patches(box):
            yield from _on_lines(one, patch, lines, near, room, margin)
            yield from _on_boxes(one, patch, lower, room, margin is not None)


def _reached(lines: Lines, own: int, above: float, below: float) -> list[Line]:
    def side(reach: float, numbers: range) -> list[Line]:
        return list(within(reach, map(lines.__getitem__, numbers), lambda line: line.height))

    following = side(below, range(own, len(lines))) or [lines[own]]
    return side(above, range(own)[::-1])[::-1] + following


def _on_lines(
    one: Float,
    patch: Patch,
    lines: Lines,
    near: list[Line],
    room: Box,
    margin: Margin | None,
) -> Iterator[Cover]:
    (outer, core), own = patch, lines.number(one.at)
    width, height = size = room[2] - room[0], room[3] - room[1]
    if _origins(one)[0] is None:
        outer, core = (-inf, outer[1], inf, outer[3]), None
    if _origins(one)[1] == "text":
        placed = list(overlap.from_paragraph(lines, own, width, outer))
    elif margin:
        top = overlap.top_of(lines, width, margin.edge) if margin.is_footer else margin.edge
        placed, core = overlap.from_top(lines, width, top - room[1], outer), None
    else:
        placed = overlap.from_page(lines, own, size, outer)
    for found in placed or ():
        if core and overlap.surely_covers(core, found, width):
            yield Cover(range(found.line.start, found.line.end), ANY)
        elif overlap.may_cover(outer, found, width, margin is not None):
            yield Cover(range(found.line.start, found.line.end), IN_DOUBT)
    if placed is None and outer[1] < height and outer[3] > 0:
        fills_page = core and core[1] <= 0 and core[3] >= height
        for line in (line for line in near if overlap.may_be_across(outer, line, width)):
            is_sure = core and fills_page and overlap.is_surely_across(core, line, width)
            paper = ANY if is_sure and line == lines[own] else IN_DOUBT
            yield Cover(range(line.start, line.end), paper)


def _on_boxes(
    one: Float, patch: Patch, lower: list[tuple[Float, bool]], room: Box, is_margin: bool
) -> Iterator[Cover]:
    """Each of the `lower` ones comes with whether it hangs on the same paragraph.

    A letterhead's logo is doubted only if it is known to meet its address.
    """
    place, core = Place(patch[0], *_origins(one)), patch[1]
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
        elif (is_known or not is_margin) and place.may_cover(other, room, is_beside):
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
