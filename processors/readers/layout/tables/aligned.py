"""Tables that white space divides: their lines are gathered into rows."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from ....language.markers import BULLETS, ends_clause
from ..fragments import Fragment, Lens, Row
from ..rulings import Ruling, is_ruled
from .headers import header_lines, stacked
from .places import Column, columns_of, parted, slots_of, under_headers, with_signs
from .table import Record, Slot, Table, compacted, has_amount

#: In font sizes: lines that are further apart than this are not one cell's.
WIDEST_LEADING = 1.9


def aligned(
    rows: Sequence[Row], across: Sequence[Ruling], lens: Lens | None, edges: Sequence[float] = ()
) -> Table:
    """`edges` are those of the columns, if lines show them."""
    parts = [part for row in rows for part in row]
    rows = list(map(with_signs, rows))
    if lens and len(rows[0]) > 1:
        rows = [under_headers(row, rows[0], lens) for row in rows]
    ruled = [Column(left + 2, right - 2, set()) for left, right in pairwise(edges)]
    columns = ruled or columns_of(rows)
    if lens and (finer := [parted(row, columns, lens) for row in rows]) != rows:
        rows, columns = finer, ruled or columns_of(finer)
    lines = [slots_of(row, columns) for row in rows]
    tight = _tight(lines)
    count = header_lines(lines, across, tight)
    head = stacked(lines[:count], columns, across)
    body = _records(lines[count:], columns, across, tight)
    _merge_labels_down(body, across)
    return Table(compacted([*head, *body]), len(head), parts)


def _top(slot: Slot) -> float:
    return slot.parts[0].base


def _base(line: Record) -> float:
    return line[0].parts[-1].base


def _tight(lines: list[Record]) -> float:
    """Where rows are set further apart than a cell's lines, a spacing between the two."""
    gaps = [(_base(line) - _base(above), line) for above, line in pairwise(lines)]
    steps = [
        gap
        for gap, line in gaps
        if len(line) > 1 and not line[0].column and not _is_lower(line[0].parts[0])
    ]
    leadings = [gap for gap, line in gaps if gap > line[0].parts[0].size]
    return min(0.87 * median_high(steps or [0.0]), 1.15 * min(leadings, default=0.0))


def _lowest_row(lines: list[Record]) -> float:
    """A low one of the steps from a row of amounts to the next label, if there are several."""
    steps = [
        _base(line) - _base(above)
        for above, line in pairwise(lines)
        if not above[0].column and not line[0].column and has_amount(above)
    ]
    return sorted(steps)[len(steps) // 4] if steps[2:] else 0


def _is_open(record: dict[int, Slot], line: Record) -> bool:
    """Whether a row may still lack its figures, which can stand beside its cells' last lines."""
    pairs = [(over.parts[-1], slot.parts[0]) for slot in line if (over := record.get(slot.column))]
    return (
        bool(pairs)
        and not has_amount([*record.values()])
        and all(slot.columns == 1 for slot in record.values())
        and all(a.bold == b.bold and not a.text.rstrip().endswith(":") for a, b in pairs)
    )


def _is_lower(part: Fragment) -> bool:
    return part.text[0].islower()


def _records(
    lines: list[Record], columns: Sequence[Column], across: Sequence[Ruling], tight: float
) -> list[Record]:
    records: list[dict[int, Slot]] = []
    last, lowest = 0.0, _lowest_row(lines)
    for line in lines:
        base = _base(line)
        close = max(tight, 0.8 * lowest) if records and _is_open(records[-1], line) else tight
        if records and _belongs(records[-1], line, last, columns, across, close):
            for slot in line:
                if over := records[-1].get(slot.column):
                    over.parts += slot.parts
                else:
                    records[-1][slot.column] = slot
        else:
            records.append({slot.column: slot for slot in line})
        last = base
    found = [[record[column] for column in sorted(record)] for record in records]
    for record in found:
        for slot, following in pairwise(record):
            slot.columns = min(slot.columns, following.column - slot.column)
    return found


def _belongs(
    record: dict[int, Slot],
    line: Record,
    last: float,
    columns: Sequence[Column],
    across: Sequence[Ruling],
    tight: float,
) -> bool:
    """Whether a line holds more of the row above it, whose last baseline is `last`."""
    first = line[0].parts[0]
    gap = first.base - last
    pairs = [(over, slot) for slot in line if (over := record.get(slot.column))]
    if gap > WIDEST_LEADING * first.size or any(a.is_figure and b.is_figure for a, b in pairs):
        return False
    if is_ruled(across, last + first.size / 4, first.base - first.size / 2, first.left + 1):
        return False
    if gap < tight or gap < 0.9 * first.size:
        return True
    if any(over.is_figure for over, _ in pairs) or (
        has_amount(line) and has_amount([*record.values()])
    ):
        return False
    wrapped = [_wraps(over.parts[-1], slot.parts[0], columns[slot.column]) for over, slot in pairs]
    if line[0].column:
        if not pairs:
            return not ends_clause(record[min(record)].parts[-1].text)
        is_partial = len(line) < len(record.keys() - {0}) and len(pairs) == len(line)
        has_figure = any(slot.is_figure for slot in line)
        return any(wrapped) or (is_partial and not has_figure) or first.text[0] in BULLETS
    if 0 not in record:
        return any(wrapped)
    # A label's last line has the row's figures, or else its first has.
    is_sure = _is_lower(first) or len(record) == 1 or first.left > record[0].parts[0].left + 1
    return all(wrapped) and is_sure


def _wraps(above: Fragment, part: Fragment, column: Column) -> bool:
    """Whether a line broke for want of room, as far as that can be told."""
    text, width = part.text, above.right - above.left
    if above.bold != part.bold or above.text.rstrip().endswith(":"):
        return False
    word = (part.right - part.left) * (text.find(" ") % (len(text) + 1)) / len(text)
    is_full = above.right + word + part.size > column.right
    if _is_lower(part):
        return " " in above.text.strip() and (is_full or width > 12 * part.size)
    return is_full and width > 12 * part.size


def _merge_labels_down(body: list[Record], across: Sequence[Ruling]) -> None:
    """A name in the first column stands for a group of rows that have names in the second."""
    if not body or any(slot.column == 1 and slot.is_amount for row in body for slot in row):
        return
    left = min(record[0].parts[0].left for record in body)
    bases = [record[0].parts[0].base for record in body]
    starts = [n for n in range(1, len(body)) if is_ruled(across, bases[n - 1], bases[n], left + 1)]
    groups = [body[start:end] for start, end in pairwise([0, *starts, len(body)])]
    # Between lines, the name can stand in the middle of its group. Without, it must come first.
    if any(sum(not record[0].column for record in group) != 1 for group in groups):
        starts = [number for number, record in enumerate(body) if not record[0].column]
        groups = [body[start:end] for start, end in pairwise([*starts, len(body)])]
        is_level = all(abs(_top(body[n][0]) - _top(body[n][-1])) < 2 for n in starts)
        if starts[:1] != [0] or not is_level or sum(len(group) > 1 for group in groups) < 2:
            return
    for group in groups:
        named = next(record for record in group if not record[0].column)
        if len(named) > 1 and named[0].columns == 1:
            named[0].rows = len(group)
            group[0].insert(0, named.pop(0))
