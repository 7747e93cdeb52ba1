"""Where a block's words are printed, from the boxes of its lines."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..schemas.evidence import Box, PrintedLine

_NARROW = frozenset(" .,:;'’!|()-fijlrtI")
_WIDE = frozenset("mwMW%@")


class Stretch(NamedTuple):
    """`text[start:end]` of a block, printed on one line."""

    start: int
    end: int
    box: Box


def stretches(text: str, lines: Sequence[PrintedLine]) -> Iterator[Stretch]:
    """Lines count only letters and digits, since reading drops hyphens and adds separators."""
    counted = [at for at, character in enumerate(text) if character.isalnum()]
    start = taken = 0
    for count, box in lines:
        if not count or taken >= len(counted):
            continue
        taken = min(taken + count, len(counted))
        end, limit = counted[taken - 1] + 1, counted[taken] if taken < len(counted) else len(text)
        while end < limit and not text[end].isspace():
            end += 1
        yield Stretch(end - len(text[start:end].lstrip(" |\n")), end, box)
        start = end


def boxes(
    text: str, lines: Sequence[PrintedLine], start: int, end: int, turn: int = 0
) -> list[Box]:
    """A box on each line around `text[start:end]`, judged by the usual widths of letters."""
    found: list[Box] = []
    for first, last, box in stretches(text, lines):
        if first < end and start < last:
            left, top, right, bottom = turned(box, turn)
            whole = _width(text[first:last])
            near = _width(text[first : max(start, first)]) / whole
            far = _width(text[first : min(end, last)]) / whole
            if is_right_to_left(text[first:last]):
                near, far = 1 - far, 1 - near
            if bottom - top > right - left and last - first > 3:
                near, far = 0, 1  # It runs across the other lines, and which way is not known.
            left, right = (left + share * (right - left) for share in (near, far))
            left, top, right, bottom = (
                round(e, 4) for e in turned((left, top, right, bottom), -turn)
            )
            found.append((left, top, right, bottom))
    return found


def upright_turn(printed: Sequence[tuple[str, Box]]) -> int:
    """The degrees, clockwise, that stand a page upright, from its lines in reading order."""
    # Columns of Chinese or Japanese are upright already.
    long = [b for text, b in printed if text[4:] and unicodedata.east_asian_width(text[0]) != "W"]
    is_sideways = sum(bottom - top - right + left for left, top, right, bottom in long) > 0

    def in_order(turn: int) -> int:
        lines = [(text, turned(box, turn)) for text, box in printed]
        return sum(
            then[1] > (one[1] + one[3]) / 2
            or (then[3] > (one[1] + one[3]) / 2 and (then[0] > one[0]) != is_right_to_left(text))
            for (text, one), (_, then) in pairwise(lines)
        )

    if is_sideways:
        return max((90, 270), key=in_order)
    # The labels of a chart or a form come in any order, so that alone turns no page over.
    return 180 if long and in_order(180) > 3 * in_order(0) + 1 else 0


def turned(box: Box, degrees: int) -> Box:
    """Where a box lies once its page is turned clockwise."""
    left, top, right, bottom = box
    for _ in range(degrees % 360 // 90):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return left, top, right, bottom


def is_right_to_left(text: str) -> bool:
    """By the first letter that has a direction, as browsers tell."""
    classes = map(unicodedata.bidirectional, text)
    return next((one for one in classes if one in ("L", "R", "AL")), "L") != "L"


def _width(text: str) -> float:
    return sum(
        0.55 if c in _NARROW else 1.55 if c in _WIDE else 1.3 if c.isupper() else 1 for c in text
    )
