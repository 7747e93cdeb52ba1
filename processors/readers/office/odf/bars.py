"""Filled rectangles that hold nothing and float on top, as people draw over what they withhold."""

from collections.abc import Iterable

from odfdo import Element
from openpyxl.utils import coordinate_to_tuple

from ...common.colours import ANY, perhaps
from ...common.sheets import Area
from .backdrops import length
from .styles import Styles, attribute

#: The paper of text that a bar may lie on.
BARRED = perhaps(ANY)
SHAPES = "draw:rect", "draw:custom-shape"

#: In points. A thinner one is a rule, and a taller one is a panel unless it covers a whole box.
_THINNEST, _TALLEST = 7, 80
_SHAPED_OR_WORDED = "*[@draw:type!='rectangle' or (not(@draw:type) and normalize-space())]"


def is_bar(shape: Element, styles: Styles) -> bool:
    if shape.tag not in SHAPES or shape.get_elements(_SHAPED_OR_WORDED):
        return False
    look = styles.look("graphic", attribute(shape, "draw:style-name"))
    return (
        look.get("draw:fill", "solid") == "solid"
        and look.get("draw:opacity", "100%") == "100%"
        and look.get("style:wrap", "run-through") == "run-through"
        and look.get("style:run-through") != "background"
        and attribute(shape, "text:anchor-type") != "as-char"
        and min(length(shape, "width"), length(shape, "height")) >= _THINNEST
    )


def over(box: Element, later: Iterable[Element], styles: Styles) -> str:
    """The paper that a slide's later shapes give a box."""
    return BARRED * any(is_bar(shape, styles) and _hides(shape, box) for shape in later)


def _hides(bar: Element, box: Element) -> bool:
    is_low = length(bar, "height") < _TALLEST
    return (is_low and _has_its_middle_on(bar, box)) or _has_its_middle_on(box, bar)


def _has_its_middle_on(one: Element, other: Element) -> bool:
    return all(
        0 < length(one, start) + length(one, size) / 2 - length(other, start) < length(other, size)
        for start, size in (("x", "width"), ("y", "height"))
    )


def cells_under(bar: Element, row: int, column: int) -> Area:
    """All that it touches, from the cell that holds it."""
    end = attribute(bar, "table:end-cell-address").rpartition(".")[2].replace("$", "")
    last_row, last_column = coordinate_to_tuple(end) if end else (row, column)
    return Area(range(row, last_row + 1), range(column, last_column + 1))
