"""CSV and TSV: a block for each row, located by its first line."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, islice

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Gap
from ..common.items import collect
from ..common.rows import Row, row_of, unmerged
from ..common.sheets import kept, tables
from ..common.stretches import file_lines
from ..contract import Job, Piece, Reading
from ..formats import CSV

#: In order of preference: a comma is the likeliest to be part of a value, a tab the least.
_SEPARATORS = "\t;,|"
_MISCUT = re.compile(r'[\t;,|]"|"[\t;,|]')
#: A row of our own, which a quoted value that never ends will swallow.
_END = "\ufeff"
_SAMPLE_CHARACTERS = 100_000
_LONGEST_VALUE = 2**23
#: A line may be all cells of one character.
_GROWTH = 128
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


def read(job: Job, piece: Piece | None) -> Reading:
    gaps: list[Gap] = []
    csv.field_size_limit(_LONGEST_VALUE)
    rest = file_lines(job, gaps, _GROWTH)
    opening = list(_opening(rest))
    if hint := _EXCEL_HINT.match("".join(opening[:1])):
        separator, opening[0] = hint[1], "\n"
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(opening, candidate))
    lines = array("Q")
    rows = kept(_rows(chain(opening, rest), separator, lines))
    return collect(((f"line:{lines[n]}", row) for n, row in tables(rows)), CSV.decoder, gaps)


def _opening(lines: Iterator[str]) -> Iterator[str]:
    size = 0
    while size < _SAMPLE_CHARACTERS and (line := next(lines, None)) is not None:
        size += len(line)
        yield line


def _rows(text: Iterable[str], separator: str, lines: "array[int]") -> Iterator[Row]:
    """`lines` is given the first line of each row."""
    following = 1
    # The one fault that a lenient `csv` finds is a value that is too long.
    with suppress(csv.Error):
        for line, last, values in _records(chain(text, [_END]), separator):
            if values == [_END]:
                return
            texts = list(map(str.strip, values))
            columns = tuple(compress(range(1, len(texts) + 1), texts))
            yield row_of(len(lines), list(filter(None, texts)), unmerged(columns))
            lines.append(line)
            following = last + 1
        following = lines[-1]
    raise CitestreamError(
        "corrupt_source",
        f"The row on line {following:,} opens a quotation mark that is never closed, so the "
        "rows after it cannot be told apart. Close it, or remove it.",
    )


def _records(text: Iterable[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row's first and last line, and its values."""
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, reader.line_num, cells
        line = reader.line_num + 1


def _fit(sample: list[str], separator: str) -> int:
    """How many rows this separator cuts to one width. `csv.Sniffer` fails on a title line."""
    rows = [cells for *_, cells in islice(_records(sample, separator), 200) if len(cells) > 1]
    # Cutting inside a quoted value leaves a quotation mark beside the true separator.
    widths = Counter(len(cells) for cells in rows if not any(map(_MISCUT.search, cells)))
    return 2 * max(widths.values(), default=0) + len(rows)
