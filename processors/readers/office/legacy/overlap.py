"""Whether a picture or a shape lies on a paragraph's words: surely, perhaps or not at all.

A logo, a signature or a text box is seldom put there to hide anything. So unlike a bar, it costs
a paragraph only if it lies on it however the page is laid out.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from .....schemas.evidence import Box
from .lines import SCATTERED, Line, Lines

#: In points, how far a shape may jut into a word that can still be read.
_JUT = 4
#: No page holds more lines.
_MOST_LINES = 200


class Placed(NamedTuple):
    """A line, and the least and the most that its top may lie below some point."""

    line: Line
    least: float
    most: float


def from_paragraph(lines: Lines, own: int, width: float, box: Box) -> Iterator[Placed]:
    """Those that a box may reach, if it is measured from the top of the line `own`."""
    least = most = 0.0
    for line in map(lines.__getitem__, reversed(range(max(own - _MOST_LINES, 0), own))):
        if line.height == inf or most <= box[1]:
            break
        low, high = _heights(line, width)
        least, most = least - high, most - low
        yield Placed(line, least, most)
    yield from _below(lines, own, width, box[3])


def from_page(lines: Lines, own: int, size: tuple[float, float], box: Box) -> list[Placed] | None:
    """The same, from the top of the room for text. None unless its page has a known beginning."""
    width, height = size
    while own and lines[own - 1].height < inf:
        own, height = own - 1, height - max(_heights(lines[own - 1], width)[1], 1)
        if height <= 0:
            return None
    return list(_below(lines, own, width, min(box[3], size[1])))


def top_of(lines: Lines, width: float, bottom: float) -> float:
    """About where a footer begins, that ends there. An empty last line is only its end."""
    count = min(len(lines) - (not lines[len(lines) - 1].letters), _MOST_LINES)
    return bottom - sum(_heights(lines[number], width)[0] for number in range(count))


def from_top(lines: Lines, width: float, top: float, box: Box) -> list[Placed]:
    """The same as `from_page`, of a header or footer that begins at `top`."""
    found = _below(lines, 0, width, box[3] - top)
    return [Placed(line, least + top, most + top) for line, least, most in found]


def _below(lines: Lines, first: int, width: float, bottom: float) -> Iterator[Placed]:
    least = most = 0.0
    for line in map(lines.__getitem__, range(first, min(first + _MOST_LINES, len(lines)))):
        yield Placed(line, least, most)
        low, high = _heights(line, width)
        least, most = least + low, most + high
        if line.height == inf or least >= bottom:
            break


def _heights(line: Line, width: float) -> tuple[float, float]:
    """The space after one paragraph may stand in for that before the next."""
    least, most = line.depths(width)
    return least + max(line.before, line.after), most + line.before + line.after


def surely_covers(box: Box, placed: Placed, width: float) -> bool:
    line, least, most = placed
    bottom = least + line.depths(width)[0]
    is_level = min(box[3] - most - line.before, bottom - box[1]) > line.size / 2
    return is_level and is_surely_across(box, line, width)


def may_cover(box: Box, placed: Placed, width: float, is_margin: bool) -> bool:
    """Most letterheads have a logo beside their words, so there they must be likely to meet."""
    line, least, most = placed
    bottom = most + line.before + line.depths(width)[1]
    if min(box[3] - least, bottom - box[1]) <= line.size / 2:
        return False
    if not is_margin:
        return may_be_across(box, line, width)
    if extents := line.likely_extents(width):
        return any(_shared(box, extent) > _JUT for extent in extents)
    return bool(line.letters) and _shared(box, (0, width)) > width / 2  # A table's row.


def is_surely_across(box: Box, line: Line, width: float) -> bool:
    if line.alignment == SCATTERED:
        return bool(line.letters) and box[0] <= _JUT and box[2] >= width - _JUT
    return _shared(box, line.extents(width)[0]) > _JUT


def may_be_across(box: Box, line: Line, width: float) -> bool:
    extent = (0, width) if line.alignment == SCATTERED else line.extents(width)[1]
    return bool(line.letters) and _shared(box, extent) > _JUT


def _shared(box: Box, extent: tuple[float, float]) -> float:
    return min(box[2], extent[1]) - max(box[0], extent[0])
