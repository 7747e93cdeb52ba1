"""The cells of an OpenDocument sheet that bars lie on. Lengths are in points."""

import math
from dataclasses import dataclass, field

from odfdo import Element
from openpyxl.utils import coordinate_to_tuple

from .....schemas.evidence import Box
from ...common.sheets import Area
from ..lengths import points
from .bars import box_of, is_bar
from .flow import Flow
from .styles import attribute, count

_USUAL = {"row-height": 12.8, "column-width": 64}
#: Of a cell or a bar, whichever is smaller: less than this hides nothing.
_LEAST_SHARE = 0.4


@dataclass
class Covers:
    """Follows a sheet's rows as they are read."""

    flow: Flow
    columns: list[tuple[range, Element]]
    _areas: list[Area] = field(default_factory=list[Area])
    _boxes: list[Box] = field(default_factory=list[Box])
    _top: float = 0
    _bottom: float = 0

    def add(self, holder: Element, row: int = 1, column: int = 1) -> None:
        """The bars in a cell of the current row, or in the sheet's own list of shapes."""
        flow = self.flow
        for bar in holder.children if flow.has_shapes else ():
            if not is_bar(bar, flow.styles, flow.archive):
                continue
            if end := attribute(bar, "table:end-cell-address").rpartition(".")[2]:
                last_row, last_column = coordinate_to_tuple(end.replace("$", ""))
                self._areas.append(Area(range(row, last_row + 1), range(column, last_column + 1)))
            else:
                (left, top, right, bottom), x, y = box_of(bar), self._left(column), self._top
                self._boxes.append((x + left, y + top, x + right, y + bottom))

    def begin(self, row: Element) -> None:
        if self.flow.has_shapes:
            height = self._size(row, "row-height") * count(row, "table:number-rows-repeated")
            self._top, self._bottom = self._bottom, self._bottom + height

    def hides(self, row: int, column: int) -> bool:
        return any(row in area.rows and column in area.columns for area in self._areas) or any(
            _overlap(top, bottom, self._top, self._bottom)
            and _overlap(left, right, self._left(column), self._left(column + 1))
            for left, top, right, bottom in self._boxes
        )

    def _left(self, column: int) -> float:
        known = self.columns[-1][0].stop if self.columns else 1
        return max(column - known, 0) * _USUAL["column-width"] + sum(
            len(range(span.start, min(span.stop, column))) * self._size(one, "column-width")
            for span, one in self.columns
        )

    def _size(self, line: Element, name: str) -> float:
        if attribute(line, "table:visibility", "visible") != "visible":
            return 0
        look = self.flow.styles.look(
            line.tag.partition(":")[2], attribute(line, "table:style-name")
        )
        size = points(look.get(f"style:{name}", ""))
        return _USUAL[name] if math.isnan(size) else size


def _overlap(start: float, end: float, first: float, last: float) -> bool:
    return min(end, last) - max(start, first) > _LEAST_SHARE * min(end - start, last - first)
