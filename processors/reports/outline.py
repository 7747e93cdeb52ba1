"""What a report says, in order. Markdown and HTML are two settings of one outline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from ...schemas.analysis import Citation, Rejected
from ...schemas.evidence import Block

VERDICTS = {
    "violation": "Violation",
    "missing": "Missing",
    "needs-review": "Needs review",
    "passed": "Passed",
}
WHY_REJECTED = (
    "The model said these, but what it cited does not support them. They are not findings."
)
PROMISE = (
    "Each quote was checked, character for character, against the text read from these files. "
    "That shows where a statement came from, not that it is right."
)


@dataclass(frozen=True)
class Entry:
    text: str
    citations: Sequence[Citation] = ()
    label: str = ""
    """What it is about, such as a rule or a time."""
    status: str = ""
    """A review's verdict."""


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
class Row:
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

    @property
    def quotes(self) -> bool:
        return any(citation.quote for row in self.items for citation in row.citations)


@dataclass(frozen=True)
class Side:
    """One version of a passage."""

    runs: Sequence[tuple[str, bool]]
    """Its text, and whether each part of it differs from the other version."""
    citations: Sequence[Citation]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)


@dataclass(frozen=True)
class Change:
    label: str
    text: str
    before: Side | None
    after: Side | None

    @property
    def citations(self) -> list[Citation]:
        return [c for side in (self.before, self.after) if side for c in side.citations]


@dataclass(frozen=True)
class Changes:
    kind: ClassVar = "changes"
    title: str
    items: Sequence[Change]
    empty: str = "None."


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    value: float
    estimated: bool
    citations: Sequence[Citation]


@dataclass(frozen=True)
class Chart:
    kind: ClassVar = "chart"
    title: str
    items: Sequence[Point]
    empty: str = "No values could be read."


@dataclass(frozen=True)
class Transcript:
    kind: ClassVar = "transcript"
    title: str
    blocks: Sequence[Block]


Section = Listing | Table | Changes | Chart | Transcript


@dataclass(frozen=True)
class Outline:
    kicker: str
    """The kind of report."""
    title: str
    byline: Sequence[str]
    instruction: str
    summary: str
    sections: Sequence[Section]
    gaps: Sequence[str]
    limitations: Sequence[str]
    rejected: Sequence[Rejected]
    names: dict[str, str]
    """Each source's name, by its id."""


def cited_in(sections: Sequence[Section]) -> Iterator[Citation]:
    for section in sections:
        if not isinstance(section, Transcript):
            for item in section.items:
                yield from item.citations


def adds_to(citation: Citation, text: str) -> bool:
    """Whether the quote is worth showing beside `text`, which may hold it already."""
    return " ".join(citation.quote.split()) not in " ".join(text.split())


@cache
def generator() -> str:
    from importlib.metadata import version

    return f"Citestream {version('citestream')}"
