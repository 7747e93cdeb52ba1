"""An OpenDocument sheet's conditional formatting, as LibreOffice and as the standard write it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from odfdo import Element
from odfdo.datatype import Duration
from openpyxl.utils import column_index_from_string

from ...common.colours import WHITE
from ...common.sheets import Area
from ..cell_rules import BAR, BLANK, Rule, Shown, scale
from ..conditions import COMPARISONS, Error, Value
from .styles import Look, Styles, attribute, settings_of

_EPOCH = datetime(1899, 12, 30)
_CELL = re.compile(r"'[^']*'|\.\$?([A-Z]{1,3})\$?(\d+)")
_REFERENCE = re.compile(r'("[^"]*")|\[\.([$\w]+)\]|;')
_FORMULAS = {
    r"(?:formula-is|is-true-formula)\((.*)\)": "{0}",
    r"(?:cell-content\(\))?\s*!=(.*)": "@<>{0}",
    r"(?:cell-content\(\))?\s*([<>=].*)": "@{0}",
    r"(?:cell-content-is-)?between\(([^,]*),(.*)\)": COMPARISONS["between"],
    r"(?:cell-content-is-)?not-between\(([^,]*),(.*)\)": COMPARISONS["notBetween"],
    r"contains-text\((.*)\)": "ISNUMBER(SEARCH({0},@))",
    r"not-contains-text\((.*)\)": "ISERROR(SEARCH({0},@))",
    r"begins-with\((.*)\)": "LEFT(@,LEN({0}))={0}",
    r"ends-with\((.*)\)": "RIGHT(@,LEN({0}))={0}",
    "is-error": "ISERROR(@)",
    "is-no-error": "NOT(ISERROR(@))",
}


def rules_in(sheet: Element, styles: Styles) -> list[tuple[Area, Rule]]:
    """Scales, bars and icons come first, as they are drawn whichever condition holds."""
    return sorted(_placed(sheet, styles), key=lambda one: one[1].stops)


def _placed(sheet: Element, styles: Styles) -> Iterator[tuple[Area, Rule]]:
    for group in sheet.get_elements("calcext:conditional-formats/*"):
        rules = [rule for one in group.children for rule in _rules(one, styles)]
        for address in re.findall(
            r"(?:'[^']*'|\S)+", attribute(group, "calcext:target-range-address")
        ):
            if corners := _cells(address):
                (top, left), (bottom, right) = corners[0], corners[-1]
                area = Area(range(top, bottom + 1), range(left, right + 1))
                yield from ((area, rule) for rule in rules)


def _rules(element: Element, styles: Styles) -> Iterator[Rule]:
    given = settings_of(element)
    if name := given.get("calcext:apply-style-name"):
        base = given.get("calcext:base-cell-address", "")
        yield _rule(given.get("calcext:value", ""), base, styles.names.get(name, name), styles)
    elif given.get("calcext:show-value") == "false":
        yield Rule("ISNUMBER(@)", code=BLANK, stops=False)
    elif element.tag == "calcext:data-bar":
        yield BAR
    elif stops := element.get_elements("calcext:color-scale-entry"):
        yield scale([attribute(stop, "calcext:color") for stop in stops])


def mapped(name: str, styles: Styles) -> tuple[Rule, ...]:
    """Those of a cell's style. The standard has no other place for them."""
    keys = "style:condition", "style:base-cell-address", "style:apply-style-name"
    found = ([attribute(one, key) for key in keys] for one in styles.maps.get(name, ()))
    return tuple(_rule(condition, base, style, styles) for condition, base, style in found)


def _rule(condition: str, base: str, style: str, styles: Styles) -> Rule:
    plain = _REFERENCE.sub(lambda one: one[1] or one[2] or ",", condition.removeprefix("of:"))
    forms = ((re.fullmatch(pattern, plain), form) for pattern, form in _FORMULAS.items())
    formula = next((form.format(*found.groups()) for found, form in forms if found), "")
    look = styles.changes(style)
    ink = _ink(look) if look.keys() & {"fo:color", "style:use-window-font-color"} else None
    paper = _paper(look) if "fo:background-color" in look else None
    code = BLANK if styles.shows_nothing(style) else None
    return Rule(formula, next(iter(_cells(base)), (1, 1)), ink, paper, code)


def _cells(address: str) -> list[tuple[int, int]]:
    return [(int(row), column_index_from_string(at)) for at, row in _CELL.findall(address) if at]


def shown(cell: Element, column: int, text: str, look: Look, styles: Styles) -> Shown:
    spans = (attribute(span, "text:style-name") for span in cell.get_elements("text:p/text:span"))
    inks = {_ink(look), *(_ink(look | styles.look("text", name)) for name in spans)}
    return Shown(column, _value(settings_of(cell), text), tuple(inks), _paper(look))


def _value(given: Look, text: str) -> Value:
    """A date is a count of days, and a time a part of one. What is neither stays text."""
    if given.get("calcext:value-type") == "error":
        return Error(text)
    if truth := given.get("office:boolean-value"):
        return float(truth == "true")
    with suppress(KeyError, ValueError):
        if date := given.get("office:date-value"):
            return (datetime.fromisoformat(date[:19]) - _EPOCH) / timedelta(days=1)
        if time := given.get("office:time-value"):
            return Duration.decode(time) / timedelta(days=1)
        return float(given["office:value"])
    return text


def _ink(look: Look) -> str:
    """An automatic colour turns white on a dark fill."""
    return "" if look.get("style:use-window-font-color") == "true" else look.get("fo:color", "")


def _paper(look: Look) -> str:
    return look.get("fo:background-color", WHITE).replace("transparent", WHITE)
