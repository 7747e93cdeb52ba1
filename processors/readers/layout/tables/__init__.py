"""Finding a page's tables. Where the rules are unsure, a model is asked if there is one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from ..fragments import Fragment, Lens, Row, holds, rows_of
from ..rulings import Ruling
from .aligned import aligned
from .runs import runs
from .table import Slot, Table, has_amount

#: How well the cells of a table line up, and how many of them are filled: each from 0 to 1.
NEAT, FULL = 0.85, 0.55


def unruled(
    regions: Sequence[list[Row]], across: Sequence[Ruling], lens: Lens | None
) -> list[Table]:
    """A lone row is among them, since it may be the end of a table on the page before."""
    found: list[Table] = []
    doubted: list[Table] = []
    lone: list[Table] = []
    for table in (aligned(run, across, lens) for region in regions for run in runs(region)):
        if len(table.records) == 1:
            lone += [table] * has_amount(table.records[0])
        elif _is_possible(table):
            (found if _is_evident(table) else doubted).append(table)
    if not (found or doubted or across[1:]):
        return lone
    parts = [part for rows in regions for row in rows for part in row if not part.table]
    if lens and (doubted or _may_hide_one(parts, found, across)):
        for zone in lens.tables():
            found = _with_zone(
                found, [part for part in parts if holds(zone, part.box)], across, lens
            )
        # Pixels alone show only the plainer tables.
        doubted = [table for table in doubted if table.parts[0].kind == "ocr"]
    taken = {part for table in found for part in table.parts}
    found += [one for one in doubted if _is_likely(one) and taken.isdisjoint(one.parts)]
    found = [table for table in found if not (lens and lens.is_figure(table.box))]
    return found + [table for table in lone if taken.isdisjoint(table.parts)]


def _with_zone(
    found: list[Table], inside: list[Fragment], across: Sequence[Ruling], lens: Lens
) -> list[Table]:
    """What the rules are sure of stands, unless it is a small part of something larger."""
    shared = [len(set(table.parts).intersection(inside)) for table in found]
    if 2 * sum(shared) >= len(inside):
        return found
    table = aligned(rows_of(inside), across, lens)._replace(parts=inside)
    if sum(len(record) > 1 for record in table.records) < 2 or _is_contents(table):
        return found
    return [*(one for one, count in zip(found, shared, strict=True) if not count), table]


def _may_hide_one(parts: list[Fragment], found: list[Table], across: Sequence[Ruling]) -> bool:
    """Cells of running text pass for columns of prose, but lines drawn across them give cause."""
    long = [ruling for ruling in across if ruling.end - ruling.start > 100]
    if len(long) < 2:
        return False
    count, taken = 0, {part for table in found for part in table.parts}
    for row in rows_of(
        part
        for part in parts
        if part.base > long[0].at and len(part.text) > 3 and part not in taken
    ):
        spanning = sum(one.start < row[0].right and row[-1].left < one.end for one in long)
        count += len(row) > 1 and spanning + len(row) > 4
    return count > 2


def _columns(table: Table) -> Iterator[list[Slot]]:
    columns: dict[int, list[Slot]] = {}
    for record in table.records[table.headers * (len(table.records) > 4) :]:
        for slot in record if len(record) > 1 else ():
            columns.setdefault(slot.column, []).append(slot)
    yield from (columns[column] for column in sorted(columns))


def _neatness(table: Table) -> float:
    """The share of the values that have an edge or a centre in line with most of their column."""
    neat = total = 0
    for slots in list(_columns(table))[1:]:
        parts = [slot.parts[0] for slot in slots]
        edges = zip(*[(p.left, p.right, (p.left + p.right) / 2) for p in parts], strict=True)
        slack = 0.6 * parts[0].size
        counts = (sum(abs(x - usual) < slack for x in xs) for xs in edges for usual in [median(xs)])
        neat += max(counts) - 1
        total += max(len(parts) - 1, 0.5)
    return neat / total if total else 0


def _fullness(table: Table) -> float:
    records = [record for record in table.records if len(record) > 1]
    covered = sum(slot.columns for record in records for slot in record)
    return covered / (table.width * len(records)) if records else 0


def _is_contents(table: Table) -> bool:
    """Titles, each with the number of its page."""
    ends = [record[-1].parts[-1].text.strip() for record in table.records if len(record) > 1]
    pages = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    return (
        not table.headers
        and table.width < 4
        and len(pages) > max(2, 0.6 * len(ends))
        and sum(a > b for a, b in pairwise(pages)) <= len(pages) // 10
        and sum(len(part.text) for part in table.parts) > 12 * len(ends)
    )


def _is_possible(table: Table) -> bool:
    has_words = any(not slot.is_figure for record in table.records for slot in record)
    is_short = len(table.records) == 2 and table.headers == 1
    return (
        table.width > 1
        and (has_words or _fullness(table) > 0.95)
        and _fullness(table) > 0.4
        and (is_short or _neatness(table) > 0.5)
        and not _is_contents(table)
    )


def _is_likely(table: Table) -> bool:
    has_words = any(not slot.is_figure for record in table.records for slot in record)
    return has_words and _fullness(table) > 0.7 and _neatness(table) > NEAT


def _is_evident(table: Table) -> bool:
    body = [record for record in table.records[table.headers :] if len(record) > 1]
    labelled = sum(has_amount(record) and not all(s.is_figure for s in record) for record in body)
    is_headed = table.headers > 0 and table.width > 2
    return (
        (labelled > 2 or (labelled > 1 and table.width > 2) or (is_headed and len(body) > 2))
        and _fullness(table) > FULL
        and _neatness(table) > NEAT
    )
