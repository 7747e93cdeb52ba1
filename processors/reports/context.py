"""The text that a report shows around a quote. It comes only from the quote's own flow of text.

People send reports to clients, and a block's neighbour in the evidence may be another sheet's
row, a margin comment or the next attachment.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from ...schemas.analysis import Citation
from ...schemas.evidence import Block, Document
from ..readers.common.items import DOUBTFUL_TEXT
from ..structure import Structure, TableCell

#: Neighbours are added whole, on each side, until there are this many or they hold this much.
_NEIGHBOURS, _ENOUGH = 5, 1_000
#: Characters. Only a block that is longer than any paragraph is cut.
_LONGEST = 4_000
#: How many blocks are looked through for the neighbours.
_REACH = 60

_PROSE = ("heading", "paragraph", "list-item", "caption", "equation", "code", "ocr")
HEARD = ("speech", "subtitle")
#: Text runs on from one of these to the next. Each sheet, slide and picture stands alone.
_RUNNING = re.compile(r"(?:^| > )(?:page:|paragraph:|line:|sheet:(?:(?! > ).)*!)(\d+)$")


class Flow(NamedTuple):
    part: str
    """The sheet, slide, picture or attachment."""
    kind: str
    table: int | None
    quoted: bool


def flow(block: Block) -> Flow | None:
    """None for what stands alone: a comment, a note, a page's header or a mail's field."""
    if block.kind in HEARD:
        return Flow(block.location.rpartition("seconds:")[0], block.kind, None, False)
    if block.kind not in (*_PROSE, "table-row"):
        return None
    running = _RUNNING.search(block.location)
    part = block.location[: running.start(1)] if running else block.location
    is_row = block.table is not None or block.kind == "table-row"
    return Flow(part, "rows" if is_row else "prose", block.table, bool(block.quoted))


def in_view(document: Document, covered: Container[int] = ()) -> Callable[[Block], bool]:
    """Whether a block may be shown uncited: whoever sends the report has surely seen it.

    `covered` blocks are painted over on their page.
    """
    doubted = {gap.location for gap in document.gaps if gap.code == DOUBTFUL_TEXT.code}
    return lambda block: not (block.folded or block.location in doubted or block.index in covered)


class Marked(NamedTuple):
    """Some text, in which `quote` is highlighted."""

    before: str
    quote: str = ""
    after: str = ""


@dataclass(frozen=True)
class ShownBlock:
    block: Block
    text: Marked


@dataclass(frozen=True)
class ShownCell:
    text: Marked
    columns: int = 1


@dataclass(frozen=True)
class ShownRow:
    block: Block
    cells: list[ShownCell]
    follows_gap: bool
    """Whether rows before it are left out."""

    @property
    def number(self) -> str:
        """As the spreadsheet numbers it, or else within its table."""
        in_sheet = re.search(r"!(\d+)$", self.block.location)
        return in_sheet[1] if in_sheet else str(self.block.row)


@dataclass(frozen=True)
class Context:
    blocks: list[ShownBlock]
    """The quote among its neighbours; or the captions of its table."""
    rows: list[ShownRow]
    drawn_on: list[Block]
    """Every block whose text is here."""


def context(
    document: Document,
    structure: Structure,
    citation: Citation,
    is_in_view: Callable[[Block], bool],
    enough: int = _ENOUGH,
) -> Context:
    if citation.block is None:
        return Context([], [], [])
    block = document.blocks[citation.block]
    if block.table is not None and block.cells:
        return _table(structure, structure.tables[block.table], block, citation, is_in_view)
    at, own = citation.block, flow(block)
    sides = document.blocks[max(0, at - _REACH) : at][::-1], document.blocks[at + 1 : at + _REACH]
    before, after = (
        _nearest(filter(is_in_view, _in_flow(side, own, block)), enough) for side in sides
    )
    shown = [
        *(ShownBlock(other, Marked(tail(other.text))) for other in reversed(before)),
        ShownBlock(block, _marked(block, 0, len(block.text), citation)),
        *(ShownBlock(other, Marked(head(other.text))) for other in after),
    ]
    return Context(shown, [], [one.block for one in shown])


def _in_flow(side: Sequence[Block], own: Flow | None, block: Block) -> Iterator[Block]:
    """Up to where another flow begins. In a recording, speech and pictures go on side by side."""
    is_timed = block.start_ms is not None
    flowing = (b for b in side if (flow(b) == own if is_timed else flow(b)))
    return takewhile(lambda other: own and flow(other) == own, flowing)


def _nearest(blocks: Iterable[Block], enough: int = _ENOUGH) -> list[Block]:
    taken: list[Block] = []
    for block in islice(blocks, _NEIGHBOURS):
        if sum(len(one.text) for one in taken) < enough:
            taken.append(block)
    return taken


def _table(
    structure: Structure,
    rows: Sequence[Block],
    row: Block,
    citation: Citation,
    is_in_view: Callable[[Block], bool],
) -> Context:
    def is_shown(block: Block) -> bool:
        return block.index == row.index or is_in_view(block)

    at = bisect_left(rows, row.index, key=lambda one: one.index)
    before = _nearest(reversed(rows[max(0, at - _NEIGHBOURS) : at]))
    after = _nearest(rows[at + 1 : at + 1 + _NEIGHBOURS])
    near = {one.index: one for one in (*structure.header_rows(row), *before, row, *after)}
    ordered = [near[index] for index in sorted(near) if is_shown(near[index])]
    grid = [[cell for cell in structure.cells(one) if is_shown(cell.block)] for one in ordered]
    width = max(one.cell.column + one.cell.columns - 1 for cells in grid for one in cells)
    numbers = [one.row or 0 for one in ordered]
    shown = [
        ShownRow(one, list(_filled(cells, width, citation)), number > previous + 1)
        for one, cells, number, previous in zip(ordered, grid, numbers, [0, *numbers], strict=False)
    ]
    above = takewhile(lambda one: one.kind == "caption", structure.ancestors(row))
    captions = [*filter(is_shown, above)][::-1]
    titles = [ShownBlock(caption, Marked(head(caption.text))) for caption in captions]
    return Context(titles, shown, [*captions, *ordered, *(c.block for own in grid for c in own)])


def _filled(cells: list[TableCell], width: int, citation: Citation) -> Iterator[ShownCell]:
    """A row's cells, with an empty one wherever it has none."""
    column = 1
    for block, cell in cells:
        if cell.column > column:
            yield ShownCell(Marked(""), cell.column - column)
        yield ShownCell(_marked(block, cell.start, cell.end, citation), cell.columns)
        column = cell.column + cell.columns
    if width >= column:
        yield ShownCell(Marked(""), width - column + 1)


def _marked(block: Block, start: int, end: int, citation: Citation) -> Marked:
    first, last = max(start, citation.start or 0), min(end, citation.end or 0)
    if block.index != citation.block or first >= last:
        return Marked(head(block.text[start:end]))
    return Marked(tail(block.text[start:first]), block.text[first:last], head(block.text[last:end]))


def head(text: str, room: int = _LONGEST) -> str:
    return text if len(text) <= room else text[:room].rsplit(" ", 1)[0] + " …"


def tail(text: str, room: int = _LONGEST) -> str:
    return text if len(text) <= room else "… " + text[-room:].split(" ", 1)[-1]
