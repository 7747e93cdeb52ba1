"""What speaks for an observation: its words, its meaning, the talk around it, who said it and when.

`training/recall.py` fits what each sign is worth.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analysis.answers.linear import load
from . import times
from .likeness import WEIGHTS, likeness
from .query import Query, cosines
from .turns import Trait

Signs = dict[str, np.ndarray]

#: These rank documents too, so a fit on conversations leaves them as they are.
FIXED = {"words": 0.9, "meaning": 2.0, "nearby": 0.5}
#: So many turns on either side are a turn's context.
REACH = 3
#: The turns beside this many of the best are scored too.
FOLLOWED = 30
#: Of the meanings, only so many of the closest say what the talk is about.
_TELLING = 150

_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:date|day|month|year))\b", re.IGNORECASE)


class Row(NamedTuple):
    """Some columns of the index."""

    row: int
    id: str
    terms: str
    size: int
    """How many terms it has."""
    vector: bytes
    at: int
    wording: int
    speaker: str | None
    """Null for what is no turn, like `traits`."""
    traits: int | None


@dataclass(frozen=True)
class Candidates:
    query: Query
    rows: list[Row]
    holds: np.ndarray
    """For each row and each of the query's terms, in their order, whether it holds that."""
    rarities: np.ndarray
    nearby: np.ndarray
    """How well the words match of the observations that came in with each."""
    runs: list[list[int]]
    """Rows that are known to be successive turns."""

    @cached_property
    def is_turn(self) -> np.ndarray:
        return np.array([one.traits is not None for one in self.rows])

    @cached_property
    def traits(self) -> np.ndarray:
        return np.array([one.traits or 0 for one in self.rows])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([one.size for one in self.rows])

    @cached_property
    def named(self) -> set[str]:
        """The speakers whom the query names."""
        speakers = {one.speaker or "" for one in self.rows}
        return {one for one in speakers if one.partition(" ")[0] in self.query.terms}

    @cached_property
    def is_named(self) -> np.ndarray:
        """Whether it is by one whom the query is about."""
        subjects = self.query.subjects(self.named)
        return np.array([one.speaker in subjects for one in self.rows])


def score(signs: Signs) -> np.ndarray:
    fixed = np.sum([FIXED[name] * signs[name] for name in FIXED if name in signs], axis=0)
    if signs.keys() <= FIXED.keys():
        return fixed
    model = load("ranking", WEIGHTS)
    return fixed + sum(float(model.weights[n, 0]) * signs[name] for name, n in model.rows.items())


def alone(found: Candidates) -> Signs:
    """How well each matches by its own words, as in BM25 with no counts, and by its meaning."""
    # In talk a name is mostly a greeting, and says nothing of the subject.
    words = (found.holds & ~np.outer(found.is_turn, _are_names(found))) @ found.rarities
    return {
        "words": _shares(words / (1.6 + 0.6 * found.sizes / found.sizes.mean())),
        "meaning": cosines(found.query.vector, [one.vector for one in found.rows]),
    }


def in_full(found: Candidates) -> Signs:
    own = alone(found)
    return own | _in_context(found, own) | _as_turns(found)


def _are_names(found: Candidates) -> np.ndarray:
    """Which terms name a speaker, unless all of them do."""
    names = {term for one in found.named for term in one.split()}
    marks = np.array([term in names for term in sorted(found.query.terms)], bool)
    return marks & ~marks.all()


def _in_context(found: Candidates, own: Signs) -> Signs:
    """A reply seldom repeats the question's words, so a turn gains by those around it."""
    places = _context(found)

    def around(values: np.ndarray) -> np.ndarray:
        """The values of the turns at each distance. The middle ones are the rows' own."""
        return np.concatenate([values, np.zeros_like(values[:1])])[places]

    match = score(own)
    lent = around(_above(match, FOLLOWED))
    asks, named = around(found.traits & Trait.ASKS > 0), around(found.is_named)
    # What people ask is about the one who replies.
    is_reply = asks[REACH - 1] & (named[REACH] | ~named[REACH - 1])
    topic = around(_above(own["meaning"], _TELLING))
    like = found.holds.astype(float)
    if found.query.vector is not None and like.size:
        held = [one.terms.split() for one in found.rows]
        like = np.maximum(like, likeness(sorted(found.query.terms), held))
    shares = found.rarities * ~_are_names(found)
    shares /= shares.sum() or 1
    return {
        "nearby": _shares(found.nearby),
        "reply": lent[REACH - 1] * is_reply,
        "two before": lent[REACH - 2],
        "after": lent[REACH + 1],
        # A question about someone seldom has the words that they used.
        "topic": topic[REACH] * bool(found.named),
        "topic before": topic[:REACH].sum(axis=0),
        "topic after": topic[REACH + 1 :].sum(axis=0),
        "like": like @ shares,
        "like around": around(like)[1:-1].max(axis=0) @ shares,
    }


def _context(found: Candidates) -> np.ndarray:
    """For each distance and each row, the place of the turn there. Past the rows if unknown."""
    count = len(found.rows)
    places = {one.row: n for n, one in enumerate(found.rows)}
    before, after = np.full((2, count + 1), count)
    for run in found.runs:
        known = [places.get(row, count) for row in run]
        before[known[1:]], after[known[:-1]] = known[:-1], known[1:]
    before[count] = after[count] = count
    context = [np.arange(count)]
    for _ in range(REACH):
        context = [before[context[0]], *context, after[context[-1]]]
    return np.array(context)


def _above(values: np.ndarray, most: int) -> np.ndarray:
    """By how much the highest values stand out from the rest."""
    least = np.partition(values, -most)[-most] if len(values) > most else 0
    return np.maximum(values - least, 0)


def _as_turns(found: Candidates) -> Signs:
    """What speaks for a turn whatever its subject: who said it, when, and how much it tells."""
    traits, text = found.traits, found.query.text
    at = np.array([one.at for one in found.rows])
    return {
        "speaker": found.is_named,
        "own": traits & Trait.OWN > 0,
        "asks": traits & (Trait.ASKS | Trait.OWN) == Trait.ASKS,
        "length": found.is_turn * np.log(np.clip(found.sizes, 4, 30) / 12),
        "dated": (traits & Trait.DATED > 0) * bool(_WHEN.search(text)),
        "then": times.about(found.query.times, at),
        "just then": times.about(found.query.times, at, after=1),
    }


def _shares(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max() or 1)
