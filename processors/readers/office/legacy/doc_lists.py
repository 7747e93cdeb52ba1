"""The numbers of a Word 97-2003 file's clauses. Word stores only how to make them.

office-oxide gives none. The structures are named as in [MS-DOC].
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, groupby, islice
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from rapidfuzz import fuzz

from ....paging import pages
from ...common.list_numbers import numeral
from .compound import Buffer
from .doc_looks import Looks
from .doc_properties import Paragraph

_PLF_LST, _PLF_LFO = 0x2E2, 0x2EA
_DECIMAL, _PADDED, _BULLET, _NONE = 0, 22, 23, 255
_NUMERALS = {
    1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal",
    6: "cardinalText", 7: "ordinalText", 11: "japaneseCounting", 18: "decimalEnclosedCircle",
    20: "aiueoFullWidth", _PADDED: "decimalZero", 24: "ganada", 30: "ideographTraditional",
    33: "taiwaneseCounting", 37: "chineseCounting", 39: "chineseCountingThousand",
    58: "russianLower", 59: "russianUpper", _BULLET: "none", _NONE: "none",
}  # fmt: skip
_IS_LEGAL, _HAS_OWN_RESTART = 4, 8
_IS_SIMPLE, _OVERRIDES_START, _OVERRIDES_FORMAT = 1, 0x10, 0x20
_LEVELS = 9
_FIELD_MARK = re.compile("([\x13-\x15])")
#: All but the letters and digits that office-oxide surely decodes as `Looks` does.
_UNCOMPARED = re.compile(r"[\W_\x80-\xbf\u0100-\u036f\U00010000-\U0010ffff]+")
#: So many paragraphs in a row may be missing from its reading, and so few if one is not the same.
_LOOKAHEAD, _NEAR = 100, 3
#: So many items are looked at together for how deep each is.
_BATCH = 2000


class Label(NamedTuple):
    span: range
    """Its paragraph's."""
    letters: str
    """The first of those in that."""
    text: str | None
    """Empty for a bullet or a plain heading, and None for any other paragraph."""
    depth: int | None
    """None unless it is a list item."""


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


class Labels:
    """The body's paragraphs, gone through in step with office-oxide, which tells no places."""

    def __init__(self, looks: Looks) -> None:
        self._coming, self._next = (one for one in _labels(looks) if one.letters), deque[Label]()

    def take(self, text: str) -> Label | None:
        """Of the next that it gives. No number is better than another clause's."""
        if not (letters := _letters(text)):
            return None
        self._next += islice(self._coming, _LOOKAHEAD - len(self._next))
        same = (place for place, one in enumerate(self._next) if one.letters == letters)
        near = enumerate(islice(self._next, _NEAR))
        alike = (place for place, one in near if fuzz.ratio(one.letters, letters) > 80)
        if (place := next(chain(same, alike), None)) is None:
            return None
        return [self._next.popleft() for _ in range(place + 1)][-1]


def _letters(text: str) -> str:
    return _UNCOMPARED.sub("", text)[:200]


def _without_codes(text: str) -> str:
    """A field's code may hold further fields."""
    is_code, kept = list[bool](), list[str]()
    for part in _FIELD_MARK.split(text):
        if part == "\x13":
            is_code.append(True)
        elif part in ("\x14", "\x15"):
            is_code[-1:] = [False] if part == "\x14" and is_code else []
        elif True not in is_code:
            kept.append(part)
    return "".join(kept)


def _labels(looks: Looks) -> Iterator[Label]:
    for is_list, run in groupby(_found(looks), lambda one: bool(one.depth)):
        if not is_list:
            yield from run
            continue
        above: list[int] = []
        for batch in pages(run, lambda _: 1, _BATCH):
            levels = [one.depth or 0 for one in batch]
            depths = list(_depths(above + levels))[len(above) :]
            yield from (one._replace(depth=depth) for one, depth in zip(batch, depths, strict=True))
            above = levels


def _depths(levels: list[int]) -> Iterator[int]:
    """A level that a run of items skips does not count."""
    for is_top, group in groupby(levels, min(levels).__eq__):
        yield from (1 for _ in group) if is_top else (1 + one for one in _depths(list(group)))


def _found(looks: Looks) -> Iterator[Label]:
    """An item's depth is still its level."""
    lists, counts = list(_lists(looks)), dict[int, dict[int, int]]()
    for paragraph in looks.paragraphs(looks.stories[0]):
        label = _advanced(paragraph, lists, counts, looks) if paragraph.list_number else None
        letters = _letters(_without_codes(paragraph.text))
        if paragraph.is_heading:
            yield Label(paragraph.span, letters, label or "", None)
        else:
            is_item = label is not None and letters
            yield Label(paragraph.span, letters, label, paragraph.level + 1 if is_item else None)


def _advanced(
    paragraph: Paragraph, lists: list[_List], families: dict[int, dict[int, int]], looks: Looks
) -> str | None:
    """Empty for a bullet, and None if the paragraph is no item."""
    if paragraph.list_number > len(lists):
        return ""
    (family, levels, restarts), depth = lists[paragraph.list_number - 1], paragraph.level
    level, counts = levels[depth], families.setdefault(family, {})
    # A paragraph whose mark is hidden or deleted is part of the next.
    if looks.is_removed(paragraph.span.stop - 1):
        return None
    is_afresh = depth in restarts or depth not in counts
    counts[depth] = level.start if is_afresh else counts[depth] + 1
    restarts.discard(depth)
    for below in range(depth + 1, _LEVELS):
        if depth < levels[below].restarts_under:
            counts.pop(below, None)
    if level.style == _BULLET:
        return ""

    def number(place: re.Match[str]) -> str:
        shown = ord(place[0])
        style = levels[shown].style
        style = _DECIMAL if level.is_legal and style != _PADDED else style
        return numeral(counts.get(shown, levels[shown].start), _NUMERALS.get(style, "decimal"))

    label = re.sub("[\0-\x08]", number, level.pattern).strip()
    return label if label or level.style != _NONE else None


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
