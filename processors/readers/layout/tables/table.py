"""A table as layout finds it, and its rows as passages."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import attrgetter

from .....schemas.evidence import Box, Cell
from ...common.items import Passage
from ...common.rows import GridCell, join_row
from ..fragments import Fragment, Placed, enclose
from ..words import unwrap

_FIGURE = re.compile(
    r"\W*(?:[A-Z]{1,3}[$ ])?\W*\d[\d\W]*(?:[Ee][-+−]?\d+|[KMB]|[a-zµμ]{1,2}|CR|DR)?\W*"
    r"|[-–—$€£% ]+|[nN]/?[aAmM] *"
)
#: With the day before it, where a date is wrapped.
_YEAR = re.compile(
    r"(?:FY ?|[23]\d, )?(?:19|20)\d\d(?: ?[-–/] ?(?:19|20)?\d\d)?(?: ?\(\d\))?[\s*⁰¹²³⁴-⁹]*"
)
_TEXT = attrgetter("text")


@dataclass(slots=True, eq=False)
class Slot:
    """A cell's fragments, its column from 0, and what it spans."""

    parts: list[Fragment]
    column: int
    columns: int = 1
    rows: int = 1

    @property
    def end(self) -> int:
        return self.column + self.columns

    @property
    def is_figure(self) -> bool:
        parts = self.parts
        return is_figure(parts[0].text) and (
            len(parts) == 1 or all(map(is_figure, map(_TEXT, parts)))
        )

    @property
    def is_amount(self) -> bool:
        parts = self.parts
        return is_amount(parts[0].text) and (
            len(parts) == 1 or all(map(is_amount, map(_TEXT, parts)))
        )

    @property
    def is_bold(self) -> bool:
        return self.parts[0].bold


#: The cells that begin in one row, from left to right. None is empty.
Record = list[Slot]


@dataclass(eq=False)
class Table:
    records: list[Record]
    headers: int
    """How many of the first records are evidently header rows."""
    parts: list[Fragment]
    """The fragments that it was made of, before any were cut or joined."""

    @cached_property
    def width(self) -> int:
        return max([record[-1].end for record in self.records])

    @cached_property
    def box(self) -> Box:
        return enclose([part.box for part in self.parts])


@lru_cache(4096)
def is_figure(text: str) -> bool:
    """A number with its signs and units, or the dash that stands for none."""
    return _FIGURE.fullmatch(text) is not None


@lru_cache(4096)
def is_amount(text: str) -> bool:
    """A figure that cannot be a column's year."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def has_amount(record: Record) -> bool:
    return any(slot.column and slot.is_amount for slot in record)


def by_column(records: Sequence[Record]) -> list[list[Slot]]:
    """The cells of each column, but for those that have a row to themselves."""
    columns: defaultdict[int, list[Slot]] = defaultdict(list)
    for record in records:
        for slot in record if len(record) > 1 else ():
            columns[slot.column].append(slot)
    return [columns[column] for column in sorted(columns)]


def stand_in(table: Table, size: float) -> Fragment:
    """One fragment that takes the table's place while the rest of the page is laid out."""
    parts = table.parts
    left, right = min([part.left for part in parts]), max([part.right for part in parts])
    top = min([part.base for part in parts])
    return Fragment(left, right, top, size, "", table.box, table=[*_guides(table), *_rows(table)])


def _guides(table: Table) -> Iterator[Placed]:
    """A passage with no text for each column, whose box tells `continued` where that stands."""
    columns: defaultdict[int, list[Fragment]] = defaultdict(list)
    for record in table.records:
        for slot in record:
            columns[slot.column] += slot.parts if slot.columns == 1 else []
    for column, parts in sorted(columns.items()):
        if parts:
            cells = [Cell(start=0, end=0, column=column + 1)]
            yield Placed(Passage("", "table-row", table=0, cells=cells), parts)


def _cell_text(slot: Slot, table: Table) -> str:
    """A small figure passes for a note's mark if a large space follows it. Its column tells."""
    text = unwrap(slot.parts)
    if text.isdigit() and not text.isdecimal():
        others = (one for row in table.records for one in row if one.column == slot.column)
        if slot.column and sum(one.is_figure for one in others) > 1:
            return unicodedata.normalize("NFKC", text)
    return text


def _rows(table: Table) -> Iterator[Placed]:
    for number, record in enumerate(table.records):
        text, cells = join_row(
            GridCell(_cell_text(slot, table), slot.column + 1, slot.columns, slot.rows)
            for slot in record
        )
        passage = Passage(text, "table-row", table=0, header=number < table.headers, cells=cells)
        yield Placed(passage, [part for slot in record for part in slot.parts])


def compacted(records: Sequence[Record]) -> list[Record]:
    """Without the rows and columns in which no cell begins."""
    rows = [number for number, record in enumerate(records) if record]
    columns = sorted({slot.column for record in records for slot in record})
    for place, number in enumerate(rows):
        for slot in records[number]:
            start, end = bisect_left(columns, slot.column), bisect_left(columns, slot.end)
            slot.column, slot.columns = start, end - start
            slot.rows = bisect_left(rows, number + slot.rows) - place
    return [records[number] for number in rows]
