"""Cut very long tables down to the rows that a question names, so that nothing indexes them all."""

import heapq
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress

from ....schemas.analysis import Finding
from ....schemas.evidence import Block, Document
from ...language.tokens import rarity, terms, words
from ...stored import skim
from ...structure import Structure
from ..citing import cited_by, finding
from ..narrowing import Narrowed, picked

#: A table of more rows than this is long.
LONG = 2000
#: Of a long table, so many rows are kept at each end, for headers and totals, and that match.
_END, _MATCHING = 5, 200
#: One bit marks each of a question's words in a row.
_MOST_WORDS = 32


def has_long_table(documents: Sequence[Document]) -> bool:
    return any(_long_tables(document.blocks) for document in documents)


def partly_read(documents: Sequence[Document]) -> list[str]:
    """The limitation of a question to these sources, if they give it one."""
    note = f"Of a table over {LONG:,} rows, the {_MATCHING} that match best and its ends were read."
    return [note] if has_long_table(documents) else []


class Shortened(Narrowed):
    """The sources, less the rows of long tables that have little to do with a question."""

    def __init__(self, documents: Sequence[Document], question: str) -> None:
        super().__init__(documents, {d.id: picked(d, _kept(d, question)) for d in documents})

    def restored(self, found: Finding) -> Finding:
        """The same finding, citing the whole source."""
        cited = list(map(self.in_whole, cited_by(found)))
        return finding(found.statement, cited, found.support, found.formula)


def standing_for(rows: Sequence[int]) -> list[int]:
    """All of a table's rows, or enough that it is still long, and so is never summed up."""
    return [*rows[:LONG], *rows[-_END:]]


def always_kept(blocks: Sequence[Block]) -> Iterator[int]:
    """The indexes of all blocks but the rows in the middle of long tables."""
    is_kept = bytearray(b"\1") * len(blocks)
    for index in chain.from_iterable(rows[_END:-_END] for rows in _long_tables(blocks)):
        is_kept[index] = False
    return compress(range(len(blocks)), is_kept)


def _long_tables(blocks: Sequence[Block]) -> list[Sequence[int]]:
    return [rows for rows in Structure(blocks).rows.values() if len(rows) > LONG]


def _kept(document: Document, question: str) -> set[int]:
    blocks = document.blocks
    matching = _matching(skim(blocks), question) if _long_tables(blocks) else []
    return {*always_kept(blocks), *matching}


def _matching(blocks: Iterable[Block], question: str) -> list[int]:
    """The indexes of the blocks that hold the rarest of the question's words."""
    asked = list(enumerate(_patterns(question)))
    marks = array("L")
    for block in blocks:
        text = block.text.casefold()
        marks.append(sum(1 << n for n, (stem, word) in asked if stem in text and word.search(text)))
    counts = Counter(marks)
    weights = [
        rarity(sum(count for mark, count in counts.items() if mark >> n & 1), len(marks))
        for n, _ in asked
    ]
    worth = {mark: sum(w for n, w in enumerate(weights) if mark >> n & 1) for mark in counts}
    held = (index for index, mark in enumerate(marks) if mark)
    return heapq.nlargest(_MATCHING, held, key=lambda index: worth[marks[index]])


def _patterns(question: str) -> list[tuple[str, re.Pattern[str]]]:
    """For each word, a quick test and a sure one. Finding every row's terms would take minutes."""
    found = chain.from_iterable(
        [word.removesuffix("s")] if word.isascii() else [word, *terms(word)]
        for word in words(question)
        if terms(word)
    )
    return [
        (stem, re.compile(rf"\b{stem}s?\b" if stem.isascii() else stem))
        for stem in dict.fromkeys(found)
    ][:_MOST_WORDS]
