"""Sentences that a version has several times, such as "This clause survives termination".

Their words do not tell which is which, so each goes with the text around it. One that left with
one clause and came with another was removed and added, and did not move.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from .pairing import VALUE, Pair, Side, Tokens, facing_runs, join, only


def wordings(old: Side, new: Side) -> set[Tokens]:
    """Rows are left out, since a sort gives them other neighbours."""
    counts = (Counter(entry.wording for entry in side.entries) for side in (old, new))
    return {one for own in counts for one, count in own.items() if count > 1 and "|" not in one}


def reseat(old: Side, new: Side, repeated: set[Tokens], settled: set[Pair]) -> None:
    """Pairs them again, by their place among the other pairs."""
    if not _release(old, new, repeated, settled):
        return
    # By the text before them, and then by the text after.
    for _ in range(2):
        for run, other in list(facing_runs(old, new)):
            if other and all(map(new.is_free, other)):
                for n, m in _equal_in_order(old, new, (run, other)):
                    join(old, new, (only(n), only(m)))


def match_moved(old: Side, new: Side, repeated: set[Tokens]) -> None:
    """Pairs those that left one place and came to another by themselves."""
    come = defaultdict[Tokens, deque[int]](deque)
    for m in _alone(new, repeated):
        come[new.entries[m].wording].append(m)
    for n in _alone(old, repeated):
        if equals := come[old.entries[n].wording]:
            join(old, new, (only(n), only(equals.popleft())))


def _release(old: Side, new: Side, repeated: set[Tokens], settled: set[Pair]) -> bool:
    """Frees those that do not follow the same text in both versions."""
    expected: int | None = 0
    is_any = False
    for n, pair in enumerate(old.pair):
        if pair and pair[1].start != expected and pair not in settled:
            (was, now), wording = pair, old.entries[n].wording
            is_equal = len(was) == len(now) == 1 and wording == new.entries[now.start].wording
            if is_equal and wording in repeated:
                old.pair[n] = new.pair[now.start] = pair = None
                is_any = True
        expected = pair[1].stop if pair else None
    return is_any


def _equal_in_order(old: Side, new: Side, runs: Pair) -> Iterator[tuple[int, int]]:
    """Each as early as may be, since it belongs to the clause that is open."""
    ids: dict[Tokens, int] = {}
    left, right = (
        [
            # A value's number names its question.
            ids.setdefault(one.wording if len(one.wording) > VALUE else one.tokens, len(ids))
            for one in side.entries[run.start : run.stop]
        ]
        for side, run in zip((old, new), runs, strict=True)
    )
    a = b = 0
    for block in Levenshtein.opcodes(left, right, score_hint=64).as_matching_blocks()[:-1]:
        equal = left[block.a : block.a + block.size]
        if block.a == a or block.b == b:
            a, b = _earliest(left, equal, a, block.a), _earliest(right, equal, b, block.b)
        else:  # What lies before may be one of them, edited.
            a, b = block.a, block.b
        yield from zip(runs[0][a : a + block.size], runs[1][b : b + block.size], strict=True)
        a, b = a + block.size, b + block.size


def _earliest(ids: list[int], equal: list[int], start: int, found: int) -> int:
    first = ids.index(equal[0], start)
    return first if ids[first : first + len(equal)] == equal else found


def _alone(side: Side, repeated: set[Tokens]) -> list[int]:
    """The free ones that came or went with no other text."""
    runs = (run for run in side.runs() if all(side.entries[n].wording in repeated for n in run))
    return [n for run in runs for n in run]
