"""Whether a table's rows are in the order of one of its columns."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from itertools import pairwise

from ...language.dates import moments
from ...language.figures import extent, figures
from ...language.markers import ends_sentence

#: What a cell is sorted by. Empty if it cannot be read in that way.
_Key = list[str | float | Decimal]

#: Fewer rows are in some order by chance.
_FEWEST = 3
_DIGITS = re.compile(r"(-?\d[\d,]*(?:\.\d+)?)")


def is_sorted(rows: list[dict[int, str]]) -> bool:
    """A row of one cell may be the title of those below it, unless all the rows are like it."""
    if min(map(len, rows), default=0) < 2:
        kinds = {(*row, *map(ends_sentence, row.values())) for row in rows}
        if len(kinds) > 1 or len(rows) <= _FEWEST:
            return False
    return any(_is_column_sorted([row.get(column) for row in rows]) for column in rows[0])


def _is_column_sorted(column: list[str | None]) -> bool:
    """Empty cells may be anywhere."""
    texts = list(filter(None, column))
    readings = _letters, _natural, _amount, partial(_date, order=0), partial(_date, order=-1)
    return len(texts) >= _FEWEST and any(_goes_one_way(map(read, texts)) for read in readings)


def _goes_one_way(keys: Iterable[_Key]) -> bool:
    rises: set[bool] = set()
    for first, then in pairwise(keys):
        if first != then:
            rises.add(first < then)
        if len(rises) > 1 or not (first and then):
            return False
    return bool(rises)


def _letters(text: str) -> _Key:
    return [text.casefold()]


def _natural(text: str) -> _Key:
    """Puts "Bay 9" before "Bay 10"."""
    pieces = enumerate(_DIGITS.split(text.casefold()))
    return [float(piece.replace(",", "")) if n % 2 else piece for n, piece in pieces]


def _amount(text: str) -> _Key:
    for figure in figures(text)[:1]:
        start, end = extent(text, figure)
        if not any(map(str.isalnum, text[:start] + text[end:])):
            return [figure.value]
    return []


def _date(text: str, order: int) -> _Key:
    """`order` picks among the readings of 03/04/2025, so that a column is read in one way."""
    found, rest = moments(text)
    key: _Key = []
    for _, readings in () if any(map(str.isalnum, rest)) else found:
        when = [one for one in readings if one.year == readings[0].year][order]
        key += (part or 0 for part in (when.year, when.month, when.day, when.minute))
    return key
