"""What an OCR engine gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class TextLine:
    """One line of text in a picture."""

    corners: Sequence[Point]
    """Four, in pixels, clockwise from the top left of the text as it is read."""
    text: str
    """Empty where the engine saw text and could read none of it."""
    confidence: float
    is_whole: bool = True
    """False where any of it could not be read. The source then gets a gap."""
    edges: Sequence[float] = ()
    """Where each character begins and the last ends, as fractions of the line's length."""
