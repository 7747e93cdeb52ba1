"""Where a block's words are printed, from the boxes of its lines."""

import unicodedata
from collections.abc import Iterator, Sequence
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


def boxes(text: str, lines: Sequence[PrintedLine], start: int, end: int) -> list[Box]:
    """A box on each line around `text[start:end]`, judged by the usual widths of letters."""
    found: list[Box] = []
    for first, last, (left, top, right, bottom) in stretches(text, lines):
        if first < end and start < last:
            whole = _width(text[first:last])
            near = _width(text[first : max(start, first)]) / whole
            far = _width(text[first : min(end, last)]) / whole
            if is_right_to_left(text[first:last]):
                near, far = 1 - far, 1 - near
            if bottom - top > right - left and last - first > 3:
                near, far = 0, 1  # It runs up or down the page, and which was not kept.
            edges = (round(left + share * (right - left), 4) for share in (near, far))
            found.append((next(edges), top, next(edges), bottom))
    return found


def is_right_to_left(text: str) -> bool:
    """By the first letter that has a direction, as browsers tell."""
    classes = map(unicodedata.bidirectional, text)
    return next((one for one in classes if one in ("L", "R", "AL")), "L") != "L"


def _width(text: str) -> float:
    return sum(
        0.55 if c in _NARROW else 1.55 if c in _WIDE else 1.3 if c.isupper() else 1 for c in text
    )
