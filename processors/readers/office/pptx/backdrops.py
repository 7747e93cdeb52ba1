"""What lies behind a text box on a slide."""

from collections.abc import Sequence
from dataclasses import replace

from docx.opc.packuri import PackURI

from .....schemas.evidence import Box
from ...common.backdrops import WHOLE
from ...common.colours import any_of, in_places, perhaps
from .. import fills
from ..covers import CORNER, share_of
from ..drawings import outline, picture_paper
from ..ooxml import A, Element, Part, R, local_name

#: In fractions of the slide: a short word.
_WORD = 0.04, 0.02


def name_pictures(sheet: Element, part: Part) -> None:
    """A link's id means nothing on the slides that inherit its picture, so write its target in."""
    for blip in sheet.iter(f"{A}blip"):
        if stored := part.linked(blip.get(f"{R}embed")):
            blip.set("member", stored.uri)


def behind(
    box: Box | None,
    under: Sequence[tuple[Element, Box | None]],
    colours: fills.Palette,
    sheets: list[Element],
    part: Part,
) -> str:
    """The paper of the topmost shape at the middle of a box, or else the slide's."""
    slide = fills.background(sheets, colours)
    ground = next((found for sheet in sheets for found in sheet.iterfind("{*}cSld/{*}bg")), None)
    if box and ground is not None:
        slide = slide or _pictured(box, ground, WHOLE, part)
    if box is None:
        return perhaps(slide) if under else slide
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    for shape, place in reversed(under):
        if place and place[0] < x < place[2] and place[1] < y < place[3]:
            paper = fills.fill(shape.findall("{*}spPr"), colours, "")
            if local_name(shape) in ("pic", "sp"):
                paper = paper or _pictured(box, shape, place, part)
            if not _lies_wholly_under(share_of(place, box), shape):
                return any_of(perhaps(paper), in_places(slide))
            return perhaps(paper) if len(under) > 1 else paper
    return perhaps(slide) if under else slide


def _lies_wholly_under(share: Box, shape: Element) -> bool:
    """As far as its outline goes: one that is no rectangle does not fill its place."""
    kind = outline(shape)
    is_central = min(share[:2]) >= CORNER and max(share[2:]) <= 1 - CORNER
    return kind == "rectangle" or (kind == "oval" and is_central)


def _pictured(box: Box, owner: Element, place: Box, part: Part) -> str:
    if (blip := owner.find(f".//{{*}}blipFill/{A}blip[@member]")) is None:
        return ""
    stored = replace(part, uri=PackURI(blip.get("member", "")))
    word = _WORD[0] / (place[2] - place[0]), _WORD[1] / (place[3] - place[1])
    return picture_paper(blip, stored, share_of(place, box), word)
