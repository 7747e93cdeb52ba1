"""What a grid holds. The workbook, the CSV file and the page are three settings of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ....schemas.analysis import Citation
from ..context import Context

#: `adverse` is a rule that is broken or whose clause is missing, and `failed` has no result.
State = Literal["found", "adverse", "doubtful", "absent", "failed"]

#: An example of each marked state, and what it means.
_MEANINGS: dict[State, tuple[str, str]] = {
    "doubtful": ("doubtful", "It is not sure enough to rely on. Read the source."),
    "adverse": ("violation", "A rule is broken, or its clause is missing."),
    "absent": ("not found", "No answer was found. The file may still hold one."),
    "failed": ("not reviewed", "The file failed. Its note says why."),
}


@dataclass(frozen=True)
class Quote:
    citation: Citation
    context: Context


@dataclass(frozen=True)
class Cell:
    text: str
    state: State
    remark: str = ""
    """Why it is doubtful, or how it was arrived at."""
    confidence: float | None = None
    quotes: Sequence[Quote] = ()


NOT_FOUND = Cell("not found", "absent")
NOT_REVIEWED = Cell("not reviewed", "failed")


@dataclass(frozen=True)
class Row:
    name: str
    """The file's path within the folder."""
    cells: Sequence[Cell]
    note: str = ""
    """Why the file failed, or which parts of it were not read."""

    @property
    def failed(self) -> bool:
        return NOT_REVIEWED in self.cells


@dataclass(frozen=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]

    @property
    def key(self) -> dict[State, tuple[str, str]]:
        """The meanings of the marks that this grid has."""
        used = {cell.state for row in self.rows for cell in row.cells}
        return {state: meaning for state, meaning in _MEANINGS.items() if state in used}
