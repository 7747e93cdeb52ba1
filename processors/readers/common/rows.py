"""A table row as evidence: its cells joined with ` | `, and where each stands in that text."""

from collections.abc import Iterable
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
