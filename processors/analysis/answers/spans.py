"""Make a whole value of the words that a reader marked in a sentence."""

import re

from ...language.dates import years
from ...language.figures import extent, figures
from .question import Question

#: Without these, "up to 12 hours" would say something else.
_HEDGE = re.compile(
    r"\b(?:approximately|about|around|nearly|up to|at least|(?:no |not )?(?:more|less) than) \Z",
    re.IGNORECASE,
)
_CAUSE = re.compile(
    r"\b(?:(?:primarily|mainly|largely|principally) )?"
    r"(?:due to|because(?: of)?|as a result of|(?:driven|caused) by|attributable to"
    r"|by|to|in|on|as) (?:the |an? )?\Z"
)


def value(question: Question, sentence: str, start: int, end: int) -> str:
    """With the whole of a figure that it has a part of, and for the year that was asked about."""
    amounts = [extent(sentence, figure) for figure in figures(sentence) if figure.unit]
    touched = [(first, last) for first, last in amounts if first < end and start < last]
    asked, listed = set(years(question.text)), years(sentence)
    # In "It was 5% and 7% in 2023 and 2024, respectively", a reader seldom counts rightly.
    is_paired = "respectively" in sentence and len(amounts) == len(listed) == len(set(listed))
    if touched and is_paired and len(asked) == 1 and asked <= set(listed):
        start, end = amounts[listed.index(asked.pop())]
    elif touched:
        start, end = min(start, touched[0][0]), max(end, touched[-1][1])
    hedge = _HEDGE.search(sentence, 0, start)
    return _tidy(sentence[hedge.start() if hedge else start : end])


def to_the_end(sentence: str, start: int) -> str:
    """A reason or a method runs from its "because" to the end of the sentence."""
    cause = _CAUSE.search(sentence, 0, start)
    return _tidy(sentence[cause.start() if cause else start :])


def _tidy(text: str) -> str:
    """Without the marks at its ends, or a bracket that it leaves open."""
    text = text.strip().rstrip(".,;: ").lstrip(",;: ")
    return re.sub(r"\s*\([^()]*$", "", text) or text
