"""What a shape hides of whatever lies under it, in any format. Lengths are in points."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ....schemas.evidence import Box
from .reach import TALLEST

Point = tuple[float, float]
#: An oval stands for any outline that fills most of its box.
Outline = Literal["rectangle", "oval", "other"]

#: A thinner line strikes words out, and leaves them legible.
_THICK = 4.5
#: The share of each side that an oval leaves bare at its corners.
CORNER = 0.15
_PIECES = 16


class Cover(NamedTuple):
    box: Box
    is_sure: bool = False
    """Whether it is opaque all over its box, and not just somewhere in it."""
    is_bar: bool = False
    """Blank and low, as people draw over what they withhold."""

    def placed(self, box: Box) -> "Cover":
        return self._replace(box=box)


def filled(box: Box, outline: Outline, is_blank: bool) -> list[Cover]:
    is_bar = is_blank and box[3] - box[1] < TALLEST
    if outline == "oval":
        middle = part_of(box, (CORNER, CORNER, 1 - CORNER, 1 - CORNER))
        return [Cover(box, False, is_bar), Cover(middle, True)]
    return [Cover(box, True, is_bar) if outline == "rectangle" else Cover(box)]


def outline_of(corners: Sequence[Point]) -> Outline:
    """Of a polygon, by how much of its box it fills."""
    if not corners or not (whole := area(bounds(corners))):
        return "other"
    inside = abs(sum(a * d - b * c for (a, b), (c, d) in pairwise([*corners, corners[0]]))) / 2
    return "rectangle" if inside > 0.97 * whole else "oval" if inside > 0.75 * whole else "other"


def stroked(corners: Sequence[Point], width: float) -> Iterator[Cover]:
    """A line through these points. A slanting stretch is a stair of boxes."""
    for (x, y), (end_x, end_y) in pairwise(corners if width >= _THICK else ()):
        across, down = end_x - x, end_y - y
        slant = min(abs(across), abs(down))
        count = _PIECES if slant > width / 2 else 1
        length = math.hypot(across, down) or math.inf
        pad_x, pad_y = abs(down) / length * width / 2, abs(across) / length * width / 2
        steps = [(x + across * n / count, y + down * n / count) for n in range(count + 1)]
        for left, top, right, bottom in map(bounds, pairwise(steps)):
            box = left - pad_x, top - pad_y, right + pad_x, bottom + pad_y
            yield Cover(box, slant / count <= width / 2)


def turned(cover: Cover, degrees: float, around: Point) -> Cover:
    """Clockwise. One that stands askew no longer fills its box."""
    if not degrees % 360:
        return cover
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(x - around[0], y - around[1]) for x, y in corners_of(cover.box)]
    box = bounds(
        [(around[0] + x * cos - y * sin, around[1] + x * sin + y * cos) for x, y in offsets]
    )
    is_full = area(box) < 1.5 * area(cover.box)
    return Cover(box, cover.is_sure and is_full, cover.is_bar and box[3] - box[1] < TALLEST)


def corners_of(box: Box) -> list[Point]:
    """Round it, and back to the first."""
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def bounds(corners: Sequence[Point]) -> Box:
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def overlap(one: Box, other: Box) -> Box:
    """It has no area if they are apart."""
    left, top = max(one[0], other[0]), max(one[1], other[1])
    return left, top, min(one[2], other[2]), min(one[3], other[3])


def moved(box: Box, x: float, y: float) -> Box:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


def part_of(whole: Box, share: Box) -> Box:
    left, top, right, bottom = (
        whole[side % 2] + edge * (whole[side % 2 + 2] - whole[side % 2])
        for side, edge in enumerate(share)
    )
    return left, top, right, bottom


def share_of(whole: Box, part: Box) -> Box:
    """The inverse of `part_of`."""
    left, top, right, bottom = (
        (edge - whole[side % 2]) / (whole[side % 2 + 2] - whole[side % 2] or math.inf)
        for side, edge in enumerate(part)
    )
    return left, top, right, bottom
