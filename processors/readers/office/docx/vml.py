"""Word's older shapes, which a document in compatibility mode still draws."""

import re
from itertools import compress

from ...common.colours import blends
from ..lengths import points
from ..ooxml import YES, Element, local_name
from ..reach import Origin, Place
from .styles import W

_ORIGINS: dict[str, Origin] = {"page": "page", "margin": "margin", "text": "text", "line": "text"}
_TEXT_BOX = "#_x0000_t202"
_UNDER_OR_BESIDE = "*[local-name()='wrap'][@type!='none'] | *[local-name()='fill'][@opacity]"


def is_old_bar(shape: Element) -> bool:
    """Whether it is a bar in front of text that does not flow round it."""
    style = _style(shape)
    is_box = local_name(shape) in ("rect", "roundrect", "oval") or shape.get("type") == _TEXT_BOX
    if not is_box or shape.get("filled") in ("f", "false") or shape.xpath(_UNDER_OR_BESIDE):
        return False
    if style.get("position") != "absolute" or style.get("visibility") == "hidden":
        return False
    is_black = blends("black", shape.get("fillcolor", "").partition(" ")[0])
    return level_of(shape) >= 0 and (is_black or shape.find(f".//{W}t") is None)


def place_of(shape: Element) -> Place:
    style = _style(shape)
    x, y, width, height = (
        points(style.get(name, "0")) for name in ("margin-left", "margin-top", "width", "height")
    )
    box = x, y, x + width, y + height
    return Place(box, _origin(style, "horizontal"), _origin(style, "vertical"))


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
