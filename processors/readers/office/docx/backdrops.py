"""The colour behind a Word document's text. It is empty for a picture or a pattern."""

import re
from bisect import bisect_left
from functools import cached_property

from ...common.colours import WHITE, any_of, perhaps
from .. import fills
from ..drawings import is_small
from ..ooxml import Element, Part, local_name
from .styles import W
from .vml import stored_paper

#: A picture that is anchored within this many paragraphs of a text box may share its page.
_NEARBY = 40
#: In Office's units: two points, and the long side of A3 paper.
_SLIVER, _PAPER = 25_400, 15_120_000
_SHAPES = ("wsp", "shape", "rect", "roundrect", "oval")
_OFF = ("f", "false")


class Backdrops:
    def __init__(
        self, main: Part, root: Element, margins: dict[Element, str], colours: fills.Palette
    ) -> None:
        """Each of the `margins` comes with the paper that its shapes give the body."""
        self._root, self._colours = root, colours
        self.page = _page_colour(root, list(margins))
        pictures = root.iterfind(f"{W}background/*/{{*}}fill")
        self._everywhere = any_of(*margins.values(), *(stored_paper(p, main) for p in pictures))

    def floating(self, run: Element, near: str) -> str:
        """The paper of all the shapes behind a run, given that of those `near` its paragraph."""
        is_in_body = self._everywhere and run.getroottree().getroot() is self._root
        return perhaps(any_of(self._everywhere if is_in_body else "", near))

    def of_box(self, content: Element) -> tuple[str, bool]:
        """A text box's paper, and whether that is its own fill."""
        shape = next((one for one in content.iterancestors() if local_name(one) in _SHAPES), None)
        if shape is None:
            return perhaps(self.page), False
        if local_name(shape) == "wsp":
            if fills.paints(shape):
                return fills.fill(shape.findall("{*}spPr"), self._colours, ""), True
        elif shape.get("filled") not in _OFF:
            is_plain = not any({"type", "opacity"} & {*f.keys()} for f in shape.iterfind("{*}fill"))
            return shape.get("fillcolor", "white").partition(" ")[0] if is_plain else "", True
        return self.page if self._is_alone(shape) else perhaps(self.page), False

    def _is_alone(self, shape: Element) -> bool:
        place = self._place(shape)
        after = bisect_left(self._painted, place - _NEARBY) if place is not None else 0
        return place is not None and all(
            other > place + _NEARBY for other in self._painted[after : after + 1]
        )

    @cached_property
    def _places(self) -> dict[Element, int]:
        return {block: place for place, block in enumerate(self._root.iterfind(f"{W}body/*"))}

    def _place(self, element: Element) -> int | None:
        return next((self._places[e] for e in element.iterancestors() if e in self._places), None)

    @cached_property
    def _painted(self) -> list[int]:
        """The places of all that could lie behind a clear text box."""
        names = ("pic", "chart", "relIds", "shd", "tblStyle", *_SHAPES)
        found = (one for one in self._root.iter(*(f"{{*}}{n}" for n in names)) if _paints(one))
        return sorted(place for one in found if (place := self._place(one)) is not None)


def is_out_of_sight(drawing: Element) -> bool:
    """Whether a floating shape is hidden, too thin to show anything, or far off the page."""
    if local_name(drawing) in _SHAPES:
        return re.search(r"visibility: ?hidden", drawing.get("style", "")) is not None
    if (extent := drawing.find("{*}extent")) is None:
        return False
    offsets = (abs(float(offset.text or 0)) for offset in drawing.iterfind("*/{*}posOffset"))
    sides = [float(extent.get(side, _SLIVER)) for side in ("cx", "cy")]
    is_thin = min(sides) < _SLIVER and drawing.find(".//{*}spAutoFit") is None
    has_box = drawing.find(f".//{W}txbxContent") is not None
    return has_box and (is_thin or any(offset > _PAPER + max(sides) for offset in offsets))


def _paints(element: Element) -> bool:
    match local_name(element):
        case "wsp":
            return fills.paints(element)
        case "shd":
            return element.get(f"{W}fill", "auto") not in ("auto", "FFFFFF")
        case _:
            return element.get("filled") not in _OFF or element.find("{*}imagedata") is not None


def _page_colour(body: Element, margins: list[Element]) -> str:
    """In doubt when a picture or a shape could lie behind the text."""
    colour = WHITE
    if (background := body.find(f"{W}background")) is not None:
        colour = "" if len(background) else f"#{background.get(f'{W}color')}"
    for root in (body, *margins):
        for anchor in root.iter("{*}anchor"):
            is_behind = root is not body or anchor.get("behindDoc") in ("1", "true")
            is_clear = any(not _paints(one) for one in anchor.iterfind("*/*/{*}wsp"))
            if is_behind and not is_clear and not is_small(anchor.find("{*}extent")):
                return perhaps(colour)
        for shape in root.iterfind(f".//{W}pict/*"):
            if "z-index:-" in shape.get("style", "") or root is not body:
                return perhaps(colour)
    return colour
