"""What a report says, in order. Markdown and HTML are two settings of one outline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...schemas.analysis import Citation, Rejected, Support
from ..outline import Amendment, Chart, Qualified, Section, Transcript
from .formatting import percent

SUPPORT: dict[Support, tuple[str, str]] = {
    "quoted": ("Quoted", "the source's own words"),
    "confirmed": ("Confirmed", "checked against the cited text, which bears it out"),
    "unconfirmed": ("Unconfirmed", "the check could not tell, so read the source"),
}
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
    confidence: str
    """What an item's confidence means."""


def cited_in(sections: Sequence[Section]) -> Iterator[Citation]:
    for section in sections:
        if not isinstance(section, Transcript):
            for item in section.items:
                for part in (item.before, item.after) if isinstance(item, Amendment) else (item,):
                    yield from part.citations


def qualities(item: Qualified) -> Iterator[str]:
    """How far an item can be relied on, in words."""
    if item.support:
        yield SUPPORT[item.support][0]
    if item.confidence is not None:
        yield f"Confidence {percent(item.confidence)}"
    if item.formula:
        yield f"Computed as {item.formula}"


def legend(outline: Outline) -> list[str]:
    """What the qualities that its sections show mean."""
    items = [i for s in outline.sections if not isinstance(s, Chart | Transcript) for i in s.items]
    used = {item.support for item in items}
    lines = [
        f"{name}: {meaning}." for support, (name, meaning) in SUPPORT.items() if support in used
    ]
    if any(item.confidence is not None for item in items):
        lines.append(f"Confidence: {outline.confidence}.")
    return lines


def verdict(status: str) -> str:
    return status.replace("-", " ").capitalize()


def adds_to(citation: Citation, text: str) -> bool:
    """Whether the quote is worth showing beside `text`, which may hold it already."""
    return " ".join(citation.quote.split()) not in " ".join(text.split())
