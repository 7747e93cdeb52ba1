"""Score how well each cell's row and column match a question, with a fitted model."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ....language import ranges
from ....language.dates import YEAR, moments, years
from ....language.figures import figures
from ....language.tokens import rarity
from ....structure import TableCell
from ...extractive.related import related
from ..abbreviations import words_for
from ..linear import Features, load
from ..question import Question
from .grid import DATING, Grid, Row, is_total, label_terms, quantity, wording

#: The cells of this many rows are scored.
_ROWS = 40
#: Terms with which a question asks for a figure, and does not narrow it.
LIGHT = frozenset(
    label_terms("much many amount value company fiscal end hold carry record report list")
)
MOVES = frozenset(label_terms("change increase decrease movement variance"))
_ASKING = re.compile(r"\b(?:how (?:many|much)|wh(?:en|ere|o|ich))\b", re.IGNORECASE)
_INITIALS = re.compile(r"\b[A-Z][A-Z&]{2,5}\b")
_OVER_YEARS = re.compile(r"\b(?:which|what) (?:\w+ )?(?:year|period|FY)", re.IGNORECASE)
_LIMIT = re.compile(
    r"\b(?:(?P<under>less than|lower than|below|under)|(?:more|greater|higher) than|above|over"
    r"|exceed(?:ed|s)?) ?[$€£]?(?P<number>\d[\d,]*(?:\.\d+)?)%? ?(?P<scale>thousand|[mb]illion)?s?",
    re.IGNORECASE,
)


class Asked:
    """A question, in the terms that labels are matched by."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.wants_years = bool(_OVER_YEARS.search(question.text))
        self.limit = _LIMIT.search(question.text) if self.wants_years else None
        """As in "In which year was it less than 100 million?"."""
        text = question.text.replace(self.limit[0], " ") if self.limit else question.text
        self.order = label_terms(text)
        self.terms = frozenset(self.order)
        self.pairs = frozenset(pairwise(self.order))
        self.years = list(dict.fromkeys(years(text)))
        self.asking = "".join(_ASKING.findall(text)[:1]).lower() or "what"
        self.is_of_records = question.several or self.asking == "how many"
        """Whether it may ask for the rows of some kind, or for their number."""
        days = {term for term in self.terms if self.years and term.isdigit() and len(term) < 3}
        self.dating = self.terms & (DATING | days)
        """The terms that only say when."""
        undated = YEAR.sub(" ", text)
        self.figures = {
            figure: frozenset(label_terms(undated[figure.start : figure.end]))
            for figure in figures(undated)
            if not figure.loose
        }
        self._in_range: dict[str, frozenset[str]] = {}

    def shared(self, label: str) -> frozenset[str]:
        """The terms that a label accounts for: those that it has, and figures in its range."""
        return self.terms.intersection(wording(label).terms) | self._members(label)

    def lacking(self, label: str) -> frozenset[str]:
        """The terms of a label that the question does not have."""
        return frozenset() if self._members(label) else wording(label).required - self.terms

    def _members(self, label: str) -> frozenset[str]:
        if label not in self._in_range:
            held = (terms for f, terms in self.figures.items() if ranges.holds(label, f))
            self._in_range[label] = frozenset[str]().union(*held)
        return self._in_range[label]


@dataclass(frozen=True, eq=False)
class Match:
    """A cell, as the answer to a question."""

    asked: Asked
    row: Row
    cell: TableCell

    @cached_property
    def names(self) -> list[TableCell]:
        """The cells of its row that the question names, or else the first."""
        others = [cell for cell in self.row.names if cell.cell != self.cell.cell]
        named = [
            cell
            for cell in others
            if cell.cell.column == 1
            or len(self.asked.shared(cell.text)) > len(self.asked.lacking(cell.text))
            or (cell is others[0] and self.asked.shared(cell.text))
            or (len(cell.text) < 12 and wording(cell.text).years.intersection(self.asked.years))
        ]
        # In a list of records, the first column is one field among others.
        return [cell for cell in named if self._is_named(cell)] or named

    @property
    def headers(self) -> list[TableCell]:
        return self.row.headers.get(self.cell.cell.column, [])

    @property
    def sections(self) -> list[TableCell]:
        return [self.row.section] if self.row.section else []

    @cached_property
    def years(self) -> frozenset[int]:
        corner = self.row.headers.get(1, [])
        for labels in ([*self.names, *self.headers], self.sections, corner):
            if found := frozenset(y for cell in labels for y in wording(cell.text).years):
                return found
        return frozenset()

    @cached_property
    def by_row(self) -> frozenset[str]:
        return self._shared(self.names)

    @cached_property
    def by_column(self) -> frozenset[str]:
        return self._shared(self.headers)

    @cached_property
    def explained(self) -> frozenset[str]:
        """The question's terms that are in the cell's labels."""
        keys = (h for name in self.names for h in self.row.headers.get(name.cell.column, ()))
        return self.by_row | self.by_column | self._shared([*self.sections, *keys])

    @cached_property
    def row_lacks(self) -> list[str]:
        """The terms of its row's names that the question does not have."""
        lacks = [term for cell in self.names for term in sorted(self.asked.lacking(cell.text))]
        # "Revenue" means "Total revenue".
        return [term for term in lacks if term != "total" or not self.by_row]

    @cached_property
    def rest(self) -> frozenset[str]:
        """The question's terms that narrow it, and that the cell's labels lack."""
        return self.asked.terms - self.explained - LIGHT - self.asked.dating

    @cached_property
    def form(self) -> str:
        text = self.cell.text
        if quantity(text) is None:
            return "date" if moments(text)[0] or YEAR.fullmatch(text) else "words"
        if any("%" in cell.text for cell in (self.cell, *self.headers)):
            return "percent"
        return "money" if re.search("[$€£¥]", text) else "number"

    @cached_property
    def features(self) -> Features:
        return {**self._of_the_row(), **self._of_the_column(), **self._of_the_whole()}

    def _of_the_row(self) -> Features:
        # A question often leaves out a label's "net", or the "expense" that ends it.
        unsaid = {"net", *("cost" for c in self.names if wording(c.text).terms[-1:] == ("cost",))}
        lacks = [term for term in self.row_lacks if term not in unsaid]
        asides = {t for c in self.names for t in wording(c.text).terms} - self.asked.terms
        named = self.by_row - self.asked.dating or self.by_row
        # The row "Cash" is not named by a question on the column "Cash and equivalents".
        is_echo = bool(self.by_row) and self.by_row < self.by_column
        similar = related(term[:6] for term in self.rest)
        section = {term for cell in self.sections for term in self.asked.lacking(cell.text)}
        return {
            "row share": len(named) / max(1, len(named) + len(lacks)),
            "row terms": math.log1p(len(named)),
            "row whole": not (lacks or is_echo) and any(map(self._is_named, self.names)),
            "row lacks": math.log1p(len(lacks)),
            "row lacks the unsaid": len(lacks) < len(self.row_lacks),
            "row has an aside": bool(asides.difference(self.row_lacks, ["total"])),
            "row in other words": any(term[:6] in similar for term in lacks),
            "row unnamed": not any(map(self._is_named, self.names)),
            "row only total": list(self.by_row) == ["total"],
            "row alone": not (self.asked.terms - self.by_row - LIGHT - self.asked.dating),
            "section terms": math.log1p(len(self.explained - self.by_row - self.by_column)),
            "section lacks": any(not self.asked.shared(cell.text) for cell in self.sections),
            "section words": math.log1p(len(section)),
            "section of moves": bool(section & MOVES) and MOVES.isdisjoint(self.asked.terms),
        }

    def _of_the_column(self) -> Features:
        asked = self.asked
        # What every column's header says tells none of them apart.
        columns = [{c.text for c in above} for n, above in self.row.headers.items() if n > 1]
        own = [h for h in self.headers if len(columns) < 2 or any(h.text not in c for c in columns)]
        lacks = {t for cell in own for t in asked.lacking(cell.text) - DATING if t.isalpha()}
        return {
            "column terms": math.log1p(len(self.by_column - self.by_row - asked.dating)),
            "column lacks": math.log1p(len(lacks)),
            "column of moves": bool(lacks & MOVES) and MOVES.isdisjoint(asked.terms),
            "other years": bool(asked.years) and bool(self.years.difference(asked.years)),
            "no year": bool(asked.years) and not self.years,
            "old year": not asked.years and 0 < max(self.years, default=0) < self.row.grid.latest,
            "percent unasked": "percent" not in asked.terms and self.form == "percent",
            "records": asked.is_of_records and self.form == "words" and bool(self.by_column),
            "first cell": self.cell.cell.column == 1,
            f"{asked.asking} for {self.form}": 1,
        }

    def _of_the_whole(self) -> Features:
        asked, grid, rest = self.asked, self.row.grid, self.rest
        labels = [wording(cell.text).terms for cell in (*self.sections, *self.names, *self.headers)]
        pairs = {
            pair for terms in labels for pair in pairwise(terms) if pair[0] not in asked.dating
        }
        totals = not self.names or is_total(self.names[0].text)
        return {
            "pairs": math.log1p(len(asked.pairs & pairs)),
            "share": 1 - len(rest) / max(1, len(asked.terms - LIGHT - asked.dating)),
            "dating terms": math.log1p(len(self.explained & asked.dating)),
            "rest": math.log1p(len(rest)),
            "rest in the table": math.log1p(len(rest & grid.terms)),
            "names lacking": not rest.isdisjoint(label_terms(" ".join(asked.question.names))),
            "title terms": math.log1p(len(rest & grid.title_terms)),
            "total": totals,
            "total for the table": totals and bool(rest.intersection(grid.nearby.terms)),
            "statement": grid.is_statement,
            "statement, all explained": grid.is_statement and not rest,
        }

    @cached_property
    def score(self) -> float:
        return float(load("cells").logits(self.features)[0])

    def _is_named(self, cell: TableCell) -> bool:
        dated = wording(cell.text).years.intersection(self.asked.years)
        return bool(dated or self.asked.shared(cell.text))

    def _shared(self, labels: Iterable[TableCell]) -> frozenset[str]:
        return frozenset(term for cell in labels for term in self.asked.shared(cell.text))


class Rows:
    """The rows of many tables, ready for any number of questions."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self._rows = [row for grid in grids for row in grid.rows]
        self._named: dict[str, list[int]] = defaultdict(list)
        self._under: dict[str, list[int]] = defaultdict(list)
        for n, row in enumerate(self._rows):
            for term in {term for cell in row.names for term in wording(cell.text).terms}:
                self._named[term].append(n)
            above = [row.section, *(cell for column in row.headers.values() for cell in column)]
            terms = {term for cell in above if cell for term in wording(cell.text).terms}
            for term in terms | row.grid.title_terms:
                self._under[term].append(n)

    @cached_property
    def column_terms(self) -> set[str]:
        cells = (cell for row in self._rows for column in row.headers.values() for cell in column)
        return {term for cell in cells for term in wording(cell.text).terms}

    def spelled_out(self, text: str) -> str:
        """With the words of a label for its initials, such as "R&D", unless a label has those."""
        return _INITIALS.sub(lambda initials: words_for(initials[0], self._labels), text)

    @cached_property
    def _labels(self) -> str:
        cells = (cell for row in self._rows for cell in (*row.names, row.section) if cell)
        return "\n".join({cell.text for cell in cells})

    def matches(self, asked: Asked) -> list[Match]:
        """The cells of the rows that share most with the question."""
        weights: dict[int, float] = defaultdict(float)
        for term in sorted(asked.terms):
            for holders, weight in ((self._named, 1.0), (self._under, 0.3)):
                rows = holders.get(term, ())
                worth = weight * min(3, rarity(len(rows), len(self._rows)))
                for n in rows:
                    weights[n] += worth

        def promise(n: int) -> float:
            row = self._rows[n]
            lacks = len(asked.lacking(row.cells[0].text))
            is_dated = not asked.years or not row.grid.years.isdisjoint(asked.years)
            return weights[n] + 3 / (1 + lacks) - lacks / 2 + 10 * is_dated + row.grid.is_statement

        sharing = heapq.nlargest(10 * _ROWS, weights, key=weights.__getitem__)
        few = len(self._rows) <= _ROWS
        best = range(len(self._rows)) if few else heapq.nlargest(_ROWS, sharing, key=promise)
        return [match for n in sorted(best) for match in in_row(asked, self._rows[n])]


def in_row(asked: Asked, row: Row) -> Iterator[Match]:
    for cell in row.cells:
        # The first cell names its row. It is an answer only where another cell is asked about.
        is_field = cell.cell.column > 1 or (
            bool(row.headers.get(1)) and any(asked.shared(c.text) for c in row.names[1:])
        )
        is_field |= asked.is_of_records and any(
            asked.shared(c.text) for c in row.headers.get(1, ())
        )
        repeats = bool(own := wording(cell.text).required) and own <= asked.terms
        if is_field and not repeats:
            yield Match(asked, row, cell)
