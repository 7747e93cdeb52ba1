"""The straight lines that are drawn on a page."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from ....schemas.evidence import Box


class Ruling(NamedTuple):
    """A drawn line, which lies `at` one coordinate and runs from `start` to `end` on the other."""

    at: float
    start: float
    end: float


def rulings_of(boxes: Sequence[Box], size: float) -> tuple[list[Ruling], list[Ruling]]:
    """The lines that run across and those that run down, each in order of position."""
    across: list[Ruling] = []
    down: list[Ruling] = []
    for left, top, right, bottom in boxes:
        if right - left > bottom - top:
            across.append(Ruling((top + bottom) / 2, left, right))
        else:
            down.append(Ruling((left + right) / 2, top, bottom))
    return _joined(across, size), _joined(down, size)


def between(rulings: Sequence[Ruling], low: float, high: float) -> Sequence[Ruling]:
    return rulings[bisect(rulings, (low,)) : bisect(rulings, (high,))]


def is_ruled(rulings: Sequence[Ruling], low: float, high: float, along: float) -> bool:
    """Whether a line that lies between `low` and `high` passes the point `along`."""
    return any(ruling.start < along < ruling.end for ruling in between(rulings, low, high))


def _joined(pieces: Sequence[Ruling], size: float) -> list[Ruling]:
    """Whole lines from the pieces that are drawn cell by cell."""
    slack = size / 4
    lines: list[list[Ruling]] = []
    for piece in sorted(set(pieces)):
        if lines and piece.at - lines[-1][0].at < slack:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    joined: list[Ruling] = []
    for line in lines:
        (start, end), *rest = sorted([piece[1:] for piece in line])
        for next_start, next_end in rest:
            if next_start > end + slack:
                joined.append(Ruling(line[0].at, start, end))
                start = next_start
            end = max(end, next_end)
        joined.append(Ruling(line[0].at, start, end))
    return [ruling for ruling in joined if ruling.end - ruling.start > 0.8 * size]
