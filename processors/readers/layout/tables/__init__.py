"""Finding a page's tables. Where the rules are unsure, a model is asked if there is one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ....language.markers import ends_clause
from ..fragments import Fragment, Lens, Row, holds, rows_of
from ..kinds import CAPTION
from ..rulings import Ruling, between
from .aligned import aligned
from .overhead import overhead
from .runs import runs
from .table import Table, by_column, has_amount
from .verdicts import (
    WORD,
    has_substance,
    has_underlined_names,
    is_evident,
    is_likely,
    is_possible,
    is_worth_asking,
)


def unruled(
    regions: Sequence[list[Row]], across: Sequence[Ruling], lens: Lens | None
) -> list[Table]:
    """A lone row is among them, since it may belong to a table on the next page or the last."""
    found: list[Table] = []
    doubted: list[Table] = []
    lone: list[Table] = []
    wholes = (aligned(run, across, lens) for region in regions for run in runs(region))
    for table in (table for whole in wholes for table in _side_by_side(whole, across, lens)):
        if len(table.records) == 1:
            lone += [table] * (has_amount(table.records[0]) or table.headers)
        elif not is_possible(table):
            continue
        elif is_evident(table):
            found.append(table)
        elif is_likely(table) and has_underlined_names(table, across):
            found.append(replace(table, headers=table.headers or 1))
        else:
            doubted.append(table)
    if not (found or doubted or lone or across[1:]):
        return []
    parts = [part for rows in regions for row in rows for part in row if not part.table]
    for table in [one for one in found if has_amount(one.records[-1])]:
        taken = {part for one in found for part in one.parts}
        if head := overhead(table, [part for part in parts if part not in taken]):
            grown = _with_zone(found, head + table.parts, across, lens)
            found = grown if _names(grown) >= _names(found) else found
    taken = {part for table in found for part in table.parts}
    doubted = [table for table in doubted if taken.isdisjoint(table.parts)]
    bold = [part for part in parts if part.bold]
    doubted = [table for table in doubted if not _is_stray(table, parts, across)]
    if lens and (
        any(map(is_worth_asking, doubted))
        or any(_may_lack_header(table, parts) for table in found)
        or any(
            table.width > 2 and not table.headers and _may_lack_header(table, bold)
            for table in lone
        )
        or _may_hide_one(parts, found, across)
    ):
        zones = lens.tables()
        for zone in zones:
            inside = [part for part in parts if holds(zone, part.box)]
            found = _with_zone(found, inside, across, lens)
        # In a scan, the model sees only the plainer tables.
        doubted = [
            table
            for table in doubted
            if table.parts[0].kind == "ocr" or any(holds(zone, table.box) for zone in zones)
        ]
    taken = {part for table in found for part in table.parts}
    found += [table for table in doubted if is_likely(table) and taken.isdisjoint(table.parts)]
    found = [table for table in found if not (lens and lens.is_figure(table.box))]
    return found + [table for table in lone if taken.isdisjoint(table.parts)]


def _names(tables: list[Table]) -> int:
    """How many header cells name one column each."""
    heads = (record for table in tables for record in table.records[: table.headers])
    return sum(slot.columns == 1 for record in heads for slot in record)


def _side_by_side(table: Table, across: Sequence[Ruling], lens: Lens | None) -> list[Table]:
    """Names and their amounts, then a wider gap, then other names and theirs, are two tables."""
    columns = by_column(table.records[table.headers :]) if table.width > 3 else []
    are_amounts = [2 * sum(slot.is_amount for slot in slots) > len(slots) for slots in columns]
    gaps = [
        (min(slot.parts[0].left for slot in after), max(slot.parts[0].right for slot in before))
        for before, after in pairwise(columns)
    ]
    widths = [left - right for left, right in gaps]
    at = widths.index(max(widths)) + 1 if len(columns) > 3 else 0
    if at < 2 or are_amounts[0] or are_amounts[at - 1 : at + 1] != [True, False]:
        return [table]
    if 2 * sum(bool(WORD.search(slot.parts[0].text)) for slot in columns[at]) <= len(columns[at]):
        return [table]
    is_even = len(columns[0]) == len(columns[at])
    if not any(are_amounts[at:]) or (is_even and max(widths) < 1.5 * sorted(widths)[-2]):
        return [table]
    middle = sum(gaps[at - 1]) / 2
    sides = (
        [p for p in table.parts if p.left < middle],
        [p for p in table.parts if p.left >= middle],
    )
    return [replace(aligned(rows_of(side), across, lens), parts=side) for side in sides]


def _is_stray(table: Table, parts: list[Fragment], across: Sequence[Ruling]) -> bool:
    """Two pairs of phrases in a page of text, with no header or line to make a table of them."""
    top, bottom = table.parts[0].base, table.parts[-1].base
    reach = 2 * table.parts[0].size
    return (
        len(table.records) == table.width == 2
        and len(parts) > 3 * len(table.parts)
        and not (table.headers or any(map(has_amount, table.records)))
        and not between(across, top - reach, bottom + reach)
    )


def _with_zone(
    found: list[Table], inside: list[Fragment], across: Sequence[Ruling], lens: Lens | None
) -> list[Table]:
    """What the rules are sure of stands, unless the model sees it as part of one larger table."""
    rows = rows_of(inside)
    captions = [row[0].base for row in rows if CAPTION.match(row[0].text)]
    if captions and captions[0] > rows[1 % len(rows)][0].base:
        inside = [part for part in inside if part.base < captions[0] - 1]
    elif captions:
        inside = [part for part in inside if part.base > captions[0] + 1]
    zone = set(inside)
    met = [table for table in found if not zone.isdisjoint(table.parts)]
    if not inside or any(not zone.issuperset(table.parts) for table in met):
        return found
    table = replace(aligned(rows_of(inside), across, lens), parts=inside)
    headed = [one for one in met if one.headers]
    if headed and (len(headed) > 1 or 2 * len(headed[0].parts) > len(inside)):
        # All that it may add then is more of the header.
        own = headed[0]
        if len(table.records) - table.headers != len(own.records) - own.headers:
            return found
    if sum(len(record) > 1 for record in table.records) < 2 or not has_substance(table):
        return found
    return [*(one for one in found if one not in met), table]


def _may_lack_header(table: Table, parts: list[Fragment]) -> bool:
    """Whether a line that is no sentence stands just over the table's values."""
    first = table.records[0][-1].parts[0]
    taken = set(table.parts)
    return any(
        0 < first.base - part.base < 2.2 * first.size
        and part.left < first.right
        and first.left < part.right
        and not ends_clause(part.text)
        and part not in taken
        for part in parts
    )


def _may_hide_one(parts: list[Fragment], found: list[Table], across: Sequence[Ruling]) -> bool:
    """Cells of running text pass for columns of prose, but lines of one length across them give
    cause. Two such lines round two columns are only a page's frame."""
    alike: defaultdict[tuple[int, int], list[Ruling]] = defaultdict(list)
    for ruling in across:
        if ruling.end - ruling.start > 100:
            like = alike[round(ruling.start / 10), round(ruling.end / 10)]
            # Lines with no text between them are one double line.
            if not like or any(like[-1].at < part.base < ruling.at for part in parts):
                like.append(ruling)
    taken = {part for table in found for part in table.parts}
    for first, *rest in [rulings for rulings in alike.values() if rulings[1:]]:
        rows = rows_of(
            part
            for part in parts
            if first.at < part.base < rest[-1].at
            and first.start - 5 < part.left < first.end
            and part not in taken
            and WORD.search(part.text)
        )
        # The bars of long fractions are such lines too.
        rows = [row for row in rows if not any("=" in part.text for part in row)]
        if sum(len(row) > 1 and len(row) + len(rest) > 3 for row in rows) > 1:
            return True
    return False
