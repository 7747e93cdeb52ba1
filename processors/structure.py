"""Look up the structure that a reader recorded: a block's headings, and a cell's headers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..schemas.evidence import Block, Cell


class TableCell(NamedTuple):
    """A cell, and the row whose text holds it."""

    block: Block
    cell: Cell

    @property
    def text(self) -> str:
        return self.block.text[self.cell.start : self.cell.end]

    def covers(self, column: int) -> bool:
        return self.cell.column <= column < self.cell.column + self.cell.columns


class Structure:
    """Make one for a source's blocks, and ask it about any of them."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self.tables: dict[int, list[Block]] = {}
        """The rows of each table, by its number."""
        self._headers: dict[int, list[Block]] = {}
        self._merged: dict[tuple[int, int], list[TableCell]] = {}
        for block in blocks:
            if block.table is not None and block.row is not None:
                self._add_row(block, block.table, block.row)

    def _add_row(self, block: Block, table: int, row: int) -> None:
        self.tables.setdefault(table, []).append(block)
        if block.header:
            headers = self._headers.setdefault(table, [])
            if all(block.text != earlier.text for earlier in headers):  # As on each new page.
                headers.append(block)
        for cell in block.cells or ():
            for below in range(row + 1, row + cell.rows):
                self._merged.setdefault((table, below), []).append(TableCell(block, cell))

    def ancestors(self, block: Block) -> Iterator[Block]:
        """The headings, list items and captions that a block stands under, nearest first."""
        while block.parent is not None:
            block = self._blocks[block.parent]
            yield block

    def headings(self, block: Block) -> list[Block]:
        """The headings that a block stands under, outermost first."""
        return [above for above in self.ancestors(block) if above.is_heading][::-1]

    def header_rows(self, row: Block) -> list[Block]:
        return [] if row.table is None else self._headers.get(row.table, [])

    def cells(self, row: Block) -> list[TableCell]:
        """A row's cells from left to right, with those that are merged down into it."""
        merged = self._merged.get((row.table or 0, row.row or 0), [])
        own = [TableCell(row, cell) for cell in row.cells or ()]
        return sorted([*merged, *own], key=lambda one: one.cell.column)

    def column_headers(self, row: Block, column: int) -> list[TableCell]:
        """The header cells that name a column, from the top down."""
        cells = (TableCell(above, c) for above in self.header_rows(row) for c in above.cells or ())
        return [cell for cell in cells if cell.covers(column) and cell.text]
