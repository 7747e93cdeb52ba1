"""The paper that a Word document's floating pictures and shapes give the text on them."""

from ...common.colours import in_places
from .. import fills
from ..covers import THINNEST
from ..drawings import picture_paper
from ..ooxml import A, Element, Part, R
from ..page_parts import Anchored, Page
from ..word_pages import under_text
from .styles import W

#: A short word, in points.
_WORD = 24, THINNEST
_OUTLINED = ".//*[local-name()='custGeom' or @prst[.!='rect' and .!='roundRect']]"
_USUAL = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}


def palette(theme: Element | None) -> fills.Palette:
    colours = fills.palette(theme, [])
    return colours | {name: colours.get(slot, "") for name, slot in _USUAL.items()}


def backdrop(
    anchor: Element,
    shape: Anchored,
    page: Page,
    top: float | None,
    part: Part,
    colours: fills.Palette,
) -> str:
    """Of its part within the margins. `top` is that of its paragraph, if it is known."""
    if not (shown := under_text(shape, page, top)) or anchor.find(f".//{W}t") is not None:
        return ""
    if (blip := anchor.find(f".//{A}blip")) is not None:
        word = _WORD[0] / shape.size[0], _WORD[1] / shape.size[1]
        paper = picture_paper(blip, part.linked(blip.get(f"{R}embed")), shown, word)
    else:
        paper = fills.of_shape(anchor.find("*/*/{*}wsp"), colours)
    return in_places(paper) if anchor.xpath(_OUTLINED) else paper
