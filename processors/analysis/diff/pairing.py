"""The two sides of a comparison, while their sentences are being paired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

Tokens = tuple[str, ...]
#: Sentences of the old version, and those of the new that stand for them. One side may be empty.
Pair = tuple[range, range]

#: Tokens. Text this short, such as "Yes", means nothing away from its place.
VALUE = 3


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence to be paired."""

    tokens: Tokens
    wording: Tokens
    """Without its clause's number, which an insertion passes on to another clause."""
    part: str
    """Its sheet or attachment. The body has none."""
    under: Tokens
    """The wording of its lead-in, or else of its heading."""
    label: Tokens | None
    """None outside rows. The first cell, if it opens a row of several."""


class Side:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.sentences = [entry.tokens for entry in entries]
        self.pair: list[Pair | None] = [None] * len(entries)

    def parts(self) -> dict[str, range]:
        found: dict[str, range] = {}
        for part, numbers in groupby(range(len(self.entries)), lambda n: self.entries[n].part):
            run = list(numbers)
            found.setdefault(part, range(run[0], run[-1] + 1))
        return found

    def is_free(self, n: int) -> bool:
        return 0 <= n < len(self.pair) and self.pair[n] is None

    def free(self) -> list[int]:
        return [n for n, pair in enumerate(self.pair) if pair is None]

    def runs(self) -> Iterator[range]:
        for is_free, numbers in groupby(range(len(self.pair)), self.is_free):
            if is_free:
                run = list(numbers)
                yield range(run[0], run[-1] + 1)

    def is_sentence(self, numbers: range) -> bool:
        """Whether these are the lines or clauses of one sentence, and no heading before it."""
        ends = [self.sentences[n][-1] in ".!?。" for n in numbers]
        opens = (self.sentences[n][0][0].isupper() for n in numbers[1:2])
        return ends[-1:] == [True] and not any(ends[:-1]) and not any(opens)

    def tokens(self, numbers: range) -> Tokens:
        return tuple(chain.from_iterable(self.sentences[numbers.start : numbers.stop]))


def join(old: Side, new: Side, pair: Pair) -> None:
    for side, numbers in zip((old, new), pair, strict=True):
        side.pair[numbers.start : numbers.stop] = [pair] * len(numbers)


def only(n: int) -> range:
    return range(n, n + 1)


def resumption(old: Side, n: int) -> int:
    """Where the new version goes on after the old sentence before `n`, which must be paired."""
    previous = old.pair[n - 1] if n else None
    return previous[1].stop if previous else 0


def facing_runs(old: Side, new: Side) -> Iterator[Pair]:
    """Each run of free old sentences, with the new run that has the same neighbour."""
    runs = list(new.runs())
    starting, ending = {run.start: run for run in runs}, {run.stop: run for run in runs}
    for run in old.runs():
        following = old.pair[run.stop] if run.stop < len(old.pair) else None
        end = following[1].start if following else len(new.pair)
        yield run, starting.get(resumption(old, run.start)) or ending.get(end) or range(0)
