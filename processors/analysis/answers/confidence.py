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


def calibrated(answer: Answer, genre: Genre) -> float:
    is_measured = answer.way == "clause"
    odds = (
        answer.confidence if is_measured else load("confidence").probability(signs(answer, genre))
    )
    return min(_HIGHEST, round(odds or 0, 2))


def signs(answer: Answer, genre: Genre) -> Features:
    raw = min(_HIGHEST, answer.confidence or 0)
    return {"odds": math.log(raw / (1 - raw)), f"{answer.way} in a {genre}": 1}
