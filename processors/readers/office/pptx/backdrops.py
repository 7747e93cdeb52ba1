"""What lies behind a text box on a slide, and over it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import ge

from docx.opc.packuri import PackURI

from .....schemas.evidence import Box
from ...common.backdrops import WHOLE
from ...common.colours import ANY, any_of, concealment, in_places, perhaps
from ...common.items import Item
from .. import fills
from ..drawings import is_bar, is_solid, outline, picture_paper
from ..ooxml import A, Element, Part, R, local_name

#: The share of each side that an oval leaves bare at its corners.
_CORNER = 0.15
#: In fractions of the slide: a short word, and the height of a bar over a line or two.
_WORD, _BAR = (0.04, 0.02), 0.15
#: And the least that hides a word of small print in a picture.
_SMALL_PRINT = 0.012, 0.012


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
            if not _lies_wholly_under(_within(box, place), shape):
                return any_of(perhaps(paper), in_places(slide))
            return perhaps(paper) if len(under) > 1 else paper
    return perhaps(slide) if under else slide


def _lies_wholly_under(share: Box, shape: Element) -> bool:
    """As far as its outline goes: one that is no rectangle does not fill its place."""
    kind = outline(shape)
    is_central = min(share[:2]) >= _CORNER and max(share[2:]) <= 1 - _CORNER
    return kind == "rectangle" or (kind == "oval" and is_central)


def covering(box: Box, over: Iterable[tuple[Element, Box | None]], part: Part) -> Item | None:
    """What is reported of text with shapes over its box. Where its words stand is not known."""
    papers: list[str] = []
    for shape, place in over:
        if place is None:
            continue
        width, height = _overlap(box, place)
        if width < _WORD[0] or height < _WORD[1] or not is_solid(shape, part):
            continue
        is_on_it = width * height > 0.5 * _area(place)
        # Boxes are roomier than their text, and neighbours often jut into them.
        if not is_on_it and 3 * height < box[3] - box[1]:
            continue
        share = _within(box, place)
        is_whole = width * height > 0.9 * _area(box)
        is_low = height < _BAR and is_on_it and width > height
        hides = (is_whole and _lies_wholly_under(share, shape)) or (is_low and is_bar(shape, part))
        papers.append(perhaps(ANY) if hides else in_places(ANY))
    return concealment("", any_of(*papers))


def is_barred(box: Box, over: Iterable[tuple[Element, Box | None]], part: Part) -> bool:
    """Whether a bar could hide a word of a picture."""
    return any(
        all(map(ge, _overlap(box, place), _SMALL_PRINT)) and is_bar(shape, part)
        for shape, place in over
        if place
    )


def _overlap(one: Box, other: Box) -> tuple[float, float]:
    width, height = (min(one[n + 2], other[n + 2]) - max(one[n], other[n]) for n in (0, 1))
    return width, height


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _pictured(box: Box, owner: Element, place: Box, part: Part) -> str:
    if (blip := owner.find(f".//{{*}}blipFill/{A}blip[@member]")) is None:
        return ""
    stored = replace(part, uri=PackURI(blip.get("member", "")))
    word = _WORD[0] / (place[2] - place[0]), _WORD[1] / (place[3] - place[1])
    return picture_paper(blip, stored, _within(box, place), word)


def _within(box: Box, place: Box) -> Box:
    left, top, right, bottom = (
        (edge - place[side % 2]) / (place[side % 2 + 2] - place[side % 2])
        for side, edge in enumerate(box)
    )
    return left, top, right, bottom
