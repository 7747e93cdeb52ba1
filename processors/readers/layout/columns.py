"""Reading order: a page is cut at its gutters into regions that each read from top to bottom.

The gap between two columns looks like a gap in a table. What tells them apart is that columns
hold running prose, and that they are usually drawn one after the other.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from ...language.markers import BULLETS
from .fragments import Fragment, Row, rows_of
from .rulings import Ruling
from .tables.table import is_figure

#: Lengths in this module are in font sizes.
NARROWEST_COLUMN = 6
NARROWEST_PROSE = 9

_LEFT = attrgetter("left")


def regions(rows: list[Row], rules: Sequence[Ruling], size: float) -> Iterator[list[Row]]:
    """The rows of each column and of each full-width stretch, in reading order."""
    runs = [
        (end - start, -x, start)
        for x in _gutters(rows, size)
        for start, end in _clear_runs(rows, rules, x, size)
    ]
    for length, x, start in sorted(runs, reverse=True):
        run = rows[start : start + length]
        if _divides(run, -x):
            fragments = [fragment for row in run for fragment in row]
            before = rows_of(fragment for fragment in fragments if fragment.left < -x)
            after = rows_of(fragment for fragment in fragments if fragment.left >= -x)
            for part in (rows[:start], before, after, rows[start + length :]):
                yield from regions(part, rules, size)
            return
    if rows:
        yield rows


def _gutters(rows: list[Row], size: float) -> list[float]:
    """Places just before where lines begin together, or just after where they end together."""
    if len(rows) < 2:
        return []
    first = min([row[0].left for row in rows]) + NARROWEST_COLUMN * size
    if (last := max([row[-1].left for row in rows])) < first:
        return []
    least = NARROWEST_COLUMN * size
    lines = [part for row in rows for part in row if part.right - part.left > least]
    step = size / 3
    edges = [round(part.left / step) - 1.5 for part in lines if part.left > first]
    edges += [round(part.right / step) + 1.5 for part in lines if part.right < last]
    return [edge * step for edge, count in Counter(edges).most_common()[:8] if count > 1]


def _clear_runs(
    rows: list[Row], rules: Sequence[Ruling], x: float, size: float
) -> Iterator[tuple[int, int]]:
    """Ranges of rows through which nothing crosses `x`, with text on both sides of it."""
    low, high = x - 0.2 * size, x + 0.2 * size
    stops = [rule.at for rule in rules if rule.start < x - size and x + size < rule.end]
    stops.sort(reverse=True)
    start = 0
    bounds: list[tuple[int, int]] = []
    for index, row in enumerate(rows):
        while stops and stops[-1] < row[0].base:
            stops.pop()
            bounds.append((start, index))
            start = index
        for part in row:
            if part.right > low and part.left < high:
                if index > start:
                    bounds.append((start, index))
                start = index + 1
                break
    bounds.append((start, len(rows)))
    for start, end in bounds:
        if end - start < 2 or max([row[-1].left for row in rows[start:end]]) < x:
            continue
        while start < end and _belongs_outside(rows, start, start - 1, start + 1, x):
            start += 1
        while start < end and _belongs_outside(rows, end - 1, end, end - 2, x):
            end -= 1
        end = start + _without_sequel(rows[start:end], x)
        if end - start > 1:
            yield start, end


def _without_sequel(run: list[Row], x: float) -> int:
    """Short lines under the left column that were drawn after the right one follow them both."""
    last = max([row[-1].order for row in run if row[-1].left > x], default=0)
    count = len(run)
    while count and run[0][0].order < last < run[count - 1][-1].order:
        count -= 1
    return count


def _belongs_outside(rows: list[Row], index: int, outer: int, inner: int, x: float) -> bool:
    """Whether a row at the edge of a run is part of a full-width table, paragraph or heading."""
    row = rows[index]
    if len(row) > 3 and row[1].left < x < row[-2].left:
        return True
    if row[-1].left > x or not (0 <= outer < len(rows) and 0 <= inner < len(rows)):
        return False
    base = row[0].base
    return 1.2 * abs(base - rows[outer][0].base) < abs(base - rows[inner][0].base)


def _divides(run: list[Row], x: float) -> bool:
    """Whether the gap at `x` lies between columns of text, and not between columns of a table."""
    cuts = [(row, bisect_left(row, x, key=_LEFT)) for row in run]
    before = [row[at - 1] for row, at in cuts if at]
    after = [row[at] for row, at in cuts if at < len(row)]
    pairs = [(row[at - 1], row[at]) for row, at in cuts if 0 < at < len(row)]
    if not before or not after or _have_values(pairs):
        return False
    sides = (before, after)
    flows = sorted(_flow(side) for side in sides)
    narrow, wide = sorted(max(line.right - line.left for line in side) for side in sides)
    balanced = narrow > 0.5 * wide
    if flows[0] >= 3 or (balanced and sum(flows) >= 2 and min(map(_long_lines, sides)) >= 2):
        return True
    left, right = min(row[0].left for row in run), max(row[-1].right for row in run)
    if flows[1] >= 8 and 0.45 < (x - left) / (right - left) < 0.6:
        return True
    drawn = sorted((line.order, line.left < x) for line in before + after if line.order)
    if not drawn or sum(a != b for (_, a), (_, b) in pairwise(drawn)) > 1 + len(drawn) // 20:
        return False
    return flows[1] >= 4 or (max(map(len, run)) <= 3 and all(map(_is_wordy, sides)))


def _have_values(firsts: list[tuple[Fragment, Fragment]]) -> bool:
    """Whether labels, which may wrap as prose does, are each followed by their row's figures."""
    valued = [
        label
        for label, value in firsts
        if 0 < value.order - label.order < 3 and is_figure(value.text)
    ]
    # However tall their header, rows of figures are not prose.
    return len(valued) > max(1, len(firsts) / 2) or sum(is_figure(p.text) for p in valued) > 1


def _long_lines(lines: list[Fragment]) -> int:
    return sum(line.right - line.left > NARROWEST_PROSE * line.size for line in lines)


def _flow(lines: list[Fragment]) -> int:
    """How many lines fill their column and are continued by the next."""
    full = 0.8 * max(line.right - line.left for line in lines)
    return sum(
        line.right - line.left > max(full, NARROWEST_PROSE * line.size)
        and following.base - line.base < 2.5 * line.size
        and following.text[:1].isalpha()
        and not following.text[0].isupper()
        for line, following in pairwise(lines)
    )


def _is_wordy(lines: list[Fragment]) -> bool:
    """Phrases, as opposed to a form's labels and values."""
    phrases = sum(
        (line.right - line.left > NARROWEST_COLUMN * line.size or line.text[:1] in BULLETS)
        and line.text.count(" ") > 1
        and line.kind != "field"
        and not line.text.rstrip().endswith(":")
        for line in lines
    )
    return phrases > max(1, len(lines) / 2)
