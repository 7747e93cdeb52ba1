"""The numbers that count the lines of a pleading, a transcript or a manuscript."""

import re
from itertools import groupby

from .fragments import Fragment, Row

_NUMBER = re.compile(r"[0-9]{1,5} *")
_TURN = re.compile(r"[QA][.:]?(?: |$)")


def without_line_numbers(rows: list[Row]) -> tuple[list[Row], list[Fragment]]:
    numbered = [row for row in rows if row[0].text < ":" and _NUMBER.fullmatch(row[0].text)]
    if len(numbered) < 4:
        return rows, []
    run = max((_longest_run(numbered, step) for step in (1, 5)), key=len)
    if not _counts_lines(run):
        return rows, []
    taken = set(map(id, run))
    rest = [row[1:] if id(row) in taken else row for row in rows]
    return [row for row in rest if row], [row[0] for row in run]


def _longest_run(numbered: list[Row], step: int) -> list[Row]:
    margin = min(row[0].right for row in numbered) + 1.5 * numbered[0][0].size
    outer = [row for row in numbered if row[0].right < margin]
    runs = groupby(enumerate(outer), lambda pair: int(pair[1][0].text) - step * pair[0])
    return max(([row for _, row in run] for _, run in runs), key=len)


def _counts_lines(run: list[Row]) -> bool:
    """A table's numbers each have a row of their own, where these pass through sentences."""
    texts = [row[1].text for row in run if len(row) > 1]
    if len(run) < 4 or not texts or sum(len(row) > 3 for row in run) > len(run) / 5:
        return False
    continued = sum(
        len(row) == 2 and row[1].text[0].islower() and " " in row[1].text for row in run
    )
    spoken = sum(_TURN.match(text) is not None for text in texts)
    if len(run) < 12:
        return continued + spoken >= max(2, len(texts) / 2) and max(map(len, texts)) > 30
    return continued + spoken >= len(texts) / 5 or len(texts) < len(run) - 3
