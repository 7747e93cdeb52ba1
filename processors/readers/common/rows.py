"""A table row as evidence: its cells joined with ` | `, and where each stands in that text."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from ....schemas.evidence import Cell

_SEPARATOR = " | "
_COLUMN = attrgetter("column")
#: The rows of a long table have few different cells between them.
_cell = lru_cache(maxsize=2**14)(Cell)


class GridCell(NamedTuple):
    """A cell as a reader finds it. One that is merged down is given in its first row only."""

    text: str
    column: int
    """From 1."""
    columns: int = 1
    rows: int = 1


def join_row(found: Iterable[GridCell]) -> tuple[str, list[Cell]]:
    """A column with no text keeps its place, so that each value stands under its header."""
    parts: list[str] = []
    placed: list[Cell] = []
    end, previous, filled = 0, 1, 0
    for text, column, columns, rows in sorted(found, key=_COLUMN):
        text, gap = " ".join(text.split()), _SEPARATOR * (column - previous)
        if not end:
            gap = gap.lstrip()
        start = end + len(gap)
        end, previous = start + len(text), column
        parts += gap, text
        placed.append(_cell(start, end, column, columns, rows))
        filled = len(placed) if text else filled
    return "".join(parts[: 2 * filled]), placed[:filled]


def without_empty_rows(rows: Sequence[Sequence[GridCell]]) -> dict[int, list[GridCell]]:
    """The rows that hold text, by their old place. Cells that span down span only those."""
    kept = [place for place, row in enumerate(rows) if any(cell.text.strip() for cell in row)]
    return {
        place: [
            cell._replace(rows=bisect_left(kept, place + cell.rows) - number)
            if cell.rows > 1
            else cell
            for cell in rows[place]
        ]
        for number, place in enumerate(kept)
    }
