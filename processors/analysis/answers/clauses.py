"""Find the kinds of clause that contracts commonly have, with a fitted model."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...language.tokens import word_stems
from ..extractive.excerpts import Excerpt
from .linear import Features, load

#: A line of at most this many words may be the title of what follows it.
_TITLE_WORDS = 7
#: How many sentences a title that is not marked as a heading speaks for.
_TITLE_REACH = 8
_DIGITS = re.compile(r"\d+")


class Clause(NamedTuple):
    excerpt: Excerpt
    probability: float
    """That it is a clause of the kind asked for."""


class Clauses:
    """One document's sentences, scored for every kind at once."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        model = load("clauses")
        self.kinds = model.labels
        described = list(describe(excerpts))
        self._excerpts = [excerpt for excerpt, _ in described]
        logits = [model.logits(features) for _, features in described]
        self._logits = np.array(logits).reshape(-1, len(self.kinds))

    def find(self, kind: str, most: int = 3) -> list[Clause]:
        """The likeliest clauses of a kind, best first, however unlikely they are."""
        odds = load("clause_odds")
        return [
            Clause(self._excerpts[place], odds.probability(features))
            for place, features in standings(kind, self._logits[:, self.kinds.index(kind)], most)
        ]


def standings(kind: str, logits: np.ndarray, most: int) -> Iterator[tuple[int, Features]]:
    """The best sentences' places, with what turns their logits into probabilities."""
    order: list[int] = np.argsort(-logits, kind="stable")[:most].tolist()
    for place in order:
        logit = float(logits[place])
        yield (
            place,
            {
                kind: 1,
                f"{kind} logit": logit / 4,
                "logit": logit,
                "surplus": max(logit, 0),
                "behind": float(logits[order[0]]) - logit,
                "first": place == order[0],
            },
        )


def describe(excerpts: Sequence[Excerpt]) -> Iterator[tuple[Excerpt, Features]]:
    """Each sentence that could be a clause, with its words, its title and what precedes it."""
    title: list[str] = []
    before: list[str] = []
    since_title = 0
    for place, excerpt in enumerate(excerpts):
        own = _stems(excerpt.text)
        if own and (excerpt.may_answer or excerpt.titles):
            opening = _stems(excerpt.lead.text) if excerpt.lead else before
            heading = _stems(excerpt.heading.text) if excerpt.heading else []
            named = [*heading[:_TITLE_WORDS], *(title if since_title < _TITLE_REACH else ())]
            yield (
                excerpt,
                {
                    **_spread([*own, *map(" ".join, pairwise(own))], "", 1),
                    **_spread(named, "title:", 0.4),
                    **_spread(opening, "before:", 0.35),
                    f"place:{int(2 * math.log2(1 + place))}": 0.3,
                    f"length:{int(math.log2(len(own)))}": 0.2,
                },
            )
        is_title = len(own) <= _TITLE_WORDS and any(stem.isalpha() for stem in own)
        title, since_title = (own, 0) if is_title else (title, since_title + 1)
        before = own


def _stems(text: str) -> list[str]:
    return word_stems(_DIGITS.sub(lambda number: "0000" if len(number[0]) == 4 else "0", text))


def _spread(names: Sequence[str], prefix: str, weight: float) -> dict[str, float]:
    """Features whose vector has the length `weight`, or less if they are few."""
    distinct = dict.fromkeys(names)
    share = weight / math.sqrt(len(distinct) + (2 if prefix else 12))
    return {prefix + name: share for name in distinct}
