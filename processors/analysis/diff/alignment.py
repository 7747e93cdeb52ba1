"""Pair the sentences of two versions. Whatever is not the same on both sides ends up in a change.

Sentences come as tuples of tokens and leave as ranges of their numbers. Three passes each take
what the one before left: the same in order, the same after moving or re-wrapping, and alike. Last,
repeated sentences, and alike ones that took each other's places, are paired by place. A sheet or
attachment that both versions have is aligned by itself first, since others may have the same rows.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise, starmap

from rapidfuzz.distance import Indel, Levenshtein

from . import repeats
from .pairing import VALUE, Entry, Pair, Side, Tokens, facing_runs, join, only, resumption

#: A lone sentence shorter than this may equal another by chance, as the ends of lines do.
_TELLING = 8
#: How many sentences are tried on each side of where a counterpart is expected.
_REACH = 6
#: How alike an edited sentence must be to its original: in the same place, and anywhere else.
_ALIKE_HERE, _ALIKE_ELSEWHERE = 0.35, 0.6
#: And how alike two sentences that traded places must be, for that to be more than a move.
_ALIKE_EXCHANGED = 0.5
#: Tokens. Sentences are joined into no larger a change, since measuring one takes square time.
_LARGEST = 4000


@dataclass(frozen=True)
class Alignment:
    same: list[Pair]
    """In the old version's order."""
    changed: list[Pair]
    """In the new version's order. An empty range lies where the other side's text would be."""


def align(before: Sequence[Entry], after: Sequence[Entry]) -> Alignment:
    """No sentence may be empty."""
    old, new = Side(before), Side(after)
    _match_parts(old, new)
    _match(old, new)
    same: list[Pair] = []
    changed: list[Pair] = []
    for pair in dict.fromkeys(filter(None, old.pair)):
        (same if old.tokens(pair[0]) == new.tokens(pair[1]) else changed).append(pair)
    for run in old.runs():
        at = resumption(old, run.start)
        changed.append((run, range(at, at)))
    changed += [(range(0), run) for run in new.runs()]
    return Alignment(same, sorted(changed, key=lambda pair: (pair[1].start, len(pair[1]))))


def _match_parts(old: Side, new: Side) -> None:
    parts = new.parts()
    for part, was in old.parts().items():
        if part and (now := parts.get(part)):
            own = Side(old.entries[was.start : was.stop])
            _match(own, Side(new.entries[now.start : now.stop]))
            for left, right in dict.fromkeys(filter(None, own.pair)):
                join(old, new, (was[left.start : left.stop], now[right.start : right.stop]))


def _match(old: Side, new: Side) -> None:
    settled = set(filter(None, old.pair))
    repeated = repeats.wordings(old, new)
    _match_in_order(old, new)
    _match_anywhere(old, new)
    _match_renumbered(old, new, repeated)
    repeats.reseat(old, new, repeated, settled)
    _match_answers(old, new)
    _match_alike(old, new, repeated)
    repeats.reseat(old, new, repeated, settled)
    _match_replaced(old, new)
    repeats.match_moved(old, new, repeated)
    _match_exchanged(old, new, settled)


def _match_in_order(old: Side, new: Side) -> None:
    ids: dict[Tokens, int] = {}
    was, now = old.free(), new.free()
    left, right = (
        [ids.setdefault(side.entries[n].wording, len(ids)) for n in free]
        for side, free in ((old, was), (new, now))
    )
    words = [_words(wording) for wording in ids]
    counts = Counter(words[i] for i in left + right)
    # With a hint, RapidFuzz works in a band as wide as the difference, not on the whole square.
    for run in Levenshtein.opcodes(left, right, score_hint=64).as_matching_blocks():
        outermost = (run.a, run.b) in ((0, 0), (len(left) - 1, len(right) - 1))
        if run.size > 1 or outermost or (run.size and len(old.sentences[was[run.a]]) >= _TELLING):
            # Under another number, lone or repeated words may be an edit: "The cap is 200".
            unique = (counts[words[i]] == 2 for i in left[run.a : run.a + run.size])
            is_own = run.size > 1 and any(unique)
            for n, m in ((was[run.a + step], now[run.b + step]) for step in range(run.size)):
                if is_own or old.sentences[n] == new.sentences[m]:
                    join(old, new, (only(n), only(m)))


def _match_anywhere(old: Side, new: Side) -> None:
    """Pair groups of sentences that have the same tokens, however they are divided."""
    whole: defaultdict[Tokens, list[int]] = defaultdict(list)
    opening: defaultdict[Tokens, list[int]] = defaultdict(list)
    for n in new.free():
        whole[new.sentences[n]].append(n)
        for prefix in _prefixes(new.sentences[n]):
            opening[prefix].append(n)
    expected = 0
    for n, tokens in enumerate(old.sentences):
        if old.is_free(n):
            keys = [*_prefixes(tokens), tokens]
            lists = [opening.get(tokens[:_TELLING]), *(whole.get(key) for key in keys)]
            near = {m for found in lists if found for m in _nearest(found, expected, new)}
            ranked = sorted(near, key=lambda m, at=expected: (abs(m - at), m))
            if pair := next(filter(None, (_walk(old, n, new, m) for m in ranked)), None):
                join(old, new, pair)
        if pair := old.pair[n]:
            expected = pair[1].stop
        else:
            expected += 1


def _prefixes(tokens: Tokens) -> list[Tokens]:
    return [tokens[:size] for size in range(1, min(len(tokens), _TELLING) + 1)]


def _nearest(numbers: list[int], expected: int, side: Side) -> list[int]:
    """The free numbers around `expected`. Taken ones leave the list, so none is met twice."""
    while True:
        at = bisect_left(numbers, expected)
        window = slice(max(0, at - _REACH), at + _REACH)
        free = [n for n in numbers[window] if side.is_free(n)]
        if free == numbers[window]:
            return free
        numbers[window] = free


def _walk(old: Side, n: int, new: Side, m: int) -> Pair | None:
    """Read on from both sentences while the tokens agree, until both sides end one together."""
    left, right, old_end, new_end = old.sentences[n], new.sentences[m], n + 1, m + 1
    while True:
        size = min(len(left), len(right))
        if left[:size] != right[:size]:
            return None
        left, right = left[size:], right[size:]
        if not (left or right):
            return range(n, old_end), range(m, new_end)
        if not left and old.is_free(old_end):
            left, old_end = old.sentences[old_end], old_end + 1
        elif not right and new.is_free(new_end):
            right, new_end = new.sentences[new_end], new_end + 1
        else:
            return None


def _match_renumbered(old: Side, new: Side, repeated: set[Tokens]) -> None:
    """A long sentence that has no twin, even with other figures, is the same under any number."""
    counts = Counter(_words(side.entries[n].wording) for side in (old, new) for n in side.free())
    places = {new.entries[m].wording: m for m in new.free()}
    for n in old.free():
        wording = old.entries[n].wording
        is_own = len(wording) >= _TELLING and counts[_words(wording)] == 2
        if is_own and wording in places and wording not in repeated:
            join(old, new, (only(n), only(places[wording])))


def _match_answers(old: Side, new: Side) -> None:
    """Where "1. Yes, 2. No" became "1. No, 2. Yes", the numbers name the questions."""
    for run, other in list(facing_runs(old, new)):
        was, now = ([side.entries[n] for n in own] for side, own in ((old, run), (new, other)))
        are_values = len(run) > 1 and all(0 < len(one.wording) <= VALUE for one in (*was, *now))
        numbers = [[one.tokens[: -len(one.wording)] for one in own] for own in (was, now)]
        if are_values and numbers[0] == numbers[1] and all(numbers[0]) and new.is_free(other.start):
            for n, m in zip(run, other, strict=True):
                join(old, new, (only(n), only(m)))


def _match_alike(old: Side, new: Side, repeated: set[Tokens]) -> None:
    for run, other in list(facing_runs(old, new)):
        rewrapped = len(run) != len(other) and old.is_sentence(run) and new.is_sentence(other)
        if rewrapped and new.is_free(other.start) and _replaces(old, new, (run, other), 0.9):
            join(old, new, (run, other))
    pairs: list[Pair] = []
    for _, _, n, m in sorted(_likenesses(old, new, repeated)):
        if old.is_free(n) and new.is_free(m):
            pairs.append((only(n), only(m)))
            join(old, new, pairs[-1])
    for pair in pairs:
        _grow(old, new, pair)


def _match_replaced(old: Side, new: Side) -> None:
    for run, other in list(facing_runs(old, new)):
        if other and new.is_free(other.start) and _replaces(old, new, (run, other), 0.6):
            join(old, new, (run, other))
    _merge_shifted(old, new)


def _match_exchanged(old: Side, new: Side, settled: set[Pair]) -> None:
    """When "The cap is 100" and "The cap is 200" trade clauses, both clauses changed."""
    places = {pair: n for n, pair in enumerate(dict.fromkeys(filter(None, new.pair)))}
    # Pairs that follow each other in both versions, in the old order, between two empty ends.
    stretches: list[list[Pair]] = [[]]
    for pair in dict.fromkeys(filter(None, old.pair)):
        if not stretches[-1] or places[stretches[-1][-1]] + 1 != places[pair]:
            stretches.append([])
        stretches[-1].append(pair)
    stretches.append([])
    inner, last = range(1, len(stretches) - 1), len(stretches) - 1
    new_order = [0, *sorted(inner, key=lambda n: places[stretches[n][0]]), last]
    between = {(a, c): b for (a, b), (_, c) in pairwise(pairwise(new_order))}

    def crossed(n: int, m: int) -> list[Pair]:
        return [(was[0], now[1]) for was, now in zip(stretches[n], stretches[m], strict=True)]

    def are_alike(n: int, m: int) -> bool:
        if len(stretches[n]) != len(stretches[m]) or not settled.isdisjoint(stretches[n]):
            return False
        firsts = ((old.entries[was.start], new.entries[now.start]) for was, now in crossed(n, m))
        if all(starmap(_are_other_rows, firsts)):
            return False
        sides = [(old.tokens(was), new.tokens(now)) for was, now in crossed(n, m)]
        values = len(sides) == 1 and max(map(len, sides[0])) <= VALUE
        return values or all(_likeness(*pair) >= _ALIKE_EXCHANGED for pair in sides)

    successors = {
        n: m for n in inner if (m := between.get((n - 1, n + 1), n)) != n and are_alike(n, m)
    }
    while successors:
        ring = [*successors.popitem()]
        while ring[-1] in successors:
            ring.append(successors.pop(ring[-1]))
        for n, m in pairwise(ring) if ring[0] == ring[-1] else ():
            for pair in crossed(n, m):
                join(old, new, pair)


def _are_other_rows(one: Entry, other: Entry) -> bool:
    """Rows with first cells of their own mean the same wherever a sort puts them."""
    return bool(one.label and other.label) and one.label != other.label


def _replaces(old: Side, new: Side, pair: Pair, likeness: float) -> bool:
    """One sentence in the very place of another does, however unlike: "Yes" for "No"."""
    if len(pair[0]) == len(pair[1]) == 1:
        return True
    left, right = old.tokens(pair[0]), new.tokens(pair[1])
    return len(left) + len(right) < _LARGEST and _likeness(left, right) >= likeness


def _merge_shifted(old: Side, new: Side) -> None:
    """An edit moves the cuts in a long sentence. Words that only crossed a cut did not change."""
    last = None
    for pair in dict.fromkeys(filter(None, old.pair)):
        if last and (last[0].stop, last[1].stop) == (pair[0].start, pair[1].start):
            apart = _distance(old, new, last), _distance(old, new, pair)
            both = range(last[0].start, pair[0].stop), range(last[1].start, pair[1].stop)
            small = all(apart) and len(old.tokens(both[0])) < _LARGEST
            if small and _distance(old, new, both) < sum(apart):
                join(old, new, pair := both)
        last = pair


def _distance(old: Side, new: Side, pair: Pair) -> int:
    left, right = old.tokens(pair[0]), new.tokens(pair[1])
    return 0 if left == right else Indel.distance(left, right)


def _likenesses(
    old: Side, new: Side, repeated: set[Tokens]
) -> Iterator[tuple[float, int, int, int]]:
    """Plausible edits as (unlikeness, distance, old, new), from places and from rare words."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for m in new.free():
        for token in set(new.sentences[m]):
            holders[token].append(m)
    for run, other in facing_runs(old, new):
        for step, n in enumerate(run):
            tokens = old.sentences[n]
            at = step * len(other) // len(run)
            rare = sorted((holders[t] for t in set(tokens) if t in holders), key=_rarity)[:3]
            elsewhere = chain.from_iterable(found for found in rare if len(found) <= 2 * _REACH)
            for m in {*other[max(0, at - _REACH) : at + _REACH + 1], *elsewhere}:
                wordings = old.entries[n].wording, new.entries[m].wording
                if m not in other and not repeated.isdisjoint(wordings):
                    continue
                likeness = _likeness(tokens, new.sentences[m])
                if likeness >= (_ALIKE_HERE if m in other else _ALIKE_ELSEWHERE):
                    yield -likeness, abs(m - other.start - at), n, m


def _rarity(holders: list[int]) -> tuple[int, list[int]]:
    return len(holders), holders


def _words(tokens: Tokens) -> Tokens:
    return tuple(filter(str.isalpha, tokens))


def _likeness(one: Tokens, other: Tokens) -> float:
    """Figures and marks count little, so that "5. Term" is more like "6. Term" than "5. Fees"."""
    words = _words(one), _words(other)
    return (4 * Indel.normalized_similarity(*words) + Indel.normalized_similarity(one, other)) / 5


def _grow(old: Side, new: Side, pair: Pair) -> None:
    """Take in neighbours while that helps: the rest of a sentence that was split or wrapped."""

    def wider(side: Side, numbers: range) -> Iterator[range]:
        if side.is_free(numbers.start - 1):
            yield range(numbers.start - 1, numbers.stop)
        if side.is_free(numbers.stop):
            yield range(numbers.start, numbers.stop + 1)

    distance = partial(_distance, old, new)
    while options := [
        *((numbers, pair[1]) for numbers in wider(old, pair[0])),
        *((pair[0], numbers) for numbers in wider(new, pair[1])),
    ]:
        best = min(options, key=distance)
        if distance(best) >= distance(pair):
            return
        join(old, new, pair := best)
