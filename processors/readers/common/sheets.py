"""The tables on a sheet, which may stand under titles, above each other or side by side."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from .headers import SAMPLE, Row, are_labels, count_headers, figure_columns, is_figure
from .items import Passage
from .tables import passages

#: How many lines of titles and particulars may stand on a header, with no empty row between.
_PREAMBLE = 10
#: Two tables are seldom both of exactly the same length, if it is more rows than this.
_BY_CHANCE = 20
_CODE = re.compile(r"[\d@]")
_NAME = re.compile(r"[A-Z][a-z]|Q\d")


class Area(NamedTuple):
    """Cells that are merged, or a table that the workbook itself defines."""

    rows: range
    columns: range
    headers: int = 0


def merged(rows: dict[int, Row], merges: Iterable[Area]) -> list[Row]:
    """The rows in order, with their spans, and without the values that a merged cell covers."""
    numbers = sorted(rows)
    for area in merges:
        inside = numbers[
            bisect_left(numbers, area.rows.start) : bisect_left(numbers, area.rows.stop)
        ]
        for number in inside:
            cells = [
                cell._replace(columns=len(area.columns), rows=len(area.rows))
                if cell.column in area.columns
                else cell
                for cell in rows[number].cells
                if cell.column not in area.columns
                or (number, cell.column) == (area.rows.start, area.columns.start)
            ]
            rows[number] = rows[number]._replace(cells=cells)
    return [rows[number] for number in numbers if rows[number].cells]


def tables(
    rows: Sequence[Row], defined: Sequence[Area] = (), hidden: Container[int] = ()
) -> Iterator[tuple[int, Passage]]:
    """Each passage after its row's number, one table after another.

    A row whose number is skipped is empty, and cells span such numbers too. `hidden` are the
    columns that were left out, which unlike empty ones part nothing.
    """
    for region in _regions(rows, defined, hidden):
        yield from _passages(region, defined)


def _regions(
    rows: Sequence[Row], defined: Sequence[Area], hidden: Container[int]
) -> Iterator[Sequence[Row]]:
    """Cut the sheet down and across, until each part is one table with its titles and notes."""
    if len(parts := _side_by_side(rows, defined, hidden)) == 1:
        parts = _stacked(rows, defined)
    if len(parts) > 1:
        yield from (region for part in parts for region in _regions(part, defined, hidden))
    elif rows:
        yield rows


def _side_by_side(
    rows: Sequence[Row], defined: Sequence[Area], hidden: Container[int]
) -> list[Sequence[Row]]:
    """An empty column parts two tables if the second has names of its own. Else it is spacing."""
    wide = [row for row in rows if len(row.cells) > 1]
    used = {cell.column for row in wide for cell in row.cells}
    used.update(
        column
        for row in wide
        for cell in row.cells
        if cell.columns > 1
        for column in range(cell.column, cell.column + cell.columns)
    )
    columns = sorted(used)
    for place, (end, start) in enumerate(pairwise(columns), 1):
        is_defined = any(
            area.columns.start == start and all(row.number in area.rows for row in wide[:2])
            for area in defined
        )
        is_gap = any(column not in hidden for column in range(end + 1, start))
        if not (is_defined or (is_gap and 2 <= place <= len(columns) - 2)):
            continue
        left, right = _within(rows, range(start)), _within(rows, range(start, 2**31))
        if right and (is_defined or _stand_apart(left, right, start)):
            return [left, right]
    return [rows]


def _within(rows: Sequence[Row], columns: range) -> list[Row]:
    parts = (row._replace(cells=[c for c in row.cells if c.column in columns]) for row in rows)
    return [row for row in parts if row.cells]


def _stand_apart(left: Sequence[Row], right: Sequence[Row], start: int) -> bool:
    ours, theirs = ([row for row in side if len(row.cells) > 1][:SAMPLE] for side in (left, right))
    if not ours or len(theirs) < 2:
        return False
    if len(left) > _BY_CHANCE and [row.number for row in left] == [row.number for row in right]:
        return False
    names = [row.cells[0].text for row in theirs[1:] if row.cells[0].column == start]
    are_names = 2 * sum(not is_figure(name) and len(name) > 1 for name in names) > len(names)
    is_level = ours[0].number == theirs[0].number
    return are_names or not is_level or ours[0].cells[0].text == theirs[0].cells[0].text


def _stacked(rows: Sequence[Row], defined: Sequence[Area]) -> list[Sequence[Row]]:
    """A table begins with a header of its own, or with the titles above that."""
    starts, first, last = [0], None, 0
    for place, row in enumerate(rows):
        if len(row.cells) < 2:
            continue
        if first is None:
            first = place
        elif _begins_table(rows, first, last, place, defined):
            title = place - 1 if place - 1 > last and _is_apart(rows, last, place - 1) else place
            while last + 1 < title < place and not _is_apart(rows, title - 1, title):
                title -= 1
            starts.append(title)
            first = place
        last = place
    return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def _is_apart(rows: Sequence[Row], one: int, other: int) -> bool:
    """Whether an empty row lies between two places."""
    return rows[other].number - rows[one].number > other - one


def _begins_table(
    rows: Sequence[Row], first: int, last: int, place: int, defined: Sequence[Area]
) -> bool:
    """`first` and `last` are the places of the table so far, as far as it has several columns."""
    row, previous = rows[place], rows[last]
    for area in defined:
        if row.number in area.rows and any(cell.column in area.columns for cell in row.cells):
            # Names over groups of columns stand above what the workbook defines.
            is_named = first == last and any(cell.columns > 1 for cell in previous.cells)
            return previous.number not in area.rows and not is_named
    is_apart = _is_apart(rows, last, place)
    ends_figures = is_figure(previous.cells[-1].text) and not is_figure(row.cells[-1].text)
    turns_bold = row.is_bold and not previous.is_bold
    if not (is_apart or turns_bold or ends_figures or place - first < _PREAMBLE):
        return False
    above, below = rows[first : min(last + 1, first + SAMPLE)], rows[place + 1 : place + SAMPLE]
    below = list(takewhile(lambda one: len(one.cells) > 1, below)) or below
    if not below or not are_labels(row, below):
        return is_apart and _columns([row]).isdisjoint(_columns(above))
    is_wider = len(row.cells) > 2 and all(len(one.cells) <= 2 for one in above)
    if is_wider and row.cells[0].column == min(_columns(above)) and (is_apart or _are_pairs(above)):
        return True
    words = {cell.column for cell in row.cells if not is_figure(cell.text)}
    were_figures = words & figure_columns(above[1:] or above)
    stands_out = turns_bold and not below[0].is_bold
    if not is_apart:
        # Words such as `n/a` and `TBD` stand in for figures, and name nothing.
        names = {c.text for c in row.cells if c.column in were_figures and _NAME.match(c.text)}
        is_renamed = len(names) == len(were_figures) > 1 and were_figures & figure_columns(below)
        return bool(were_figures and (stands_out or is_renamed))
    if first == last and are_labels(previous, [row]) and _columns([row]) <= _columns(above):
        return False  # An empty row under a header.
    periods = {cell.text for cell in row.cells[1:] if is_figure(cell.text)}
    return bool(
        stands_out
        or were_figures
        or words & figure_columns(below)
        or len(periods) > 1
        or not _columns([row]) <= _columns(above)
        or (not _is_apart(rows, place, place + 1) and _heads_words(row, above, below))
    )


def _heads_words(row: Row, above: Sequence[Row], below: Sequence[Row]) -> bool:
    """A table of words alone shows itself by its width, or by a name unlike the values under it."""
    if _columns(below[:1]) == _columns([row]) and all(
        _columns([row]) < _columns([one]) for one in above
    ):
        return True
    coded = [
        {cell.column for cell in one.cells if _CODE.search(cell.text)} for one in (row, *below[:3])
    ]
    return len(coded) > 2 and not coded[0] and bool(coded[1].intersection(*coded[2:]))


def _are_pairs(rows: Sequence[Row]) -> bool:
    """Such as `Account | 1234`, and not a name over a group of columns."""
    return all(row.cells[-1].column - row.cells[0].column < 2 for row in rows)


def _columns(rows: Sequence[Row]) -> set[int]:
    return {cell.column for row in rows for cell in row.cells}


def _passages(rows: Sequence[Row], defined: Sequence[Area]) -> Iterator[tuple[int, Passage]]:
    """Lone cells above the table are its titles, and those set apart below it are notes."""
    start, end = 0, len(rows)
    if wide := [place for place, row in enumerate(rows) if len(row.cells) > 1]:
        start = wide[0] - (wide[0] > 0 and _names_columns(rows[wide[0] - 1], rows[wide[0] :]))
        gaps = (p for p in range(wide[-1] + 1, len(rows)) if _is_apart(rows, p - 1, p))
        end = next(gaps, end)
    body = _closed_up(rows[start:end])
    marked = (
        sum(row.number < area.rows.start + area.headers for row in body[:SAMPLE])
        for area in defined
        if any(row.number == area.rows.start for row in body[:2])
        and body[0].cells[-1].column in area.columns
    )
    headers = next(marked, 0) or count_headers(body, is_expected=bool(wide))
    yield from ((row.number, Passage(row.cells[0].text, "caption")) for row in rows[:start])
    yield from passages(body, headers)
    yield from ((row.number, Passage(row.cells[0].text)) for row in rows[end:])


def _names_columns(row: Row, below: Sequence[Row]) -> bool:
    """A lone cell that is merged over some of the columns, but not the first, is a header."""
    [cell] = row.cells
    is_next = below[0].number == row.number + 1
    return is_next and cell.columns > 1 and cell.column > min(_columns(below[:SAMPLE]))


def _closed_up(rows: Sequence[Row]) -> list[Row]:
    """The rows, with spans that count only them."""
    numbers = [row.number for row in rows]
    return [
        row._replace(
            cells=[
                cell._replace(rows=bisect_left(numbers, row.number + cell.rows) - place)
                for cell in row.cells
            ]
        )
        if any(cell.rows > 1 for cell in row.cells)
        else row
        for place, row in enumerate(rows)
    ]
