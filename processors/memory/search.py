"""Ranking a scope's observations: by their words, by their meaning, and by their neighbours."""

import base64
import json

import numpy as np

from ..language.tokens import bm25, rarity
from .index import Index, Live

#: Each signal names this many candidates, and those are scored in full.
_CANDIDATES = 150
#: The cosine at which a text that shares no word with the query still bears on it.
_ALIKE = 0.4
_MEANING_WEIGHT = 1.0
#: Talk stays on a topic for a while, so matches that came in together speak for each other.
_NEARBY, _NEARBY_WEIGHT = 12, 0.5
#: What scores less than this share of the best is noise.
_WEAKEST = 0.35


def search(index: Index, owner: str, asked: set[str], vector: str | None) -> list[str]:
    """The ids of the live observations that bear on a query, best first."""
    live = index.live(owner)
    if not len(live.rows):
        return []
    rarities: dict[str, float] = {}
    matches = np.zeros(len(live.rows))
    for term in sorted(asked):
        holders = index.holders(owner, "observation", term)
        rarities[term] = rarity(len(holders), len(matches))
        matches[np.searchsorted(live.rows, holders)] += rarities[term]
    around = _around(matches)

    wanted = np.frombuffer(base64.b64decode(vector), np.int8) if vector else None
    places = _top(np.where(matches > 0, matches + around, 0))
    if wanted is not None:
        places = np.union1d(places, _top(_agreement(live, wanted)))
    found = index.query(
        "SELECT id, terms, vector FROM records "
        "WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row",
        json.dumps(live.rows[places].tolist()),
    )
    if not found:
        return []

    texts: list[list[str]] = [text.split() for _, text, _ in found]
    words = np.array(bm25(asked, texts, rarities))
    meaning = _cosines(wanted, [vector for *_, vector in found])
    scores = _shares(words) + _MEANING_WEIGHT * meaning + _NEARBY_WEIGHT * _shares(around[places])
    scores[(words == 0) & (meaning < _ALIKE)] = 0
    least = max(_WEAKEST * scores.max(), 1e-9)
    return [found[n][0] for n in np.argsort(scores, kind="stable")[::-1] if scores[n] >= least]


def _top(scores: np.ndarray) -> np.ndarray:
    """The places of the highest positive scores, in order. Of equals, the latest are taken."""
    cut = np.partition(scores, -_CANDIDATES)[-_CANDIDATES] if len(scores) > _CANDIDATES else 0
    above = np.flatnonzero(scores > cut)
    level = np.flatnonzero(scores == cut)[len(above) - _CANDIDATES :] if cut else above
    return np.union1d(above, level)


def _around(matches: np.ndarray) -> np.ndarray:
    sums = np.cumsum(np.pad(matches, (_NEARBY + 1, _NEARBY)))
    return (sums[2 * _NEARBY + 1 :] - sums[: len(matches)]) / _NEARBY


def _agreement(live: Live, wanted: np.ndarray) -> np.ndarray:
    """In how many dimensions the signs agree: a cheap stand-in for the cosine."""
    signs = np.packbits(wanted > 0).view(np.uint64)[:, None]
    return np.bitwise_count(~(live.signs ^ signs)).sum(axis=0, dtype=np.int32)


def _cosines(wanted: np.ndarray | None, vectors: list[bytes]) -> np.ndarray:
    if wanted is None:
        return np.zeros(len(vectors))
    joined = b"".join(vector or bytes(len(wanted)) for vector in vectors)
    # In integers, so that every machine ranks alike.
    matrix = np.frombuffer(joined, np.int8).reshape(len(vectors), -1).astype(np.int64)
    query = wanted.astype(np.int64)
    return matrix @ query / np.sqrt(np.maximum((matrix**2).sum(axis=1) * (query @ query), 1))


def _shares(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max() or 1)
