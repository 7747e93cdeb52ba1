"""Word's older shapes, which a document in compatibility mode still draws."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import compress

from .....schemas.evidence import Box
from ...common.colours import blends
from ..covers import Cover, bounds, corners_of, filled, part_of, share_of, stroked, turned
from ..lengths import number, points
from ..ooxml import YES, Element, Part, R, local_name
from ..opacity import picture_covers
from ..reach import Origin, Place
from ..typeset import Anchored, Block, Drawn, Position
from .styles import W

_ORIGINS: dict[str, Origin] = {"page": "page", "margin": "margin", "text": "text", "line": "text"}
_TEXT_BOX = "#_x0000_t202"
_CONNECTOR = "#_x0000_t32"
_KINDS = "shape", "rect", "roundrect", "oval", "line", "polyline", "curve", "image", "group"
_ALIGNED = {"left": 0, "top": 0, "center": 0.5, "middle": 0.5, "right": 1, "bottom": 1}
_OFF = "f", "false"
_WRAPPED = "*[local-name()='wrap'][@type!='none']"
_TRANSLUCENT = "*[local-name()='fill'][@opacity]"


def is_old_bar(shape: Element) -> bool:
    """Whether it is a bar in front of text that does not flow round it."""
    style = _style(shape)
    is_box = local_name(shape) in ("rect", "roundrect", "oval") or shape.get("type") == _TEXT_BOX
    if not is_box or shape.get("filled") in _OFF or shape.xpath(f"{_WRAPPED} | {_TRANSLUCENT}"):
        return False
    if style.get("position") != "absolute" or style.get("visibility") == "hidden":
        return False
    is_black = blends("black", shape.get("fillcolor", "").partition(" ")[0])
    return level_of(shape) >= 0 and (is_black or shape.find(f".//{W}t") is None)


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
    return Anchored(drawn, size, position, level + (level >= 0), wrap)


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
    picture = shape.find(f"{{*}}imagedata[@{R}id]")
    degrees, middle = number(style.get("rotation")), part_of(box, (0.5, 0.5, 0, 0))[:2]
    covers = [turned(one, degrees, middle) for one in _covers(shape, box, picture, part)]
    blocks = [one for text in shape.iterfind(f"*/{W}txbxContent") for one in boxed_text(text)]
    inside = box[0] + 7.2, box[1] + 3.6, box[2] - 7.2, box[3] - 3.6
    align = _ALIGNED.get(style.get("v-text-anchor", ""), 0)
    is_upright = not (degrees or "flip" in style)
    yield Drawn(inside if blocks else box, covers, blocks, align, picture, is_upright)


def _covers(shape: Element, box: Box, picture: Element | None, part: Part) -> list[Cover]:
    name = local_name(shape)
    if picture is not None:
        stored = part.linked(picture.get(f"{R}id"))
        member, is_cut = stored.uri.membername if stored else "", "crop" in str(picture.keys())
        return picture_covers(part.archive, member, box, "rectangle", False, is_cut)
    width = points(shape.get("strokeweight", "0")) * (shape.get("stroked") not in _OFF)
    is_box = name in ("rect", "roundrect") or shape.get("type") == _TEXT_BOX
    if name == "line" or shape.get("type") == _CONNECTOR:
        strokes = [*stroked([box[:2], box[2:]], width)]
        return strokes if len(strokes) < 2 else [Cover(box)]
    edges = [one._replace(is_sure=is_box) for one in stroked(corners_of(box), width)]
    if (
        shape.get("filled") in _OFF
        or shape.xpath(_TRANSLUCENT)
        or shape.find("{*}textpath") is not None
    ):
        return edges + [Cover(box)] * (bool(edges) and not is_box)
    return edges + filled(
        box, "rectangle" if is_box else "oval" if name == "oval" else "other", False
    )


def _box(shape: Element, length: Callable[[str], float]) -> Box:
    """A line's is that of its points."""
    if ends := shape.get("points") or ",".join(filter(None, map(shape.get, ("from", "to")))):
        lengths = list(map(length, re.split("[ ,]+", ends.strip())))
        return bounds(list(zip(lengths[::2], lengths[1::2], strict=False)) or [(0, 0)])
    style = _style(shape)
    x, y = (sum(length(style.get(n, "0")) for n in (s, f"margin-{s}")) for s in ("left", "top"))
    return x, y, x + length(style.get("width", "0")), y + length(style.get("height", "0"))


def place_of(shape: Element) -> Place:
    style = _style(shape)
    return Place(_box(shape, points), _origin(style, "horizontal"), _origin(style, "vertical"))


def _origin(style: dict[str, str], axis: str) -> Origin:
    is_aligned = style.get(f"mso-position-{axis}", "absolute") != "absolute"
    return None if is_aligned else _ORIGINS.get(style.get(f"mso-position-{axis}-relative", "text"))


def floating(element: Element) -> Element | None:
    """The floating shape, new or old, that it is or is in."""
    shapes = [element, *element.iterancestors()]
    is_floating = (
        s.get("relativeHeight") or _style(s).get("position") == "absolute" for s in shapes
    )
    return next(reversed(list(compress(shapes, is_floating))), None)


def level_of(shape: Element) -> int:
    """A higher one lies on top. One behind the text is at -1."""
    level = shape.get("relativeHeight") or _style(shape).get("z-index", "0")
    return int(level) if level.isdecimal() and shape.get("behindDoc") not in YES else -1


def _style(shape: Element) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+)\s*:\s*([^;]*)", shape.get("style", "")))
