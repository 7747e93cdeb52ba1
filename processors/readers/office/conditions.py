"""Whether a cell is of the kind that a rule of conditional formatting asks for.

Only the forms that spreadsheets' own dialogs write, and their like, are known. They are matched
whole, never calculated.
"""

import operator
import re
from collections.abc import Callable, Container
from functools import lru_cache

from openpyxl.utils import get_column_letter


class Error(str):
    """Such as `#N/A`."""


Value = float | str | bool | Error
#: Of a cell's value and its row's number. None where we cannot tell.
Test = Callable[[Value, int], bool | None]

#: Stands for the cell itself in a formula.
CELL = "@"
#: A condition that may hold of any number, and holds of nothing else.
SOME_NUMBERS = "some(@)"
#: In the order in which Excel numbers them.
COMPARISONS = {
    "between": "AND(@>={0},@<={1})",
    "notBetween": "OR(@<{0},@>{1})",
    "equal": "@={0}",
    "notEqual": "@<>{0}",
    "greaterThan": "@>{0}",
    "lessThan": "@<{0}",
    "greaterThanOrEqual": "@>={0}",
    "lessThanOrEqual": "@<={0}",
}
_SIGNS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_TEXT = r'"(?:[^"]|"")*"'
_CONSTANT = rf"({_TEXT}|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|true|false)"
_COMPARED = rf"@(<>|[<>]=?|=){_CONSTANT}"
_TOKEN = re.compile(rf"{_TEXT}|\$?\w+(?:\$\d+)?|\s+")
_REFERENCE = re.compile(rf"{_TEXT}|(?<![\w$])(\$?[a-zA-Z]{{1,3}})(\$?)(\d{{1,7}})(?![\w(])")
#: Without wildcards.
_WORDS = r'"([^"*?~]*)"'
_LONGEST = 1000
_KINDS: dict[str, Test] = {
    "iserror(@)": lambda value, _: isinstance(value, Error),
    "iserr(@)": lambda value, _: isinstance(value, Error) and value != "#N/A",
    "isna(@)": lambda value, _: isinstance(value, Error) and value == "#N/A",
    "isnumber(@)": lambda value, _: isinstance(value, float),
    SOME_NUMBERS: lambda value, _: None if isinstance(value, float) else False,
    "istext(@)": lambda value, _: type(value) is str,
    "iseven(row())": lambda _, row: row % 2 == 0,
    "isodd(row())": lambda _, row: row % 2 == 1,
    # Only cells that show something are asked about.
    **dict.fromkeys(("isblank(@)", "len(@)=0", "len(trim(@))=0"), lambda _value, _row: False),
    **dict.fromkeys(("len(@)>0", "len(trim(@))>0"), lambda value, _: not isinstance(value, Error)),
    **dict.fromkeys(("true", "true()", "1", "1=1"), lambda _value, _row: True),
    **dict.fromkeys(("false", "false()", "0"), lambda _value, _row: False),
}


@lru_cache(maxsize=2**12)
def for_first_row(formula: str, origin: tuple[int, int]) -> tuple[str, tuple[int, int]]:
    """A formula and its origin, written so that copies made down a sheet are equal."""
    if len(formula) >= _LONGEST:
        return formula, origin

    def moved(one: re.Match[str]) -> str:
        return f"{one[1]}{int(one[3]) - origin[0] + 1}" if one[1] and not one[2] else one[0]

    has_reference = any(one[1] for one in _REFERENCE.finditer(formula))
    return _REFERENCE.sub(moved, formula), (1, origin[1] if has_reference else 1)


@lru_cache(maxsize=2**12)
def condition(formula: str, origin: tuple[int, int], column: int) -> Test:
    """For the cells of one column. The formula is written for the row and column of `origin`."""
    row, first = origin
    own = f"{get_column_letter(first)}{row}", f"${get_column_letter(column)}{row}"
    return _test(_plain(formula, own))


@lru_cache(maxsize=2**12)
def exclude_each_other(*formulas: tuple[str, tuple[int, int]]) -> bool:
    """Whether these, each with its origin, compare one cell with constants and cannot all hold."""
    cells: set[tuple[str, int]] = set()
    plain: list[str] = []
    for formula, (_, column) in formulas:
        names = {one[0].upper() for one in _REFERENCE.finditer(formula) if one[1]}
        cells |= {(name, 0 if name[0] == "$" else column) for name in names}
        plain.append(_plain(formula, names))
    simple = rf"{_COMPARED}|(?:and|or)\({_COMPARED},{_COMPARED}\)"
    if len(cells) != 1 or not all(re.fullmatch(simple, one) for one in plain):
        return False
    # Between two constants, every value fares alike.
    samples: list[Value] = ["\0", 0.0, True, False]
    for _, constant in re.findall(_COMPARED, " ".join(plain)):
        samples.append(value := _value(constant))
        if isinstance(value, float):
            samples += (value + step * max(abs(value), 1) for step in (-1e-12, 1e-12))
    return all(any(_test(one)(value, 1) is False for one in plain) for value in samples)


def _plain(formula: str, own: Container[str]) -> str:
    """In lower case and without spaces, with `CELL` for these references."""

    def plain(token: re.Match[str]) -> str:
        return CELL if token[0].upper() in own else token[0].strip().lower()

    return _TOKEN.sub(plain, formula).removeprefix("=") if len(formula) < _LONGEST else ""


def _test(formula: str) -> Test:
    if formula in _KINDS:
        return _KINDS[formula]
    if found := re.fullmatch(_COMPARED, formula):
        return _compared(*found.groups())
    if found := re.fullmatch(rf"(and|or)\({_COMPARED},{_COMPARED}\)", formula):
        ends, join = (_compared(*found.group(n, n + 1)) for n in (2, 4)), found[1] == "and"
        return _joined(list(ends), all if join else any)
    if found := re.fullmatch(rf"(iserror|isnumber)\(search\({_WORDS},@\)\)", formula):
        test = _worded(str.__contains__, found[2])
        return test if found[1] == "isnumber" else _negated(test)
    if found := re.fullmatch(rf"(left|right)\(@,(.+)\)={_WORDS}", formula):
        side, length, words = found.groups()
        if length in (f'len("{words}")', str(len(words))):
            return _worded(str.startswith if side == "left" else str.endswith, words)
    if found := re.fullmatch(r"mod\(row\(\),([1-9]\d*)\)(?:=(\d+))?", formula):
        step, rest = int(found[1]), found[2]
        return lambda _, row: row % step == int(rest) if rest else row % step > 0
    if found := re.fullmatch(r"not\((is.*)\)", formula):
        return _negated(_test(found[1]))
    return lambda _value, _row: None


def _value(constant: str) -> Value:
    if constant.startswith('"'):
        return constant[1:-1].replace('""', '"')
    return constant == "true" if constant.isalpha() else float(constant)


def _compared(sign: str, constant: str) -> Test:
    compare, other = _SIGNS[sign], _ranked(_value(constant))

    def test(value: Value, _: int) -> bool | None:
        if type(value) is str and constant.startswith('"') and sign not in ("=", "<>"):
            return None  # The order of words depends on the reader's language.
        return not isinstance(value, Error) and compare(_ranked(value), other)

    return test


def _ranked(value: Value) -> tuple[int, float, str]:
    """Excel puts numbers before text, and text before truth values. It keeps 15 digits."""
    if isinstance(value, str):
        return 1, 0, value.lower()
    return 2 * isinstance(value, bool), float(f"{value:.15g}"), ""


def _worded(has: Callable[[str, str], bool], words: str) -> Test:
    def test(value: Value, _: int) -> bool:
        text = f"{value:.15g}" if isinstance(value, float) else str(value)
        return not isinstance(value, Error) and has(text.lower(), words)

    return test


def _negated(test: Test) -> Test:
    return lambda value, row: None if (holds := test(value, row)) is None else not holds


def _joined(tests: list[Test], join: Callable[[list[bool | None]], bool]) -> Test:
    def test(value: Value, row: int) -> bool | None:
        each = [one(value, row) for one in tests]
        return None if None in each else join(each)

    return test
