"""Rows as a Markdown table: with pipes, or as HTML where cells span."""

from collections.abc import Sequence
from html import escape
from itertools import groupby, takewhile
from typing import NamedTuple

from ...schemas.evidence import Block, Cell
from ..structure import Structure, TableCell
from .escaping import inline


class _Placed(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def table(rows: Sequence[Block], structure: Structure) -> str:
    """`rows` may be any of one table's. A cell that is merged down into them is shown too."""
    lines = [list(parts) for _, parts in groupby(rows, lambda row: row.row)]
    grid = _grid(lines, structure)
    headers = len(list(takewhile(lambda parts: parts[0].header, lines)))
    if any(cell.columns > 1 or cell.rows > 1 for line in grid for cell in line):
        return _html(grid, headers)
    texts = [[inline(cell.text).replace("|", r"\|") for cell in line] for line in grid]
    if not headers:
        texts.insert(0, [""] * len(texts[0]))
    texts.insert(1, ["---"] * len(texts[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in texts)


def _grid(lines: list[list[Block]], structure: Structure) -> list[list[_Placed]]:
    """Each line's cells, with an empty one in each place that none covers."""
    cells = [_cells(parts, structure) for parts in lines]
    width = max(column + one[0].cell.columns for line in cells for column, one in line.items())
    grid: list[list[_Placed]] = []
    covered_until: dict[int, int] = {}
    for number, line in enumerate(cells):
        grid.append([])
        for column in range(1, width):
            if covered_until.get(column, 0) > number:
                continue
            if not (parts := line.get(column)):
                grid[-1].append(_Placed(""))
                continue
            end = number + 1
            while end < len(cells) and _is_same(parts, cells[end].get(column)):
                end += 1
            columns = parts[0].cell.columns
            covered_until |= dict.fromkeys(range(column, column + columns), end)
            grid[-1].append(_Placed(" ".join(part.text for part in parts), columns, end - number))
    return grid


def _cells(parts: list[Block], structure: Structure) -> dict[int, list[TableCell]]:
    """A row's cells by column. A very long row comes in parts, and so may one of its cells."""
    found: dict[int, list[TableCell]] = {}
    for part in parts:
        whole = TableCell(part, Cell(start=0, end=len(part.text), column=1))
        for one in structure.cells(part) or [whole]:
            if one.block is part or part is parts[0]:
                found.setdefault(one.cell.column, []).append(one)
    return found


def _is_same(one: list[TableCell], other: list[TableCell] | None) -> bool:
    return other is not None and one[0].block is other[0].block


def _html(grid: list[list[_Placed]], headers: int) -> str:
    lines = ["<table>"]
    for number, line in enumerate(grid):
        tag = "th" if number < headers else "td"
        cells = (f"<{tag}{_spans(cell)}>{escape(cell.text, False)}</{tag}>" for cell in line)
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table>"])


def _spans(cell: _Placed) -> str:
    spans = {"colspan": cell.columns, "rowspan": cell.rows}
    return "".join(f' {name}="{count}"' for name, count in spans.items() if count > 1)
