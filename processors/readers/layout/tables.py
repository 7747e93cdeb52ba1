"""Tables, ruled or not, as rows that read across. An empty cell keeps its place."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..common.items import Passage
from ..common.rows import GridCell, join_row
from .fragments import Fragment, Placed, Row, Ruling, enclose, rows_of
from .words import unwrap

#: A page with more lines than this is a plan or a map, in which grids are costly and meaningless.
MOST_RULES = 1500

_FIGURE = re.compile(r"[^\w]*\d[\d\W]*")

#: A row's fragments, by column.
Cells = dict[int, list[Fragment]]


def lift_ruled(
    fragments: list[Fragment], across: Sequence[Ruling], down: Sequence[Ruling], size: float
) -> list[Fragment]:
    """Replace the text of each ruled table with one fragment that holds the table's rows."""
    if len(across) + len(down) > MOST_RULES:
        return fragments
    for xs, ys in _grids(across, down, size):
        inside: list[Fragment] = []
        outside: list[Fragment] = []
        bands: defaultdict[int, list[Fragment]] = defaultdict(list)
        for part in fragments:
            middle = part.base - 0.3 * part.size
            if ys[0] < middle < ys[-1] and xs[0] - size < part.left < xs[-1] and not part.table:
                inside.append(part)
                bands[bisect(ys, middle)].append(part)
            else:
                outside.append(part)
        _keep_spanning_cells(bands, ys, across)
        records = [cells for band in sorted(bands) for cells in _records(bands[band], xs)]
        if sum(len(cells) > 1 for cells in records) > 1:
            box = enclose([part.box for part in inside])
            table = Fragment(xs[0], xs[-1], ys[0] + size, size, "", box, table=_passages(records))
            fragments = [*outside, table]
    return fragments


def join_rules(rules: Sequence[Ruling], size: float) -> list[Ruling]:
    """Whole lines from the pieces that are drawn cell by cell, in order of position."""
    slack = size / 4
    lines: list[list[Ruling]] = []
    for rule in sorted(set(rules)):
        if lines and rule.at - lines[-1][0].at < slack:
            lines[-1].append(rule)
        else:
            lines.append([rule])
    joined: list[Ruling] = []
    for line in lines:
        (start, end), *rest = sorted([rule[1:] for rule in line])
        for next_start, next_end in rest:
            if next_start > end + slack:
                joined.append(Ruling(line[0].at, start, end))
                start = next_start
            end = max(end, next_end)
        joined.append(Ruling(line[0].at, start, end))
    return [rule for rule in joined if rule.end - rule.start > size]


def _grids(
    across: Sequence[Ruling], down: Sequence[Ruling], size: float
) -> Iterator[tuple[list[float], list[float]]]:
    """The column and row boundaries of each group of lines that cross."""
    slack = size / 3
    levels = [rule.at for rule in across]
    groups: list[tuple[set[Ruling], set[float]]] = []
    for upright in down:
        reach = across[bisect(levels, upright.start - slack) : bisect(levels, upright.end + slack)]
        crossed = {rule for rule in reach if rule.start - slack < upright.at < rule.end + slack}
        if not crossed:
            continue
        xs = {upright.at}
        for group in [group for group in groups if not crossed.isdisjoint(group[0])]:
            groups.remove(group)
            crossed |= group[0]
            xs |= group[1]
        groups.append((crossed, xs))
    for crossed, xs in groups:
        left, right = min(rule.start for rule in crossed), max(rule.end for rule in crossed)
        inner = sorted(x for x in xs if left + size < x < right - size)
        ys = sorted({rule.at for rule in crossed})
        if inner and len(ys) > 2:
            yield [left, *inner, right], ys


def _keep_spanning_cells(
    bands: dict[int, list[Fragment]], ys: list[float], across: Sequence[Ruling]
) -> None:
    """Move a line up to the row where its sentence began, if no rule parts the two."""
    began: list[tuple[Fragment, int]] = []
    for band in sorted(bands):
        above, began = began, []
        for part in sorted(bands[band], key=lambda part: part.base):
            home = band
            for line, origin in above + began if part.text[0].islower() else []:
                is_next = 0 < part.base - line.base < 1.5 * part.size and _is_under(line, part)
                if is_next and origin < band and not _is_ruled(across, ys[band - 1], part):
                    home = origin
            if home != band:
                bands[band].remove(part)
                bands[home].append(part)
            began.append((part, home))


def _is_ruled(across: Sequence[Ruling], y: float, part: Fragment) -> bool:
    return any(rule.at == y and rule.start < part.left + 2 < rule.end for rule in across)


def _records(band: list[Fragment], xs: list[float]) -> list[Cells]:
    """What lies between two rules: one row whose cells wrap, or several rows of figures."""
    columns: Cells = defaultdict(list)
    for part in band:
        columns[bisect(xs, part.left + 0.4 * part.size)].append(part)
    if len(columns) == len(band):
        return [columns] if band else []
    stacks = {column: rows_of(parts) for column, parts in columns.items()}
    figures = [
        [row[0].base for row in stack if _FIGURE.fullmatch(row[-1].text)]
        for stack in stacks.values()
    ]
    bases = max(figures, key=len)
    if len(bases) < 2 or len(stacks[min(stacks)]) < len(bases):
        bases = []
    limits = [(above + below) / 2 for above, below in pairwise(bases)]
    records: list[Cells] = [defaultdict(list) for _ in range(len(limits) + 1)]
    for column, stack in stacks.items():
        for row in stack:
            records[bisect(limits, row[0].base)][column] += row
    return records


def unruled(rows: list[Row]) -> list[Placed]:
    """Rows that only white space divides."""
    edges = _edges(rows)
    records: list[Cells] = []
    above = rows[0]
    for row in rows:
        if records and wraps(above, row):
            for part in row:
                next(cell for cell in records[-1].values() if _is_under(cell[-1], part)).append(
                    part
                )
        else:
            records.append({})
            column = -1
            for part in row:
                at = bisect(edges, min(part.left + 2 * part.size, (part.left + part.right) / 2))
                column = column + 1 if len(row) > len(edges) else max(column + 1, at)
                records[-1][column] = [part]
        above = row
    return _passages(records)


def _edges(rows: list[Row]) -> list[float]:
    """Where columns part: in the gaps that run down through all the fullest rows."""
    most = max(map(len, rows))
    fullest = [row for row in rows if len(row) == most]
    (_, reach), *rest = sorted([(part.left, part.right) for row in fullest for part in row])
    edges: list[float] = []
    for left, right in rest:
        if left > reach:
            edges.append((reach + left) / 2)
        reach = max(reach, right)
    if len(edges) >= most - 1:
        return edges
    return [(before.right + after.left) / 2 for before, after in pairwise(fullest[-1])]


def wraps(above: Row, row: Row) -> bool:
    """Whether a row only holds the next lines of cells that began above it."""
    if not 0 < row[0].base - above[0].base < 1.5 * row[0].size:
        return False
    is_indented = row[0].left > above[0].right or len(above) == 1
    for part in row:
        over = next((cell for cell in above if _is_under(cell, part)), None)
        if over is None or over.right - over.left < 5 * over.size or " " not in over.text.strip():
            return False
        if part.table or _FIGURE.fullmatch(over.text) or _FIGURE.fullmatch(part.text):
            return False
        if not (is_indented or part.text[0].islower()):
            return False
    return True


def _is_under(cell: Fragment, part: Fragment) -> bool:
    return cell.left - cell.size < part.left < min(cell.right, cell.left + 4 * cell.size)


def _passages(records: list[Cells]) -> list[Placed]:
    columns = sorted({column for cells in records for column in cells})
    places = {column: place for place, column in enumerate(columns, 1)}
    placed: list[Placed] = []
    for number, record in enumerate(records):
        text, cells = join_row(GridCell(unwrap(record[at]), places[at]) for at in record)
        parts = [part for column in sorted(record) for part in record[column]]
        header = not number and len(records) > 1
        passage = Passage(text, "table-row", table=0 if number else 1, header=header, cells=cells)
        placed.append(Placed(passage, parts))
    return placed
