"""The words in which two versions of a passage differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ...schemas.analysis import Citation
from ..outline import Amendment
from .formatting import one_line

Runs = list[tuple[str, bool]]

#: Scripts without spaces are compared a character at a time. A word's closing stop stands apart.
_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[^\s{_UNSPACED}]{{0,80}}[^\s.,;:!?{_UNSPACED}]|\S")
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
    from rapidfuzz.distance import Indel

    old, new = list(_WORD.finditer(before)), list(_WORD.finditer(after))
    if len(old) * len(new) > _MOST_PAIRS:
        return [(before, True)], [(after, True)]
    same = Indel.opcodes([w[0] for w in old], [w[0] for w in new]).as_matching_blocks()
    return (
        _runs(before, old, [(block.a, block.size) for block in same]),
        _runs(after, new, [(block.b, block.size) for block in same]),
    )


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
