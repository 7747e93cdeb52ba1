"""The cells that shapes and pictures lie on."""

from typing import NamedTuple

from ...common.sheets import Area
from ..drawings import is_bar, is_solid
from ..ooxml import Element, Part, choose_alternatives

#: In Office's units. A sheet gives its own sizes only with its rows, which are read after this.
_USUAL = {"row": 190_500, "col": 609_600}


class Covers(NamedTuple):
    hidden: list[Area]
    doubtful: list[Area]
    """At the edge of a picture or a labelled shape, where the cell's text may still show."""


def covers(sheet: Part) -> Covers:
    found = Covers([], [])
    for part in sheet.parts("drawing"):
        for anchor in choose_alternatives(part.xml()):
            if anchor.find("{*}from") is None or not is_solid(anchor, part):
                continue
            rows, columns = _reach(anchor, "row", "cy"), _reach(anchor, "col", "cx")
            if any(is_bar(shape, part) for shape in anchor.iterchildren("*")):
                found.hidden.append(Area(rows, columns))
                continue
            found.doubtful.append(Area(rows, columns))
            if anchor.find("{*}pic") is not None and anchor.find("{*}to") is not None:
                found.hidden.append(Area(rows[1:-1], columns[1:-1]))
    return found


def _reach(anchor: Element, axis: str, side: str) -> range:
    def at(corner: str) -> float:
        whole, part = (anchor.findtext(f"{{*}}{corner}/{{*}}{axis}{end}") for end in ("", "Off"))
        return int(whole or 0) + min(float(part or 0) / _USUAL[axis], 0.99)

    start, extent = at("from"), anchor.find("{*}ext")
    end = at("to") if extent is None else start + float(extent.get(side, 0)) / _USUAL[axis]
    return spanned(start, end)


def spanned(start: float, end: float) -> range:
    """The rows or columns of which it covers half or more, or else the one at its middle."""
    if end - start < 0.3:  # A rule between cells.
        return range(0)
    middle = int((start + end) / 2) + 1
    return range(round(start) + 1, round(end) + 1) or range(middle, middle + 1)
