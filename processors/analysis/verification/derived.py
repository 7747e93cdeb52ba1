"""Figures that are not in the text but follow from it: by honest rounding, or by a formula."""

import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from ...language.arithmetic import evaluate
from ...language.figures import Figure, figures
from .values import given_figures

#: How far a rounded figure may lie from the exact one, as a share of it.
_TOLERANCE = Decimal("0.05")
_HEDGE = re.compile(
    r"(?:\b(?:(?P<over>(?:just )?over|more than|above)"
    r"|(?P<under>nearly|almost|(?:just )?under|less than|below)"
    r"|about|around|roughly|approximately|approx\.|some|close to|circa|etwa|rund|environ) |[~≈] ?)"
    r"(?P<currency>[$€£¥]|[A-Z]{3} )?\Z",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"\bnot? (?:\w+ )?\Z", re.IGNORECASE)
_SCALED = re.compile(r"\d[.,]\d+ ?[^\W\d]|\d\d ?[^\W\d]")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
#: A formula needs no source for these: they make a percentage, and a year of months.
_CONSTANTS = (100, 12)


def unrounded(statement: str, evidence: Iterable[str], ours: Iterable[Decimal | float] = ()) -> str:
    """The statement, with "about 1.2 million" written as the 1,234,567 that it stands for."""
    exact = [figure for text in evidence for figure in given_figures(text)]
    exact += [Figure(Decimal(str(number)), "", 0, 0) for number in ours]
    for figure in reversed(figures(statement)):
        if any(abs(other.value) == abs(figure.value) for other in exact):
            continue
        hedge = _HEDGE.search(statement, max(0, figure.start - 24), figure.start)
        if hedge and _NEGATED.search(statement, max(0, hedge.start() - 16), hedge.start()):
            continue  # "No more than 30 days" is a limit, and limits are exact.
        written = statement[figure.start : figure.end]
        other = next((o for o in exact if _is_rounding(figure, written, hedge, o)), None)
        if other:
            start, sign = (hedge.start(), hedge["currency"] or "") if hedge else (figure.start, "")
            statement = f"{statement[:start]}{sign}{abs(other.value):,f}{statement[figure.end :]}"
    return statement


def _is_rounding(figure: Figure, written: str, hedge: re.Match[str] | None, exact: Figure) -> bool:
    ours, theirs = abs(figure.value), abs(exact.value)
    is_year = not exact.unit and 1000 <= theirs <= 2100 and exact.end - exact.start == 4
    if is_year or not theirs or abs(ours - theirs) > theirs * _TOLERANCE:
        return False
    if figure.unit and exact.unit and figure.unit != exact.unit:
        return False
    if hedge and (hedge["over"] or hedge["under"]):
        return (theirs > ours) == bool(hedge["over"])
    # "1.2 million" shows its own precision. A bare "1,200,000" claims to be exact.
    return bool(hedge or _SCALED.search(written)) and _rounded(theirs, ours.normalize()) == ours


def _rounded(value: Decimal, like: Decimal) -> Decimal:
    step = Decimal(1).scaleb(int(like.as_tuple().exponent))
    return (value / step).to_integral_value(ROUND_HALF_UP) * step


def formula_fault(formula: str, given: Sequence[Figure], texts: Sequence[str]) -> str | None:
    """What is wrong with a formula over the figures of some texts, if anything."""
    if (worked := evaluate(formula)) is None:
        return "Its formula is not plain arithmetic: numbers, + - * / and brackets."
    known = {abs(value) for figure in given for value in (figure.value, *figure.others)}
    known |= {abs(figure.value) / 100 for figure in given if figure.unit == "%"}
    known |= {value / scale for scale in _scales(texts) for value in known}
    numbers = worked[1]
    cited = [number for number in numbers if number in known]
    free = {*_CONSTANTS, *range(1, len(cited) + 1)}
    if foreign := [f"{n:f}" for n in numbers if n not in known and (n not in free or not cited)]:
        return f"Its formula uses what it does not cite: {', '.join(foreign)}."
    return None


def results(formula: str, texts: Sequence[str]) -> list[Decimal]:
    """The ways to state a formula's result: to some decimals, and at the scale of its figures."""
    if (worked := evaluate(formula)) is None:
        return []
    exact = abs(worked[0])
    values = [exact, *(_rounded(exact, Decimal(1).scaleb(-places)) for places in range(7))]
    return [
        value * scale for scale in (1, *_scales(texts)) for value in values if value or not exact
    ]


def _scales(texts: Iterable[str]) -> list[int]:
    whole = " ".join(texts).lower()
    return [scale for word, scale in _SCALES.items() if word in whole]
