"""What a report says, in order. Markdown and HTML are two settings of one outline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ...schemas.analysis import Citation, Rejected
from ..outline import Section, Transcript

WHY_REJECTED = (
    "The model said these, but what it cited does not support them. They are not findings."
)
PROMISE = (
    "Each quote was checked, character for character, against the text read from these files. "
    "That shows where a statement came from, not that it is right."
)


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


def verdict(status: str) -> str:
    return status.replace("-", " ").capitalize()


def adds_to(citation: Citation, text: str) -> bool:
    """Whether the quote is worth showing beside `text`, which may hold it already."""
    return " ".join(citation.quote.split()) not in " ".join(text.split())


@cache
def generator() -> str:
    from importlib.metadata import version

    return f"Citestream {version('citestream')}"
