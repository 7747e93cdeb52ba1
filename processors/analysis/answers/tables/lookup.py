"""Read a question as an operation on cells, and judge how likely that reading is right."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .....schemas.evidence import Document
from ..answer import Answer
from ..linear import Features, load
from ..question import Question
from . import operands, operations
from .grid import Grid, grids, label_terms, quantity
from .matching import LIGHT, MOVES, Asked, Match, Rows
from .results import Result, result

#: So many of the best cells are tried, each with the operations that are at least this likely.
_TRIED, _POSSIBLE = 3, 0.1
#: In sources of more blocks, a name that is mentioned somewhere need not be their subject.
_LONG = 300
#: Among more tables than this, a loose match is most likely to be with the wrong one.
_MANY = 5
#: Worded as if for an explanation, but a difference answers it.
_HOW_MOVED = re.compile(r"how (?:did|has|have) .* (?:change|move)d? (?:from|between) \w*\d", re.I)


@dataclass(frozen=True)
class Reading:
    result: Result
    signs: Features
    """What speaks for it and against it."""
    is_tied: bool
    """Whether a row with the same labels has another value, here or in a better named table."""

    @property
    def confidence(self) -> float:
        return load("table_odds").probability(self.signs) / (1 + self.is_tied)


class Tables:
    def __init__(self, documents: Sequence[Document], whole: bool = True) -> None:
        self._documents = documents
        self._whole = whole
        self.grids = [grid for document in documents for grid in grids(document)]
        self.rows = Rows(self.grids)

    def answer(self, question: Question) -> Answer | None:
        best = max(self.read(self.matches(question)), key=lambda r: r.confidence, default=None)
        return best and Answer(
            best.result.finding(), best.confidence, best.result.value, way="table"
        )

    def matches(self, question: Question) -> list[Match]:
        """The cells that are for a year asked about, or for no year."""
        if question.wanted in ("yes-no", "explanation") and not _HOW_MOVED.match(question.asking):
            return []
        asked = Asked(replace(question, text=self.rows.spelled_out(question.text)))
        return [
            match
            for match in self.rows.matches(asked)
            if not asked.years or (match.years or match.row.grid.years).intersection(asked.years)
        ]

    def read(self, matches: Sequence[Match]) -> Iterator[Reading]:
        """The few ways in which the likeliest cells could answer."""
        seen: set[str] = set()
        for rank, best in enumerate(likeliest(matches)[:_TRIED]):
            for operation, share in operations.shares(best).items():
                is_open = self._whole or operation not in operations.OVER_ROWS
                cells = (
                    operations.cells_for(operation, best) if is_open and share > _POSSIBLE else []
                )
                found = result(operation, cells) if cells else None
                if found and found.value not in seen and self._is_about(best, cells):
                    seen.add(found.value)
                    signs = {"rank": rank, **self._signs(found, share, best, cells, matches)}
                    yield Reading(found, signs, operation == "cell" and _is_tied(best, matches))

    def _is_about(self, best: Match, cells: Sequence[Match]) -> bool:
        """A name may be that of the source's subject. A figure must be in the labels."""
        asked, grid = best.asked, best.row.grid
        rest = _rest(cells) - grid.title_terms
        names = rest.intersection(label_terms(" ".join(asked.question.names))) - asked.dating
        numbers = rest & {term for terms in asked.figures.values() for term in terms}
        # The question may name this table's row, but another table's column.
        is_unnamed = best.features["column lacks"] and not (best.by_column or best.years)
        # A form's "Date" is not its start date.
        unknown = rest - grid.terms
        is_narrowed = any(first in unknown and then in best.by_row for first, then in asked.pairs)
        # Only a table that is the source's subject can answer with no word of its labels.
        is_plain = best.headers and len(self.grids) <= _MANY
        return not (
            (is_narrowed and not best.headers)
            or (best.explained <= asked.dating and not is_plain)
            or numbers.difference(grid.nearby.terms)
            or names.difference(grid.nearby.terms, grid.terms, self._subjects[grid.document.id])
            or (is_unnamed and not self.rows.column_terms.isdisjoint(_rest([best])))
        )

    @cached_property
    def _subjects(self) -> dict[str, set[str]]:
        """For each source, the terms that a question may name it by."""
        return {
            one.id: set(label_terms(" ".join([one.name, *(block.text for block in blocks)])))
            for one in self._documents
            for blocks in [one.blocks if len(one.blocks) < _LONG else one.blocks[:12]]
        }

    def _signs(
        self,
        found: Result,
        share: float,
        best: Match,
        cells: Sequence[Match],
        matches: Sequence[Match],
    ) -> Features:
        asked, operation = best.asked, found.operation
        way = "looked up" if operation == "cell" else "worked out"
        is_list = len({match.row for match in cells}) > 2 and not any(m.by_row for m in cells)
        agreement = _agreement(best, cells, matches)
        rest = frozenset(t for t in _rest(cells) if not operations.asks_for(operation, t))
        fit = {
            **{name: 0 if is_list else best.features[name] for name in _OF_THE_ROW},
            **_rest_signs(best.row.grid, rest),
            "agreement": agreement,
            "year assumed": operation == "cell"
            and not asked.years
            and len(operands.over_years(best)) > 1,
            "column lacks": best.features["column lacks"],
            "year from the text": bool(asked.years) and not best.years,
        }
        return {
            **fit,
            **{
                f"many tables, {name}": sign
                for name, sign in fit.items()
                if len(self.grids) > _MANY
            },
            **{name: best.features[name] for name in _OF_THE_CELL},
            operation: 1,
            f"wants {asked.question.wanted}": 1,
            f"{asked.asking} for {best.form}": operation == "cell",
            "many tables": len(self.grids) > _MANY,
            "operation odds": math.log(share),
            "agreement odds": math.log(agreement + 0.01),
            "column named": bool(best.by_column) and not best.features["column lacks"],
            "lacks what the title has": len(best.row.grid.title_terms & {*best.row_lacks}) / 2,
            "several rows": len({match.row for match in cells}) > 1,
            **{f"lacks: {term}": 0.7 for term in best.row_lacks if not is_list},
            **{f"rest: {term}": 0.7 for term in rest},
            "percent for a move": best.features["percent unasked"] and bool(MOVES & asked.terms),
            # Small words count here: "How much did it go up?" asks for no cell.
            **{f"{way}: {stem}": 0.5 for stem in operations.frame(best)},
        }


def likeliest(matches: Sequence[Match]) -> list[Match]:
    """A cell for each figure, best first. A report gives the whole's figure in several places."""
    votes: dict[object, float] = defaultdict(float)
    best: dict[object, Match] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        votes[_figure(match)] += math.exp(match.score)
        best.setdefault(_figure(match), match)
    return [best[figure] for figure in sorted(votes, key=votes.__getitem__, reverse=True)]


def _figure(match: Match) -> object:
    return abs(quantity(match.cell.text) or 0) or match.cell.text


def _agreement(best: Match, cells: Sequence[Match], matches: Sequence[Match]) -> float:
    """The probability that these cells are meant, and no others of the same period."""
    used = {_figure(match) for match in (best, *cells)}
    rivals = [m for m in matches if m.years == best.years or not (m.years and best.years)]
    odds = [(math.exp(match.score - best.score), _figure(match) in used) for match in rivals]
    return sum(one for one, is_used in odds if is_used) / sum(one for one, _ in odds)


def _is_tied(best: Match, matches: Sequence[Match]) -> bool:
    def is_rival(match: Match) -> bool:
        if match.row.grid is best.row.grid:
            return match.score == best.score
        unnamed = best.rest - best.row.grid.title_terms
        is_alike = (match.by_row, match.row_lacks) == (best.by_row, best.row_lacks)
        return is_alike and bool(unnamed) and unnamed <= match.row.grid.title_terms

    others = (m for m in matches if m.years == best.years and _figure(m) != _figure(best))
    return any(map(is_rival, others))


def _rest(cells: Sequence[Match]) -> frozenset[str]:
    """The question's terms that no cell's labels account for."""
    asked = cells[0].asked
    days = {term for term in asked.dating if term.isdigit()}
    return asked.terms.difference(LIGHT, days, *(match.explained for match in cells))


def _rest_signs(grid: Grid, rest: frozenset[str]) -> Features:
    unknown = rest - grid.terms - grid.title_terms
    return {
        "all explained": not rest,
        "in the title": len(rest & grid.title_terms) / 2,
        "elsewhere": len((rest & grid.terms) - grid.title_terms) / 2,
        "nearby": len(unknown.intersection(grid.nearby.terms)) / 2,
        "nowhere": len(unknown.difference(grid.nearby.terms)) / 2,
    }


_OF_THE_ROW = ("row share", "row whole", "row lacks", "row unnamed", "row only total")
_OF_THE_CELL = (
    *("section lacks", "section of moves", "column of moves", "other years", "old year"),
    *("percent unasked", "names lacking", "row in other words", "statement, all explained"),
)
