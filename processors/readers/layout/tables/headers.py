"""Which rows of a table name its columns."""

import re
from collections.abc import Sequence

from ..rulings import Ruling, between, is_ruled
from .places import Column
from .table import Record, Slot, has_amount

MOST_LINES = 10

_SUM = re.compile(r"[$€£¥₹] ?\(?[1-9]|\d,\d{3}")


def count_headers(records: Sequence[Record]) -> int:
    """Of a table whose rows and spans are known."""
    count = 0
    while count < min(4, len(records) - 1) and len(records[count]) == 1 < records[count][0].columns:
        count += 1
    if count >= len(records) - 1 or not _names_columns(records[count], records[count + 1 :]):
        return count
    end = count + 1
    while count < end:
        record = records[count]
        is_group = any(slot.columns > 1 and slot.column for slot in record)
        depth = max(1 + is_group, *(slot.rows for slot in record))
        count, end = count + 1, max(end, count + depth)
        if count >= len(records) - 1 or has_amount(records[count]):
            break
    return count


def _names_columns(record: Record, body: Sequence[Record]) -> bool:
    """It is set in other type than the body, or it has words where that has amounts."""
    values = [slot for row in body for slot in row if slot.column]
    if all(slot.is_bold for slot in record) and 2 * sum(s.is_bold for s in values) < len(values):
        return True
    if has_amount(record):
        return False
    for head in record:
        under = [slot.is_amount for slot in values if head.column <= slot.column < head.end]
        if sum(under) > 0.6 * len(under):
            return True
    return False


def header_lines(lines: Sequence[Record], across: Sequence[Ruling], tight: float) -> int:
    """How many of the first lines of a table without boxes make up its header."""
    first, last = lines[0][0].parts[0], lines[-1][0].parts[0]
    is_all_names = all(slot.is_bold and not slot.is_amount for line in lines for slot in line)
    # A page can end between a header and its rows.
    if is_all_names and len(lines[-1]) > 2 and last.base - first.base < 1.4 * first.size:
        return len(lines)
    # A page can end in the middle of a cell, too.
    is_a_rest = len(lines[0]) == 1 and first.text[0].islower() and not first.bold
    if len(lines) < 2 or _has_sum(lines[0]) or (is_a_rest and has_amount(_first_row(lines))):
        return 0
    count = 1
    while count < min(MOST_LINES, len(lines) - 1) and _goes_on(lines, count, across, tight):
        count += 1
    named = [slot for line in lines[:count] for slot in line]
    if not any(slot.end > 1 for slot in named):
        return 0
    has_stub = any(not slot.column for slot in named)
    return count if not has_stub or _names_columns(named, lines[count:]) else 0


def _first_row(lines: Sequence[Record]) -> Record:
    return next((line for line in lines if len(line) > 1), [])


def _has_sum(line: Record) -> bool:
    """A column may be named by a number or a date, but not by a sum of money."""
    return any(slot.is_amount and _SUM.search(slot.parts[0].text) for slot in line)


def _goes_on(lines: Sequence[Record], count: int, across: Sequence[Ruling], tight: float) -> bool:
    """Whether the line after the first `count` is more of the header. The stub is column 0."""
    line = lines[count]
    first, above = line[0].parts[0], lines[count - 1][0].parts[0]
    is_stub, has_stub = not line[0].column, any(not one[0].column for one in lines[:count])
    is_between = first.base - above.base < 0.9 * first.size
    is_tight = is_between or first.base - above.base < tight
    is_ruled_off = is_ruled(across, above.base, first.base - first.size / 2, first.left + 1)
    is_bold = all(slot.is_bold for slot in lines[0]) and not all(one[-1].is_bold for one in lines)
    is_alike = is_bold and all(slot.is_bold for slot in line)
    if _has_sum(line) or (is_stub and has_stub and is_ruled_off):
        return False
    if is_stub and len(line) == 1:
        return is_between or (is_tight and has_stub and first.bold == above.bold)
    amounts = next((n for n, one in enumerate(lines[:MOST_LINES]) if has_amount(one)), None)
    if amounts is None:
        return is_alike or (is_tight and not is_bold and not is_ruled_off)
    if count >= amounts:
        return is_alike
    # Plain names over rows that are all bold.
    if is_stub and not above.bold and all(s.is_bold for one in lines[count:] for s in one):
        return False
    return not (is_stub and has_stub) or is_tight or is_alike or count + 1 == amounts


def stacked(
    lines: Sequence[Record], columns: Sequence[Column], across: Sequence[Ruling]
) -> list[Record]:
    """A header's lines as rows: wrapped names made whole, and groups over their columns."""
    cells: list[tuple[Slot, int]] = []
    for number, line in enumerate(lines, 1):
        if len(line) == 1 and line[0].parts[0].size > 1.3 * lines[-1][0].parts[0].size:
            line[0].column, line[0].columns = 0, len(columns)  # A title.
        elif len(lines) > 1:
            _widen(line, lines[number:], columns, across)
        for slot in line:
            over = [
                (one, row) for one, row in cells if one.column < slot.end and slot.column < one.end
            ]
            if over and _is_wrapped(over[-1][0], slot, line, across):
                over[-1][0].parts += slot.parts
            else:
                cells.append((slot, max([row + 1 for _, row in over], default=0)))
    records: list[Record] = [[] for _ in range(max([row + 1 for _, row in cells], default=0))]
    for slot, row in sorted(cells, key=lambda cell: cell[0].column):
        shared = [at for one, at in cells if one.column < slot.end and slot.column < one.end]
        if len(shared) == 1:
            slot.rows = len(records)
        records[row].append(slot)
    return records


def _is_wrapped(above: Slot, slot: Slot, line: Record, across: Sequence[Ruling]) -> bool:
    last, first = above.parts[-1], slot.parts[0]
    is_only = sum(above.column <= other.column < above.end for other in line) == 1
    is_centred = abs(last.left + last.right - first.left - first.right) < first.size
    return (
        above.column <= slot.column
        and slot.end <= above.end
        and (above.columns == slot.columns or (is_only and is_centred))
        and first.base - last.base < 1.65 * first.size
        and not is_ruled(across, last.base, first.base - first.size / 2, first.left + 1)
    )


def _widen(
    line: Record, below: Sequence[Record], columns: Sequence[Column], across: Sequence[Ruling]
) -> None:
    """A group's name covers the columns of the line under it, or those that it is centred on."""
    middles = [(column.left + column.right) / 2 for column in columns]
    named = {at for other in below for slot in other for at in range(slot.column, slot.end)}
    names = [slot for slot in line if slot.column]
    are_groups = any(_is_astride(slot, columns[slot.column], len(names)) for slot in names)
    groups = [slot for slot in names if are_groups and (len(names) == 1 or slot.column in named)]
    centres = {slot: (slot.parts[0].left + slot.parts[-1].right) / 2 for slot in groups}
    shares = _shares([slot for slot in names if slot.column in named], named)
    for place, slot in enumerate(names):
        low = names[place - 1].end if place else 1
        high = names[place + 1].column if place + 1 < len(names) else len(columns)
        part = slot.parts[0]
        under = between(across, part.base, part.base + 0.9 * part.size)
        reaches = [(ruling.start, ruling.end) for ruling in under]
        if centre := centres.get(slot):
            ends = [centre - columns[low].left, columns[high - 1].right - centre]
            halves = [abs(centre - centres[other]) / 2 for other in groups if other is not slot]
            reach = min([min(ends) + 2 * part.size, *halves])
            reaches.insert(
                0 if part.text[0] == "(" else len(under), (centre - reach, centre + reach)
            )
        if share := shares.get(slot):
            reaches.insert(len(under), (middles[share[0]] - 1, middles[share[-1]] + 1))
        for start, end in reaches:
            covered = [at for at, x in enumerate(middles) if start < x < end]
            if covered and low <= covered[0] <= slot.column and slot.end <= covered[-1] + 1 <= high:
                slot.column, slot.columns = covered[0], len(covered)
                break


def _shares(names: Record, named: set[int]) -> dict[Slot, list[int]]:
    """The columns of each name, if several stand evenly over several times as many."""
    columns = sorted(named - {0})
    each, rest = divmod(len(columns), len(names)) if len(names) > 1 else (0, 0)
    shares = {slot: columns[at * each : (at + 1) * each] for at, slot in enumerate(names)}
    if each < 2 or rest or any(slot.column not in own for slot, own in shares.items()):
        return {}
    # Groups' names all stand over their first columns, or all about their middles.
    are_flush = all(slot.column == own[0] for slot, own in shares.items())
    are_central = all(s.column - 1 <= (own[0] + own[-1]) / 2 <= s.end for s, own in shares.items())
    return shares if are_flush or are_central else {}


def _is_astride(slot: Slot, column: Column, count: int) -> bool:
    """Whether one of a line's `count` names is evidently not that of just its column."""
    part = slot.parts[0]
    if slot.columns > 1 or part.left > column.right or part.right < column.left:
        return True
    return count == 1 and part.text[0] == "("
