"""Which utterances of a long meeting would be minuted, however loosely they are put.

The model sees no subject: only common words, the place in the meeting, and how talk recurs.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..answers.linear import Linear, sigmoid
from .utterances import Act, Utterance, model

#: The model was fitted on meetings with more utterances than this.
SHORTEST = 100
#: From this salience on, an utterance sets a task in whatever words.
SALIENT = 0.33
KINDS = ("actions", "decisions")
#: An utterance is judged by each of these stretches of talk, counted from itself.
VIEWS = {"own": (0, 0), "before": (-2, -1), "after": (1, 3), "around": (-12, 12)}
#: In utterances: how soon a word recurs while it is under discussion, and how long that may last.
_SOON, _LATELY = 8, 25


def saliences(talk: Sequence[Utterance]) -> np.ndarray:
    """For each utterance, the probability that it is minuted as each of `KINDS`."""
    return sigmoid(logits(model("salience"), talk))


def logits(fitted: Linear, talk: Sequence[Utterance]) -> np.ndarray:
    """The model is linear, so each utterance is weighed once for all views, and then spread."""
    measured = signals(talk)
    weights = fitted.weights[[fitted.rows[name] for name in measured]]
    own = np.array([fitted.logits(phrasing(said)) for said in talk])
    own += np.column_stack(list(measured.values())) @ weights
    views = zip(np.hsplit(own, len(VIEWS)), VIEWS.values(), strict=True)
    return np.sum([_mean(part, *view) for part, view in views], axis=0)


def phrasing(said: Utterance) -> dict[str, float]:
    """Its words and their pairs. A long utterance weighs no more than a short one."""
    stems = [word.stem for word in said.words]
    found = {*stems, *map(" ".join, pairwise(["<", *stems, ">"]))}
    return dict.fromkeys(sorted(found), 1 / math.sqrt(len(found)))


def signals(talk: Sequence[Utterance]) -> dict[str, np.ndarray]:
    """What is measured of each utterance, beside its phrasing."""
    places, lengths = np.arange(len(talk)), np.array([len(said.words) for said in talk])
    spoken, framing = Counter[str | None](), Counter[str | None]()
    for n, said in enumerate(talk):
        spoken[said.speaker] += len(said.words)
        framing[said.speaker] += len(said.words) * (n < 20 or n >= len(talk) - 40)
    # Whoever opens and closes the meeting.
    ((chair, _),) = framing.most_common(1)
    odds = np.array([list(said.odds.values()) for said in talk])
    found = {
        **dict(zip(Act, odds.T, strict=True)),
        "place": places / len(talk),
        "gone": np.log1p(places),
        "left": np.log(len(talk) - places),
        "length": np.log(lengths),
        "terms": np.log1p([len(said.subject) for said in talk]),
        "pieces": np.log([len(said.excerpt.pieces) for said in talk]),
        "asked": np.array([said.text.endswith("?") for said in talk]),
        "chair": np.array([said.speaker == chair for said in talk]),
        "share": np.array([spoken[said.speaker] for said in talk]) / lengths.sum(),
        **_recurrence(talk),
    }
    return {f"#{name}": values for name, values in found.items()}


def _recurrence(talk: Sequence[Utterance]) -> dict[str, np.ndarray]:
    """How far each utterance names what is discussed, and where in that discussion it stands."""
    numbers = {term: n for n, term in enumerate(sorted({t for one in talk for t in one.subject}))}
    # One line for all mentions, on which each term has a stretch of its own.
    stretch = len(talk) + _LATELY + 1
    mentions = [numbers[t] * stretch + n for n, said in enumerate(talk) for t in said.subject]
    line = np.sort(np.array(mentions, np.int64))
    term, place = np.divmod(line, stretch)

    def within(first: np.ndarray | int, last: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(line, line + last, "right") - np.searchsorted(line, line + first)

    earlier, later = within(-place, -1), within(1, len(talk) - place)
    lately, shortly, count = within(-_LATELY, -1), within(1, _LATELY), earlier + later + 1
    # What is under discussion comes in bursts, as words of mere talk do not.
    repeats = np.bincount(term, within(1, _SOON) > 0)[term]
    by_chance = (count - 1) * (1 - np.exp(-_SOON * count / len(talk)))
    burst = np.log((repeats + 0.5) / (by_chance + 0.5)).clip(0) * np.minimum(1, count / 6)
    measures = {
        "common": np.log(count),
        "discussed": burst,
        "continued": burst * np.log1p(lately),
        "continuing": burst * np.log1p(shortly),
        "paused": burst * (lately > 1) * (shortly == 0),
        "recalled": burst * (lately == 0) * (earlier > 0),
        "closed": burst * (later == shortly),
    }
    return {name: np.log1p(np.bincount(place, own, len(talk))) for name, own in measures.items()}


def _mean(values: np.ndarray, first: int, last: int) -> np.ndarray:
    """Over the rows from `first` to `last` after each. Past either end, they count as zero."""
    sums = np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0)
    start, end = (np.clip(np.arange(len(values)) + at, 0, len(values)) for at in (first, last + 1))
    return (sums[end] - sums[start]) / (last + 1 - first)
