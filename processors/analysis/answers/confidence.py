"""Turn the odds by which an answer was chosen into the probability that a given answer is right.

Tables and prose are fitted with hard negatives, and their odds are cut further for each doubt.
That ranks answers well, but understates how often those that pass are right. A clause's odds are
already measured, on contracts that its finder did not see.
"""

import math

from .answer import Answer
from .linear import Features, load
from .question import Genre

#: No labelled set is large enough to show more.
_HIGHEST = 0.99
#: The sentences of about two pages.
_BRIEF = 60


def calibrated(answer: Answer, genre: Genre, sentences: int) -> float:
    odds = answer.confidence
    if answer.way != "clause":
        odds = load("confidence").probability(signs(answer, genre, sentences))
    return min(_HIGHEST, round(odds or 0, 2))


def signs(answer: Answer, genre: Genre, sentences: int) -> Features:
    raw = min(_HIGHEST, answer.confidence or 0)
    return {
        "odds": math.log(raw / (1 - raw)),
        f"{answer.way} in a {genre}": 1,
        # A brief document has few look-alikes to mistake for the answer.
        "brief prose": (answer.way, genre) == ("prose", "document") and sentences <= _BRIEF,
    }
