"""What a speech engine is given, and what it gives back. Times are milliseconds into the voice."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..samples import Samples

Span = tuple[int, int]


@dataclass(frozen=True)
class Voice:
    """One signal to transcribe: all channels mixed, or a channel with speech of its own."""

    samples: "Samples"
    """Mono, at 16 kHz."""
    regions: list[Span]
    """Where a detector found speech."""
    speaker: str | None = None
    faint: list[Span] = field(default_factory=list[Span])
    """Where there may be more, too quiet or too far off to be sure of."""


@dataclass(frozen=True)
class Spoken:
    """A word with the space before it and the punctuation after, or a server's longer segment."""

    text: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True)
class Heard:
    """What a stretch of speech holds."""

    span: Span
    language: str | None
    parts: list[Spoken] | None
    """None where there is speech that the model cannot make out."""
    note: str | None = None
    """What a reader of the analysis should know."""
