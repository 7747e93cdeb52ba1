"""Finding a scope's observations on a query: by words, by meaning, and by their neighbours."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..language.tokens import rarity
from . import ranking, times
from .index import Index, Live, beside
from .query import Query
from .ranking import Candidates, Row
from .turns import FIRST_PERSON

#: Each signal names this many candidates, and those are scored in full.
_CANDIDATES = 150
#: And so many are added from the time that a query names.
_OF_A_TIME = 60
#: The cosine at which a text that shares no word with the query still bears on it.
_ALIKE = 0.4
#: The same for a question about oneself: "What do I do?" is little like "I am a nurse".
_OWN_ALIKE = 0.27
#: The same for a turn, whose small talk blurs its meaning.
_TURN_ALIKE = 0.2
#: Talk stays on a topic for a while, so matches that came in together speak for each other.
_NEARBY = 6
#: What scores less than this share of the best is noise.
_WEAKEST = 0.35


class Hit(NamedTuple):
    id: str
    score: float


def search(index: Index, owner: str, query: Query, among: np.ndarray | None = None) -> list[Hit]:
    """The current observations that bear on a query, best first. `among` masks the live ones."""
    if (found := candidates(index, owner, query, among)) is None:
        return []
    signs = ranking.in_full(found)
    scores = ranking.score(signs)
    # Once talk is known to be on the subject, the turns in it need less of their own.
    is_talk = found.is_turn & (signs["nearby"] > 0)
    least = _OWN_ALIKE if FIRST_PERSON.search(query.text) else _ALIKE
    bears = (signs["words"] > 0) | (signs["meaning"] >= np.where(is_talk, _TURN_ALIKE, least))
    bears |= found.is_named & (signs["then"] > 0)
    # What answers a question about someone may show no likeness but to the talk around it.
    if found.named and (bears & found.is_turn).any():
        bears |= found.is_turn
    return _ranked(found.rows, scores * bears, (signs["reply"] > 0) & (signs["words"] == 0))


def candidates(
    index: Index, owner: str, query: Query, among: np.ndarray | None = None
) -> Candidates | None:
    """The best by words, by meaning and by time, and the turns around the best of those."""
    live = index.live(owner)
    current = ~live.within(live.retired) if among is None else among
    if not current.any():
        return None
    held = holders(index, owner, query.terms)
    matches = word_matches(live, held) * current
    around = _around(matches)
    places = top(np.where(matches > 0, matches + around, 0))
    if query.vector is not None:
        alike = agreement(live, query.vector) * current
        places = np.union1d(places, top(alike))
        if query.times:
            places = np.union1d(places, top(alike * times.about(query.times, live.at), _OF_A_TIME))
    if not (rows := _rows(index, live.rows[places].tolist())):
        return None
    query = query.put_to({one.speaker or "" for one in rows})
    rarities = np.array([_rarity(mask) for mask in held.values()])

    def of(rows: list[Row], runs: list[list[int]]) -> Candidates:
        places = live.rows.searchsorted([one.row for one in rows])
        holds = np.array([mask[places] for mask in held.values()], bool).reshape(-1, len(rows))
        return Candidates(query, rows, holds.T, rarities, around[places], runs)

    order = np.argsort(-ranking.score(ranking.alone(of(rows, []))), kind="stable")
    best = [rows[n].row for n in order if rows[n].traits is not None]
    runs = _runs(index, best[: ranking.FOLLOWED])
    further = np.setdiff1d([row for run in runs for row in run], live.rows[places])
    further = further[current[live.rows.searchsorted(further)]]
    return of(sorted(rows + _rows(index, further.tolist())), runs)


def holders(index: Index, owner: str, wanted: Iterable[str]) -> dict[str, np.ndarray]:
    """For each term, which of the live observations hold it."""
    return {term: index.holding(owner, term) for term in sorted(wanted)}


def word_matches(live: Live, held: dict[str, np.ndarray]) -> np.ndarray:
    """For each live observation, the rarities of the terms that it holds, added up."""
    matches = np.zeros(len(live.rows))
    for mask in held.values():
        matches[mask] += _rarity(mask)
    return matches


def _rarity(mask: np.ndarray) -> float:
    return rarity(int(np.count_nonzero(mask)), len(mask))


def _rows(index: Index, rows: list[int]) -> list[Row]:
    sql = f"SELECT {', '.join(Row._fields)} FROM records "
    sql += "WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row"
    return list(map(Row._make, index.query(sql, json.dumps(rows))))


def _runs(index: Index, rows: list[int]) -> list[list[int]]:
    """Each of these turns, among those before it and after it."""
    sql = f"SELECT row, {beside('row', ranking.REACH)} FROM records r "
    found = index.query(sql + "WHERE row IN (SELECT value FROM json_each(?))", json.dumps(rows))
    return [[*json.loads(before)[::-1], row, *json.loads(after)] for row, before, after in found]


def _ranked(rows: list[Row], scores: np.ndarray, is_bare_reply: np.ndarray) -> list[Hit]:
    """A passage that is repeated has one place, which its latest copy takes.

    A bare reply keeps the place itself, since a later "Yes." is about something else.
    """
    least = max(_WEAKEST * scores.max(), 1e-9)
    latest = {one.wording: one.id for one in sorted(rows, key=lambda one: one.at)}
    order = np.argsort(scores, kind="stable")[::-1][: np.count_nonzero(scores >= least)]
    best: dict[int, Hit] = {}
    for n, score in zip(order.tolist(), scores[order].tolist(), strict=True):
        if (wording := rows[n].wording) not in best:
            best[wording] = Hit(rows[n].id if is_bare_reply[n] else latest[wording], score)
    return list(best.values())


def top(scores: np.ndarray, most: int = _CANDIDATES) -> np.ndarray:
    """The places of the highest positive scores, in order. Of equals, the latest are taken."""
    cut = np.partition(scores, -most)[-most] if len(scores) > most else 0
    above = np.flatnonzero(scores > cut)
    level = np.flatnonzero(scores == cut)[len(above) - most :] if cut else above
    return np.union1d(above, level)


def _around(matches: np.ndarray) -> np.ndarray:
    sums = np.cumsum(np.pad(matches, (_NEARBY + 1, _NEARBY)))
    return (sums[2 * _NEARBY + 1 :] - sums[: len(matches)]) / _NEARBY


def agreement(live: Live, wanted: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
    """In how many dimensions the signs agree: a cheap stand-in for the cosine."""
    signs = np.packbits(wanted > 0).view(np.uint64)[:, None]
    theirs = live.signs if places is None else live.signs[:, places]
    return np.bitwise_count(~(theirs ^ signs)).sum(axis=0, dtype=np.int32)
