"""Runs of lines that have gaps in them, as a table's do."""

import re
from itertools import pairwise

from ..fragments import Row
from ..kinds import CAPTION, OPERATOR
from .table import is_amount, is_figure

#: In font sizes: the widest space between two lines of a table.
FURTHEST = 3.5
#: The most lines with a label and no values that can follow each other in a table.
MOST_LABELS = 5

_DIGIT = re.compile(r"\d")
_HINT = re.compile(r"\([^\W\d_][^\d)]{3,}")


def runs(rows: list[Row]) -> list[list[Row]]:
    """The stretches of one region that may be tables, with the lone lines in and round them."""
    groups: list[list[int]] = []
    gapped = [n for n, row in enumerate(rows) if len(row) > 1 and is_gapped(rows, n)]
    entries = _form_entries(rows) if gapped else set[int]()
    for index in gapped:
        if index in entries or any(part.table for part in rows[index]):
            continue
        if groups and _goes_on(rows, groups[-1], index):
            groups[-1].append(index)
        else:
            groups.append([index])
    found: list[list[Row]] = []
    ceiling = len(rows)
    # From the foot up, since what seems a table of its own may be the header of the one below.
    for group in reversed(groups):
        group = [index for index in group if index < ceiling]
        if not group:
            continue
        start, end = group[0], group[-1] + 1
        body = [rows[n] for n in group if _has_amount(rows[n])] or [rows[group[-1]]]
        values, right = min([row[1].left for row in body]), max([row[-1].right for row in body])
        while start and _heads(rows[start - 1], rows[start], (values, right)):
            start -= 1
        while start and _is_broken(rows[start - 1], rows[start], values):
            start -= 1
        while end < ceiling and _trails(rows[end], rows[end - 1], rows[group[-1]]):
            end += 1
        found.append(rows[start:end])
        ceiling = start
    return found[::-1]


def _form_entries(rows: list[Row]) -> set[int]:
    """A form sets entries side by side, each over a line in brackets that says what it is."""
    hints = [
        index
        for index, row in enumerate(rows)
        if row[0].text[:1] == "("
        and all(_HINT.match(part.text) for part in row)
        and len({hint for part in row for hint in _HINT.findall(part.text)}) > 1
    ]
    close = [(first, second) for first, second in pairwise(hints) if 1 < second - first < 6]
    return {index for first, second in close for index in range(first - 1, second + 1)}


def _has_amount(row: Row) -> bool:
    return any(is_amount(part.text) for part in row[1:])


def _goes_on(rows: list[Row], group: list[int], index: int) -> bool:
    last, row = rows[group[-1]], rows[index]
    size, stretch = row[0].size, rows[group[-1] : index + 1]
    if any(b[0].base - a[0].base > FURTHEST * size for a, b in pairwise(stretch)):
        return False
    if any(part.table for line in stretch for part in line):
        return False
    stub, values = min(last[0].right, row[0].right), max(last[-1].left, row[-1].left)
    labels = [line for line in stretch[1:-1] if line[0].left < stub]
    # Beside many columns, a label has little room and can wrap over many lines.
    is_wrapped = min(len(last), len(row)) > 5 and all(
        line[-1].right < last[1].left for line in labels
    )
    if len(labels) > MOST_LABELS * (3 if is_wrapped else 1) or any(
        line[-1].right > values
        or line[0].size > (1.15 if line[0].bold else 1.3) * size
        or CAPTION.match(line[0].text)
        for line in labels
    ):
        return False
    # Text that runs on under several columns ends their table, if the next has only one.
    is_narrower = len(last) > 4 and (len(row) == 2 or (len(row) == 3 and len(row[1].text) < 3))
    if is_narrower and any(line[-1].right > last[2].right for line in labels):
        return False
    gap = row[0].base - stretch[-2][0].base
    if group[1:] and _is_set_apart(rows, group[-1], index):
        return False
    return not _begins_another(row, last, gap, len(stretch) > 2)


def _is_set_apart(rows: list[Row], last: int, index: int) -> bool:
    """Whether a row is the header of a table that only a little space parts from the one above."""
    above, row = rows[last], rows[index]
    if any(_DIGIT.search(part.text) or is_figure(part.text) for part in row):
        return False
    gap, pitch = row[0].base - rows[index - 1][0].base, above[0].base - rows[last - 1][0].base
    if all(part.bold for part in row) and not any(part.bold for part in above):
        return row[0].base - above[0].base > 1.4 * pitch
    has_figures = any(_DIGIT.search(part.text) for part in above[1:])
    return gap > 1.8 * pitch and has_figures and any(map(_has_amount, rows[index + 1 : index + 2]))


def _begins_another(row: Row, last: Row, gap: float, is_apart: bool) -> bool:
    """Whether names stand under amounts, as the header of a second table does."""
    if _has_amount(row) or not is_amount(last[-1].text) or row[-1].right < last[1].left:
        return False
    if row[-1].right < last[-1].left and gap < 1.8 * row[0].size:
        return False
    years = sum(is_figure(part.text) for part in row)
    return years > 1 or row[-1].bold or is_apart or gap > 2.2 * row[0].size


def _heads(row: Row, below: Row, values: tuple[float, float]) -> bool:
    """Whether a line stands over the columns of values."""
    first = row[0]
    return (
        first.left > values[0] - 3 * first.size
        and row[-1].right < values[1] + 4 * first.size
        and not any(is_amount(part.text) and len(part.text) > 3 for part in row)
        and below[0].base - first.base < 2.3 * max(first.size, below[0].size)
        and first.size < 1.15 * below[0].size
        and not any(part.table for part in row)
        and not CAPTION.match(first.text)
    )


def _is_broken(row: Row, below: Row, values: float) -> bool:
    """Whether a line begins the label of the row below it."""
    first, rest = row[0], below[0]
    if (
        len(row) > 1
        or first.table
        or first.right > values
        or rest.base - first.base > 1.5 * rest.size
    ):
        return False
    if is_figure(rest.text) and rest.left > first.right:
        return _has_amount([first, *below])
    is_flush = rest.left - 3 * rest.size < first.left < rest.left + 1
    return is_flush and rest.text[0].islower() and first.right > rest.left + 12 * rest.size


def _trails(row: Row, above: Row, last: Row) -> bool:
    """Whether a line is the rest of a cell in the `last` gapped row, or a total under it."""
    first, value = row[0], last[-1]
    if (
        all(is_figure(part.text) for part in (*row, value))
        and first.base - above[0].base < 2.5 * first.size
    ):
        return abs(row[-1].right - value.right) < first.size
    if any(part.table for part in row) or first.base - above[0].base > 1.5 * first.size:
        return False
    for cell, following in pairwise([*last, None]):
        if cell and cell.left - first.size < first.left < cell.right and not is_figure(cell.text):
            fits = following is None or first.right < following.left
            return fits and (cell is not last[0] or first.text[0].islower())
    return False


def is_gapped(rows: list[Row], index: int) -> bool:
    """Loose justified lines and formulas have gaps too, but narrow ones that do not line up."""
    row = rows[index]
    if any(part.table for part in row):
        return True
    gaps = [(a.right, b.left) for a, b in pairwise(row)]
    widest = max([end - start for start, end in gaps]) / row[0].size
    if widest < 1.5 and any(_is_flush(row, other) for other in _near(rows, index)):
        return False
    if all(part.text.strip("‘“(")[:1].islower() for part in row[1:]) and any(
        len(other) == 1 and abs(other[0].right - row[-1].right) < 1 and " " in other[0].text
        for other in rows[max(0, index - 2) : index + 3]
    ):
        return False
    if widest < 2.2 and 2 * sum([bool(_DIGIT.search(part.text)) for part in row]) < len(row):
        return any(
            _lines_up(row, other) or _is_close_head(row, other) for other in _near(rows, index)
        )
    if OPERATOR.search("".join([part.text for part in row])):
        return any(_lines_up(row, other) for other in _near(rows, index))
    return (
        widest >= 2.2 or len(row) > 2 or any(_lines_up(row, other) for other in _near(rows, index))
    )


def _near(rows: list[Row], index: int) -> list[Row]:
    return rows[max(0, index - 1) : index] + rows[index + 1 : index + 2]


def _is_flush(row: Row, other: Row) -> bool:
    """Whether a row is words that end where an unbroken line of their paragraph does."""
    line, first = other[0], row[0]
    return (
        len(other) == 1
        and first.text.count(" ") > 1
        and abs(line.right - row[-1].right) < line.size / 3
        and abs(line.left - first.left) < 2 * line.size
        and abs(line.base - first.base) < 1.6 * line.size
    )


def _is_close_head(row: Row, other: Row) -> bool:
    """Whether a row can be the close-set head of a row of figures."""
    return len(row) > 2 and sum([bool(_DIGIT.search(part.text)) for part in other]) >= len(row)


def _lines_up(row: Row, other: Row) -> bool:
    """Whether the cells after the first share an edge or a centre with those of another row."""
    slack = row[0].size / 5
    if len(other) == len(row) + 1 and all(part.bold for part in row):
        row = [other[0], *row]  # A header can leave its first cell empty.
    return len(other) == len(row) and all(
        abs(a.left - b.left) < slack
        or abs(a.left + a.right - b.left - b.right) < 2 * slack
        or (abs(a.right - b.right) < slack and a.right - a.left < 6 * a.size)
        for a, b in zip(row[1:], other[1:], strict=True)
    )
