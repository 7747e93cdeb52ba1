"""Tell which operation a question asks for, with a fitted model, and gather its cells."""

import re
from itertools import groupby, pairwise

from ....language.dates import YEAR
from ..linear import Features, load
from . import operands
from .grid import is_total, label_stems, quantity
from .matching import LIGHT, MOVES, Match, in_row

#: A row that was left out could change these.
OVER_ROWS = ("sum", "average", "most", "least", "limit", "list", "count")
_OVER_A_RANGE = ("cell", "sum", "average")
_LOW = re.compile(r"\b(?:(?:low|small|few)e(?:r|st)|least|less)\b", re.IGNORECASE)
#: The weight from which a term speaks for an operation.
_TELLING = 0.5


def shares(best: Match) -> dict[str, float]:
    """Each operation's probability."""
    if best.asked.limit:
        return {"limit": 1.0}
    if best.asked.is_of_records and best.form == "words" and best.headers:
        return {"count" if best.asked.asking == "how many" else "list": 1.0}
    return load("operations").shares(describe(best))


def asks_for(operation: str, term: str) -> bool:
    """Whether a term asks for the operation, as "change" does for a difference."""
    model = load("operations")
    if operation == "cell" or operation not in model.labels or term not in model.rows:
        return False
    return bool(model.weights[model.rows[term], model.labels.index(operation)] > _TELLING)


def frame(best: Match) -> list[str]:
    """The question without its labels: "average" in "average price" asks for no arithmetic."""
    labels = best.by_row | best.by_column | LIGHT
    left = {term: best.asked.order.count(term) - 1 for term in labels}
    masked: list[str] = []
    for stem in label_stems(YEAR.sub(" yyyy ", best.asked.question.text)):
        masked.append("_" if left.get(stem) == 0 else stem)
        left |= {stem: left[stem] - 1} if left.get(stem) else {}
    return [stem for stem, _ in groupby(masked)]


def describe(best: Match) -> Features:
    stems, count = frame(best), len(best.asked.years)
    several = count > 1 or len(operands.named_beside(best)) > 1
    grams = [*stems, *map(" ".join, pairwise(["^", *stems])), f"years {min(count, 3)}"]
    return dict.fromkeys([*grams, *(f"{stem} of several" for stem in stems if several)], 1)


def cells_for(operation: str, best: Match) -> list[Match]:
    """The cells to operate on, the earlier or first-named first. None, if any is missing."""
    series, asked = operands.over_years(best), best.asked.years
    if operation in ("list", "count"):
        return operands.alike_in_column(best)
    if operation == "limit":
        return _in_all_years(best, series)
    if operation in ("most", "least"):
        is_low = bool(_LOW.search(best.asked.question.text))
        return [] if is_low and operation == "most" else _rivals(best, series)
    if len(beside := operands.named_beside(best)) > 1:
        return _in_order(operation, beside) if len(asked) < 2 else []
    # A column of changes is for two years, and may name neither.
    if operation == "cell" and (len(asked) < 2 or not best.years or best.years == frozenset(asked)):
        return [best]
    is_moved = not MOVES.isdisjoint(best.rest)
    if operation == "cell" and is_moved:
        return []
    years = operands.asked_years(best, list(series), fill=operation in _OVER_A_RANGE)
    if operation in ("difference", "growth"):
        if not any(asks_for(operation, stem) for stem in label_stems(best.asked.question.text)):
            return []
        years = [years[0] - 1, years[0]] if len(years) == 1 else sorted(years)
    if len(years) > 1 and series.keys() >= set(years):
        return [series[year] for year in years]
    if operation in ("sum", "average") and not best.by_row and len(asked) < 2:
        return _records(best)
    return []


def _in_order(operation: str, named: list[Match]) -> list[Match]:
    """ "From A to B" starts at A, but "between A and B" takes B from A."""
    text = named[0].asked.question.text.lower()
    if operation in ("difference", "growth") and "from" not in text.split():
        return named[::-1]
    if operation == "share" and " as a " not in text:
        return sorted(named, key=lambda match: abs(quantity(match.cell.text) or 0))
    return named


def _in_all_years(best: Match, series: dict[int, Match]) -> list[Match]:
    """A year that is left out might be the answer."""
    in_table = {min(m.years) for m in in_row(best.asked, best.row) if len(m.years) == 1}
    years = operands.asked_years(best, sorted(in_table | series.keys()), fill=True)
    return [series[year] for year in years] if series.keys() >= set(years) else []


def _rivals(best: Match, series: dict[int, Match]) -> list[Match]:
    """The cells among which one is the largest: those of a row, or of a column."""
    if (
        len(series) > 1
        and len(best.asked.years) != 1
        and (best.by_row or not best.names or best.asked.wants_years)
    ):
        return _in_all_years(best, series)
    if best.asked.wants_years and best.years:
        return []
    if len(beside := operands.named_beside(best)) > 1:
        return beside
    # In "Which state has the highest total?", the first column's header names the rivals.
    is_of_rows = any(best.asked.shared(cell.text) for cell in best.row.headers.get(1, ()))
    if best.features["row whole"] and best.by_row and not is_of_rows:
        across = [m for m in in_row(best.asked, best.row) if m.years == best.years]
        return [m for m in across if m.headers and not is_total(m.headers[-1].text)]
    return _records(best)


def _records(best: Match) -> list[Match]:
    """A column's cells, less its totals."""
    return [
        match
        for match in operands.in_column(best)
        if match.row.section is best.row.section and quantity(match.cell.text) is not None
        if match.row.names and not is_total(match.row.names[0].text)
    ]
