"""What a sheet's shapes and pictures hide of its cells, and of each other."""

from collections.abc import Hashable

from .....schemas.evidence import Box
from ...common.sheets import Area
from ..covers import turned_box
from ..drawn import Canvas, shapes_in
from ..grid import DIGIT, ROWS_ABOVE, Axis
from ..hiding import Hidden
from ..lengths import POINT, number
from ..ooxml import YES, Element, Part, choose_alternatives, local_name
from .cells import Workbook
from .covered import Filled, covered

#: In points: a usual row, and the lowest one.
_ROW, _LOWEST_ROW = 15, 5
_USUAL_DIGITS = 9.14


class Covers:
    """Is told a sheet's sizes and cells as they are read."""

    def __init__(self, sheet: Part, theme: Element | None) -> None:
        self._theme = theme
        self.anchors = [
            (part, anchor)
            for part in sheet.parts("drawing")
            for anchor in choose_alternatives(part.xml())
        ]
        spans = sorted(_rows(anchor) for _, anchor in self.anchors)
        self._spans = spans[::-1]
        """The rows that shapes may lie on, with the nearest last."""
        self._rows, self._columns = Axis(_ROW), Axis(_USUAL_DIGITS * DIGIT)
        self._cells: list[Filled] = []

    def measure(self, element: Element, first: int = 0) -> None:
        """The sheet's usual sizes, some columns, or the row of this number."""
        is_open = element.get("hidden") not in YES
        if local_name(element) == "sheetFormatPr":
            self._rows = Axis(number(element.get("defaultRowHeight"), _ROW))
            self._columns = Axis(number(element.get("defaultColWidth"), _USUAL_DIGITS) * DIGIT)
        elif local_name(element) == "col":
            columns = range(int(element.get("min", 1)), int(element.get("max", 1)) + 1)
            self._columns.add(
                columns, is_open * number(element.get("width"), _USUAL_DIGITS) * DIGIT
            )
        elif element.get("ht") or not is_open:
            self._rows.add(range(first, first + 1), is_open * number(element.get("ht")))

    def note(self, row: int, element: Element, seen: dict[int, str], workbook: Workbook) -> None:
        while self._spans and self._spans[-1][1] < row:
            self._spans.pop()
        if self._spans:
            self.measure(element, row)
        if self._spans and self._spans[-1][0] <= row:
            looks = workbook.looks(element)
            self._cells += (Filled(row, at, seen[at], *look) for at, look in looks if seen.get(at))

    def hidden(self, merges: list[Area]) -> dict[Hashable, Hidden]:
        """A cell's key is its row and its column."""
        shapes = [
            one
            for part, anchor in self.anchors
            for shape in shapes_in(anchor)
            for one in Canvas(part, self._theme).drawn(shape, self._box(anchor, shape))
        ]
        if not any(one.covers for one in shapes):
            return {}
        return covered(self._cells, merges, self._rows, self._columns, shapes)

    def _box(self, anchor: Element, shape: Element) -> Box:
        def at(corner: str, name: str, axis: Axis) -> float:
            first = int(_marker(anchor, corner, name)) + 1
            offset = _marker(anchor, corner, f"{name}Off") / POINT
            return min(axis.start(first) + offset, axis.start(first + 1))

        def pair(name: str, *sides: str) -> list[float]:
            given = [one.attrib for one in anchor.iterfind(f"{{*}}{name}")] or [{}]
            return [number(given[0].get(side)) / POINT for side in sides]

        (x, y), (width, height) = pair("pos", "x", "y"), pair("ext", "cx", "cy")
        x, y = x + at("from", "col", self._columns), y + at("from", "row", self._rows)
        if anchor.find("{*}to") is not None:
            width, height = at("to", "col", self._columns) - x, at("to", "row", self._rows) - y
        degrees = number(next(iter(shape.xpath("*/*[local-name()='xfrm']/@rot")), None)) / 60_000
        return turned_box((x, y, x + width, y + height), degrees)


def _marker(anchor: Element, corner: str, name: str) -> float:
    return number(anchor.findtext(f"{{*}}{corner}/{{*}}{name}"))


def _rows(anchor: Element) -> tuple[float, float]:
    """The first and the last that it may lie on."""
    lengths = (one.get("y") or one.get("cy") for one in anchor.iterchildren("{*}pos", "{*}ext"))
    first = _marker(anchor, "from", "row")
    last = _marker(anchor, "to", "row") or first + sum(map(number, lengths)) / POINT / _LOWEST_ROW
    return first - ROWS_ABOVE, last + 2
