"""Tell which kind of clause a question asks for, in whatever words, with fitted models.

One model names the nearest kind. A second judges whether the question asks for that clause itself:
"Who pays for the audit?" is near `audit`, but the right to audit does not answer it.
"""

import math
import re
from base64 import b64decode
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ...inference.embedding import embed
from ...language.tokens import terms, vocabulary, word_stems
from .linear import Features, Linear, load
from .question import parse

NONE = "none"
#: Ends the label of questions that are near a kind, but that its clause alone does not answer.
DETAIL = "~"
#: A question is taken to ask for a kind of clause, or to be about one, from this probability.
MEANT = 0.5
#: The least probability at which a clause is taken to mean yes, or no.
SURE_OF_SENSE = 0.9

#: No kind of clause is asked for like this.
_DETAIL = re.compile(r"(?:where|why|how (?:often|many times))\b", re.IGNORECASE)
#: "May we compete?" and "May we audit?" are alike, but a clause that forbids means no.
_FORBIDDING = vocabulary(
    """non-compete exclusivity no-solicit-customers no-solicit-staff non-disparagement limited-use
    anti-assignment non-transferable-licence covenant-not-to-sue no-reverse-engineering no-licence
    secret-agreement"""
)


@dataclass(frozen=True)
class Intent:
    kind: str
    """The kind of clause that the question is nearest to."""
    near: float
    """The probability that it is about that kind."""
    probability: float
    """The probability that it asks for the clause itself, and not for a detail of it."""
    means: str | None
    """`yes` or `no`: the answer if the clause is there. None if that takes more reading."""

    @property
    def is_meant(self) -> bool:
        return self.probability >= MEANT

    def is_usual(self, word: str) -> bool:
        """Whether the kind is commonly asked for with this word."""
        return not _unusual(word, self.kind, load("intent_words"))


@dataclass(frozen=True)
class IntentModels:
    kinds: Linear
    """Scores each kind, and each kind's details."""
    examples: Linear
    """Gives the cosine with each example question, under the example's label."""
    words: Linear
    """Has a weight for each term that a kind's examples use."""

    def nearest(self, text: str, vector: str) -> tuple[str, float, Features]:
        """The nearest kind, its probability, and the signs that its clause is what is asked."""
        shares = self.kinds.shares(describe(text, vector))
        near = {
            label: share + shares.get(label + DETAIL, 0)
            for label, share in shares.items()
            if not label.endswith(DETAIL)
        }
        kind = max(near, key=near.__getitem__)
        cosines = self.examples.logits(direction(vector))
        own = np.array([label == kind for label in self.examples.labels])
        unusual, wanted = len(_unusual(text, kind, self.words)), parse(text).wanted
        signs = {
            "near": _log_odds(near[kind]) / 2,
            "whole": _log_odds(shares[kind] / near[kind]) / 2,
            "likeness": 5 * cosines[own].max(initial=0),
            "other likeness": 5 * cosines[~own].max(),
            "unusual words": min(unusual, 3),
            "unusual share": unusual / max(1, len(terms(text))),
            f"wants {wanted}": 1,
            "wants the unusual": bool(_unusual(wanted_term(wanted), kind, self.words)),
        }
        return kind, near[kind], signs


@lru_cache(maxsize=1024)
def intent(text: str) -> Intent | None:
    """None for a question about no kind of clause, and for one that is not in English."""
    vector = embed(text)
    if vector is None:
        return None
    models = IntentModels(load("intents"), load("intent_examples"), load("intent_words"))
    kind, near, signs = models.nearest(text, vector)
    if kind == NONE:
        return None
    senses = load("intent_senses").shares(describe_sense(text, kind))
    means = next((sense for sense in ("yes", "no") if senses[sense] > SURE_OF_SENSE), None)
    wants_a_figure = parse(text).wanted in ("date", "period", "amount")
    is_detail = _DETAIL.match(text) or (wants_a_figure and signs["wants the unusual"])
    return Intent(kind, near, 0 if is_detail else load("intent_odds").probability(signs), means)


def direction(vector: str, length: float = 1) -> dict[str, float]:
    parts = np.frombuffer(b64decode(vector), np.int8).astype(np.float32)
    parts *= length / np.linalg.norm(parts)
    return {f"#{n}": part for n, part in enumerate(parts.tolist())}


def describe(text: str, vector: str) -> Features:
    grams = [*_grams(text), f"wants {parse(text).wanted}"]
    return direction(vector, 2) | dict.fromkeys(grams, 1 / math.sqrt(len(grams)))


def describe_sense(text: str, kind: str) -> Features:
    grams = _grams(text)
    forbids = [f"forbids: {gram}" for gram in grams] if kind in _FORBIDDING else []
    return dict.fromkeys([*grams, *forbids, kind, f"{kind}: {grams[0]}"], 1)


def wanted_term(wanted: str) -> str:
    """The type of answer as one term, which a kind's examples use or do not."""
    return f"0{wanted.replace('-', '')}"


def _unusual(text: str, kind: str, words: Linear) -> list[str]:
    column = words.labels.index(kind)
    return [term for term in terms(text) if not words.logits({term: 1})[column]]


def _grams(text: str) -> list[str]:
    stems = word_stems(text)
    return list(dict.fromkeys([*stems, *map(" ".join, pairwise(["^", *stems]))]))


def _log_odds(probability: float) -> float:
    return math.log((probability + 0.002) / (1.002 - probability))
