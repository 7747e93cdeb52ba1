"""What sheets of every format share. Tables may stand above each other or side by side."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ....schemas.evidence import BlockKind
from ...paging import between, spooled
from ..contract import Reading
from .headers import SAMPLE, are_labels, count_headers, figure_columns, is_figure
from .items import Passage
from .rows import Row
from .tables import columns_of, passages, places_of

#: How many lines of titles and particulars may stand on a header, with no empty row between.
_PREAMBLE = 10
#: Two tables are seldom both of exactly the same length, if it is more rows than this.
_BY_CHANCE = 20
_CODE = re.compile(r"[\d@]")
_NAME = re.compile(r"[A-Z][a-z]|Q\d")
_NUMBER = attrgetter("number")
_ROWS_SPANNED = itemgetter(2)

#: Stands for a page's number, or the count of pages, in a header or footer.
PAGE_NUMBER = "\ufffc"
_PAGE_WORDS = r"p|pg|page|seite|p[aá]g(ina)?|sid[ae]|sivu|stro?a?na|oldal|sayfa|стр(аница)?"
#: `Page 2 of 9`, in the words of the programs' ready-made footers.
_PAGE = (
    rf"(\b({_PAGE_WORDS})[.:]? ?|[第共] ?)?{PAGE_NUMBER}"
    rf"( ?(/|\w{{1,4}}) ?{PAGE_NUMBER}( pages)?)?( ?(页|頁|ページ|페이지))?"
)
_FIELDS = re.compile(f"(?i){_PAGE}|\ufff9.*?\ufffb")
_PAGE_APART = re.compile(f"(?i)^{_PAGE} ?[-–,|] ?| ?[-–,|] ?{_PAGE}$")
_IN_BRACKETS = str.maketrans({"\ufff9": "[", "\ufffb": "]", PAGE_NUMBER: "[number]"})


class Area(NamedTuple):
    """Cells that are merged, or a table that the workbook itself defines."""

    rows: range
    columns: range
    headers: int = 0


def stand_in(field: str) -> str:
    """For a field that is filled in only as a sheet is printed, such as the `date`."""
    return f"\ufff9{field}\ufffb"


def margin(text: str, kind: BlockKind) -> Iterator[Passage]:
    """The lines of a printed header or footer that have words of their own.

    A field among them is named in brackets: without it they would say what was never printed.
    """
    lines = (" ".join(line.split()) for line in text.splitlines())
    said = (line for line in lines if any(map(str.isalnum, _FIELDS.sub("", line))))
    if words := "\n".join(_PAGE_APART.sub("", line) for line in said):
        yield Passage(words.translate(_IN_BRACKETS), kind)


def with_stale_note(reading: Reading, is_stale: bool) -> Reading:
    """For a workbook that has formulas, and was saved without calculating them."""
    note = (
        "The workbook is set to manual calculation, so its formulas' results may be out of date. "
        "Calculate it and save it again."
    )
    return reading.model_copy(update={"notes": [*reading.notes, note]}) if is_stale else reading


def kept(rows: Iterable[Row]) -> Sequence[Row]:
    """Those that have cells, in a file if they are many."""
    return spooled((row for row in rows if row.texts), _weight)


def _weight(row: Row) -> int:
    return 50 + 20 * len(row.texts) + sum(map(len, row.texts))


def merged(rows: Iterable[Row], merges: Iterable[Area]) -> Iterator[Row]:
    """The rows, which are in order, with their spans and without what a merged cell covers."""
    coming = sorted(merges, key=lambda area: -area.rows.start)
    across: list[Area] = []
    for row in rows:
        while coming and coming[-1].rows.start <= row.number:
            across.append(coming.pop())
        across = across and [area for area in across if row.number in area.rows]
        cells = row.cells if across else []
        for area in across:
            cells = [
                cell._replace(columns=len(area.columns), rows=len(area.rows))
                if cell.column in area.columns
                else cell
                for cell in cells
                if cell.column not in area.columns
                or (row.number, cell.column) == (area.rows.start, area.columns.start)
            ]
        yield row.with_cells(cells) if across else row


def tables(
    rows: Sequence[Row],
    defined: Sequence[Area] = (),
    hidden: Container[int] = (),
    folded: Container[int] = (),
) -> Iterator[tuple[int, Passage]]:
    """Each passage after its row's number, one table after another.

    A row whose number is skipped is empty, and cells span such numbers too. `hidden` are the
    columns that were left out, which unlike empty ones part nothing. `folded` are the rows that
    a filter or a closed group keeps out of view.
    """
    for region in _regions(rows, defined, hidden):
        for number, passage in _passages(region, defined):
            yield number, passage._replace(folded=True) if number in folded else passage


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
    spans = places_of(_wide(rows))
    columns = sorted({at for first, count, _ in spans for at in range(first, first + count)})
    opening = list(islice(_wide(rows), 2))
    for place, (end, start) in enumerate(pairwise(columns), 1):
        is_defined = any(
            area.columns.start == start and all(row.number in area.rows for row in opening)
            for area in defined
        )
        is_gap = any(column not in hidden for column in range(end + 1, start))
        if not (is_defined or (is_gap and 2 <= place <= len(columns) - 2)):
            continue
        left, right = _within(rows, range(start)), _within(rows, range(start, 2**31))
        if right and (is_defined or _stand_apart(left, right, start)):
            return [left, right]
    return [rows]


def _wide(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if len(row.texts) > 1)


def _within(rows: Sequence[Row], columns: range) -> Sequence[Row]:
    return kept(row.with_cells([c for c in row.cells if c.column in columns]) for row in rows)


def _stand_apart(left: Sequence[Row], right: Sequence[Row], start: int) -> bool:
    ours, theirs = (list(islice(_wide(side), SAMPLE)) for side in (left, right))
    if not ours or len(theirs) < 2:
        return False
    pairs = zip(left, right, strict=False)
    if len(left) == len(right) > _BY_CHANCE and all(a.number == b.number for a, b in pairs):
        return False
    names = [row.cells[0].text for row in theirs[1:] if row.cells[0].column == start]
    are_names = 2 * sum(not is_figure(name) and len(name) > 1 for name in names) > len(names)
    is_level = ours[0].number == theirs[0].number
    return are_names or not is_level or ours[0].cells[0].text == theirs[0].cells[0].text


def _stacked(rows: Sequence[Row], defined: Sequence[Area]) -> list[Sequence[Row]]:
    """A table begins with a header of its own, or with the titles above that."""
    starts, first, last, previous = [0], None, 0, None
    for place, row in enumerate(rows):
        if len(row.texts) < 2:
            continue
        if first is None or previous is None:
            first = place
        elif _begins_table(rows, first, (last, previous), (place, row), defined):
            title = place - 1 if place - 1 > last and _is_apart(rows, last, place - 1) else place
            while last + 1 < title < place and not _is_apart(rows, title - 1, title):
                title -= 1
            starts.append(title)
            first = place
        last, previous = place, row
    return [between(rows, start, end) for start, end in pairwise([*starts, len(rows)])]


def _is_apart(rows: Sequence[Row], one: int, other: int) -> bool:
    """Whether an empty row lies between two places."""
    return rows[other].number - rows[one].number > other - one


def _begins_table(
    rows: Sequence[Row],
    first: int,
    before: tuple[int, Row],
    here: tuple[int, Row],
    defined: Sequence[Area],
) -> bool:
    """`first` and `before` bound the table so far, as far as it has several columns."""
    (last, previous), (place, row) = before, here
    for area in defined:
        if row.number in area.rows and any(cell.column in area.columns for cell in row.cells):
            # Names over groups of columns stand above what the workbook defines.
            is_named = first == last and any(cell.columns > 1 for cell in previous.cells)
            return previous.number not in area.rows and not is_named
    is_apart = row.number - previous.number > place - last
    ends_figures = is_figure(previous.texts[-1]) and not is_figure(row.texts[-1])
    turns_bold = row.is_bold and not previous.is_bold
    if not (is_apart or turns_bold or ends_figures or place - first < _PREAMBLE):
        return False
    above, below = rows[first : min(last + 1, first + SAMPLE)], rows[place + 1 : place + SAMPLE]
    below = list(takewhile(lambda one: len(one.texts) > 1, below)) or below
    if not below or not are_labels(row, below):
        return is_apart and columns_of([row]).isdisjoint(columns_of(above))
    is_wider = len(row.texts) > 2 and all(len(one.texts) <= 2 for one in above)
    if (
        is_wider
        and row.cells[0].column == min(columns_of(above))
        and (is_apart or _are_pairs(above))
    ):
        return True
    words = {cell.column for cell in row.cells if not is_figure(cell.text)}
    were_figures = words & figure_columns(above[1:] or above)
    stands_out = turns_bold and not below[0].is_bold
    if not is_apart:
        # Words such as `n/a` and `TBD` stand in for figures, and name nothing.
        names = {c.text for c in row.cells if c.column in were_figures and _NAME.match(c.text)}
        is_renamed = len(names) == len(were_figures) > 1 and were_figures & figure_columns(below)
        return bool(were_figures and (stands_out or is_renamed))
    if first == last and are_labels(previous, [row]) and columns_of([row]) <= columns_of(above):
        return False  # An empty row under a header.
    periods = {cell.text for cell in row.cells[1:] if is_figure(cell.text)}
    return bool(
        stands_out
        or were_figures
        or words & figure_columns(below)
        or len(periods) > 1
        or not columns_of([row]) <= columns_of(above)
        or (not _is_apart(rows, place, place + 1) and _heads_words(row, above, below))
    )


def _heads_words(row: Row, above: Sequence[Row], below: Sequence[Row]) -> bool:
    """A table of words alone shows itself by its width, or by a name unlike the values under it."""
    if columns_of(below[:1]) == columns_of([row]) and all(
        columns_of([row]) < columns_of([one]) for one in above
    ):
        return True
    coded = [
        {cell.column for cell in one.cells if _CODE.search(cell.text)} for one in (row, *below[:3])
    ]
    return len(coded) > 2 and not coded[0] and bool(coded[1].intersection(*coded[2:]))


def _are_pairs(rows: Sequence[Row]) -> bool:
    """Such as `Account | 1234`, and not a name over a group of columns."""
    return all(row.cells[-1].column - row.cells[0].column < 2 for row in rows)


def _passages(rows: Sequence[Row], defined: Sequence[Area]) -> Iterator[tuple[int, Passage]]:
    """Lone cells above the table are its titles, and those set apart below it are notes."""
    start, end = 0, len(rows)
    first = next((place for place, row in enumerate(rows) if len(row.texts) > 1), None)
    if first is not None:
        last = next(place for place in reversed(range(end)) if len(rows[place].texts) > 1)
        has_names = first > 0 and _names_columns(rows[first - 1], rows[first : first + SAMPLE])
        start = first - has_names
        end = next((p for p in range(last + 1, end) if _is_apart(rows, p - 1, p)), end)
    body = between(rows, start, end)
    top = list(islice(_closed_up(body), 2 * SAMPLE))
    marked = (
        sum(row.number < area.rows.start + area.headers for row in top[:SAMPLE])
        for area in defined
        if any(row.number == area.rows.start for row in top[:2])
        and top[0].cells[-1].column in area.columns
    )
    headers = next(marked, 0) or count_headers(top, is_expected=first is not None)
    titles, notes = between(rows, 0, start), between(rows, end, len(rows))
    yield from ((row.number, Passage(row.cells[0].text, "caption")) for row in titles)
    yield from passages(_closed_up(body), columns_of(body), headers)
    yield from ((row.number, Passage(row.cells[0].text)) for row in notes)


def _names_columns(row: Row, below: Sequence[Row]) -> bool:
    """A lone cell that is merged over some of the columns, but not the first, is a header."""
    [cell] = row.cells
    is_next = below[0].number == row.number + 1
    return is_next and cell.columns > 1 and cell.column > min(columns_of(below))


def _closed_up(rows: Sequence[Row]) -> Iterator[Row]:
    """The rows, with spans that count only them."""

    def spanned(place: int, number: int, count: int) -> int:
        most = min(place + count, len(rows))
        return bisect_left(rows, number + count, place + 1, most, key=_NUMBER) - place

    for place, row in enumerate(rows):
        if max(map(_ROWS_SPANNED, row.places)) > 1:
            cells = [c._replace(rows=spanned(place, row.number, c.rows)) for c in row.cells]
            yield row.with_cells(cells)
        else:
            yield row
