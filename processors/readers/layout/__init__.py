"""From text scattered over a page to blocks in reading order, for text layers and OCR alike."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby
from operator import attrgetter
from typing import Any

from ....schemas.evidence import Block, BlockKind, Box, PrintedLine
from ...language.markers import ends_clause
from ..common.items import Passage
from .columns import regions
from .fragments import SLANTED, Fragment, Lens, Placed, Row, Turns, enclose, rows_of, upright
from .headings import prominence, ranked, with_headings
from .line_numbers import without_line_numbers
from .lists import indented
from .margins import MARGIN, mark_running
from .paragraphs import attach_marker, passages
from .rulings import Ruling, rulings_of
from .tables import unruled
from .tables.continued import numbered
from .tables.ruled import ruled
from .tables.table import Table, is_figure, stand_in
from .words import mend, unwrap

RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_BOX, _KIND, _SIZE, _TEXT = map(attrgetter, ["box", "kind", "size", "text"])


def lay_out(
    turns: Turns,
    rules: Sequence[Box],
    width: float,
    height: float,
    lens: Lens | None = None,
) -> list[Placed]:
    """A page's passages, beginning with those that run the way most of its text does."""
    found: list[Placed] = []
    for turn in sorted(turns, key=lambda turn: (turn == SLANTED, -len(turns[turn]))):
        parts = turns[turn]
        if turn == SLANTED:
            found += [_aside("note", [part]) for part in parts]
            continue
        _, top, _, bottom = upright((0, 0, width, height), turn)
        margin = MARGIN * (bottom - top)
        # Stamped up the side of the page, as archives and signing services do.
        if found and not any(top + margin < part.base < bottom - margin for part in parts):
            found += [_aside("header", row) for row in rows_of(parts)]
        elif parts:
            lines = [upright(box, turn) for box in rules] if turn else rules
            found += _compose(parts, lines, (top, bottom), None if turn else lens)
    return found


def _compose(
    fragments: list[Fragment],
    rules: Sequence[Box],
    span: tuple[float, float],
    lens: Lens | None,
) -> list[Placed]:
    """Lay out text that all runs one way. `span` is the page's top and bottom."""
    size = _body_size(fragments)
    if not all(map(str.isascii, map(_TEXT, fragments))) and is_right_to_left(
        "".join([part.text[:6] for part in fragments])
    ):
        # In a mirror, such a page reads like any other.
        fragments = [replace(part, left=-part.right, right=-part.left) for part in fragments]
        rules = [(-right, top, -left, bottom) for left, top, right, bottom in rules]
    large = [part for part in fragments if part.size > 2.5 * size][:20]
    if watermarks := [part for part in large if _lies_under(part, fragments)]:
        fragments = [part for part in fragments if part not in watermarks]
    across, down = rulings_of(rules, size)
    fragments = _lifted(fragments, list(ruled(fragments, across, down, size, lens)), size)
    rows, numbers = without_line_numbers(rows_of(fragments))
    parts = _regions(rows, across, span, size)
    # Where every line stands alone, as in plain prose, there can be no table.
    if len(rows) < len(fragments) and (tables := unruled(parts, across, lens)):
        fragments = _lifted([part for rows in parts for row in rows for part in row], tables, size)
        parts = _regions(rows_of(fragments), across, span, size)
    foot = span[0] + 0.6 * (span[1] - span[0])
    found = _join_columns([list(passages(part, size, foot)) for part in parts], size)
    found = with_headings(found, size, span)
    found += [_aside("note", [part]) for part in watermarks]
    return [*found, _aside("header", numbers)] if numbers else found


def _lifted(fragments: list[Fragment], tables: Sequence[Table], size: float) -> list[Fragment]:
    """With one fragment in the place of each table's."""
    if not tables:
        return fragments
    taken = {part for table in tables for part in table.parts}
    rest = [part for part in fragments if part not in taken]
    return rest + [stand_in(table, size) for table in tables]


def _regions(
    rows: list[Row], across: Sequence[Ruling], span: tuple[float, float], size: float
) -> list[list[Row]]:
    top, bottom = span
    margin = MARGIN * (bottom - top)
    # A header or footer can have a gap just where the columns do, so these are set aside first.
    first = _edge_rows(rows, top, margin, size)
    last = len(rows) - _edge_rows(rows[first:][::-1], bottom, margin, size)
    return [
        [row if len(row) == 1 else attach_marker(row, size) for row in region]
        for region in (rows[:first], *regions(rows[first:last], across, size), rows[last:])
        if region
    ]


def is_right_to_left(text: str) -> bool:
    if text.isascii() or not RIGHT_TO_LEFT.search(text):
        return False
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def fractions(box: Box, width: float, height: float) -> Box:
    """A box in page units, as fractions of the page. Four decimals are finer than print."""
    left, top, right, bottom = box
    if left < 0 or top < 0 or right > width or bottom > height:
        left, right = min(max(left, 0), width), min(max(right, 0), width)
        top, bottom = min(max(top, 0), height), min(max(bottom, 0), height)
    x, y = 1e4 / width, 1e4 / height
    return int(left * x) / 1e4, int(top * y) / 1e4, int(right * x) / 1e4, int(bottom * y) / 1e4


def blocks_of(
    found: Sequence[Placed], location: str, producer: str, width: float, height: float
) -> list[Block]:
    """A page's blocks, for `finish`. What OCR read has the kind `ocr`, and its confidence."""
    return [block_of(placed, location, producer, width, height) for placed in found]


def block_of(placed: Placed, location: str, producer: str, width: float, height: float) -> Block:
    passage, parts = placed
    kind, kinds = passage.kind, set(map(_KIND, parts))
    extra: dict[str, Any] = {}
    if passage.table is not None:
        extra = {"table": passage.table, "header": passage.header, "cells": passage.cells}
    if "ocr" in kinds:
        total = sum([part.confidence * len(part.text) for part in parts])
        extra["confidence"] = round(total / sum([len(part.text) for part in parts]), 3)
        kind, extra["lines"] = "ocr", lines_of(placed, width, height)
    elif "field" in kinds:
        kind = "field"
    if passage.kind == "heading" and kind != "field":
        extra["level"] = prominence(parts[0])
    box = box_of(placed, width, height)
    return Block.model_construct(
        location=location, text=passage.text, kind=kind, producer=producer, box=box, **extra
    )


def lines_of(placed: Placed, width: float, height: float) -> list[PrintedLine]:
    return [
        (sum(map(str.isalnum, part.text)), fractions(part.box, width, height))
        for part in placed.parts
    ]


def box_of(placed: Placed, width: float, height: float) -> Box:
    parts = placed.parts
    box = parts[0].box if len(parts) == 1 else enclose(map(_BOX, parts))
    return fractions(box, width, height)


def finish(blocks: list[Block]) -> list[Block]:
    """Do what takes a look at every page: put them in order, and mark running text."""
    pages = [list(page) for _, page in groupby(blocks, attrgetter("location"))]
    pages.sort(key=lambda page: int(page[0].location.partition(":")[2]))
    return settle(mark_running(list(chain.from_iterable(pages))))


def settle(blocks: list[Block]) -> list[Block]:
    """Make whole words, and give tables their numbers and headings and bullets their levels."""
    return list(indented(ranked(numbered(mend(blocks)))))


def _aside(kind: BlockKind, parts: Sequence[Fragment]) -> Placed:
    return Placed(Passage(unwrap(parts), kind), parts)


def _body_size(fragments: list[Fragment]) -> float:
    """The size of the median character."""
    by_size = sorted(fragments, key=_SIZE)
    counts = list(accumulate(map(len, map(_TEXT, by_size))))
    return by_size[bisect_left(counts, counts[-1] / 2)].size


def _lies_under(large: Fragment, fragments: list[Fragment]) -> bool:
    middle = (large.left + large.right) / 2
    return len(large.text) > 2 and any(
        part.left < middle < part.right and 0 < large.base - part.base < 0.6 * large.size
        for part in fragments
        if part.size < large.size / 2
    )


def _edge_rows(rows: list[Row], edge: float, margin: float, size: float) -> int:
    """How many of the first rows lie in the margin, clear of the rest."""
    for count in range(1, min(4, len(rows))):
        base = rows[count - 1][0].base
        if abs(base - edge) > margin:
            break
        if abs(rows[count][0].base - base) > 2 * max(size, rows[count - 1][0].size):
            return 0 if _are_of_a_table(rows[count - 1], rows[count]) else count
    return 0


def _are_of_a_table(row: Row, other: Row) -> bool:
    last, next_last = row[-1], other[-1]
    is_in_line = is_figure(last.text) and is_figure(next_last.text)
    is_in_line = is_in_line and abs(last.right - next_last.right) < last.size / 2
    is_in_line = is_in_line and abs(last.base - next_last.base) < 3 * last.size
    return len(row) == len(other) > (1 if is_in_line else 2)


def _join_columns(columns: list[list[Placed]], size: float) -> list[Placed]:
    """A sentence that runs from the foot of one column to the head of the next stays whole."""
    joined: list[Placed] = []
    for column in columns:
        end = next(_body(joined, range(len(joined) - 1, -1, -1), size), None)
        start = next(_body(column, range(len(column)), size), None)
        if end is not None and start is not None and _continues(joined[end], column[start]):
            parts = [*joined[end].parts, *column.pop(start).parts]
            joined[end] = Placed(joined[end].passage._replace(text=unwrap(parts)), parts)
        joined += column
    return joined


def _body(found: list[Placed], indexes: range, size: float) -> Iterator[int]:
    """Skips what floats: notes, tables, and a figure's caption and small labels."""
    floats = ("footnote", "caption", "table-row")
    return (
        i
        for i in indexes
        if found[i].passage.kind not in floats and found[i].parts[0].size > 0.9 * size
    )


def _continues(before: Placed, after: Placed) -> bool:
    last, first = before.parts[-1], after.parts[0]
    return (
        before.passage.kind in ("paragraph", "list-item")
        and first.bold == last.bold
        and after.passage.kind == "paragraph"
        and first.left > last.right
        and abs(first.size - last.size) < 0.15 * last.size
        and last.right - last.left > 9 * last.size
        and not ends_clause(before.text)
        and (_is_mid_sentence(after.text[0]) or _runs_on(before.parts, after.parts))
    )


def _is_mid_sentence(first: str) -> bool:
    return first.isalpha() and not first.isupper()


def _runs_on(before: Sequence[Fragment], after: Sequence[Fragment]) -> bool:
    """A name or a figure can head a column too. Then the shapes of the lines must tell."""
    last, first = before[-1], after[0]
    widest = max([part.right - part.left for part in (*before, *after)])
    is_indented = len(after) > 1 and first.left > after[1].left + first.size / 2
    return (
        len(before) + len(after) > 2
        and last.right - last.left > 0.75 * widest
        and first.base < last.base
        and not is_indented
        and any(word.islower() for word in last.text.split()[-2:])
        and (len(after) > 2 or ends_clause(after[-1].text))
    )
