"""Sentences that a version has several times, such as "This clause survives termination".

Their words do not tell which is which, so each goes with the text around it. One that left with
one clause and came with another was removed and added, and did not move.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from .pairing import VALUE, Entry, Pair, Side, Tokens, facing_runs, join, only


def wordings(old: Side, new: Side) -> set[Tokens]:
    """Rows are left out, since a sort gives them other neighbours."""
    counts = (Counter(entry.wording for entry in side.entries) for side in (old, new))
    rows = {entry.wording for entry in (*old.entries, *new.entries) if entry.label is not None}
    return {one for own in counts for one, count in own.items() if count > 1} - rows


def reseat(old: Side, new: Side, repeated: set[Tokens], settled: set[Pair]) -> None:
    """Pairs them again, by their place among the other pairs."""
    _release(old, new, repeated, settled)
    # By the text before them, and then by the text after.
    for _ in range(2):
        for run, other in list(facing_runs(old, new)):
            if other and all(map(new.is_free, other)):
                for n, m in _equal_in_order(old, new, (run, other), repeated):
                    join(old, new, (only(n), only(m)))


def match_moved(old: Side, new: Side, repeated: set[Tokens]) -> None:
    """Pairs those that left one place and came to another by themselves."""
    come = defaultdict[Tokens, deque[int]](deque)
    for m in _alone(new, repeated):
        come[new.entries[m].wording].append(m)
    for n in _alone(old, repeated):
        if equals := come[old.entries[n].wording]:
            join(old, new, (only(n), only(equals.popleft())))


def _release(old: Side, new: Side, repeated: set[Tokens], settled: set[Pair]) -> None:
    """Frees those that do not follow the same text in both versions."""
    expected: int | None = 0
    for n, pair in enumerate(old.pair):
        if pair and pair[1].start != expected and pair not in settled:
            (was, now), wording = pair, old.entries[n].wording
            is_equal = len(was) == len(now) == 1 and wording == new.entries[now.start].wording
            if is_equal and wording in repeated and not _stayed(old, new, n, now.start, repeated):
                old.pair[n] = new.pair[now.start] = pair = None
        expected = pair[1].stop if pair else None


def _stayed(old: Side, new: Side, n: int, m: int, repeated: set[Tokens]) -> bool:
    """Whether the text before it moved, while it kept its heading and what follows it."""
    if not (n and m) or old.entries[n].under != new.entries[m].under:
        return False
    for side, at in ((old, n - 1), (new, m - 1)):
        if side.is_free(at) or side.entries[at].wording in repeated:
            return False
    for step in range(1, len(old.pair) - n):
        if (following := old.pair[n + step]) is None or following[1].start != m + step:
            return False
        if old.entries[n + step].wording not in repeated:
            return True
    return len(old.pair) - n == len(new.pair) - m


def _equal_in_order(
    old: Side, new: Side, runs: Pair, repeated: set[Tokens]
) -> Iterator[tuple[int, int]]:
    """Each as early as may be, since it belongs to the clause that is open."""
    ids: dict[Tokens, int] = {}

    def id_of(one: Entry) -> int:
        # A value's number names its question.
        under_any_number = len(one.wording) > VALUE and one.wording in repeated
        return ids.setdefault(one.wording if under_any_number else one.tokens, len(ids))

    left, right = (
        list(map(id_of, side.entries[run.start : run.stop]))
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
