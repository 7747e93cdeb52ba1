"""The numbers that Word puts before list items. Its files store only how to make them."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from ..common.list_numbers import numeral

LEVELS = 9
#: As `.doc` and RTF files number them.
STYLES = {
    1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal",
    6: "cardinalText", 7: "ordinalText", 11: "japaneseCounting", 18: "decimalEnclosedCircle",
    20: "aiueoFullWidth", 22: "decimalZero", 23: "bullet", 24: "ganada", 30: "ideographTraditional",
    33: "taiwaneseCounting", 37: "chineseCounting", 39: "chineseCountingThousand",
    58: "russianLower", 59: "russianUpper", 255: "none",
}  # fmt: skip


class Level(NamedTuple):
    start: int = 0
    style: str = "decimal"
    pattern: str = ""
    """A level's number stands in it as the character with that level's code."""
    is_legal: bool = False
    restarts_under: int = LEVELS
    """It starts afresh after any level above this one."""


class List(NamedTuple):
    family: Hashable
    """Lists of one family go on from each other's numbers."""
    levels: dict[int, Level]
    restarts: set[int]
    """Levels that start afresh when this list first uses them."""


class Counts:
    """Follows the items as they pass."""

    def __init__(self) -> None:
        self._families: dict[Hashable, dict[int, int]] = {}
        self.last: tuple[List, int] | None = None

    def advance(self, listed: List, depth: int) -> str:
        """The next item's number, which is empty for a bullet. `depth` counts from 0."""
        counts, self.last = self._families.setdefault(listed.family, {}), (listed, depth)

        def level(number: int) -> Level:
            return listed.levels.get(number, Level())

        for above in range(min(depth + 1, LEVELS)):
            if above in listed.restarts or above not in counts:
                listed.restarts.discard(above)
                counts[above] = level(above).start
            elif above == depth:
                counts[above] += 1
        for below in [n for n in counts if depth < min(n, level(n).restarts_under)]:
            del counts[below]

        def number(place: re.Match[str]) -> str:
            style = level(shown := ord(place[0])).style
            is_legal = level(depth).is_legal and style != "decimalZero"
            style = "decimal" if is_legal else "none" if style == "bullet" else style
            return numeral(counts.get(shown, 1), style)

        pattern = level(depth).pattern * (level(depth).style != "bullet")
        return re.sub("[\0-\x08]", number, pattern).strip()
