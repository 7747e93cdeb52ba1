"""How far a floating shape may reach in flowing text. Lengths are in points.

Nothing is laid out. Lines are taken to be low and long, so that no shape reaches further in Word.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from ....schemas.evidence import Box

Block = TypeVar("Block")
#: What a place is measured from: `text` is its column or paragraph, and None is not known.
Origin = Literal["margin", "page", "text"] | None

#: A thinner shape is a rule, and a taller one a panel.
THINNEST, TALLEST = 7, 80
#: A low line, and how far a shape may jut into one that can still be read.
_LINE, _JUT = 10, 4
_LETTERS_A_LINE = 130


class Place(NamedTuple):
    box: Box
    across: Origin
    down: Origin

    @property
    def is_thick(self) -> bool:
        return min(self.box[2] - self.box[0], self.box[3] - self.box[1]) >= THINNEST

    def reach(self, room: Box, is_in_margin: bool = False) -> tuple[float, float] | None:
        """Above and below the top of its paragraph. None if it is outside the `room` for text."""
        left, top, right, bottom = self.box
        x, y = room[0] * (self.across != "page"), room[1] * (self.down != "page")
        if self.across and (x + right <= room[0] or x + left >= room[2]):
            return None
        if self.down == "text":
            return -top, bottom
        if is_in_margin:
            return 0, bottom - top
        if self.down is None:
            return room[3] - room[1], room[3] - room[1]
        # Its paragraph may stand anywhere on the page.
        above, below = room[3] - y - top, y + bottom - room[1]
        return (above, below) if min(above, below) > 0 else None

    def may_cover(self, other: "Place", room: Box, share_a_paragraph: bool) -> bool:
        """Of another floating shape. A panel must be known to lie on it, and a bar only may."""
        is_known = True
        for axis, origins in enumerate([(self.across, other.across), (self.down, other.down)]):
            is_relative = axis and "text" in origins
            if None in origins or (
                is_relative and not (share_a_paragraph and len({*origins}) == 1)
            ):
                is_known = False
                continue
            shift = room[axis] * ((origins[1] != "page") - (origins[0] != "page"))
            start = max(self.box[axis], other.box[axis] + shift)
            if min(self.box[axis + 2], other.box[axis + 2] + shift) - start <= _JUT:
                return False
        return is_known or self.box[3] - self.box[1] < TALLEST


def widest(rooms: Iterable[Box]) -> Box:
    """The room for text that holds that of every section."""
    lefts, tops, rights, bottoms = zip(*list(rooms) or [(0, 0, 842, 842)], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def least_height(letters: int) -> float:
    return _LINE * (1 + letters // _LETTERS_A_LINE)


def within(
    reach: float, blocks: Iterable[Block], height: Callable[[Block], float]
) -> Iterator[Block]:
    for block in blocks:
        if reach <= _JUT:
            return
        yield block
        reach -= height(block)


def reached(heights: Sequence[float], own: int, above: float, below: float) -> range:
    """The numbers of the blocks, around the shape's `own`."""
    first = min(within(above, reversed(range(own)), heights.__getitem__), default=own)
    last = max(within(below, range(own, len(heights)), heights.__getitem__), default=own)
    return range(first, last + 1)
