"""Where the text of a sheet's cells stands. Lengths are in points."""

import math
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ....schemas.evidence import Box
from .page_parts import Drawn, Paragraph

_PADDING = 2
#: Columns are measured in digits.
DIGIT = 5.25
#: A cell that is merged down, this many rows above a shape, may reach under it.
ROWS_ABOVE = 40


class Axis:
    """The rows or the columns, which count from 1 and are given their sizes in order."""

    def __init__(self, usual: float) -> None:
        self._usual = usual
        #: Where each run of one size begins, by number and by length, and that size.
        self._runs: list[tuple[int, float, float]] = [(1, 0, usual)]

    def add(self, numbers: range, size: float) -> None:
        if numbers and numbers.start >= self._runs[-1][0]:
            start = self.start(numbers.start)
            self._runs.append((numbers.start, start, size))
            self._runs.append((numbers.stop, start + len(numbers) * size, self._usual))

    def start(self, number: int) -> float:
        first, start, size = self._runs[max(bisect_right(self._runs, (number, math.inf)), 1) - 1]
        return start + (number - first) * size

    def within(self, number: int, share: float) -> float:
        return self.start(number) * (1 - min(share, 1)) + self.start(number + 1) * min(share, 1)


class Entry(NamedTuple):
    key: Hashable
    box: Box
    text: str
    size: float
    align: tuple[float, float]
    """Across and down, each from 0 to 1."""
    wraps: bool
    is_merged: bool


def entries_drawn(row: Sequence[Entry]) -> Iterator[Drawn]:
    """Text runs on over empty cells, and is cut off at the next that holds any."""
    ends = [-math.inf, *(entry.box[2] for entry in row)]
    starts = [*(entry.box[0] for entry in row), math.inf]
    for entry, first, last in zip(row, ends, starts[1:], strict=False):
        left, top, right, bottom = entry.box
        # A cell that is folded or filtered away opens under what lies on its place.
        across, down = (entry.size / 2 * is_shut for is_shut in (left == right, top == bottom))
        left, top, right, bottom = whole = left - across, top - down, right + across, bottom + down
        room = whole if entry.wraps or entry.is_merged or across else (first, top, last, bottom)
        text = entry.text if entry.wraps else entry.text.replace("\n", " ")
        words = Paragraph(entry.key, text, entry.size, entry.align[0], wraps=entry.wraps)
        box = left + _PADDING, top, right - _PADDING, bottom
        yield Drawn(box, (), [words], entry.align[1], clip=room)
