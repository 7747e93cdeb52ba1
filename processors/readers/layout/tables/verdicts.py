"""Whether text that stands in rows and columns is a table."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ..kinds import MARKER
from ..rulings import Ruling, between
from .table import Slot, Table, by_column, has_amount

#: How well the cells of a table line up, and how many of them are filled: each from 0 to 1.
NEAT, FULL = 0.85, 0.55

WORD = re.compile(r"[^\W\d_]{3}|[\u2e80-\ud7af]")
_NUMBER = re.compile(r"\W*\d")
_INDEXED = re.compile(r"[^\W\d], \d{1,4}$")
_PAGE = re.compile(r"(?:^|… *)(?:(\d{1,4})|[ivx]{1,6})$")
_PAGE_NAME = re.compile(r"(?i)p[aá]g|pp?\b|pg|seite|[页頁]|쪽|(?:[ivx]+|\d+) *$")


def has_substance(table: Table) -> bool:
    """A diagram's letters, a set of equations and a table of contents line up too."""
    records = table.records
    slots = [slot for record in records for slot in record]
    named = {slot for slot in slots if any(WORD.search(part.text) for part in slot.parts)}
    numbers = {slot for slot in slots if _NUMBER.match(slot.parts[0].text)}
    is_labelled = len(named) > 3 and named.issuperset(record[0] for record in records[1:])
    equations = sum(any("=" in p.text for slot in record for p in slot.parts) for record in records)
    return (
        table.width > 1
        and (len(named) > 1 or len(numbers) > 3)
        and (is_labelled or len(named | numbers) > 0.4 * len(slots))
        and (2 * equations < len(records) or (table.headers > 0 and 2 * len(named) > len(slots)))
        and not _is_contents(table)
    )


def _is_contents(table: Table) -> bool:
    """Titles, each with the number of its page, which never falls."""
    body = table.records[table.headers :]
    ends = [_PAGE.search(record[-1].parts[-1].text.strip()) for record in body]
    pages = [int(end[1] or 0) for end in ends if end]
    titles = [
        sum(len(part.text) for slot in record if not slot.is_figure for part in slot.parts)
        for record in body
    ]
    names = [slot for record in table.records[: table.headers] for slot in record]
    has_values = any(has_amount(record[:-1]) and len(record) > 3 for record in body)
    return (
        len(pages) > max(2 + 2 * table.headers, 0.5 * sum(len(record) > 1 for record in body))
        and table.width < 5
        and not has_values
        and sum(a > b for a, b in pairwise(pages)) <= len(pages) // 8
        and pages[-1] > pages[0]
        and sum(titles) > 12 * len(titles)
        and len(names) < 4
        and (len(names) < 2 or bool(_PAGE_NAME.match(names[-1].parts[0].text)))
    )


def _is_list(table: Table) -> bool:
    """Notes or clauses, each beside its mark."""
    marks = sum(bool(MARKER.fullmatch(record[0].parts[0].text)) for record in table.records)
    texts = sum(not record[-1].is_figure for record in table.records)
    return table.width == 2 and min(marks, texts) > 0.7 * len(table.records)


def is_possible(table: Table) -> bool:
    if _fullness(table) <= 0.4 or _is_list(table) or not has_substance(table):
        return False
    if not any(WORD.search(part.text) for part in table.parts):
        return len(table.records) > 2 and is_likely(table)
    if len(table.records) == 2 and not table.headers and _has_ticks(table):
        return False
    return _neatness(table) > 0.5 or (len(table.records) == 2 and table.headers == 1)


def _has_ticks(table: Table) -> bool:
    return all(any(slot.parts[0].text[0] in "☐☒" for slot in record) for record in table.records)


def is_likely(table: Table) -> bool:
    return _fullness(table) > 0.7 and _neatness(table) > NEAT


def has_underlined_names(table: Table, across: Sequence[Ruling]) -> bool:
    """Whether each cell of the first row, and none of the second, has a line of its own width."""

    def is_underlined(slot: Slot) -> bool:
        part = slot.parts[-1]
        return any(
            abs(ruling.start - part.left) + abs(ruling.end - part.right) < part.size
            for ruling in between(across, part.base, part.base + part.size / 2)
        )

    first, second, *_ = table.records
    is_named = len(first) == table.width and all(map(is_underlined, first))
    return is_named and not any(map(is_underlined, second))


def is_worth_asking(table: Table) -> bool:
    """A model will make no table of an index, or of the stray letters of a figure or a formula."""
    # A header alone, whose rows are on the next page.
    if table.width > 3 and not table.records[3:] and all(part.bold for part in table.parts):
        return False
    texts = [slot.parts[-1].text.strip() for record in table.records for slot in record]
    if 2 * sum(bool(_INDEXED.search(text)) for text in texts) > len(texts):
        return is_likely(table)
    is_named = table.headers > 0 and all(slot.is_bold for slot in table.records[0])
    return is_named or 2 * sum(len(text) > 1 for text in texts) > len(texts) or is_likely(table)


def is_evident(table: Table) -> bool:
    """The more names with amounts it has, the less neat it need be."""
    body = [record for record in table.records[table.headers :] if len(record) > 1]
    labelled = sum(has_amount(record) and not all(s.is_amount for s in record) for record in body)
    is_headed, is_wide = table.headers > 0, table.width > 2
    is_exact = table.parts[0].kind != "ocr"
    if _fullness(table) <= FULL:
        return False
    is_full = _fullness(table) > 0.8 or any(
        is_exact and len(record) == table.width and WORD.search(record[0].parts[0].text)
        for record in body
    )
    if labelled > 2 or (labelled and is_headed and is_wide and is_full):
        return is_exact or _neatness(table) > 0.7
    is_numeric = len(body) > 1 and all(sum(s.is_amount for s in record) > 5 for record in body)
    if (labelled > 1 or (labelled and is_numeric)) and is_wide:
        return _neatness(table) > (0.7 if is_headed else NEAT)
    if is_headed and is_wide and len(body) + 2 * labelled + is_exact > 2:
        return _neatness(table) > NEAT
    # Words alone, as in a glossary, must fill several rows and line up exactly.
    return len(body) > 3 and is_exact and min(_fullness(table), _neatness(table)) > 0.95


def _neatness(table: Table) -> float:
    """The share of the values that have an edge or a centre in line with most of their column."""
    neat = total = 0
    names = {slot for record in table.records[: table.headers] for slot in record}
    for slots in by_column(table.records)[1:]:
        # A column's name need not be in line with its values, but a lone value has no other.
        values = [slot for slot in slots if slot not in names]
        parts = [slot.parts[0] for slot in (values if values[1:] else slots)]
        edges = zip(*[(p.left, p.right, (p.left + p.right) / 2) for p in parts], strict=True)
        slack = 0.75 * parts[0].size
        counts = (sum(abs(x - usual) < slack for x in xs) for xs in edges for usual in [median(xs)])
        neat += max(0, max(counts) - 1)
        total += max(len(parts) - 1, 0.5)
    return neat / total if total else 0


def _fullness(table: Table) -> float:
    records = [record for record in table.records if len(record) > 1]
    covered = sum(slot.columns for record in records for slot in record)
    return covered / (table.width * len(records)) if records else 0
