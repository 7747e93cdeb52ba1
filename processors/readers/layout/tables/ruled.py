"""Tables whose cells are boxed in by lines."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ..fragments import Fragment, Lens, rows_of
from ..rulings import Ruling, between, is_ruled
from .aligned import aligned
from .headers import count_headers
from .table import Record, Slot, Table, compacted, is_amount, is_figure
from .verdicts import has_substance

#: A page with more lines than this is a plan or a map, in which grids are costly and meaningless.
MOST_RULINGS = 1500

_BASE = attrgetter("base")

#: The fragments in each square of a grid, by its row and column.
Squares = dict[tuple[int, int], list[Fragment]]


class Grid(NamedTuple):
    """The edges of the columns and the rows that some crossing lines make."""

    xs: list[float]
    ys: list[float]


def ruled(
    fragments: list[Fragment],
    across: Sequence[Ruling],
    down: Sequence[Ruling],
    size: float,
    lens: Lens | None,
) -> Iterator[Table]:
    if len(across) < 2 or len(across) + len(down) > MOST_RULINGS:
        return
    for grid in _grids(across, down, size):
        grid = _with_header(grid, fragments, size)
        squares = _squares(fragments, grid)
        inside = [part for parts in squares.values() for part in parts]
        if len(squares) < 3:
            continue
        if _holds_several(squares):
            is_exact = all(len(row) == 1 for parts in squares.values() for row in rows_of(parts))
            edges = grid.xs if is_exact else ()
            table = replace(aligned(rows_of(inside), across, lens, edges), parts=inside)
        else:
            records = compacted(_records(squares, grid, across, down, size))
            table = Table(records, count_headers(records), inside)
        if _is_part_of_rows(table, fragments):
            continue
        if _is_filled(table) and has_substance(table) and not (lens and lens.is_figure(table.box)):
            taken = set(inside)
            fragments = [part for part in fragments if part not in taken]
            yield table


def _grids(across: Sequence[Ruling], down: Sequence[Ruling], size: float) -> Iterator[Grid]:
    slack = size / 4
    groups: list[tuple[set[Ruling], list[Ruling]]] = []
    for upright in down:
        # Typeset tables leave a little room between their upright lines and those across.
        reach = between(across, upright.start - 2 * slack, upright.end + 2 * slack)
        crossed = {one for one in reach if one.start - slack < upright.at < one.end + slack}
        if not crossed:
            continue
        uprights = [upright]
        for group in [group for group in groups if not crossed.isdisjoint(group[0])]:
            groups.remove(group)
            crossed |= group[0]
            uprights += group[1]
        groups.append((crossed, uprights))
    for crossed, uprights in groups:
        xs, ys = _edges(uprights, crossed, size), _edges(crossed, uprights, size)
        if len(xs) > 2 and len(ys) > 2:
            yield Grid(xs, ys)


def _edges(lines: Collection[Ruling], crossing: Collection[Ruling], size: float) -> list[float]:
    """Where the lines lie, and where those that cross them end: a grid may have no frame."""
    low, high = min(one.start for one in crossing), max(one.end for one in crossing)
    edges = sorted({one.at for one in lines})
    return [low] * (low < edges[0] - size) + edges + [high] * (high > edges[-1] + size)


def _with_header(grid: Grid, fragments: list[Fragment], size: float) -> Grid:
    """The upright lines may begin below the names of the columns."""
    xs, ys = grid
    top = ys[0] - 2.2 * size
    above = [p for p in fragments if top < p.base < ys[0] and xs[0] < p.right and p.left < xs[-1]]
    places = [(bisect(xs, part.left + 1), bisect(xs, part.right - 1)) for part in above]
    is_named = len(set(places)) >= max(2, len(xs) - 2) and all(a == b for a, b in places)
    return Grid(xs, [top - 0.3 * size, *ys]) if is_named else grid


def _squares(fragments: list[Fragment], grid: Grid) -> Squares:
    xs, ys = grid
    squares: Squares = defaultdict(list)
    for part in fragments:
        middle, start = part.base - 0.3 * part.size, part.left + 0.4 * part.size
        if ys[0] < middle < ys[-1] and xs[0] < start < xs[-1]:
            squares[bisect(ys, middle) - 1, bisect(xs, start) - 1].append(part)
    return dict(squares)


def _holds_several(squares: Squares) -> bool:
    """Whether the lines only box in groups of rows or columns, which white space then divides."""
    lines = {place: rows_of(parts) for place, parts in squares.items() if len(parts) > 1}
    amounts = [
        sum(is_amount(part.text) and part.text.strip() not in "$€£%" for part in parts)
        for parts in squares.values()
    ]
    if sum(count for count in amounts if count > 1) > max(2, sum(amounts) / 4):
        return True
    if len({row for row, _ in squares}) > 3:
        return False
    # With lines round the header only, each line of text that begins afresh is a row.
    fresh = Counter(
        row
        for (row, _), rows in lines.items()
        if len(rows) > 3 and not any(line[0].text[0].islower() for line in rows)
    )
    return max(fresh.values(), default=0) > 1


def _records(
    squares: Squares, grid: Grid, across: Sequence[Ruling], down: Sequence[Ruling], size: float
) -> list[Record]:
    """Squares that no line divides are one cell, unless each has a text of its own."""
    xs, ys = grid
    records: list[Record] = [[] for _ in ys[1:]]
    inner = between(across, ys[0] + 1, ys[-1] - 1)
    taken: set[tuple[int, int]] = set()
    for row, (top, bottom) in enumerate(pairwise(ys)):
        # With no upright line in it, a row of several texts has each in its own column.
        is_open = sum((row, at) in squares for at in range(len(xs))) > 1 and not is_ruled(
            down, xs[0] + 1, xs[-1] - 1, (top + bottom) / 2
        )
        for column in range(len(xs) - 1):
            if (row, column) in taken:
                continue
            slot = Slot(list(squares.get((row, column), ())), column)
            while slot.end < len(xs) - 1 and (row, slot.end) not in taken:
                x, more = xs[slot.end], squares.get((row, slot.end), [])
                if is_ruled(down, x - 0.1, x + 0.1, (top + bottom) / 2) or (
                    (is_open or (more and slot.parts)) and all(p.right < x for p in slot.parts)
                ):
                    break
                slot.parts += more
                slot.columns += 1
            middle = (xs[column] + xs[slot.end]) / 2
            while (below := row + slot.rows) < len(records):
                places = [(below, at) for at in range(column, slot.end)]
                more = [part for place in places for part in squares.get(place, ())]
                y = ys[below]
                if is_ruled(across, y - 0.1, y + 0.1, middle) or not taken.isdisjoint(places):
                    break
                is_boxed = sum(one.start < middle < one.end for one in inner) > 1
                if more and slot.parts and not _runs_on(slot.parts, more, is_boxed):
                    break
                taken.update(places)
                slot.parts += more
                slot.rows += 1
            taken.update((row, at) for at in range(column, slot.end))
            if slot.parts:
                if len(slot.parts) > 1:
                    slot.parts = [part for line in rows_of(slot.parts) for part in line]
                records[row].append(slot)
    return records


def _runs_on(above: list[Fragment], below: list[Fragment], is_boxed: bool) -> bool:
    """A column that has lines between some of its rows needs one to end a cell."""
    last, first = max(above, key=_BASE), min(below, key=_BASE)
    reach = 4 if is_boxed else 2 if first.text[0].islower() else 1.35
    return first.base - last.base < reach * first.size and not is_figure(last.text)


def _is_part_of_rows(table: Table, fragments: list[Fragment]) -> bool:
    """Lines may box in only some columns of figures, and leave out those to their left."""
    body = table.records[table.headers :]
    if not all(slot.is_figure for record in body for slot in record):
        return False
    firsts = [record[0].parts[0] for record in body]
    return bool(firsts) and all(
        any(
            abs(part.base - first.base) < first.size / 2 and part.right < first.left
            for part in fragments
            if is_amount(part.text)
        )
        for first in firsts
    )


def _is_filled(table: Table) -> bool:
    """A chart's grid has only a few labels in it. A blank form still has its headers."""
    records, width = table.records, table.width
    if len(records) < 2 or width < 2:
        return False
    covered = sum(slot.columns * slot.rows for record in records for slot in record)
    is_headed = sum(slot.columns for slot in records[0] if not slot.is_figure) == width
    return any(len(record) > 1 for record in records) and (
        covered > 0.6 * width * len(records) or is_headed
    )
