"""Whether text can be told from what lies behind it."""

from colorsys import hls_to_rgb, rgb_to_hls
from functools import lru_cache

from PIL import ImageColor

from .items import DOUBTFUL_TEXT, HIDDEN_TEXT, Item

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


def plain(colours: list[str]) -> str:
    """The one colour that a gradient or a picture seems to have, or empty if it has several."""
    return colours[0] if colours and all(blends(colours[0], one) for one in colours) else ""


def perhaps(paper: str) -> str:
    """A paper that is of this colour, unless something that we cannot place lies over it."""
    return f"?{paper.removeprefix('?')}"


def concealment(ink: str, paper: str) -> Item | None:
    """What stands in for text that is not, or may not be, seen. None if it is."""
    if not blends(ink, paper.removeprefix("?")):
        return None
    return DOUBTFUL_TEXT if paper.startswith("?") else HIDDEN_TEXT


def tinted(colour: str, tint: float) -> str:
    """A colour such as `#336699`, moved towards white (up to 1) or towards black (down to -1)."""
    if not tint or len(colour) != len(WHITE):
        return colour
    hue, light, saturation = rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour[1:])))
    light += tint * (1 - light if tint > 0 else light)
    return "#" + "".join(f"{round(c * 255):02x}" for c in hls_to_rgb(hue, light, saturation))
