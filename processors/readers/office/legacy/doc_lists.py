"""The numbers of a Word 97-2003 file's clauses. Word stores only how to make them.

office-oxide gives none, and anydoc only for a whole file. The structures are named as in [MS-DOC].
"""

import re
from collections.abc import Iterator
from itertools import groupby
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from ....paging import pages
from ...common.list_numbers import numeral
from .compound import Buffer
from .doc_looks import Looks
from .doc_properties import Paragraph

_PLF_LST, _PLF_LFO = 0x2E2, 0x2EA
_DECIMAL, _BULLET, _NONE = 0, 23, 255
_NUMERALS = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter"}
_IS_LEGAL, _HAS_OWN_RESTART = 4, 8
_IS_SIMPLE, _OVERRIDES_START, _OVERRIDES_FORMAT = 1, 0x10, 0x20
_LEVELS = 9
#: A field's code, and any mark that is no letter.
_UNSHOWN = re.compile("\x13[^\x13-\x15]*|[\0-\x08\x0c-\x1f]")
#: So many items are looked at together for how deep each is.
_BATCH = 2000


class Label(NamedTuple):
    text: str
    words: str
    """The first of its paragraph's."""
    depth: int | None
    """None for a heading."""


class _Level(NamedTuple):
    start: int = 1
    style: int = _BULLET
    pattern: str = ""
    """A level's number stands in it as the character with that level's code."""
    is_legal: bool = False
    restarts_under: int = _LEVELS
    """It starts afresh after any level above this one."""


class _List(NamedTuple):
    family: int
    """Lists of one family go on from each other's numbers."""
    levels: list[_Level]
    restarts: set[int]
    """Levels that start afresh when this list first uses them."""


def labels(looks: Looks) -> Iterator[Label]:
    """Of each list item and heading outside the tables, in order."""
    for is_list, run in groupby(_found(looks), lambda one: bool(one and one.depth)):
        above: list[int] = []
        for batch in pages(filter(None, run), lambda _: 1, _BATCH):
            levels = [one.depth or 0 for one in batch]
            depths = list(_depths(above + levels))[len(above) :]
            yield from (
                one._replace(depth=depth if is_list else None)
                for one, depth in zip(batch, depths, strict=True)
            )
            above = levels


def _depths(levels: list[int]) -> Iterator[int]:
    """A level that a run of items skips does not count."""
    for is_top, group in groupby(levels, min(levels).__eq__):
        yield from (1 for _ in group) if is_top else (1 + one for one in _depths(list(group)))


def _found(looks: Looks) -> Iterator[Label | None]:
    """None for any other paragraph. An item's depth is still its level."""
    lists, counts = list(_lists(looks)), dict[int, dict[int, int]]()
    for paragraph in looks.paragraphs(looks.stories[0]):
        label = _advanced(paragraph, lists, counts, looks) if paragraph.list_number else None
        is_labelled = (label is not None or paragraph.is_heading) and not paragraph.is_in_table
        if is_labelled and (words := _UNSHOWN.sub("", paragraph.text).strip()):
            yield Label(label or "", words, None if paragraph.is_heading else paragraph.level + 1)
        else:
            yield None


def _advanced(
    paragraph: Paragraph, lists: list[_List], families: dict[int, dict[int, int]], looks: Looks
) -> str | None:
    """Empty for a bullet, and None if the paragraph is no item."""
    if paragraph.list_number > len(lists):
        return ""
    (family, levels, restarts), depth = lists[paragraph.list_number - 1], paragraph.level
    level, counts = levels[depth], families.setdefault(family, {})
    # A paragraph whose mark is hidden or deleted is part of the next.
    if level.style == _NONE or looks.is_removed(paragraph.span.stop - 1):
        return None
    if level.style == _BULLET:
        return ""
    is_afresh = depth in restarts or depth not in counts
    counts[depth] = level.start if is_afresh else counts[depth] + 1
    restarts.discard(depth)
    for below in range(depth + 1, _LEVELS):
        if depth < levels[below].restarts_under:
            counts.pop(below, None)

    def number(place: re.Match[str]) -> str:
        shown = ord(place[0])
        style = _DECIMAL if level.is_legal else levels[shown].style
        return numeral(counts.get(shown, levels[shown].start), _NUMERALS.get(style, "decimal"))

    return re.sub("[\0-\x08]", number, level.pattern).strip()


def _lists(looks: Looks) -> Iterator[_List]:
    """In the order of their numbers, which count from 1."""
    heads, overrides = looks.part(_PLF_LST), looks.part(_PLF_LFO)
    if not (heads and overrides):
        return
    at, families = sum(unpack_from("<II", looks.text, _PLF_LST)), dict[int, list[_Level]]()
    for family, flags in iter_unpack("<I22xBx", heads[2:][: 28 * unpack_from("<H", heads)[0]]):
        levels = families[family] = []
        for _ in range(1 if flags & _IS_SIMPLE else _LEVELS):
            level, at = _level(looks.table, at)
            levels.append(level)
    at = 4 + 16 * unpack_from("<I", overrides)[0]
    for family, count in iter_unpack("<I8xB3x", overrides[4:at]):
        levels, restarts = (families.get(family, [_Level()]) * _LEVELS)[:_LEVELS], set[int]()
        at += 4
        for _ in range(count):
            (start, flags), at = unpack_from("<IB3x", overrides, at), at + 8
            depth = min(flags & 15, _LEVELS - 1)
            if flags & _OVERRIDES_FORMAT:
                levels[depth], at = _level(overrides, at)
            elif flags & _OVERRIDES_START:
                levels[depth] = levels[depth]._replace(start=start)
            restarts |= {depth} if flags & _OVERRIDES_START else set()
        yield _List(family, levels, restarts)


def _level(stored: Buffer, at: int) -> tuple[_Level, int]:
    """With where it ends."""
    start, style, flags, runs, paragraph, limit = unpack_from("<IBB18x3Bx", stored, at)
    at += 28 + runs + paragraph
    end = at + 2 + 2 * unpack_from("<H", stored, at)[0]
    pattern = stored[at + 2 : end].decode("utf-16-le", "replace")
    limit = limit if flags & _HAS_OWN_RESTART else _LEVELS
    return _Level(start, style, pattern, bool(flags & _IS_LEGAL), limit), end
