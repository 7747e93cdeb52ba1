"""Opaque, blank shapes that float on top, as people draw over what they withhold."""

from collections.abc import Iterator
from itertools import pairwise
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import Box
from ...common.backdrops import paper_of
from ...common.colours import blends, is_sure
from ..hiding import COVERED, WITHHELD, Hidden
from ..lengths import points
from ..reach import THINNEST, Origin, Place, least_height, reached, widest
from .backdrops import length
from .styles import Styles, attribute

SHAPES = "draw:rect", "draw:ellipse", "draw:custom-shape", "draw:frame"

_SIDES = "left", "top", "right", "bottom"
_ANY_SHAPE = " | ".join(f"descendant-or-self::{tag}" for tag in SHAPES)
_OUTLINED = "*[@draw:type[not(contains(., 'rect') or contains(., 'ellipse'))]]"
_LINES = (
    ".//*[self::text:p or self::text:h or self::table:table-row][not(ancestor::text:p or "
    "ancestor::text:h or ancestor::table:table-row or ancestor::draw:*)]"
)
#: Paragraphs and pictures, but for those in a floating shape of this level or a higher one.
_UNDER = (
    "descendant-or-self::*[self::text:p or self::text:h or draw:image][not(ancestor-or-self::draw:*"
    "[not(self::draw:text-box or @text:anchor-type='as-char' or @draw:z-index < {})])]"
)
_FLOATING = "ancestor-or-self::draw:*[@svg:width][not(@text:anchor-type='as-char')]"
_ORIGINS: dict[str, Origin] = {"page": "page", "page-content": "margin", "char": None}


def is_bar(shape: Element, styles: Styles, archive: ZipFile) -> bool:
    """A black box is one whatever its label says."""
    if shape.tag not in SHAPES or attribute(shape, "text:anchor-type") == "as-char":
        return False
    look = styles.look("graphic", attribute(shape, "draw:style-name"))
    if (
        look.get("style:wrap", "run-through") != "run-through"
        or look.get("style:run-through") == "background"
        or attribute(shape, "table:table-background") == "true"
        or not min(length(shape, "width"), length(shape, "height")) >= THINNEST
        or shape.get_elements(_OUTLINED)
    ):
        return False
    if (picture := shape.get_element("draw:image")) is not None:
        return is_sure(paper_of(archive, attribute(picture, "xlink:href")))
    fill = look.get("draw:fill", "none" if shape.tag == "draw:frame" else "solid")
    is_blank = not shape.get_elements(".//text:p[normalize-space()] | draw:object")
    is_solid = fill == "solid" and look.get("draw:opacity", "100%") == "100%"
    return is_solid and (is_blank or blends("black", look.get("draw:fill-color", "")))


def box_of(shape: Element) -> Box:
    x, y = (points(attribute(shape, f"svg:{axis}", "0pt")) for axis in "xy")
    return x, y, x + length(shape, "width"), y + length(shape, "height")


def room_in(shared: Element) -> Box:
    """What the pages leave for text."""

    def rooms() -> Iterator[Box]:
        for page in shared.get_elements("//style:page-layout-properties[@fo:page-width]"):
            width, height, left, top, right, bottom = (
                points(attribute(page, f"fo:{name}", "0pt"))
                for name in ("page-width", "page-height", *(f"margin-{side}" for side in _SIDES))
            )
            yield left, top, width - right, height - bottom

    return widest(rooms())


def mark_covered(text: Element, styles: Styles, archive: ZipFile, room: Box) -> None:
    """Marks what a bar may lie on, in a body, a header or a footer."""
    lines = text.get_elements(_LINES)
    heights = [
        room[3] if _begins_a_page(following, styles) else _height(line)
        for line, following in pairwise(lines)
    ] + [room[3]]
    on_pages = [(0, shape) for shape in text.get_elements("draw:*")] if lines else []
    for own, holder in [*on_pages, *enumerate(lines)]:
        for bar in holder.get_elements(_ANY_SHAPE):
            if not is_bar(bar, styles, archive):
                continue
            place = _place(bar, styles)
            if (reach := place.reach(room, text.tag != "office:text")) is None:
                continue
            # Where the pages before its own end is not known.
            page = int(attribute(bar, "text:anchor-page-number", "1"))
            level = int(attribute(bar, "draw:z-index", "0"))
            for number in reached(heights, own, reach[0], reach[1] + room[3] * (page - 1)):
                for content in lines[number].get_elements(_UNDER.format(level)):
                    floats = [_place(one, styles) for one in content.get_elements(_FLOATING)]
                    if not floats or place.may_cover(floats[0], room, number == own):
                        content.set_attribute(COVERED, Hidden(WITHHELD).written())


def _begins_a_page(line: Element, styles: Styles) -> bool:
    return (
        styles.look("paragraph", attribute(line, "text:style-name")).get("fo:break-before")
        == "page"
    )


def _height(line: Element) -> float:
    own = [line.text or "", *(child.tail or "" for child in line.children)]
    own += (span.text or "" for span in line.get_elements("text:span"))
    return least_height(sum(map(len, own)))


def _place(bar: Element, styles: Styles) -> Place:
    look = styles.look("graphic", attribute(bar, "draw:style-name"))
    usual = "page" if attribute(bar, "text:anchor-type") == "page" else "text"
    across = _ORIGINS.get(look.get("style:horizontal-rel", ""), usual)
    down = _ORIGINS.get(look.get("style:vertical-rel", ""), usual) or "text"
    is_aligned = look.get("style:vertical-pos", "from-top") != "from-top" and down != "text"
    across = across if look.get("style:horizontal-pos", "from-left") == "from-left" else None
    return Place(box_of(bar), across, None if is_aligned else down)
