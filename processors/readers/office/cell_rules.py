"""The cells that conditional formatting hides, in a sheet of any format."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, permutations, product, starmap
from math import inf
from typing import NamedTuple

from ..common.colours import ANY, any_of, concealment, in_places
from ..common.items import DOUBTFUL_TEXT, HIDDEN_TEXT, Item
from ..common.sheets import Area
from .cell_formats import hides_text, shown
from .conditions import SOME_NUMBERS, Error, Value, condition, exclude_each_other, for_first_row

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
    ends: tuple[str, ...] = ()
    """The papers of a colour scale's lowest and highest values."""


#: A data bar lies over any fill, and may or may not reach the number.
BAR = Rule(SOME_NUMBERS, paper="", stops=False)


def scale(colours: list[str]) -> Rule:
    """Each number gets one of these colours, or a blend of two."""
    papers = [in_places(colour) for colour in colours] or [""]
    return Rule("ISNUMBER(@)", paper=any_of(*papers), stops=False, ends=(papers[0], papers[-1]))


class Shown(NamedTuple):
    """A cell that can be seen unless a rule hides it."""

    column: int
    value: Value
    inks: tuple[str, ...]
    paper: str


class Rules:
    """A sheet's, the strongest first. Copying rows leaves thousands, so they are kept by band."""

    def __init__(self, placed: Iterable[tuple[Area, Rule]]) -> None:
        self._placed = list(_once(placed))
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


def _once(placed: Iterable[tuple[Area, Rule]]) -> Iterator[tuple[Area, Rule]]:
    """Each copy of a rule, on only those rows that no stronger copy has."""
    taken = defaultdict[tuple[Rule, range], list[int]](list)  # Where rows start and stop, in turn.
    for (rows, columns, _), rule in (one for one in placed if one[0].rows):
        formula, origin = for_first_row(rule.formula, rule.origin)
        rule = rule._replace(formula=formula, origin=origin)
        edges = taken[rule, columns]
        low, high = bisect_left(edges, rows.start), bisect_right(edges, rows.stop)
        start, stop = [] if low % 2 else [rows.start], [] if high % 2 else [rows.stop]
        free = start + edges[low:high] + stop
        edges[low:high] = start + stop
        yield from ((Area(own, columns), rule) for own in map(range, free[::2], free[1::2]) if own)


#: A formula that was not worked out, and its origin.
_Doubt = tuple[str, tuple[int, int]]


class _Effect(NamedTuple):
    """Of a rule that holds of a cell, or may."""

    doubt: _Doubt | None
    """The same for rules that hold together. None if it surely holds."""
    ink: str | None
    paper: str | None
    is_blank: bool | None
    stops: bool


def ruled_out(rules: tuple[Rule, ...], row: int, cell: Shown) -> Item | None:
    """What is reported of a cell that its rules hide, or may hide. `leaves_out` tells which."""
    if not rules:
        return None

    def holds(rule: Rule, value: Value = cell.value) -> bool | None:
        if len(rules) > _MOST_RULES:
            return None
        return condition(rule.formula, rule.origin, cell.column)(value, row)

    def paper(rule: Rule) -> str | None:
        """An ink that is only for high values, or only for low, lies on that end of a scale."""
        if rule.ends and holds(rule) and (inked := [r for r in rules if r.ink and holds(r)]):
            is_low, is_high = holds(inked[0], -inf), holds(inked[0], inf)
            return rule.paper if is_low == is_high else rule.ends[bool(is_high)]
        return rule.paper

    effects = tuple(
        _Effect(
            None if is_sure else (rule.formula or f"rule({number})", rule.origin),
            rule.ink,
            paper(rule),
            None if rule.code is None else _shows_nothing(cell.value, rule.code),
            rule.stops,
        )
        for number, rule in enumerate(rules)
        if (is_sure := holds(rule)) is not False
    )
    return _outcome(effects, cell.inks, cell.paper)


def _shows_nothing(value: Value, code: str) -> bool:
    if isinstance(value, float):
        return not shown(repr(value), code)
    return not isinstance(value, Error) and hides_text(code)


@lru_cache(maxsize=2**10)
def _outcome(effects: tuple[_Effect, ...], inks: tuple[str, ...], own_paper: str) -> Item | None:
    """The first rule that holds and sets a property decides it.

    Conditions in doubt are tried one at a time: those of one cell mostly exclude each other.
    So a cell that only two of them together would hide is kept, beside a gap.
    """
    together, sure = defaultdict[_Doubt, list[int]](list), list[int]()
    for number, effect in enumerate(effects):
        (together[effect.doubt] if effect.doubt else sure).append(number)

    def supposing(*doubts: _Doubt) -> set[Item | None]:
        ink = paper = is_blank = None
        for number in sorted(chain(sure, *(together[doubt] for doubt in doubts))):
            effect = effects[number]
            ink = effect.ink if ink is None else ink
            paper = effect.paper if paper is None else paper
            is_blank = effect.is_blank if is_blank is None else is_blank
            if effect.stops:
                break
        return {
            HIDDEN_TEXT if is_blank else concealment(one, own_paper if paper is None else paper)
            for one in (inks if ink is None else [ink])
        }

    outcomes = supposing().union(*map(supposing, together))
    if outcomes == {None} and any(any(supposing(*pair)) for pair in _clashes(effects)):
        return _KEPT_WITH_GAP
    if len(outcomes) == 1:
        return outcomes.pop()
    # Any quote of its row would show the cell, as when a switch hides costs from a client.
    return DOUBTFUL_TEXT if HIDDEN_TEXT in outcomes else _KEPT_WITH_GAP


def _clashes(effects: tuple[_Effect, ...]) -> Iterator[tuple[_Doubt, _Doubt]]:
    """Conditions that may hold together, where one's ink is lost on the other's paper."""
    looks = defaultdict[tuple[str | None, str | None], list[_Doubt]](list)
    for doubt, ink, paper, *_ in effects:
        if doubt:
            looks[ink, paper].append(doubt)
    for ((ink, own_paper), inking), ((own_ink, paper), filling) in permutations(looks.items(), 2):
        # Of two that each set both, the stronger decides both.
        if ink and paper and None in (own_paper, own_ink) and concealment(ink, paper):
            yield from (pair for pair in product(inking, filling) if not exclude_each_other(*pair))
