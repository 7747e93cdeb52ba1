"""The columns that white space makes in a table, and the place of each fragment among them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from operator import attrgetter

from ..fragments import Fragment, Lens, Row, cut, merge
from .table import Record, Slot, is_amount, is_figure

_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹] *\(? *")
_CLOSING = re.compile(r"[)%]+ *")
#: Where a figure ends and the next column's currency sign, or the next figure, begins.
_NEXT_FIGURE = re.compile(r"(?<=[\d)%—–]) +(?=[$€£¥₹])|(?<=[.,]\d\d) +(?=[-(]?\d+[.,]\d)")
_FIGURE_FIRST = re.compile(r"\S*\d\S* +(?=[^\W\d])")
_UNIT = re.compile(r"\([^\W\d_]+ [^)]*\) *")
_LEFT, _RIGHT = attrgetter("left"), attrgetter("right")


@dataclass(slots=True, eq=False)
class Column:
    left: float
    right: float
    lines: set[int]
    """The numbers of the lines that have text in it."""
    has_amount: bool = False


def with_signs(row: Row) -> Row:
    """Accounts set a currency sign at its column's left edge, far from its figure."""
    joined: Row = []
    last = ""
    for whole in row:
        for part in _figures(whole) if " " in whole.text and is_figure(whole.text) else (whole,):
            text = part.text
            if last and (
                (_CURRENCY.fullmatch(last) and is_figure(text) and text[0] not in "$€£")
                or (
                    text[0] in ")%"
                    and _CLOSING.fullmatch(text)
                    and last[-1].isdigit()
                    and part.left - joined[-1].right < 2 * part.size
                )
            ):
                joined[-1] = merge([joined[-1], part], "")
                text = joined[-1].text = last + text
            else:
                joined.append(part)
            last = text.rstrip()
    return joined


def _figures(part: Fragment) -> Iterator[Fragment]:
    while (gap := _NEXT_FIGURE.search(part.text)) and is_figure(part.text):
        first, part = cut(part, gap.end())
        yield first
    yield part


def under_headers(row: Row, header: Row, lens: Lens) -> Row:
    """A sheet sets figures right and words left, so that only a space may part two cells."""
    found: Row = []
    for part in row:
        gap = _FIGURE_FIRST.match(part.text)
        starts = (
            [one.left for one in header if part.left + 1 < one.left < part.right] if gap else []
        )
        words = lens.words(part) if starts else []
        if gap and words and any(abs(words[1][0] - start) < 0.5 for start in starts):
            first, part = cut(part, gap.end())
            first.right, part.left = words[0][1], words[1][0]
            found.append(first)
        found.append(part)
    return found


def columns_of(rows: Sequence[Row]) -> list[Column]:
    """Narrow text founds the columns. Wider text then widens one, or spans several."""
    columns: list[Column] = []
    found: list[tuple[Fragment, set[int]]] = []
    for number, row in enumerate(rows):
        # A unit, such as `(In millions)`, is often centred between two columns.
        if len(row) == 1 and _UNIT.fullmatch(row[0].text) and row[0].left > rows[-1][0].right:
            continue
        # A cell that is centred on its row can stand between the lines of its neighbours.
        is_between = number > 0 and row[0].base - rows[number - 1][0].base < 0.8 * row[0].size
        found += [(part, {number, number - is_between}) for part in row]
    for part, lines in sorted(found, key=lambda pair: pair[0].right - pair[0].left):
        start, end = _touched(columns, part)
        new = Column(part.left, part.right, lines, is_amount(part.text))
        if end - start == 1 and max(lines) not in columns[start].lines:
            _absorb(columns[start], new)
        elif _are_apart([new, *columns[start:end]]):
            for column in columns[start:end]:
                _absorb(new, column)
            columns[start:end] = [new]
    # A label that is centred over figures can miss them all.
    for column in [one for one in columns if not one.has_amount and len(one.lines) < 4]:
        at = columns.index(column)
        beside = columns[max(0, at - 1) : at] + columns[at + 1 : at + 2]
        is_stub = not at and max(column.lines) > 0
        if not is_stub and any(_are_apart([column, other]) for other in beside):
            columns.remove(column)
    return columns


def _touched(columns: Sequence[Column], part: Fragment) -> tuple[int, int]:
    start = bisect_left(columns, part.left, key=_RIGHT)
    return start, bisect_left(columns, part.right, start, key=_LEFT)


def _are_apart(columns: Sequence[Column]) -> bool:
    """Whether no line has text in two of them."""
    return all(a.lines.isdisjoint(b.lines) for a, b in combinations(columns, 2))


def _absorb(column: Column, other: Column) -> None:
    if other.left < column.left:
        column.left = other.left
    if other.right > column.right:
        column.right = other.right
    column.lines |= other.lines
    column.has_amount |= other.has_amount


def parted(row: Row, columns: Sequence[Column], lens: Lens) -> Row:
    """Cells that nearly touch come as one fragment. A space wider than a word's parts them."""
    found: Row = []
    for part in row:
        start, end = _touched(columns, part) if " " in part.text.strip() else (0, 0)
        if end - start < 2:
            found.append(part)
            continue
        words = lens.words(part)
        gaps = [after[0] - before[1] for before, after in pairwise(words)]
        widest = max(0.4 * part.size, 1.3 * min(gaps) if len(gaps) > end - start else 0)
        count = 0
        for gap, (before, after) in zip(gaps, pairwise(words), strict=True):
            count += 1
            if gap > widest:
                first, part = cut(part, len(part.text) - len(part.text.split(None, count)[-1]))
                first.right, part.left, count = before[1], after[0], 0
                found.append(first)
        found.append(part)
    return found


def slots_of(row: Row, columns: Sequence[Column]) -> Record:
    """A line's fragments, each in the columns that it touches or else in the nearest free one."""
    slots: Record = []
    for part in row:
        start, end = _touched(columns, part)
        if start == end:
            free = range(max(start - 1, slots[-1].end if slots else 0), start + 1)
            near = [at for at in free if at < len(columns)] or [len(columns) - 1]
            start = min(near, key=lambda at: _distance(part, columns[at]))
            end = start + 1
        if slots and end <= slots[-1].end:
            slots[-1].parts.append(part)
        else:
            start = max(start, slots[-1].end if slots else 0)
            slots.append(Slot([part], start, end - start))
    return slots


def _distance(part: Fragment, column: Column) -> float:
    return max(part.left - column.right, column.left - part.right)
