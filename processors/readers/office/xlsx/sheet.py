"""A worksheet's rows, without what a person who opens it would not see."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from openpyxl.utils import range_boundaries

from ...common.colours import in_places, leaves_out
from ...common.items import (
    DOUBTFUL_TEXT,
    HIDDEN_COLUMN,
    HIDDEN_ROW,
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Passage,
    Unread,
)
from ...common.rows import Row, row_of, unmerged
from ...common.sheets import Area, kept, merged, tables
from ...contract import Job
from ...sizes import check_size
from ..cell_rules import Rule, Rules, ruled_out
from ..hiding import WITHHELD, Hidden
from ..ooxml import YES, Element, Part, local_name
from .cells import Workbook
from .covers import Covers
from .margins import margins
from .rules import rules_in
from .styles import Look

_LAST_ROW, _LAST_COLUMN = 2**20, 2**14
#: In points for a row and in characters for a column. Nothing can be read in less.
_LEAST = {"ht": 2, "width": 0.3}
_NOT_CALCULATED = Unread("formula_not_calculated")


@dataclass
class Sheet:
    """One pass gathers the rows. What decides how they look is written only after them."""

    part: Part
    workbook: Workbook
    backdrop: str | None
    """The paper of the picture behind it, if it has one."""
    covers: Covers
    hidden_rows: set[int] = field(default_factory=set[int])
    hidden_columns: set[int] = field(default_factory=set[int])
    hidden_in_shapes: dict[Hashable, Hidden] = field(default_factory=dict[Hashable, Hidden])
    margins: list[Item] = field(default_factory=list[Item])
    _closed_rows: set[int] = field(default_factory=set[int])
    """Hidden, filtered out or folded."""
    _covered: dict[int, set[int]] = field(default_factory=dict[int, set[int]])
    _others: list[tuple[int, Item]] = field(default_factory=list[tuple[int, Item]])
    _is_ordered: bool = True
    _blended: dict[int, dict[int, str]] = field(default_factory=dict[int, dict[int, str]])
    _merges: list[Area] = field(default_factory=list[Area])
    _painted: list[Area] = field(default_factory=list[Area])
    """Where a table's style lies behind the cells."""
    _conditional: list[Area] = field(default_factory=list[Area])
    """Where the colours may depend on the values."""
    _rules: list[tuple[int, Area, Rule]] = field(default_factory=list[tuple[int, Area, Rule]])
    """Each after its priority."""
    _filtered: list[Area] = field(default_factory=list[Area])

    def items(self, job: Job) -> Iterator[tuple[int, Item]]:
        """What is hidden is known once this returns."""
        defined = [table.xml() for table in self.part.parts("table")]
        for table in defined:
            self._note_table(table)
        rows = kept(self._scan(job))
        if not self._is_ordered:
            rows = sorted({row.number: row for row in rows}.values(), key=lambda row: row.number)
        # A filter is a passing view of the data.
        self.hidden_rows -= {n for n in self.hidden_rows if _any_holds(self._filtered, n)}
        self._note_covers()
        self._note_rules()
        if self.hidden_rows or self._blended or self._merges or self._covered:
            rows = kept(merged(self._seen(rows), self._merges))
        areas = [_area(t.get("ref", ""), int(t.get("headerRowCount", 1))) for t in defined]
        return self._items(tables(rows, areas, self.hidden_columns, self._closed_rows), job)

    def _items(self, found: Iterable[tuple[int, Passage]], job: Job) -> Iterator[tuple[int, Item]]:
        size = 0
        for number, passage in found:
            check_size(size := size + len(passage.text), job)  # Cells may lie far apart.
            yield number, passage
        yield from sorted(self._others, key=lambda pair: pair[0])

    def _note_covers(self) -> None:
        for key, hidden in self.covers.hidden(self._merges).items():
            match key:
                case (int(row), _) if row in self.hidden_rows:
                    pass
                case (int(row), int(column)):
                    self._others.append((row, DOUBTFUL_TEXT))
                    if hidden.paper == WITHHELD:
                        self._covered.setdefault(row, set()).add(column)
                case _:
                    self.hidden_in_shapes[key] = hidden

    def _note_rules(self) -> None:
        """Rules seldom can hide anything. Only then are the rows gone through again."""
        rules = Rules(one[1:] for one in sorted(self._rules, key=lambda one: one[0]))
        looks = [Look(), *self.workbook.styles.looks.values()]
        if not rules.may_hide({look.font.ink for look in looks}, {look.paper for look in looks}):
            return
        number = 0
        for element in self.part.stream("row"):
            if (number := int(element.get("r", number + 1))) in self.hidden_rows:
                continue
            for cell in self.workbook.shown(element, self.backdrop):
                own = () if cell.column in self.hidden_columns else rules.at(number, cell.column)
                if own and _any_holds(self._painted, number, cell.column):
                    cell = cell._replace(paper=in_places(cell.paper))
                if why := ruled_out(own, number, cell):
                    self._others.append((number, why))
                    if leaves_out(why):
                        self._covered.setdefault(number, set()).add(cell.column)

    def _note_conditional(self, element: Element) -> None:
        places = element.get("sqref") or element.findtext("{*}sqref", "")
        areas = [_area(place) for place in places.split()]
        self._conditional += areas
        origin = min(((area.rows.start, area.columns.start) for area in areas), default=(1, 1))
        for priority, rule in rules_in(element, origin, self.workbook.styles):
            self._rules += ((priority, area, rule) for area in areas)

    def _note_table(self, table: Element) -> None:
        for found in table.iter("{*}autoFilter"):
            self._note_filter(found)
        if any(style.get("name") for style in table.iter("{*}tableStyleInfo")):
            area = _area(table.get("ref", ""))
            is_dark = table.xpath("*[contains(@name, 'Dark') or @showFirstColumn='1']")
            edges = [
                area.rows[:1],
                area.rows[len(area.rows) - int(table.get("totalsRowCount", 0)) :],
            ]
            self._painted += [area] if is_dark else [area._replace(rows=rows) for rows in edges]

    def _note_filter(self, element: Element) -> None:
        if element.find("{*}filterColumn/*") is not None:
            self._filtered.append(_area(element.get("ref", "A:A")))

    def _scan(self, job: Job) -> Iterator[Row]:
        number = size = 0
        names = ("sheetFormatPr", "col", "row", "autoFilter", "mergeCell", "conditionalFormatting")
        for element in self.part.stream(*names, "headerFooter"):
            match local_name(element):
                case "row":
                    before, number = number, int(element.get("r", number + 1))
                    self._is_ordered &= number > before
                    row = self._row(number, element)
                    # A small file can repeat one long string in every cell.
                    check_size(size := size + sum(map(len, row.texts)), job)
                    yield row
                case "sheetFormatPr":
                    self.covers.measure(element)
                case "col":
                    self.covers.measure(element)
                    last = min(int(element.get("max", 1)), _LAST_COLUMN)
                    if _is_closed(element, "width"):
                        self.hidden_columns.update(range(int(element.get("min", 1)), last + 1))
                case "autoFilter":
                    self._note_filter(element)
                case "mergeCell":
                    self._merges.append(_area(element.get("ref", "")))
                case "conditionalFormatting":
                    self._note_conditional(element)
                case "headerFooter" if element.xpath("not(../../..)"):  # Not a saved view's.
                    self.margins += margins(element)
                case _:
                    pass

    def _row(self, number: int, element: Element) -> Row:
        seen, blended, is_bold, is_calculated, is_doubtful = self.workbook.values(
            element, self.backdrop
        )
        if is_doubtful:
            self._others.append((number, DOUBTFUL_TEXT))
        # A picture that is placed in a cell leaves only an error value there.
        if "#VALUE!" in seen.values() and element.find("*[@vm]") is not None:
            self._others.append((number, PICTURE))
        if not is_calculated:
            self._others.append((number, _NOT_CALCULATED))
        if not self.hidden_columns.isdisjoint(seen):
            seen = {at: text for at, text in seen.items() if at not in self.hidden_columns}
            self._others.append((number, HIDDEN_COLUMN))
        self.covers.note(number, element, seen, self.workbook)
        if blended := {at: text for at, text in blended.items() if at in seen}:
            self._blended[number] = blended
        if any(not text and at not in blended for at, text in seen.items()):
            self._others.append((number, HIDDEN_TEXT))
        if _is_closed(element, "ht"):
            self._closed_rows.add(number)
            # A row in a folded group is read: the sheet shows a button that unfolds it.
            if element.get("outlineLevel", "0") == "0":
                self.hidden_rows.add(number)
        shown = {at: text for at, text in seen.items() if text or at in blended}
        return row_of(number, list(shown.values()), unmerged(tuple(shown)), is_bold)

    def _seen(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.number in self.hidden_rows:
                self._others.append((row.number, HIDDEN_ROW))
                continue
            seen = self._recoloured(row) if row.number in self._blended else row
            if covered := self._covered.get(row.number):
                seen = seen.with_cells([cell for cell in seen.cells if cell.column not in covered])
            yield seen

    def _recoloured(self, row: Row) -> Row:
        number, blended = row.number, self._blended[row.number]
        seen = {at: t for at, t in blended.items() if _any_holds(self._painted, number, at)}
        for column in sorted(blended.keys() - seen):
            is_doubtful = _any_holds(self._conditional, number, column)
            self._others.append((number, DOUBTFUL_TEXT if is_doubtful else HIDDEN_TEXT))
        cells = (cell._replace(text=seen.get(cell.column, cell.text)) for cell in row.cells)
        return row.with_cells([cell for cell in cells if cell.text])


def _area(reference: str, headers: int = 0) -> Area:
    left, top, right, bottom = range_boundaries(reference)
    rows = range(top or 1, (bottom or _LAST_ROW) + 1)
    return Area(rows, range(left or 1, (right or _LAST_COLUMN) + 1), headers)


def _any_holds(areas: list[Area], row: int, column: int | None = None) -> bool:
    return any(row in area.rows and (column is None or column in area.columns) for area in areas)


def _is_closed(element: Element, extent: str) -> bool:
    return element.get("hidden") in YES or float(element.get(extent, 99)) < _LEAST[extent]
