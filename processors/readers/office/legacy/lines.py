"""The paragraphs and rows of a .doc or RTF file, and the room that each takes. All is in points."""

from bisect import bisect_right
from collections.abc import Iterable
from math import ceil, inf
from struct import Struct
from typing import NamedTuple

LEFT, CENTRED, RIGHT, SCATTERED = range(4)

#: The least and the most that a letter's width is of its size, and a line's height of the usual.
_WIDTHS, _PITCHES = (0.38, 0.7), (0.92, 1.12)
_USUAL_WIDTH, _NARROWEST = 0.5, 50
_STORED = Struct("<2QfI5fB?3I")


class Line(NamedTuple):
    """A paragraph, a table's row, or the break before one."""

    start: int
    end: int
    height: float
    """At least, whatever its type. Infinite if it ends a page."""
    letters: int = 0
    size: float = 0
    pitch: float = 0
    before: float = 0
    after: float = 0
    indent: float = 0
    alignment: int = SCATTERED
    """Tabs, cells and frames scatter its words."""
    is_tall: bool = False
    """A row, or a paragraph with a picture in it, may be of any height."""
    at_left: int = 0
    at_centre: int = 0
    at_right: int = 0
    """In a header or footer, the most letters that one of its lines has there."""

    def depths(self, width: float) -> tuple[float, float]:
        """The least and the most height of its words, in a column of this `width`."""
        least, most = (
            max(ceil(length / max(width - self.indent, _NARROWEST)), 1) * self.pitch * share
            for length, share in zip(self._lengths(), _PITCHES, strict=True)
        )
        return least, inf if self.is_tall else most

    def extents(self, width: float) -> list[tuple[float, float]]:
        """From where to where its words lie across a column: at least, and at most."""
        free = [max(width - self.indent - length, 0) for length in self._lengths()]
        return [self._extent(width, room, self.alignment) for room in free]

    def likely_extents(self, width: float) -> list[tuple[float, float]]:
        """From where to where the words of a header or footer lie."""
        found: list[tuple[float, float]] = []
        for alignment, letters in enumerate((self.at_left, self.at_centre, self.at_right)):
            free = max(width - self.indent - letters * self.size * _USUAL_WIDTH, 0)
            found += [self._extent(width, free, alignment)] if letters else []
        return found

    def _extent(self, width: float, free: float, alignment: int) -> tuple[float, float]:
        share = alignment / RIGHT
        return self.indent + share * free, width - (1 - share) * free

    def _lengths(self) -> list[float]:
        return [self.letters * self.size * share for share in _WIDTHS]


def spread(text: str, alignment: int) -> tuple[int, int, int]:
    """The most letters at the left, centre and right, where a header's style has its tab stops."""
    most = [0, 0, 0]
    for line in text.split("\v"):
        for tabs, words in enumerate(line.split("\t")):
            place = min(tabs, RIGHT) if "\t" in line else alignment
            most[place] = max(most[place], len(words.strip()))
    return most[LEFT], most[CENTRED], most[RIGHT]


def pitch(size: float, twips: int, is_multiple: bool) -> float:
    """From one line to the next. Word's spacing is in 240ths of a line, at least, or exact."""
    if is_multiple and twips:
        return 1.2 * size * abs(twips) / 240
    return -twips / 20 if twips < 0 else max(twips / 20, 1.2 * size)


class Lines:
    """They are packed, since there may be millions."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._stored = bytearray()
        for line in lines:
            self.append(line)

    def append(self, line: Line) -> None:
        self._stored += _STORED.pack(*line)

    def __len__(self) -> int:
        return len(self._stored) // _STORED.size

    def __getitem__(self, number: int) -> Line:
        return Line._make(_STORED.unpack_from(self._stored, number * _STORED.size))

    def number(self, at: int) -> int:
        """Of the one that holds this place."""
        return bisect_right(range(len(self)), at, key=lambda number: self[number].end)
