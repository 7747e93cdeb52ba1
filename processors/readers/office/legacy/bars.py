"""The text of a .doc or RTF file that a bar may lie on or under."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.colours import ANY
from ..reach import Origin, Place, reached
from .shapes import Shape

#: By their numbers. The fourth, a letter or a line, is known only downwards.
ORIGINS: dict[int, Origin] = {0: "margin", 1: "page", 2: "text"}


class Line(NamedTuple):
    """A paragraph, a table's row, or the break before one."""

    span: range
    height: float
    """In points, at least. Infinite if it ends a page."""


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
    """The colour of a bar behind this text, or `ANY` for one on it."""
    is_boxed: bool = False
    """Whether it is a text box's."""


def covers(
    floats: Sequence[Float], lines: Sequence[Line], room: Box, is_margin: bool
) -> Iterator[Cover]:
    """`floats` go from the lowest to the topmost, and `room` is the page's for text."""
    heights = [line.height for line in lines]
    for level, one in enumerate(floats):
        own = bisect_right(lines, one.at, key=lambda line: line.span.stop)
        if own < len(lines) and _is_bar(one) and (reach := _place(one).reach(room, is_margin)):
            numbers = reached(heights, own, *reach)
            span = range(lines[numbers[0]].span.start, lines[numbers[-1]].span.stop)
            if one.is_behind or one.shape.properties.get("fBehindDocument"):
                yield Cover(span, one.shape.colour)
                continue
            yield Cover(span, ANY)
            for low in (low for low in floats[:level] if low.at in span):
                if _place(one).may_cover(_place(low), room, low.at in lines[own].span):
                    yield Cover(low.words, ANY, is_boxed=True)


def _is_bar(one: Float) -> bool:
    is_floating = one.is_unwrapped and not one.shape.properties.get("fPseudoInline")
    return is_floating and one.place.is_thick and one.shape.is_bar


def _place(one: Float) -> Place:
    own, (box, across, down) = one.shape.properties, one.place
    across = ORIGINS.get(own["posrelh"]) if "posrelh" in own else across
    down = ORIGINS.get(own["posrelv"], "text") if "posrelv" in own else down
    # One that is aligned is measured from nothing.
    is_aligned = own.get("posv") and down != "text"
    return Place(box, None if own.get("posh") else across, None if is_aligned else down)
