"""The cells that shapes lie on, in Excel's files of any age."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...common.colours import faded
from ...common.sheets import Area
from ..grid import Axis, Entry, entries_drawn
from ..hiding import DOUBTED, Found, Hidden, among
from ..page_parts import Drawn
from .styles import Look


class Filled(NamedTuple):
    """A cell that shows some text. Rows and columns count from 1."""

    row: int
    column: int
    text: str
    look: Look
    inks: Sequence[str] = ()
    """Of the runs that have a font of their own."""


def covered(
    cells: Sequence[Filled], merges: Iterable[Area], rows: Axis, columns: Axis, shapes: list[Drawn]
) -> Found:
    """A cell's key is its row and its column. Shapes may hide each other too."""
    merged = {(area.rows.start, area.columns.start): area for area in merges}

    def entries() -> Iterator[Entry]:
        for row, column, text, look, _ in cells:
            area = merged.get((row, column))
            below, beside = (area.rows.stop, area.columns.stop) if area else (row + 1, column + 1)
            box = columns.start(column), rows.start(row), columns.start(beside), rows.start(below)
            align = look.across or 0, look.down
            yield Entry((row, column), box, text, look.font.size, align, look.wraps, bool(area))

    lines = groupby(entries(), lambda entry: entry.box[1])
    found = among([*(one for _, line in lines for one in entries_drawn(list(line))), *shapes])
    for row, column, _, look, inks in cells:
        if (row, column) in found and not found[row, column].paper:
            veil = found.pop((row, column)).veil
            if any(faded(ink, look.paper, veil) for ink in (look.font.ink, *inks)):
                found[row, column] = Hidden(DOUBTED)
    return found
