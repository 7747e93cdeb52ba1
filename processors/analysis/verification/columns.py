"""Does a statement take a row's figures from the columns that it names?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ....schemas.analysis import Citation
from ...language.figures import Figure, figures
from ...language.tokens import terms
from .surroundings import Surroundings

_SCALES = (1, 10**3, 10**6, 10**9)
#: What follows a figure and says where it belongs, as in "120 units in 2024" or "120 (2024)".
_BOUND_TO = re.compile(r"\s*(?:[^\W\d]+|%)?\s*(?:\b(?:in|for|at|on|during)\b|\()\s*(\w+(?: \w+)?)")
_BASELINE = re.compile(r"\b(?:from|than|against|versus|compared (?:with|to)) \W?\Z")
_PERIOD = re.compile(r"\d{4}|[qh]\d")


@dataclass(frozen=True)
class _Cell:
    value: Decimal
    column: str
    marks: frozenset[str]
    """The terms of its column's name that not every column has."""


#: The stated figures that are in a row, in the statement's order, with the cells that hold them.
_Taken = dict[Figure, list[_Cell]]


def misplaced(statement: str, cited: Sequence[Citation], context: Surroundings) -> list[str]:
    """The figures that stand under another column, such as "120 (it stands under 2024)"."""
    rows = [row for citation in cited if len(row := _row(citation, context)) > 1]
    stated = figures(statement) if rows else []
    wrong: _Taken = {}
    right: set[Figure] = set()
    for row in rows:
        taken = _taken(stated, row)
        if _misreads(statement, row, taken):
            wrong |= taken
        else:
            right.update(taken)
    return [
        f"{statement[figure.start : figure.end]} (it stands under {cells[0].column})"
        for figure, cells in wrong.items()
        if figure not in right
    ]


def _row(citation: Citation, context: Surroundings) -> list[_Cell]:
    """The cells that hold one figure under a header, after the one that labels the row."""
    block = context.block(citation)
    if not block.cells or block.header:
        return []
    named = [
        (abs(found[0].value), name, frozenset(_terms(name)))
        for one in context.structure(citation.source_id).cells(block)[1:]
        if len(found := figures(one.text)) == 1
        and (name := context.column_name(citation, one.cell.column))
    ]
    common = {term for *_, own in named for term in own if all(term in n[2] for n in named)}
    return [_Cell(value, name, own - common) for value, name, own in named]


def _terms(text: str) -> list[str]:
    """So that the column FY2024 is named by "2024" too."""
    return terms(re.sub(r"(?<=[^\W\d])(?=\d{4}\b)", " ", text))


def _taken(stated: list[Figure], row: list[_Cell]) -> _Taken:
    names = {mark for cell in row for mark in cell.marks}
    return {
        figure: cells
        for figure in stated
        if not (figure.loose or str(figure.value) in names)
        and (cells := [c for c in row if abs(figure.value) in (c.value * s for s in _SCALES)])
    }


def _misreads(statement: str, row: list[_Cell], taken: _Taken) -> bool:
    said = _terms(statement)
    heard = {cell: cell.marks.intersection(said) for cell in row}
    # A period names its column alone. Words must all be there, as "price" may be any price.
    named = [
        cell
        for cell, marks in heard.items()
        if marks and (marks == cell.marks or any(map(_PERIOD.fullmatch, marks)))
        if not any(marks < others for others in heard.values())
    ]
    if not (named and taken):
        return False
    if not any(cell in named for cells in taken.values() for cell in cells):
        # "In 2024 it rose by 20, from 100" rightly takes its figures from other columns.
        return any(
            _are_alike(cells[0], other) and not _BASELINE.search(statement, 0, figure.start)
            for figure, cells in taken.items()
            for other in named
        )
    if len(named) != len(taken) or any(_is_bound(statement, *pair) for pair in taken.items()):
        return False
    named.sort(key=lambda cell: max(map(said.index, heard[cell])))
    return not any(cell in cells for cell, cells in zip(named, taken.values(), strict=True))


def _are_alike(one: _Cell, other: _Cell) -> bool:
    """Whether both columns are periods, or neither is."""
    return any(map(str.isdigit, one.column)) == any(map(str.isdigit, other.column))


def _is_bound(statement: str, figure: Figure, cells: list[_Cell]) -> bool:
    bound = _BOUND_TO.match(statement, figure.end)
    return bound is not None and any(cell.marks.intersection(_terms(bound[1])) for cell in cells)
