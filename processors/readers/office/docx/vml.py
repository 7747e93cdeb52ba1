"""Word's older shapes, which a document in compatibility mode still draws."""

import math
import re
from collections.abc import Callable, Iterator

from .....schemas.evidence import Box
from ...common.backdrops import paper_of
from ...common.colours import in_places
from ..covers import (
    OPAQUE,
    Cover,
    Outline,
    bounds,
    counts_as_bar,
    filled,
    outlined,
    part_of,
    share_of,
)
from ..lengths import number, points
from ..ooxml import Element, Part, R, local_name
from ..opacity import member_covers
from ..page_parts import Anchored, Block, Drawn, Origin, Position, rotated
from .styles import W

_ORIGINS: dict[str, Origin] = {"page": "page", "margin": "margin", "text": "text", "line": "text"}
_TEXT_BOX = "#_x0000_t202"
_CONNECTOR = "#_x0000_t32"
_KINDS = "shape", "rect", "roundrect", "oval", "line", "polyline", "curve", "image", "group"
_ALIGNED = {"left": 0, "top": 0, "center": 0.5, "middle": 0.5, "right": 1, "bottom": 1}
_OFF = "f", "false"
_WRAPPED = "*[local-name()='wrap'][@type!='none']"
_SIDEWAYS = "*[contains(@style, 'layout-flow:vertical')]"
_GROWING = "*[contains(@style, 'mso-fit-shape-to-text:t') or contains(@style, 'mso-next-textbox')]"


def _is_bar(shape: Element, part: Part) -> bool:
    is_blank, paper = shape.find(f".//{W}t") is None, None
    if (picture := next(filter(is_picture, shape), None)) is not None:
        stored = part.linked(picture.get(f"{R}id"))
        paper = paper_of(part.archive, stored.uri.membername) if stored and is_blank else ""
    opacity = _opacity(shape) * (shape.get("filled") not in _OFF)
    colour = shape.get("fillcolor", "").partition(" ")[0]
    return counts_as_bar(_outline(shape), opacity, colour, is_blank, paper)


def is_picture(element: Element) -> bool:
    """Whether it links one that its shape is, or is filled with. A pattern's is only a stencil."""
    if not element.get(f"{R}id"):
        return False
    if local_name(element) != "fill":
        return local_name(element) == "imagedata"
    is_off = element.get("on") in _OFF or element.xpath("../@filled[. = 'f' or . = 'false']")
    return element.get("type") in ("frame", "tile") and not is_off


def old_backdrop(shape: Element, part: Part) -> str:
    """The paper of a picture behind the text. A watermark's gain makes it pale."""
    pictures = filter(is_picture, shape) if "z-index:-" in shape.get("style", "") else []
    return next((stored_paper(one, part) for one in pictures if not one.get("gain")), "")


def stored_paper(link: Element, part: Part) -> str:
    stored = part.linked(link.get(f"{R}id"))
    return in_places(paper_of(part.archive, stored.uri.membername)) if stored else ""


def old_shape(
    shape: Element, part: Part, boxed_text: Callable[[Element], list[Block]]
) -> Anchored | None:
    if local_name(shape) not in _KINDS:
        return None
    style, (x, y, right, bottom) = _style(shape), _box(shape, points)
    if not math.isfinite(x + y + right + bottom):
        return None
    size = right - x, bottom - y
    drawn = list(_drawn(shape, (0, 0, *size), part, boxed_text))
    if style.get("position") != "absolute":
        return Anchored(drawn, size)
    level = number(style.get("z-index"))
    wrap = "around" if shape.xpath(_WRAPPED) else "none"
    position = _position(style, "horizontal", x), _position(style, "vertical", y)
    is_bar, backdrop = bool(drawn) and _is_bar(shape, part), old_backdrop(shape, part)
    return Anchored(drawn, size, position, level + (level >= 0), wrap, is_bar, backdrop)


def _position(style: dict[str, str], axis: str, offset: float) -> Position:
    origin = _ORIGINS.get(style.get(f"mso-position-{axis}-relative", "text"))
    align = _ALIGNED.get(style.get(f"mso-position-{axis}", ""))
    return Position(origin, offset) if align is None else Position(origin, 0, align)


def _drawn(
    shape: Element, box: Box, part: Part, boxed_text: Callable[[Element], list[Block]]
) -> Iterator[Drawn]:
    style, name = _style(shape), local_name(shape)
    if style.get("visibility") == "hidden":
        return
    if name == "group":
        x, y = map(number, shape.get("coordorigin", "").partition(",")[::2])
        width, height = map(number, shape.get("coordsize", "1000,1000").partition(",")[::2])
        for one in (one for one in shape if local_name(one) in _KINDS):
            share = share_of((x, y, x + width, y + height), _box(one, number))
            yield from _drawn(one, part_of(box, share), part, boxed_text)
        return
    picture = next(filter(is_picture, shape), None)
    blocks = [one for text in shape.iterfind(f"*/{W}txbxContent") for one in boxed_text(text)]
    insets = "".join(shape.xpath("*[local-name()='textbox']/@inset")).split(",") + [""] * 4
    left, top, right, bottom = (
        usual if math.isnan(given := points(inset)) else given
        for inset, usual in zip(insets, (7.2, 3.6) * 2, strict=False)
    )
    inside = box[0] + left, box[1] + top, box[2] - right, box[3] - bottom
    one = Drawn(
        inside if blocks else box,
        _covers(shape, box, picture, part),
        blocks,
        _ALIGNED.get(style.get("v-text-anchor", ""), 0),
        picture,
        "flip" not in style,
        is_fixed=not (shape.xpath(_GROWING) or style.get("mso-wrap-style") == "none"),
    )
    one = one.on_its_side() if shape.xpath(_SIDEWAYS) else one
    yield rotated(one, number(style.get("rotation")), box)


def _covers(shape: Element, box: Box, picture: Element | None, part: Part) -> list[Cover]:
    if picture is not None:
        stored = part.linked(picture.get(f"{R}id"))
        member, is_cut = stored.uri.membername if stored else "", "crop" in str(picture.keys())
        if local_name(picture) == "imagedata":
            return member_covers(part.archive, member, box, "rectangle", False, is_cut)
        if _opacity(shape) >= OPAQUE:
            return member_covers(part.archive, member, box, _outline(shape), False, is_cut)
    width = points(shape.get("strokeweight", "0")) * (shape.get("stroked") not in _OFF)
    if local_name(shape) == "line" or shape.get("type") == _CONNECTOR:
        # Which way it slants is not worked out.
        slants = [box[:2], box[2:]], [(box[0], box[3]), (box[2], box[1])]
        first, second = (outlined(box, path, "other", width) for path in slants)
        return first if len(first) < 2 else [one.doubted() for one in first + second]
    edges = outlined(box, [], _outline(shape), width)
    if shape.get("filled") in _OFF or shape.find("{*}textpath") is not None:
        return edges
    return edges + filled(box, _outline(shape), False, _opacity(shape))


def _outline(shape: Element) -> Outline:
    if local_name(shape) in ("rect", "roundrect") or shape.get("type") == _TEXT_BOX:
        return "rectangle"
    return "oval" if local_name(shape) == "oval" else "other"


def _opacity(shape: Element) -> float:
    return fraction("".join(shape.xpath("*[local-name()='fill']/@opacity")), 1)


def fraction(written: str, usual: float = 0) -> float:
    """As it is, in hundredths or in 65,536ths."""
    return number(written.rstrip("f%"), usual) / {"f": 2**16, "%": 100}.get(written[-1:], 1)


def _box(shape: Element, length: Callable[[str], float]) -> Box:
    """A line's is that of its points."""
    if ends := shape.get("points") or ",".join(filter(None, map(shape.get, ("from", "to")))):
        lengths = list(map(length, re.split("[ ,]+", ends.strip())))
        return bounds(list(zip(lengths[::2], lengths[1::2], strict=False)) or [(0, 0)])
    style = _style(shape)
    x, y = (sum(length(style.get(n, "0")) for n in (s, f"margin-{s}")) for s in ("left", "top"))
    return x, y, x + length(style.get("width", "0")), y + length(style.get("height", "0"))


def _style(shape: Element) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+)\s*:\s*([^;]*)", shape.get("style", "")))
