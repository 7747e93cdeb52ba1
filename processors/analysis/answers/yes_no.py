"""Answer yes or no from a sentence that bears the question out, or that contradicts it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...inference.entailment import entailment
from ...language.statements import affirmed
from ..extractive.excerpts import Excerpt
from ..extractive.ranking import ExcerptIndex, Hit
from .answer import Answer
from .linear import Features, load
from .prose import threshold
from .question import Question
from .relevance import candidates, lacks_qualifier, relevance

_SENTENCES = 2
#: Below this probability either way, the sentence is given with no yes or no.
_DECISIVE = 0.8
#: The entailment model's signs when it is sure of yes, and of no.
_SETTLING = ({"follows": 1.0, "neutral": -2.0}, {"contradicts": 1.0, "neutral": -2.0})


class Reading(NamedTuple):
    excerpt: Excerpt
    value: str | None
    signs: Features


def answer(question: Question, index: ExcerptIndex, hits: Sequence[Hit]) -> Answer | None:
    odds, least = load("yes_no_odds"), threshold(question)
    answers = [
        Answer(one.excerpt.finding(), odds.probability(one.signs), one.value, least)
        for one in readings(question, index, hits, least)
    ]
    return max(answers, key=lambda answer: answer.confidence or 0, default=None)


def readings(
    question: Question, index: ExcerptIndex, hits: Sequence[Hit], least: float = 0
) -> Iterator[Reading]:
    """The best sentences that the entailment model could lift to odds of `least`."""
    for hit in [hit for hit in candidates(question, hits) if hit.excerpt.may_answer][:_SENTENCES]:
        sentence = hit.excerpt.shown
        if lacks_qualifier(question, index, hit.place, sentence):
            continue
        known = relevance(question, index, hits, hit.place, sentence)
        if all(load("yes_no_odds").probability({**known, **best}) < least for best in _SETTLING):
            continue
        judged = entailment(sentence, affirmed(question.text))
        yes, no = math.exp(judged.follows), math.exp(judged.contradicts)
        value = "yes" if yes > _DECISIVE else "no" if no > _DECISIVE else None
        signs = {"follows": yes, "contradicts": no, "neutral": max(judged.neutral, -8) / 4}
        yield Reading(hit.excerpt, value, {**known, **signs})
