"""Whether text can be told from what lies behind it."""

from functools import lru_cache

from PIL import ImageColor

WHITE = "#ffffff"

#: Of 255, in each channel. Pale grey small print differs from its paper by far more.
_LEAST_CONTRAST = 8


@lru_cache(maxsize=1024)
def blends(ink: str, paper: str) -> bool:
    """Colours are written as in CSS. One that is empty or not understood blends with nothing."""
    try:
        one, other = ImageColor.getcolor(ink, "RGBA"), ImageColor.getcolor(paper, "RGBA")
    except ValueError:
        return False
    assert isinstance(one, tuple) and isinstance(other, tuple)
    return all(abs(a - b) < _LEAST_CONTRAST for a, b in zip(one, other, strict=True))
