"""The floating pictures and shapes of a Word document, and the text that each may lie near."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.backdrops import WHOLE, paper_of
from ...common.colours import ANY, any_of, in_places, is_sure, perhaps
from .. import fills
from ..drawings import is_bar, picture_paper
from ..lengths import POINT
from ..ooxml import YES, A, Element, Part, R, local_name
from ..reach import THINNEST, Origin, Place, least_height, within
from .styles import W
from .vml import floating, is_old_bar, level_of, place_of

#: In points: a short word, how far a header is from the paper's edge, and a footnote with its rule.
_WORD, _HEADER, _NOTE = (24, THINNEST), 36, 18
_OUTLINED = ".//*[local-name()='custGeom' or @prst[.!='rect' and .!='roundRect']]"
_ORIGINS: dict[str, Origin] = {
    "page": "page",
    "margin": "margin",
    **dict.fromkeys(("column", "paragraph", "line"), "text"),
}
_BEFORE_A_PAGE = "following-sibling::*[1]/*/*[local-name()='pageBreakBefore'][not(@*)]"
_BREAKS = f".//{W}br[@{W}type='page']", f".//{W}lastRenderedPageBreak", f"{W}pPr/{W}sectPr"


class _Float(NamedTuple):
    paper: str
    is_behind: bool
    reach: tuple[float, float] | None
    """In points above and below the top of its paragraph. None if it is placed on the page."""
    bar: Element | None = None
    """The shape, if it is one that hides any ink."""


class Scenery:
    def __init__(
        self,
        body: tuple[Part, Element],
        margins: Sequence[tuple[Part, Element]],
        colours: fills.Palette,
    ) -> None:
        part, root = body
        self._colours = colours
        self._size, self._text = _page(root)
        in_margins = [pair for margin in margins for pair in self._floats(*margin)]
        self._everywhere = any_of(
            *(
                one.paper if is_sure(one.paper) and not one.reach else in_places(one.paper)
                for _, one in in_margins
            ),
            *(_shape_paper(found, part) for found in root.iterfind(f"{W}background/*/{{*}}fill")),
        )
        self._near: defaultdict[Element, list[_Float]] = defaultdict(list)
        self._on_barred_pages: set[Element] = set()
        margins_bars = (pair for pair in in_margins if pair[1].bar is not None)
        for element, one in chain(self._floats(part, root), margins_bars):
            for block in self._reached(element, one):
                self._near[block].append(one)
            if one.bar is not None and one.reach and one.reach[1] > _end_of(_line(element)):
                self._on_barred_pages.update(self._reached(element, one._replace(reach=None)))
        self.is_empty = not (self._near or self._everywhere)

    def paper(self, run: Element, is_shaded: bool) -> str:
        """What they may do to a run. Its own shading, if it has any, lies on those behind it."""
        if self.is_empty:
            return ""
        ancestors = list(run.iterancestors())
        is_boxed = any(one.tag == f"{W}txbxContent" for one in ancestors)
        is_in_body = local_name(ancestors[-1]) == "document"
        papers = [self._everywhere] if is_in_body and not is_shaded else []
        papers += [ANY] * self.covers(run)
        for one in (one for block in ancestors for one in self._near.get(block, ())):
            if (one.is_behind or is_boxed) and not is_shaded:
                papers.append(one.paper if one.reach else in_places(one.paper))
        return perhaps(any_of(*papers))

    def covers(self, content: Element) -> bool:
        """Whether a bar may lie on a run or a picture."""
        near = (one for block in content.iterancestors() for one in self._near.get(block, ()))
        if not (bars := [one.bar for one in near if one.bar is not None]):
            return False
        if (shape := floating(content)) is None:
            return True
        return any(
            self._place(bar).may_cover(self._place(shape), self._text, _line(bar) is _line(shape))
            for bar in bars
            if level_of(bar) > level_of(shape)
        )

    def covers_notes_of(self, run: Element) -> bool:
        """Whether a bar may lie at the foot of its page. No shape can hang on a footnote."""
        return not self._on_barred_pages.isdisjoint(run.iterancestors())

    def _place(self, shape: Element) -> Place:
        if (extent := shape.find("{*}extent")) is None:
            return place_of(shape)
        width, height = (float(extent.get(side, 0)) / POINT for side in ("cx", "cy"))
        (across, x), (down, y) = (
            _position(shape, *one) for one in zip("HV", self._size, strict=True)
        )
        return Place((x, y, x + width, y + height), _ORIGINS.get(across), _ORIGINS.get(down))

    def _floats(self, part: Part, root: Element) -> Iterator[tuple[Element, _Float]]:
        kind = local_name(root)
        for anchor in root.iter("{*}anchor"):
            if _is_bar(anchor, part) and (bar := self._bar(anchor, kind)):
                yield anchor, bar
            if (one := self._anchored(anchor, part, kind)) and one.paper:
                yield anchor, one
        for shape in root.iterfind(f".//{W}pict/*"):
            if is_old_bar(shape) and (bar := self._bar(shape, kind)):
                yield shape, bar
        for picture in root.iterfind(f".//{W}pict/*/{{*}}imagedata"):
            shape = next(picture.iterancestors())
            # A watermark's gain makes it pale.
            if "z-index:-" in shape.get("style", "") and not picture.get("gain"):
                yield shape, _Float(_shape_paper(picture, part), True, None)

    def _bar(self, shape: Element, kind: str) -> _Float | None:
        place = self._place(shape)
        reach = place.is_thick and place.reach(self._text, kind != "document")
        return _Float("", False, reach, shape) if reach else None

    def _anchored(self, anchor: Element, part: Part, kind: str) -> _Float | None:
        extent = anchor.find("{*}extent")
        if extent is None or anchor.find("{*}wrapNone") is None:  # Else text flows round it.
            return None
        width, height = (float(extent.get(side, 0)) / POINT for side in ("cx", "cy"))
        if min(width, height) < THINNEST or anchor.find(f".//{W}t") is not None:
            return None
        across, x = _position(anchor, "H", self._size[0])
        down, y = _position(anchor, "V", self._size[1])
        left, top, right, bottom = self._text
        own = {"hdr": _HEADER, "ftr": bottom}.get(kind)
        x0 = {"page": 0, "margin": left, "column": left}.get(across)
        y0 = {"page": 0, "margin": top, "paragraph": own, "line": own}.get(down)
        xs = (0, 1) if x0 is None else ((left - x0 - x) / width, (right - x0 - x) / width)
        ys = (0, 1) if y0 is None else ((top - y0 - y) / height, (bottom - y0 - y) / height)
        if min(xs[1], ys[1]) <= 0 or max(xs[0], ys[0]) >= 1:
            return None
        if (blip := anchor.find(f".//{A}blip")) is not None:
            word = _WORD[0] / width, _WORD[1] / height
            stored = part.linked(blip.get(f"{R}embed"))
            paper = picture_paper(blip, stored, (xs[0], ys[0], xs[1], ys[1]), word)
        else:
            paper = fills.of_shape(anchor.find("*/*/{*}wsp"), self._colours)
        is_behind = kind != "document" or anchor.get("behindDoc") in YES
        paper = in_places(paper) if anchor.xpath(_OUTLINED) else paper
        is_whole_page = width > right - left - 1 and height > bottom - top - 1
        if kind != "document":
            return _Float(paper, is_behind, None if is_whole_page else (0, 0))
        if is_whole_page:
            return _Float(paper, is_behind, (self._size[1], self._size[1]))
        return _Float(paper, is_behind, (-y, y + height) if down in ("paragraph", "line") else None)

    def _reached(self, element: Element, one: _Float) -> Iterator[Element]:
        own = _line(element)
        yield own
        above, below = one.reach or (self._size[1], self._size[1])
        yield from within(above, _neighbours(own, preceding=True), _height)
        yield from within(below - _own_height(own, element), _neighbours(own), _height)


def _line(shape: Element) -> Element:
    """The paragraph or row of the flow that it hangs on."""
    return [shape, *shape.iterancestors(f"{W}p", f"{W}tr")][-1]


def _neighbours(block: Element, preceding: bool = False) -> Iterator[Element]:
    """The paragraphs and rows on one side of it, the nearest first."""
    for level in chain([block], block.iterancestors()):
        for sibling in level.itersiblings("*", preceding=preceding):
            yield from _lines(sibling, preceding)


def _lines(block: Element, is_reversed: bool) -> Iterator[Element]:
    if block.tag in (f"{W}p", f"{W}tr"):
        yield block
    else:
        for child in block.iterchildren("*", reversed=is_reversed):
            yield from _lines(child, is_reversed)


def _height(block: Element) -> float:
    if any(block.find(path) is not None for path in _BREAKS) or block.xpath(_BEFORE_A_PAGE):
        return math.inf
    return least_height(_letters(block))


def _end_of(block: Element) -> float:
    """How far below its top a bar must reach to lie on a footnote under it."""
    return least_height(_letters(block)) + _NOTE


def _letters(block: Element) -> int:
    return sum(len(text.text or "") for text in block.iterfind(f"{W}r/{W}t"))


def _own_height(block: Element, shape: Element) -> float:
    """Of the block that a shape hangs on. A page may have begun before the shape."""
    if block.tag != f"{W}p":  # The shape may hang on its last line.
        return least_height(0)
    run = next(one for one in shape.iterancestors() if one.getparent() is block)
    earlier = [run, *run.itersiblings(preceding=True)]
    return least_height(0) if math.inf in map(_height, earlier) else _height(block)


def _is_bar(anchor: Element, part: Part) -> bool:
    """In front of text that does not flow round it."""
    drawn = anchor.find("*/{*}graphicData/*")
    is_in_front = anchor.get("behindDoc") not in YES and anchor.find("{*}wrapNone") is not None
    return is_in_front and drawn is not None and is_bar(drawn, part)


def _position(anchor: Element, axis: str, page: float) -> tuple[str, float]:
    """What it is measured from, and how far in points. An alignment is from nothing."""
    if (position := anchor.find(f"{{*}}position{axis}")) is None:
        return "", 0
    origin, share = position.get("relativeFrom", ""), position.findtext(f"{{*}}pctPos{axis}Offset")
    if share and share.isdecimal() and origin == "page":
        return origin, page * int(share) / 100_000
    offset = position.findtext("{*}posOffset")
    return ("", 0) if offset is None else (origin, float(offset or 0) / POINT)


def _page(root: Element) -> tuple[tuple[float, float], Box]:
    """In points: the largest paper of any section, and the widest room for text on it."""

    def points(name: str, side: str, default: float) -> list[float]:
        given = (one.get(f"{W}{side}", "") for one in root.iterfind(f".//{W}sectPr/{W}{name}"))
        return [int(twips) / 20 for twips in given if twips.isdecimal()] or [default]

    width, height = max(points("pgSz", "w", 612)), max(points("pgSz", "h", 842))
    left, top, right, bottom = (
        min(points("pgMar", side, 0)) for side in ("left", "top", "right", "bottom")
    )
    return (width, height), (left, top, width - right, height - bottom)


def _shape_paper(link: Element, part: Part) -> str:
    """Of a picture in one of Word's older shapes."""
    stored = part.linked(link.get(f"{R}id"))
    return paper_of(part.archive, stored.uri.membername, WHOLE) if stored else ""
