"""The cells that conditional formatting hides, in a sheet of any format."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, product, starmap
from typing import NamedTuple

from ..common.colours import ANY, concealment, in_places
from ..common.items import HIDDEN_TEXT, Item
from ..common.sheets import Area
from .cell_formats import hides_text, shown
from .conditions import Error, Value, condition

#: The number format that shows nothing.
BLANK = ";;;"
_KEPT_WITH_GAP = concealment("", in_places(ANY))
#: Of more rules than this on one cell, none is worked out.
_MOST_RULES = 64


class Rule(NamedTuple):
    """What it leaves as it is, is None."""

    formula: str
    origin: tuple[int, int] = 1, 1
    """The row and column that the formula is written for."""
    ink: str | None = None
    paper: str | None = None
    code: str | None = None
    stops: bool = True
    """Whether later rules are passed over where it holds."""


class Shown(NamedTuple):
    """A cell that can be seen unless a rule hides it."""

    column: int
    value: Value
    inks: tuple[str, ...]
    paper: str


class Rules:
    """A sheet's, the strongest first. Copying rows leaves thousands, so they are kept by band."""

    def __init__(self, placed: Iterable[tuple[Area, Rule]]) -> None:
        self._placed = list(dict.fromkeys(placed))
        self._bands = defaultdict[int, dict[int, list[int]]](dict)
        """Each lies in at most two bands of the power of two that is next above its height."""
        for number, ((rows, _, _), _) in enumerate(self._placed):
            power = len(rows).bit_length()
            for band in {rows.start >> power, rows.stop >> power}:
                self._bands[power].setdefault(band, []).append(number)
        self._edges = sorted({n for (rows, *_), _ in self._placed for n in (rows.start, rows.stop)})
        self._stretch = -1
        self._across: list[tuple[Area, Rule]] = []
        self._columns: dict[int, tuple[Rule, ...]] = {}

    def at(self, row: int, column: int) -> tuple[Rule, ...]:
        if (stretch := bisect_right(self._edges, row)) != self._stretch:
            near = (n for power, bands in self._bands.items() for n in bands.get(row >> power, ()))
            self._across = [self._placed[n] for n in sorted(near) if row in self._placed[n][0].rows]
            self._stretch, self._columns = stretch, {}
        if column not in self._columns:
            own = (rule for area, rule in self._across if column in area.columns)
            self._columns[column] = tuple(dict.fromkeys(own))
        return self._columns[column]

    def may_hide(self, inks: set[str], papers: set[str]) -> bool:
        """Whether cells that have these are worth asking about."""
        rules = [rule for _, rule in self._placed]
        new_inks = {rule.ink for rule in rules if rule.ink}
        new_papers = {rule.paper for rule in rules if rule.paper}
        pairs = chain(product(new_inks, papers | new_papers), product(inks, new_papers))
        return any(rule.code for rule in rules) or any(starmap(concealment, pairs))


def ruled_out(rules: tuple[Rule, ...], row: int, cell: Shown) -> Item | None:
    """What is reported of a cell that its rules hide, or may hide. `leaves_out` tells which."""
    if not rules:
        return None
    effects = tuple(
        (
            condition(rule.formula, rule.origin, cell.column)(cell.value, row)
            if len(rules) <= _MOST_RULES
            else None,
            rule.ink,
            rule.paper,
            None if rule.code is None else _shows_nothing(cell.value, rule.code),
            rule.stops,
        )
        for rule in rules
    )
    return _outcome(effects, cell.inks, cell.paper)


def _shows_nothing(value: Value, code: str) -> bool:
    if isinstance(value, float):
        return not shown(repr(value), code)
    return not isinstance(value, Error) and hides_text(code)


#: The ink, the paper, whether the number format shows nothing, and whether that is the last word.
_State = tuple[str | None, str | None, bool | None, bool]


@lru_cache(maxsize=2**10)
def _outcome(
    effects: tuple[tuple[bool | None, *_State], ...], inks: tuple[str, ...], own_paper: str
) -> Item | None:
    """The first rule that holds and sets a property decides it. One in doubt goes both ways."""
    states: set[_State] = {(None, None, None, False)}
    for holds, ink, paper, is_blank, stops in effects:
        if holds is not False:
            states = (set() if holds else states) | {
                (a, b, c, True)
                if is_final
                else (
                    ink if a is None else a,
                    paper if b is None else b,
                    is_blank if c is None else c,
                    stops,
                )
                for a, b, c, is_final in states
            }
        if len(states) > _MOST_RULES**2:
            return _KEPT_WITH_GAP
    outcomes = {
        HIDDEN_TEXT if is_blank else concealment(one, own_paper if paper is None else paper)
        for ink, paper, is_blank, _ in states
        for one in (inks if ink is None else [ink])
    }
    return outcomes.pop() if len(outcomes) == 1 else _KEPT_WITH_GAP
