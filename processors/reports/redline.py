"""The words in which two versions of a passage differ."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Indel

from ...schemas.analysis import Citation
from ..outline import Amendment
from .formatting import one_line

Runs = list[tuple[str, bool]]
Tracking = Literal["", "ins", "del"]

#: Scripts without spaces are compared a character at a time. A word's closing stop stands apart.
_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[^\s{_UNSPACED}]{{0,80}}[^\s.,;:!?{_UNSPACED}]|\S")
_SPACED_WORD = re.compile(f" ?(?:{_WORD.pattern})")
#: Aligning takes a bit of memory for each pair of words. Longer passages are marked whole.
_MOST_PAIRS = 20_000**2


@dataclass(frozen=True)
class Side:
    """One version of a passage."""

    runs: Runs
    """Its text, and whether each part of it differs from the other version."""
    citations: Sequence[Citation]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)


def sides(amendment: Amendment) -> tuple[Side | None, Side | None]:
    old, new = ([] if w.absent else w.citations for w in (amendment.before, amendment.after))
    removed, added = redline(_passage(old), _passage(new))
    return Side(removed, old) if old else None, Side(added, new) if new else None


def _passage(cited: Sequence[Citation]) -> str:
    """The quotes, with a line for each block."""
    blocks = groupby(cited, lambda citation: citation.block)
    return "\n".join(one_line(" ".join(c.quote for c in quotes)) for _, quotes in blocks)


def redline(before: str, after: str) -> tuple[Runs, Runs]:
    """Each text in runs, with those marked that the other lacks. Spacing is no difference."""
    old, new = list(_WORD.finditer(before)), list(_WORD.finditer(after))
    same = _matches([word[0] for word in old], [word[0] for word in new])
    return (
        _runs(before, old, [(a, size) for a, _, size in same]),
        _runs(after, new, [(b, size) for _, b, size in same]),
    )


def edits(
    before: str, after: str, essence: Callable[[str], Hashable]
) -> list[tuple[str, Tracking]]:
    """Both texts as one, with what was deleted and inserted. Words of one `essence` are equal."""
    old, new = (_SPACED_WORD.findall(text) for text in (before, after))
    keys = ([(word[0] == " ", essence(word)) for word in words] for words in (old, new))
    runs: list[tuple[str, Tracking]] = []
    at = to = 0
    for a, b, size in _matches(*keys):
        runs.append(("".join(old[at:a]), "del"))
        runs.append(("".join(new[to:b]), "ins"))
        at, to = a + size, b + size
        runs.append(("".join(new[b:to]), ""))
    return runs


def _matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """Where each common run starts in both, and its length. The last is empty, and ends both."""
    if len(old) * len(new) > _MOST_PAIRS:
        return [(len(old), len(new), 0)]
    return [(one.a, one.b, one.size) for one in Indel.opcodes(old, new).as_matching_blocks()]


def _runs(text: str, words: list[re.Match[str]], same: list[tuple[int, int]]) -> Runs:
    runs: Runs = []
    offset = next_word = 0
    for first, count in same:
        if first > next_word:
            start, end = words[next_word].start(), words[first - 1].end()
            runs += [(text[offset:start], False), (text[start:end], True)]
            offset = end
        next_word = first + count
    return [run for run in [*runs, (text[offset:], False)] if run[0]]
