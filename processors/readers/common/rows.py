"""A table row as evidence: its cells joined with ` | `, and where each stands in that text."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....schemas.evidence import Cell

_SEPARATOR = " | "


class GridCell(NamedTuple):
    """A cell as a reader finds it. One that is merged down is given in its first row only."""

    text: str
    column: int
    """From 1."""
    columns: int = 1
    rows: int = 1


def join_row(found: Iterable[GridCell]) -> tuple[str, list[Cell]]:
    """A column with no text keeps its place, so that each value stands under its header."""
    cells = sorted(
        (cell._replace(text=" ".join(cell.text.split())) for cell in found),
        key=lambda cell: cell.column,
    )
    while cells and not cells[-1].text:
        cells.pop()
    parts: list[str] = []
    placed: list[Cell] = []
    end, column = 0, 1
    for cell in cells:
        gap = _SEPARATOR * (cell.column - column)
        if not end:
            gap = gap.lstrip()
        start = end + len(gap)
        end, column = start + len(cell.text), cell.column
        parts += gap, cell.text
        placed.append(
            Cell(start=start, end=end, column=column, columns=cell.columns, rows=cell.rows)
        )
    return "".join(parts), placed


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
