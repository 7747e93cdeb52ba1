"""Whether text can be told from what lies behind it.

A paper is one colour or, where we cannot tell which lies behind the text, several marked ones.
"""

from colorsys import hls_to_rgb, rgb_to_hls
from functools import lru_cache

from PIL import ImageColor

from .items import DOUBTFUL_TEXT, HIDDEN_TEXT, Item, Unread

WHITE = "#ffffff"
#: The paper of what lies over the text, and so hides any ink.
ANY = "*"
#: The same gap as `DOUBTFUL_TEXT`, for text that is likelier to be seen than not, and so is kept.
_KEPT_IN_DOUBT = Unread(DOUBTFUL_TEXT.code)
_PERHAPS, _IN_PLACES = "?", "~"

#: Of 255, in each channel. Pale grey small print differs from its paper by far more.
LEAST_CONTRAST = 8


@lru_cache(maxsize=1024)
def blends(ink: str, paper: str) -> bool:
    """Colours are written as in CSS. One that is empty or not understood blends with nothing."""
    try:
        one, other = ImageColor.getcolor(ink, "RGBA"), ImageColor.getcolor(paper, "RGBA")
    except ValueError:
        return False
    assert isinstance(one, tuple) and isinstance(other, tuple)
    return all(abs(a - b) < LEAST_CONTRAST for a, b in zip(one, other, strict=True))


def plain(colours: list[str]) -> str:
    """The one colour that a gradient or a picture seems to have, or empty if it has several."""
    return colours[0] if colours and all(blends(colours[0], one) for one in colours) else ""


def perhaps(paper: str) -> str:
    """A paper that is of this colour, unless something that we cannot place lies over it."""
    return any_of(*(_PERHAPS * is_sure(one) + one for one in paper.split("|")))


def in_places(paper: str) -> str:
    """A paper that has this colour here and there."""
    return any_of(*(_IN_PLACES + _colour(one) for one in paper.split("|") if one))


def any_of(*papers: str) -> str:
    return "|".join(dict.fromkeys(filter(None, papers)))


def is_sure(paper: str) -> bool:
    return bool(paper) and paper == _colour(paper)


def _colour(paper: str) -> str:
    return paper.lstrip(_PERHAPS + _IN_PLACES)


@lru_cache(maxsize=1024)
def concealment(ink: str, paper: str) -> Item | None:
    """What is reported of text that is not, or may not be, seen. None if it is."""
    hiding = [one for one in paper.split("|") if _colour(one) == ANY or blends(ink, _colour(one))]
    if not hiding:
        return None
    if any(map(is_sure, hiding)):
        return HIDDEN_TEXT
    return DOUBTFUL_TEXT if any(one.startswith(_PERHAPS) for one in hiding) else _KEPT_IN_DOUBT


def faded(ink: str, paper: str, veil: float) -> Item | None:
    """A doubt, if too little is left of this ink's contrast under a veil of this opacity."""
    colours = map(_colour, paper.split("|")) if veil else ()
    doubts = (concealment(_mixed(ink, one, veil), in_places(one)) for one in colours)
    return next(filter(None, doubts), None)


def _mixed(ink: str, paper: str, share: float) -> str:
    """Empty if either is not known."""
    try:
        channels = zip(*(ImageColor.getrgb(one)[:3] for one in (ink, paper)), strict=True)
    except ValueError:
        return ""
    return "#" + "".join(f"{min(round(a + share * (b - a)), 255):02x}" for a, b in channels)


def leaves_out(why: Item | None) -> bool:
    return why is not None and why is not _KEPT_IN_DOUBT


def tinted(colour: str, tint: float) -> str:
    """A colour such as `#336699`, moved towards white (up to 1) or towards black (down to -1)."""
    if not tint or len(colour) != len(WHITE):
        return colour
    hue, light, saturation = rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour[1:])))
    light += tint * (1 - light if tint > 0 else light)
    return "#" + "".join(f"{round(c * 255):02x}" for c in hls_to_rgb(hue, light, saturation))
