"""What a shape hides of whatever lies under it, in any format. Lengths are in points."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ....schemas.evidence import Box
from ..common.colours import blends, is_sure

Point = tuple[float, float]
#: An oval stands for any outline that fills most of its box.
Outline = Literal["rectangle", "oval", "other"]

#: A thinner shape is a rule, and a taller one a panel.
THINNEST, TALLEST = 7, 80
#: A thinner line hides only small type, or does so with others.
_THICK = 4.5
#: Text keeps a tenth of its contrast under the first, and is lost. A quarter may be too little.
OPAQUE, MURKY = 0.9, 0.75
#: The share of each side that an oval leaves bare at its corners.
CORNER = 0.15
#: And that which a star or an arrow may. Text under its middle is withheld, beside a gap.
_ARMS = 0.35
_PIECES = 16


class Cover(NamedTuple):
    box: Box
    is_sure: bool = False
    """Whether it is opaque all over its box, and not just somewhere in it."""
    is_bar: bool = False
    """Blank and low, as people draw over what they withhold."""
    opacity: float = 1
    """0 for a thin line, which counts only by its `ink`."""
    ink: float = 0
    """Of a line, the share of its box that it fills."""

    def doubted(self) -> "Cover":
        return self._replace(is_sure=False, is_bar=False)

    def placed(self, box: Box) -> "Cover":
        return self._replace(box=box)


def filled(box: Box, outline: Outline, is_blank: bool, opacity: float = 1) -> list[Cover]:
    if opacity < OPAQUE:
        return [Cover(box, outline == "rectangle", opacity=opacity)] * (opacity > 0)
    is_bar = is_blank and box[3] - box[1] < TALLEST
    if outline == "rectangle":
        return [Cover(box, True, is_bar)]
    rim = CORNER if outline == "oval" else _ARMS
    core = part_of(box, (rim, rim, 1 - rim, 1 - rim))
    return [Cover(box, False, is_bar and outline == "oval"), Cover(core, True)]


def counts_as_bar(
    outline: Outline, opacity: float, colour: str, is_blank: bool, picture: str | None = None
) -> bool:
    """Whether a shape is opaque and blank, as people draw over what they withhold.

    A black box is one whatever its label says. `picture` is the paper of one that fills it.
    """
    is_plain = is_blank or blends("black", colour) if picture is None else is_sure(picture)
    return outline != "other" and opacity >= OPAQUE and is_plain


def outline_of(corners: Sequence[Point]) -> Outline:
    """Of a polygon, by how much of its box it fills."""
    if not corners or not (whole := area(bounds(corners))):
        return "other"
    inside = abs(sum(a * d - b * c for (a, b), (c, d) in pairwise([*corners, corners[0]]))) / 2
    return "rectangle" if inside > 0.97 * whole else "oval" if inside > 0.75 * whole else "other"


def outlined(
    box: Box, path: Sequence[Point], outline: Outline, width: float, opacity: float = 1
) -> list[Cover]:
    """A shape's line, along its `path` if that is known."""
    if not (width > 0 and opacity >= MURKY):
        return []
    if path or outline == "rectangle":
        covers = list(_stroked(path or corners_of(box), width))
        return covers if opacity >= OPAQUE else [cover.doubted() for cover in covers]
    reached = box[0] - width / 2, box[1] - width / 2, box[2] + width / 2, box[3] + width / 2
    return [Cover(reached)] * (width >= _THICK)


def _stroked(corners: Iterable[Point], width: float) -> Iterator[Cover]:
    """A slanting stretch is a stair of boxes."""
    for (x, y), (end_x, end_y) in pairwise(corners):
        across, down = end_x - x, end_y - y
        if not (length := math.hypot(across, down)) > 0:
            continue
        slant = min(abs(across), abs(down))
        count = math.ceil(min(2 * slant / max(width, _THICK), _PIECES)) or 1
        pad_x, pad_y = abs(down) / length * width / 2, abs(across) / length * width / 2
        steps = [(x + across * n / count, y + down * n / count) for n in range(count + 1)]
        for left, top, right, bottom in map(bounds, pairwise(steps)):
            box = left - pad_x, top - pad_y, right + pad_x, bottom + pad_y
            ink = length / count * width / (area(box) or math.inf)
            yield Cover(box, slant / count <= width / 2, False, width >= _THICK, ink)


def turned(cover: Cover, degrees: float, around: Point) -> Cover:
    """Clockwise. One that stands askew no longer fills its box."""
    if not degrees % 360:
        return cover
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(x - around[0], y - around[1]) for x, y in corners_of(cover.box)]
    box = bounds(
        [(around[0] + x * cos - y * sin, around[1] + x * sin + y * cos) for x, y in offsets]
    )
    share = area(cover.box) / (area(box) or math.inf)
    is_bar = cover.is_bar and box[3] - box[1] < TALLEST
    return Cover(box, cover.is_sure and share > 2 / 3, is_bar, cover.opacity, cover.ink * share)


def turned_box(box: Box, degrees: float) -> Box:
    """The anchor of a shape that is turned more on its side than not is turned with it."""
    shift = (box[2] - box[0] - box[3] + box[1]) / 2 * (45 <= degrees % 180 < 135)
    return box[0] + shift, box[1] - shift, box[2] - shift, box[3] + shift


def middle(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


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


def are_apart(one: Box | None, other: Box | None) -> bool:
    """Not if the place of either is unknown."""
    if one is None or other is None:
        return False
    return one[0] >= other[2] or one[1] >= other[3] or one[2] <= other[0] or one[3] <= other[1]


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
