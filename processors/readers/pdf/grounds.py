"""Lines that may have the colour of what they stand on."""

from bisect import bisect
from collections.abc import Sequence
from operator import itemgetter

import pymupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose, overlaps
from .content import BLACK, WHITE, PageContent, TextLine
from .rendering import CONTRAST, render

#: With more shapes on a page, it is quicker to doubt every line than to find those that they meet.
MOST_SHAPES = 300

_COLOUR = itemgetter("color")


def on_or_under_fills(drawn: PageContent, palette: set[int]) -> set[int]:
    """Those in the colour of the paper or of a rectangle, and those that one was drawn over."""
    lines = drawn.lines

    def uses(number: int, colours: set[int]) -> bool:
        return not colours.isdisjoint(map(_COLOUR, lines[number]["spans"]))

    if palette == {BLACK} and not drawn.fills:
        return set()
    pale = {colour for colour in palette if _is_alike(colour, WHITE)}
    on_white = (
        {number for number in range(len(lines)) if uses(number, pale)} if pale else set[int]()
    )
    if not drawn.fills:
        return on_white
    found: set[int] = set()
    middles = sorted([((line["bbox"][1] + line["bbox"][3]) / 2, n) for n, line in enumerate(lines)])
    for box, ground, before in drawn.fills:
        alike = {colour for colour in palette if _is_alike(colour, ground)}
        for _, number in middles[bisect(middles, (box[1], 0)) : bisect(middles, (box[3], 0))]:
            left, _, right, _ = lines[number]["bbox"]
            if left + 2 < box[2] and box[0] < right - 2:
                if number < before or (alike and uses(number, alike)):
                    found.add(number)
                elif box[0] - 2 <= left and right <= box[2] + 2:
                    on_white.discard(number)
    return found | on_white


def on_like_ground(
    page: pymupdf.Page, drawn: PageContent, pictures: Sequence[Box], palette: set[int]
) -> set[int]:
    """Those on a picture or another shape that shows their colour when no text is drawn."""
    grounds = [*pictures] + [
        box
        for box, ground in drawn.grounds
        if ground is None or any(_is_alike(colour, ground) for colour in palette)
    ]
    lines = {
        number: line
        for number, line in enumerate(drawn.lines if grounds else ())
        if grounds[MOST_SHAPES:] or any(meets(box, line) for box in grounds)
    }
    if not lines:
        return set()
    bare = render(page, enclose(line["bbox"] for line in lines.values()), 0.75, text=False)
    return {
        number
        for number, line in lines.items()
        for span in line["spans"]
        if bare.shows(span["color"], span["bbox"])
    }


def meets(box: Box, line: TextLine) -> bool:
    return box[1] < (line["bbox"][1] + line["bbox"][3]) / 2 < box[3] and overlaps(box, line["bbox"])


def _is_alike(one: int, other: int) -> bool:
    return (
        abs((one >> 16) - (other >> 16)) < CONTRAST
        and abs((one >> 8 & 255) - (other >> 8 & 255)) < CONTRAST
        and abs((one & 255) - (other & 255)) < CONTRAST
    )
