"""CSV and TSV: a block for each row, located by its first line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ....schemas.errors import CitestreamError
from ..common.encoding import file_text
from ..common.headers import Row
from ..common.items import collect
from ..common.rows import GridCell
from ..common.sheets import tables
from ..contract import Job, Piece, Reading
from ..formats import CSV

#: In order of preference: a comma is the likeliest to be part of a value, a tab the least.
_SEPARATORS = "\t;,|"
_MISCUT = re.compile(r'[\t;,|]"|"[\t;,|]')
#: A row of our own, which a quoted value that never ends will swallow.
_END = "\ufeff"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=\n)', re.IGNORECASE)


def read(job: Job, piece: Piece | None) -> Reading:
    csv.field_size_limit(2**31 - 1)
    text = file_text(job)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    lines: list[int] = []
    rows: list[Row] = []
    for number, (line, values) in enumerate(_rows(f"{text}\n{_END}", separator)):
        lines.append(line)
        if cells := [GridCell(v.strip(), at) for at, v in enumerate(values, 1) if v.strip()]:
            rows.append(Row(number, cells))
    if rows.pop().cells != [GridCell(_END, 1)]:
        raise CitestreamError(
            "corrupt_source",
            f"The row on line {lines[-1]:,} opens a quotation mark that is never closed, so the "
            "rows after it cannot be told apart. Close it, or remove it.",
        )
    return collect(((f"line:{lines[n]}", row) for n, row in tables(rows)), CSV.decoder)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _fit(sample: str, separator: str) -> int:
    """How many rows this separator cuts to one width. `csv.Sniffer` fails on a title line."""
    rows = [cells for _, cells in islice(_rows(sample, separator), 200) if len(cells) > 1]
    # Cutting inside a quoted value leaves a quotation mark beside the true separator.
    widths = Counter(len(cells) for cells in rows if not any(map(_MISCUT.search, cells)))
    return 2 * max(widths.values(), default=0) + len(rows)
