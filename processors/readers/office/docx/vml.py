"""Word's older shapes, which a document in compatibility mode still draws."""

import re

from ...common.colours import blends
from ..lengths import points
from ..ooxml import YES, Element, local_name
from ..reach import Origin, Place
from .styles import W

_ORIGINS: dict[str, Origin] = {"page": "page", "margin": "margin", "text": "text", "line": "text"}
_TEXT_BOX = "#_x0000_t202"
_UNDER_OR_BESIDE = "*[local-name()='wrap'][@type!='none'] | *[local-name()='fill'][@opacity]"


def bar_place(shape: Element) -> Place | None:
    """None unless it is a bar in front of text that does not flow round it."""
    style = _style(shape)
    is_box = local_name(shape) in ("rect", "roundrect", "oval") or shape.get("type") == _TEXT_BOX
    if not is_box or shape.get("filled") in ("f", "false") or shape.xpath(_UNDER_OR_BESIDE):
        return None
    if style.get("position") != "absolute" or style.get("visibility") == "hidden":
        return None
    is_black = blends("black", shape.get("fillcolor", "").partition(" ")[0])
    if level_of(shape) < 0 or (shape.find(f".//{W}t") is not None and not is_black):
        return None
    x, y, width, height = (
        points(style.get(name, "0")) for name in ("margin-left", "margin-top", "width", "height")
    )
    box = x, y, x + width, y + height
    return Place(box, _origin(style, "horizontal"), _origin(style, "vertical"))


def _origin(style: dict[str, str], axis: str) -> Origin:
    is_aligned = style.get(f"mso-position-{axis}", "absolute") != "absolute"
    return None if is_aligned else _ORIGINS.get(style.get(f"mso-position-{axis}-relative", "text"))


def level_of(element: Element) -> int:
    """That of the floating shape, new or old, that it is or is in. The text itself is at -1."""
    for shape in element, *element.iterancestors():
        style = _style(shape)
        if shape.get("relativeHeight") or style.get("position") == "absolute":
            level = shape.get("relativeHeight") or style.get("z-index", "0")
            is_in_front = level.isdecimal() and shape.get("behindDoc") not in YES
            return int(level) if is_in_front else -1
    return -1


def _style(shape: Element) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+)\s*:\s*([^;]*)", shape.get("style", "")))
