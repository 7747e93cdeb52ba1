"""Text that changed its place. Any line may be a heading, so a move counts unless it is harmless.

It is harmless where sections moved with their headings or sheets with their names, where a table
was sorted, and where a page has no one order to be read in.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz

from ....schemas.evidence import Block
from ..extractive.excerpts import FURNITURE, Excerpt, joined
from ..sentences import Sentence
from .moves import place
from .parts import PartOf
from .sorting import is_sorted
from .versions import Lens, Unit, cells_of

_Pair = tuple[Unit, Unit]

#: Where a format puts these says nothing.
_FLOATING = ("footnote", "comment", "note", "description", *FURNITURE)
_LONGEST_TITLE = 90
#: Of 100. Less alike, an edited passage may be another one, and is only listed as changed.
_ALIKE = 80


@dataclass(frozen=True)
class Shift:
    before: Unit
    after: Unit
    was: Excerpt | None
    """What it came after: a line that may be its title, or else the text just before it."""
    now: Excerpt | None
    table: int | None
    """The new version's table, if it only passed other rows of that."""


def shifts(
    pairs: Sequence[_Pair],
    told: set[Sentence],
    outlines: Sequence[Sequence[Excerpt]],
    lens: Lens,
    part_of: PartOf,
) -> list[Shift]:
    """`pairs` are in the old version's order. The moves of the new sentences `told` are known."""
    fixed = [pair for pair in pairs if not _floats(pair, lens)]
    fixed.sort(key=lambda pair: _shared_part(pair, part_of))
    order = _Order(fixed, [_shared_part(pair, part_of) for pair in fixed], told, outlines)
    return [
        shift
        for tangle in order.tangles()
        if not (order.reads_the_same(tangle, lens) or order.is_sorting(tangle))
        for shift in order.shifts(tangle)
    ]


def _floats(pair: _Pair, lens: Lens) -> bool:
    kinds = {unit[0].block.kind for unit in pair}
    if lens.formats_differ:  # One may not mark it as such.
        return not kinds.isdisjoint(("caption", *_FLOATING))
    return kinds.issubset(_FLOATING)


def _shared_part(pair: _Pair, part_of: PartOf) -> str:
    """The sheet or attachment that has the text in both versions. Each has an order of its own."""
    was, now = (part_of(unit[0].block) for unit in pair)
    return was if was == now else ""


class _Version:
    """One side of the pairs."""

    def __init__(
        self, pairs: Sequence[_Pair], parts: Sequence[str], side: int, outline: Sequence[Excerpt]
    ) -> None:
        self.units = [pair[side] for pair in pairs]
        self._outline = [e for e in outline if e.block.kind not in _FLOATING]
        self.order = sorted(range(len(pairs)), key=lambda n: (parts[n], place(self.units[n][0])))
        self.ranks = {n: rank for rank, n in enumerate(self.order)}

    @cached_property
    def _places(self) -> dict[tuple[str, int, int], int]:
        return {place(s): at for at, e in enumerate(self._outline) for s in e.pieces}

    @cached_property
    def _titles(self) -> list[Excerpt | None]:
        """For each excerpt, the last before it that may be a title."""
        titles: list[Excerpt | None] = [None]
        for one in self._outline:
            titles.append(one if one.titles or _may_be_title(one) else titles[-1])
        return titles

    @cached_property
    def tables(self) -> dict[int | None, dict[int, Block]]:
        """The rows of each, in order and by their index."""
        tables: dict[int | None, dict[int, Block]] = {}
        for block in (self.units[n][0].block for n in self.order):
            tables.setdefault(block.table, {})[block.index] = block
        return tables

    def excerpt(self, n: int) -> Excerpt | None:
        at = self._places.get(place(self.units[n][0]))
        return None if at is None else self._outline[at]

    def landmarks(self, n: int) -> tuple[Excerpt | None, Excerpt | None]:
        """The title that a unit may stand under, and the text before it."""
        at = bisect_left(self._outline, place(self.units[n][0]), key=lambda e: place(e.pieces[0]))
        return self._titles[at], self._outline[at - 1] if at else None

    def is_heading(self, n: int) -> bool:
        return bool((found := self.excerpt(n)) and found.titles)

    def is_whole_sections(self, run: range) -> bool:
        rank = self.ranks[run[-1]]
        return self.is_heading(run[0]) and all(
            map(self.is_heading, self.order[rank + 1 : rank + 2])
        )

    def hides_a_title(self, run: range) -> bool:
        found = filter(None, map(self.excerpt, run))
        return any(not e.titles and _may_be_title(e) and e.text[-1] not in ":：" for e in found)

    def sentences(self, run: range) -> Unit:
        return [sentence for n in run for sentence in self.units[n]]

    def floats_beside(self, run: range, other: range) -> bool:
        """Whether a page shows the two so that either might be read first."""
        own, others = ([s.block for s in self.sentences(one)] for one in (run, other))
        if not own[0].box or len({block.location for block in own + others}) > 1:
            return False
        rank = self.ranks[run[0]]
        upper, lower = (own, others) if rank < self.ranks[other[0]] else (others, own)
        if any(_leads_to(a, b) for a in upper for b in lower):
            return False
        # What goes on down a column belongs to that column, whatever stands in the next.
        above = self.units[self.order[rank - 1]][-1].block if rank else None
        return not (above and _leads_to(above, own[0]) and not _leads_to(above, others[0]))


class _Order:
    """Runs of pairs follow each other in both versions. A tangle is runs that traded places."""

    def __init__(
        self,
        pairs: Sequence[_Pair],
        parts: Sequence[str],
        told: set[Sentence],
        outlines: Sequence[Sequence[Excerpt]],
    ) -> None:
        self._told = told
        self._sorted: dict[tuple[int | None, frozenset[int]], bool] = {}
        self._old, self._new = self._versions = [
            _Version(pairs, parts, side, outline) for side, outline in enumerate(outlines)
        ]

    def tangles(self) -> Iterator[list[range]]:
        ranks = [self._new.ranks[n] for n in range(len(self._new.ranks))]
        tangle: list[range] = []
        start = highest = 0
        for n, rank in enumerate(ranks):
            highest = max(highest, rank)
            if ranks[n + 1 : n + 2] != [rank + 1]:
                tangle.append(range(start, n + 1))
                start = n + 1
                if highest == n:
                    yield from [tangle] if tangle[1:] else ()
                    tangle = []

    def _rank(self, run: range) -> int:
        return self._new.ranks[run[0]]

    def reads_the_same(self, tangle: list[range], lens: Lens) -> bool:
        """Equal sentences may have been paired crosswise."""
        old, new = (
            [t for run in runs for s in version.sentences(run) for t in lens.tokens(s.text)]
            for version, runs in ((self._old, tangle), (self._new, sorted(tangle, key=self._rank)))
        )
        return old == new

    def _table(self, tangle: list[range]) -> int | None:
        """Its number in the new version, if these are rows of one table in both."""
        old, new = (
            {version.units[n][0].block.table for run in tangle for n in run}
            for version in self._versions
        )
        return new.pop() if len(old) == len(new) == 1 and None not in old else None

    def is_sorting(self, tangle: list[range]) -> bool:
        """Whether these are records of one table, which is now in the order of a column."""
        if (number := self._table(tangle)) is None:
            return False
        own = {s.block.index: s.block for run in tangle for s in self._new.sentences(run)}
        if any(row.header for row in own.values()):
            return False
        # In a single column any row may be a title, so one move is never taken for a sort.
        if len(tangle) == 2 and all(len(cells_of(row)) < 2 for row in own.values()):
            return False
        table = self._new.tables[number]
        # The first row may be a header that was not marked, and the last a total.
        outer = frozenset({next(iter(table)), next(reversed(table))} - own.keys())
        if (number, outer) not in self._sorted:
            rows = [cells_of(row) for at, row in table.items() if not (at in outer or row.header)]
            self._sorted[number, outer] = is_sorted(rows)
        return self._sorted[number, outer]

    def shifts(self, tangle: list[range]) -> Iterator[Shift]:
        table = self._table(tangle)
        titled = [run for run in tangle if any(v.hides_a_title(run) for v in self._versions)]
        for run in self._moved(tangle):
            # Whole sections may pass anything but a line that may be an unmarked heading.
            is_whole = all(version.is_whole_sections(run) for version in self._versions)
            if self._is_recognised(run) and self._passes(run, titled if is_whole else tangle):
                yield self._shift(run, table)

    def _moved(self, tangle: list[range]) -> list[range]:
        """All but the most text that kept its order, less the moves that are known."""
        # A Fenwick tree over the new order: the heaviest chain of runs that ends before each.
        places = {run: at for at, run in enumerate(sorted(tangle, key=self._rank), 1)}
        best = [(0, -1)] * (len(tangle) + 1)
        previous: list[int] = []
        for n, run in enumerate(tangle):
            at, (weight, last) = places[run] - 1, best[0]
            while at:
                (weight, last), at = max((weight, last), best[at]), at & (at - 1)
            previous.append(last)
            at, chain = places[run], (weight + self._weight(run), n)
            while at < len(best):
                best[at], at = max(best[at], chain), at + (at & -at)
        staying: set[int] = set()
        n = max(best)[1]
        while n >= 0:
            staying.add(n)
            n = previous[n]
        return [run for n, run in enumerate(tangle) if n not in staying and self._weight(run)]

    def _weight(self, run: range) -> int:
        """Of a title and a sentence that traded places, it is the sentence that moved."""
        if any(self._new.units[n][0] in self._told for n in run):
            return 0
        return sum(3 if e and _may_be_title(e) else 2 for e in map(self._new.excerpt, run))

    def _is_recognised(self, run: range) -> bool:
        texts = ([joined(s.text for s in v.units[n]) for v in self._versions] for n in run)
        return any(fuzz.ratio(was, now) >= _ALIKE for was, now in texts)

    def _passes(self, run: range, others: list[range]) -> bool:
        """Whether it traded places with one of them, by more than a page's layout."""
        rank = self._rank(run)
        crossed = (o for o in others if (o.start < run.start) != (self._rank(o) < rank))
        return any(not any(v.floats_beside(run, o) for v in self._versions) for o in crossed)

    def _shift(self, run: range, table: int | None) -> Shift:
        before, after = (version.sentences(run) for version in self._versions)
        titles, neighbours = zip(*(v.landmarks(run[0]) for v in self._versions), strict=True)
        are_telling = len({title and title.text for title in titles} - {None}) == 2
        was, now = titles if are_telling else neighbours
        return Shift(before, after, was, now, table)


def _may_be_title(excerpt: Excerpt) -> bool:
    block = excerpt.block
    is_short = excerpt.opens_block and len(block.text) <= _LONGEST_TITLE
    is_part = block.kind == "list-item" or len(cells_of(block)) > 1
    return is_short and not (is_part or excerpt.ended)


def _leads_to(upper: Block, lower: Block) -> bool:
    """Whether a page shows the blocks in this order. Without boxes, the file's order is certain."""
    if upper is lower or not (upper.box and lower.box):
        return True
    if upper.location != lower.location:
        return False
    overlap = min(upper.box[2], lower.box[2]) - max(upper.box[0], lower.box[0])
    return overlap > 0 and upper.box[1] < lower.box[1]
