"""Lines of a header that stand over a table, but were not among the rows that it was found in.

Wrapped names of columns pass for columns of prose, and a long first label can part them from it.
"""

from ....language.markers import ends_clause
from ..fragments import Fragment, rows_of
from ..kinds import CAPTION
from .table import Table, is_amount

#: In font sizes: the widest space between two lines of a header, and the greatest height of one.
_LEADING, _TALLEST = 2.3, 25


def overhead(table: Table, free: list[Fragment]) -> list[Fragment]:
    """Those of the `free` fragments, which are in no table, that head this one."""
    values = [slot.parts[0] for record in table.records for slot in record if slot.column]
    size, start = values[-1].size, min([part.left for part in values])
    left = min([record[0].parts[0].left for record in table.records])
    right = max([part.right for part in values])
    top = min([part.base for part in table.parts])
    above = [
        part
        for part in free
        if top - _TALLEST * size < part.base < top + 1 and left < part.right and part.left < right
    ]
    passed: list[Fragment] = []
    count = 0
    for row in reversed(rows_of(above)):
        first, last = row[0], row[-1]
        if (
            top - first.base > _LEADING * size
            or first.left < left - 2 * size
            or last.right > right + 4 * size
            or (first.size > 1.15 * size and not row[3:])
            or CAPTION.match(first.text)
            or any(part.right > start and is_amount(part.text) and part.text[3:] for part in row)
        ):
            break
        is_over_values = last.left > start - 3 * size
        is_title = len(row) == 1 and abs(first.left + first.right - left - right) < 4 * size
        if is_over_values and (ends_clause(last.text) or (is_title and table.headers)):
            break
        if not is_over_values and (table.headers or (last.right > start and not last.bold)):
            break
        passed, top = passed + row, first.base
        count = len(passed) if is_over_values else count
    if not count:
        return []
    # Rows join fragments that touch, and a zone is made of the page's own.
    top = min([part.base for part in passed[:count]]) - size / 2
    return [part for part in above if part.base > top]
