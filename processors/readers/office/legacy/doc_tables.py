"""The tables of a Word 97-2003 file, which marks only how deep each paragraph stands in them."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from struct import unpack_from
from typing import NamedTuple

from .....schemas.config import Limits
from ...sizes import check_memory
from .doc_properties import CELL_SHADES, DEFINES_TABLE, Paragraph, Properties, shades_of

#: Bytes of memory for each character of a table or a paragraph, and for each cell.
_GROWTH, _CELL_BYTES = 64, 5000
#: In a cell's `TC80`.
_JOINS_LEFT, _IS_TURNED, _IS_MERGED_DOWN, _STARTS_MERGE = 2, 0x1C, 0x20, 0x40
_USUAL_WIDTH = 1440


class Cell(NamedTuple):
    blocks: list["Paragraph | Table"]
    left: int
    right: int
    """In twips."""
    flags: int
    shade: str | None

    @property
    def joins_left(self) -> bool:
        return bool(self.flags & _JOINS_LEFT)

    @property
    def joins_above(self) -> bool:
        return self.flags & (_IS_MERGED_DOWN | _STARTS_MERGE) == _IS_MERGED_DOWN

    @property
    def runs_on(self) -> bool:
        return bool(self.flags & (_IS_MERGED_DOWN | _IS_TURNED))

    @property
    def align(self) -> float:
        return (self.flags >> 7 & 3) % 3 / 2


class Row(NamedTuple):
    cells: list[Cell]
    properties: Properties


Table = list[Row]


def blocks(paragraphs: Iterable[Paragraph], limits: Limits) -> Iterator[Paragraph | Table]:
    def checked() -> Iterator[Paragraph]:
        letters = cells = 0
        for one in paragraphs:
            letters, cells = letters * bool(one.depth) + len(one.span), cells * bool(one.depth) + 1
            check_memory(letters, _GROWTH + cells * _CELL_BYTES / letters, limits)
            yield one

    return _blocks(checked(), 0)


def _blocks(paragraphs: Iterable[Paragraph], depth: int) -> Iterator[Paragraph | Table]:
    for is_deeper, run in groupby(paragraphs, lambda one: one.depth > depth):
        yield from [list(_rows(run, depth + 1))] if is_deeper else run  # noqa: B031


def _rows(paragraphs: Iterable[Paragraph], depth: int) -> Iterator[Row]:
    cells: list[list[Paragraph]] = [[]]
    for one in paragraphs:
        if one.depth == depth and one.ends_row:
            yield _row(cells, one.properties, depth)
            cells = [[]]
        else:
            cells[-1].append(one)
            cells += [[]] * (one.depth == depth and one.ends_cell)
    if cells[0]:
        yield _row(cells, {}, depth)


def _row(cells: list[list[Paragraph]], own: Properties, depth: int) -> Row:
    stored = own.get(DEFINES_TABLE, b"")[2:]
    count = min(stored[0], (len(stored) - 3) // 2) if len(stored) > 2 else -1
    edges = list(unpack_from(f"<{count + 1}h", stored[1:])) or [0]
    flags, shades = stored[2 * count + 3 :], chain(shades_of(own, CELL_SHADES), [None] * len(cells))
    found: list[Cell] = []
    for place, (cell, shade) in enumerate(zip(filter(None, cells), shades, strict=False)):
        left = found[-1].right if found else edges[0]
        right = max(edges[place + 1], left + 1) if place < count else left + _USUAL_WIDTH
        bits = int.from_bytes(flags[20 * place : 20 * place + 2], "little")
        found.append(Cell(list(_blocks(cell, depth)), left, right, bits, shade))
    return Row(found, own)
