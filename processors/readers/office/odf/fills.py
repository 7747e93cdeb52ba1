"""What the fill and the line of an OpenDocument shape cover. Lengths are in points."""

import re
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import Box
from ...common.backdrops import paper_of
from ..covers import (
    MURKY,
    OPAQUE,
    THINNEST,
    Cover,
    Outline,
    Point,
    counts_as_bar,
    filled,
    outline_of,
    outlined,
)
from ..lengths import number
from ..opacity import member_covers
from .styles import Look, attribute, length

LINES = "draw:line", "draw:connector", "draw:measure"
_BOXES = "draw:rect", "draw:ellipse", "draw:custom-shape", "draw:frame"
_OUTLINED = "*[@draw:type[not(contains(., 'rect') or contains(., 'ellipse'))]]"
_CLEARING = {"draw:fill", "fo:background-color", "style:background-transparency"}
_OVAL = re.compile(
    "ellipse|circle|round-callout|cloud|hexagon|octagon|flowChart|flowchart-(pro|alt)"
)


def is_bar(shape: Element, look: Look, archive: ZipFile) -> bool:
    outline = "other" if shape.tag not in _BOXES or shape.get_elements(_OUTLINED) else "rectangle"
    if (picture := shape.get_element("draw:image")) is not None:
        paper = paper_of(archive, attribute(picture, "xlink:href"))
        return counts_as_bar(outline, _opacity(look, "draw:image-opacity"), "", False, paper)
    fill = look.get("draw:fill", "none" if shape.tag == "draw:frame" else "solid")
    opacity = _opacity(look, "draw:opacity") * (
        fill == "solid" and not look.get("draw:opacity-name")
    )
    is_blank = not shape.get_elements(".//text:p[normalize-space()] | draw:object")
    return counts_as_bar(outline, opacity, look.get("draw:fill-color", ""), is_blank)


def covers_of(
    shape: Element, look: Look, box: Box, path: list[Point], archive: ZipFile
) -> list[Cover]:
    kind = shape.tag + "".join(attribute(one, "draw:type") for one in shape.children)
    outline: Outline = "oval" if _OVAL.search(kind) else outline_of(path)
    outline = "rectangle" if re.search("rect|frame$|caption", kind, re.I) else outline
    width = length(look, "svg:stroke-width") * (look.get("draw:stroke") != "none")
    covers = outlined(box, path, outline, width, _opacity(look, "svg:stroke-opacity"))
    if shape.get_element("draw:object | draw:object-ole | table:table") is not None:
        return [*covers, Cover(box)]
    is_blank = min(box[2] - box[0], box[3] - box[1]) >= THINNEST and is_bar(shape, look, archive)
    if (picture := shape.get_element("draw:image")) is not None:
        member = attribute(picture, "xlink:href")
        is_cut = bool(re.search("[1-9]", look.get("fo:clip", "")))
        if (opacity := _opacity(look, "draw:image-opacity")) < OPAQUE:
            covers += filled(box, outline, False, opacity)
        else:
            covers += member_covers(archive, member, box, outline, is_blank, is_cut)
    is_shaded = look.get("fo:background-color", "transparent") != "transparent"
    fill = look.get("draw:fill", "solid" if shape.tag != "draw:frame" or is_shaded else "none")
    is_open = shape.tag in (*LINES, "draw:polyline") or "fontwork" in kind
    is_open |= shape.tag == "draw:path" and "z" not in attribute(shape, "svg:d").lower()
    is_open |= fill == "hatch" and look.get("draw:fill-hatch-solid") != "true"
    if fill == "none" and is_a_frame(shape) and not _CLEARING & look.keys():
        return [*covers, Cover(box)]  # LibreOffice gives it the page's colour.
    if is_open or fill == "none":
        return covers
    clear = number(look.get("style:background-transparency", "").rstrip("%")) / 100
    opacity = min(_opacity(look, "draw:opacity"), 1 - clear)
    # A gradient of opacity may have any.
    opacity = MURKY if look.get("draw:opacity-name") else opacity
    return covers + filled(box, outline, is_blank, opacity)


def is_a_frame(shape: Element) -> bool:
    """A document's own kind of text box. A drawing's has a style for its text."""
    is_drawn = attribute(shape, "draw:text-style-name") or not attribute(shape, "text:anchor-type")
    return not is_drawn and shape.get_element("draw:text-box") is not None


def _opacity(look: Look, name: str) -> float:
    return number(look.get(name, "").rstrip("%"), 100) / 100
