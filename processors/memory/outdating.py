"""Whether a later sentence takes the place of an earlier one, on the matter that is asked about.

The entailment model alone takes a new dentist to rule out the old doctor, so it is one sign among
several. `training/outdating.py` fits them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..analysis.answers.linear import Features, load
from ..inference.embedding import embed
from ..language.figures import figures
from . import conflicts
from .changes import BEGINNING, ENDING, is_passing
from .likeness import WEIGHTS, likeness
from .query import cosines, decoded
from .query_terms import asked, held
from .subjects import is_of_another, names

#: The fitted model after each step: the words, the reranker and reader, and the entailment model.
STEPS = ("resembles", "answers_too", "outdates")
#: The chance at which the next step is worth taking, and that from which the later one wins.
WORTH_READING, _LIKELY = 0.1, 0.55
#: Between these, it is enough to mark a hit as possibly outdated, but not to answer by.
_DOUBTFUL = 0.25, 0.75
#: Below this cosine, two sentences are on different matters.
NEAR = 0.15


@dataclass(frozen=True)
class Pair:
    question: str
    earlier: str
    later: str

    def is_change(self) -> bool:
        return _probability(self) >= _LIKELY

    def is_in_doubt(self) -> bool:
        return _DOUBTFUL[0] <= _probability(self) < _DOUBTFUL[1]

    def nearness(self) -> float:
        return cosine(self.earlier, self.later)

    def resembles(self) -> Features:
        wanted, ours, theirs = sorted(asked(self.question)), held(self.earlier), held(self.later)
        known, both = [*wanted, *ours], (self.earlier, self.later)
        old, new = (names(text) for text in both)
        like = likeness(wanted, [theirs])[0] if wanted else np.zeros(1)
        is_same = [term in theirs for term in wanted] or [False]
        strange = [term for term in theirs if term not in known and term not in new]
        counted = [bool(figures(text)) for text in both]
        return {
            "near": 4 * self.nearness(),
            "near the question": 4 * cosine(self.question, self.later),
            "earlier near the question": 4 * cosine(self.question, self.earlier),
            "like": float(np.maximum(like, is_same).mean()),
            "least like": float(np.maximum(like, is_same).min()),
            "strange": min(4, int((likeness(strange, [known]) < 0.3).sum()) if strange else 0) / 2,
            "ends": bool(ENDING.search(self.later)),
            "ends that": bool(ENDING.search(self.later) and set(ours) & set(theirs) - set(wanted)),
            "passing": is_passing(self.later),
            "begins": bool(BEGINNING.search(self.later)),
            "of another": is_of_another(self.later, known) and not is_of_another(self.earlier, []),
            "new name": bool(old and new - old),
            "other value": ours[:1] == theirs[:1] and bool((old and new - old) or all(counted)),
            "old name": bool(old & new),
            "no name": bool(old) and not new,
            "new figure": all(counted),
            "no figure": counted == [True, False],
        }

    def answers_too(self) -> Features:
        from ..inference import reader, reranker

        both = self.earlier, self.later
        old, new = reranker.relevance(reranker.ENGLISH, self.question, both)
        margins = (
            max([-8, *(span.margin for span in marked.likeliest(0, len(text)))])
            for text, marked in zip(both, reader.mark(self.question, both), strict=True)
        )
        before, after = (min(margin, 8) / 4 for margin in margins)
        return {
            "ranker": new / 5,
            "ranker behind": max(0, old - new) / 5,
            "margin": after,
            "earlier margin": before,
        }

    def outdates(self) -> Features:
        denial = conflicts.denial(self.later, self.earlier)
        return {"denial": denial, "sure denial": max(0, denial - 0.99) * 100}


@lru_cache(maxsize=64)
def _probability(pair: Pair) -> float:
    if conflicts.name_other_things(pair.earlier, pair.later) or pair.nearness() < NEAR:
        return 0
    signs: dict[str, float] = {}
    probability = 0
    for name, step in zip(STEPS, (pair.resembles, pair.answers_too, pair.outdates), strict=True):
        signs.update(step())
        if (probability := load(name, WEIGHTS).probability(signs)) < WORTH_READING:
            break
    return probability


def cosine(one: str, other: str) -> float:
    theirs = _vector(other)
    return float(cosines(_vector(one), [b"" if theirs is None else theirs.tobytes()])[0])


@lru_cache(maxsize=64)
def _vector(text: str) -> np.ndarray | None:
    return decoded(embed(text))
