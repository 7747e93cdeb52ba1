"""Ranges of figures, such as "6 to 15 days" and "over £500"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from .figures import Figure, extent, figures

_BETWEEN = re.compile(r" ?(?:[-–—]|to|and|through) ?", re.IGNORECASE)
#: Each form, and the results of comparing a member with the bound.
_BEFORE = [
    (re.compile(rf"(?:{words}) ?\Z", re.IGNORECASE), results)
    for words, results in (
        (r"up to(?: and including)?|at most|not? more than|not exceeding|≤|<=", (-1, 0)),
        (r"at least|not? less than|≥|>=", (0, 1)),
        (r"\b(?:under|below|less than|fewer than)|<", (-1,)),
        (r"\b(?:over|above|more than|greater than|exceeding|longer than)|>", (1,)),
    )
]
_AFTER = [
    (re.compile(r" ?\+| (?:\w+ )?(?:or|and) (?:more|over|above|longer)", re.IGNORECASE), (0, 1)),
    (re.compile(r" (?:\w+ )?(?:or|and) (?:less|fewer|under|below)", re.IGNORECASE), (-1, 0)),
]


def holds(text: str, member: Figure) -> bool:
    """Whether a range in `text` has the figure as a member."""
    return any(_memberships(text, member))


def _memberships(text: str, member: Figure) -> Iterator[bool]:
    found = [f for f in figures(text) if not (f.unit and member.unit and f.unit != member.unit)]
    paired: set[Figure] = set()
    for low, high in pairwise(found):
        if _BETWEEN.fullmatch(text, extent(text, low)[1], extent(text, high)[0]):
            paired |= {low, high}
            yield low.value <= member.value <= high.value
    # "Over 5 but under 10" has two bounds, and both must hold.
    bounds = [
        _compare(member.value, bound.value) in results
        for bound in found
        if bound not in paired and (results := _results(text, bound))
    ]
    yield bool(bounds) and all(bounds)


def _results(text: str, bound: Figure) -> tuple[int, ...]:
    start, end = extent(text, bound)
    before = (results for form, results in _BEFORE if form.search(text, max(0, start - 24), start))
    return next(before, None) or next((r for form, r in _AFTER if form.match(text, end)), ())


def _compare(one: Decimal, other: Decimal) -> int:
    return (one > other) - (one < other)
