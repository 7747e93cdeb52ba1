"""The sections in which a mode lays out its data. Reports set them as Markdown and as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..schemas.analysis import Citation, Support
from ..schemas.evidence import Block


@dataclass(frozen=True, kw_only=True)
class Qualified:
    """How far an item can be relied on. What is unset comes from the finding with its citations."""

    support: Support | None = None
    confidence: float | None = None
    formula: str | None = None


@dataclass(frozen=True)
class Entry(Qualified):
    text: str
    citations: Sequence[Citation] = ()
    label: str = ""
    """What it is about, such as a rule or a question."""
    status: str = ""
    """A verdict, such as `passed` or `needs-review`."""
    value: str | None = None
    """The short answer."""


@dataclass(frozen=True)
class Listing:
    kind: ClassVar = "listing"
    title: str
    items: Sequence[Entry]
    empty: str = "None."
    numbered: bool = False
    illustrated: bool = False
    """Whether each entry shows the picture that it cites."""


@dataclass(frozen=True)
class Row(Qualified):
    cells: Sequence[str]
    citations: Sequence[Citation]

    @property
    def text(self) -> str:
        return " ".join(self.cells)


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    title: str
    columns: Sequence[str]
    items: Sequence[Row]
    empty: str = "None."


@dataclass(frozen=True)
class Wording:
    """A passage in one version of a document."""

    citations: Sequence[Citation]
    absent: bool = False
    """Whether this version lacks the passage. Its citations then show where that would stand."""


@dataclass(frozen=True)
class Amendment(Qualified):
    label: str
    text: str
    before: Wording
    after: Wording

    @property
    def citations(self) -> list[Citation]:
        return [c for side in (self.before, self.after) if not side.absent for c in side.citations]


@dataclass(frozen=True)
class Amendments:
    kind: ClassVar = "amendments"
    title: str
    items: Sequence[Amendment]
    empty: str = "None."


@dataclass(frozen=True)
class Datum:
    series: str
    label: str
    value: float
    estimated: bool
    citations: Sequence[Citation]


@dataclass(frozen=True)
class Chart:
    kind: ClassVar = "chart"
    title: str
    items: Sequence[Datum]
    empty: str = "No values could be read."


@dataclass(frozen=True)
class Transcript:
    kind: ClassVar = "transcript"
    title: str
    blocks: Sequence[Block]


Section = Listing | Table | Amendments | Chart | Transcript


class Remark(NamedTuple):
    """A paragraph for a terminal. One with a label is a warning; one without is printed as is."""

    text: str
    label: str = ""
