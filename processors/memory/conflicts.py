"""Whether two claims say different things of one matter. Neither is ever picked for the user."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..language.dates import MONTHS, WEEKDAYS
from ..language.numerals import CARDINALS, EVERYDAY, SCALES
from ..language.tokens import stems, words

_VALUES = frozenset([*MONTHS, *WEEKDAYS, "today", "tomorrow", *CARDINALS, *SCALES]) - EVERYDAY
_FIGURE = re.compile(r"(\d+(?:,\d{3}(?!\d))*(?:[.,]\d{1,2}(?!\d)|\.\d+)?)(?:st|nd|rd|th)?")
#: Changes no value: the comma of "1,200", the zeros of "3.00".
_PADDING = re.compile(r",(?=\d{3})|[.,]00?$")
_DENIAL = re.compile(
    r"\b(?:not|no longer|no|never|cannot|nicht|keine?|pas)\b|n['’]t\b|[不没]|ない", re.IGNORECASE
)


@dataclass(frozen=True)
class _Parts:
    frame: tuple[str, ...]
    values: frozenset[str]
    denied: bool
    order: tuple[str, ...]
    """Its figures as they come, but for years, which may stand either side of a date."""


def conflict(one: tuple[str | None, str], other: tuple[str | None, str]) -> bool:
    """Each claim is its subject and its statement."""
    (subject, statement), (other_subject, other_statement) = one, other
    if subject and other_subject:
        return words(subject) == words(other_subject) and _parts(statement) != _parts(
            other_statement
        )
    a, b = _parts(statement), _parts(other_statement)
    own, theirs = set(a.frame), set(b.frame)
    shared = own & theirs
    if not shared:
        return False
    if a.denied != b.denied:
        return (own <= theirs or theirs <= own) and a.values == b.values
    if a.values - b.values and b.values - a.values:
        return own <= theirs or theirs <= own or len(shared) >= 0.6 * len(own | theirs)
    # Alike but for the order of the figures, or the last word: "It is in Lisbon", "It is in Porto".
    return a.values == b.values and a.frame[:-1] == b.frame[:-1] and a != b


@lru_cache(maxsize=4096)
def _parts(statement: str) -> _Parts:
    plain, denials = _DENIAL.subn(" ", statement)
    rest = words(_FIGURE.sub(" ", plain))
    figures = [_PADDING.sub("", figure) for figure in _FIGURE.findall(plain)]
    values = {*figures, *_VALUES.intersection(rest)}
    frame = stems(word for word in rest if word not in _VALUES)
    order = tuple(figure for figure in figures if not re.fullmatch(r"(19|20)\d\d", figure))
    return _Parts(tuple(frame), frozenset(values), denials % 2 == 1, order)
