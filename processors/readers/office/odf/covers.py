"""What an OpenDocument sheet's shapes hide of its cells, and of each other."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from odfdo import Element

from ..grid import Axis, Entry, entries_drawn
from ..hiding import Hidden, among, bare
from ..page_parts import Drawn, shifted
from .drawn import ALIGNED, Canvas, mark
from .flow import cells_in, spans
from .styles import attribute, count, length

_ROW, _COLUMN = 12.8, 64
#: Of a row that stands for many, so many are looked at.
_MOST_REPEATS = 1000


@dataclass
class Covers:
    """Follows a sheet's rows as they are read. A shape hangs on the cell at its top left."""

    canvas: Canvas
    _drawn: list[tuple[int, Drawn]] = field(default_factory=list[tuple[int, Drawn]])
    """Each after its level."""
    _ahead: list[Drawn] = field(default_factory=list[Drawn])
    """The covers that may lie on rows that are yet to come."""
    _columns: Axis = field(default_factory=lambda: Axis(_COLUMN))
    _top: float = 0

    def measure(self, numbers: range, column: Element) -> None:
        self._columns.add(numbers, self._size(column, "style:column-width", _COLUMN))

    def add(self, holder: Element, column: int = 1) -> None:
        """The shapes in a cell of the current row, or in the sheet's own list."""
        for shape in holder.get_elements("draw:*"):
            x, level = self._columns.start(column), count(shape, "draw:z-index")
            is_behind = attribute(shape, "table:table-background") == "true"
            for one in (shifted(one, x, self._top) for one in self.canvas.drawn(shape)):
                self._drawn.append((level, one))
                self._ahead += [] if is_behind else bare([one])

    def of_row(self, row: Element) -> dict[Hashable, Hidden]:
        """By column."""
        height = self._size(row, "style:row-height", _ROW)
        repeats = count(row, "table:number-rows-repeated")
        for column, cell in cells_in(row) if row.get_elements("*/draw:*") else ():
            self.add(cell, column)
        top, self._top = self._top, self._top + repeats * height
        self._ahead = [one for one in self._ahead if any(c.box[3] > top for c in one.covers)]
        cells = list(cells_in(row)) if self._ahead else []
        lowest = self._top + height * max((spans(cell)[1] - 1 for _, cell in cells), default=0)
        if not any(cover.box[1] < lowest for one in self._ahead for cover in one.covers):
            return {}
        tops = (top + height * n for n in range(min(repeats, _MOST_REPEATS)))
        rows = (list(self._entries(cells, one, height)) for one in tops)
        return among([*(one for row in rows for one in entries_drawn(row)), *self._ahead])

    def mark_shapes(self) -> None:
        mark(among([one for _, one in sorted(self._drawn, key=lambda pair: pair[0])]))

    def _entries(
        self, cells: list[tuple[int, Element]], top: float, height: float
    ) -> Iterator[Entry]:
        for column, cell in cells:
            look, (columns, rows) = self.canvas.styles.of_table(cell), spans(cell)
            lines = [self.canvas.paragraph(one, look) for one in cell.get_elements("text:p")]
            if not lines:
                continue
            box = (
                self._columns.start(column),
                top,
                self._columns.start(column + columns),
                top + rows * height,
            )
            is_figure = attribute(cell, "office:value-type", "string") != "string"
            across = lines[0].align if "fo:text-align" in look else is_figure
            align = (
                across,
                {"top": 0}.get(down := look.get("style:vertical-align", ""), ALIGNED.get(down, 1)),
            )
            wraps = look.get("fo:wrap-option") == "wrap" or len(lines) > 1
            text = "\n".join(line.text for line in lines)
            yield Entry(column, box, text, lines[0].size, align, wraps, columns * rows > 1)

    def _size(self, line: Element, name: str, usual: float) -> float:
        is_shown = attribute(line, "table:visibility", "visible") == "visible"
        return is_shown * length(self.canvas.styles.of_table(line), name, usual)
