"""The floating shapes of a .doc or RTF file, as the layout takes them. Lengths are in points."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.colours import any_of, in_places
from ..covers import MURKY
from ..hiding import Found, in_margin
from ..page_parts import Anchored, Block, Origin, Position, Wrap
from ..word_pages import Section, behind_the_body, paper_behind
from .shapes import Shape

#: By their numbers. The fourth, a letter or a line, is known only downwards.
ORIGINS: dict[int, Origin] = {0: "margin", 1: "page", 2: "text"}
WRAPS: dict[int, Wrap] = {1: "below", 3: "none"}
#: How far a logo may jut into the room for text, which its header then pushes away.
_JUT = 45


class Float(NamedTuple):
    shape: Shape
    box: Box
    origins: tuple[Origin, Origin]
    """As Word 97 knows them. The shape's properties may say more."""
    wrap: Wrap
    is_behind: bool
    level: float

    def anchored(self) -> Anchored:
        shape, size = self.shape, (self.box[2] - self.box[0], self.box[3] - self.box[1])
        drawn = shape.drawn((0, 0, *size))
        if shape.properties.get("fPseudoInline"):
            return Anchored(drawn, size)
        level, paper = 1 + max(self.level, 0), ""
        if not shape.has_words and any(c.opacity >= MURKY for d in drawn for c in d.covers):
            paper = shape.colour if shape.is_bar else in_places(shape.colour)
        if self.is_behind or shape.properties.get("fBehindDocument"):
            level -= 2**33
            if shape.picture_number and not paper:
                # Its colours are not looked at, so it is doubted as if it might lie in front.
                drawn = [one._replace(covers=[c.doubted() for c in one.covers]) for one in drawn]
                level = 0.5
        position = self._position(0), self._position(1)
        return Anchored(drawn, size, position, level, self.wrap, shape.is_bar, paper)

    def _position(self, axis: int) -> Position:
        own, name = self.shape.properties, "hv"[axis]
        origin = self.origins[axis]
        if f"posrel{name}" in own:
            origin = ORIGINS.get(own[f"posrel{name}"], "text" if axis else None)
        align = own.get(f"pos{name}", 0) * (not axis or origin != "text")
        if not align:
            return Position(origin, self.box[axis])
        # Inside and outside, the last two, depend on the page.
        return Position(origin, 0, (align - 1) / 2) if align <= 3 else Position(None)


class Margin(NamedTuple):
    """A header or a footer."""

    blocks: Sequence[Block]
    is_footer: bool


class Layers(NamedTuple):
    found: Found
    backdrop: str = ""
    """The paper that the shapes of the headers and footers give the body."""
    is_doubted: bool = False
    """Whether one of their pictures lies behind it."""


def with_margins(found: Found, margins: Iterable[Margin], section: Section) -> Layers:
    (page, edges), paper, is_doubted = section, "", False
    left, top, right, bottom = page.room
    inner = page._replace(room=(left, top + _JUT, right, bottom - _JUT))
    for blocks, is_footer in margins:
        found |= in_margin(blocks, page, edges, is_footer)
        paper = any_of(paper, paper_behind(blocks, page, section.top(is_footer)))
        behind = behind_the_body(blocks, inner, section.top(is_footer))
        is_doubted |= any(d.picture for one in behind if not one.backdrop for d in one.drawn)
    # Some of the shading that may lie between them and the text is not known in these formats.
    return Layers(found, in_places(paper), is_doubted)


def page_break(text: str, is_before: bool) -> float | None:
    """The share of a paragraph's text that stands before a form feed."""
    if is_before or "\f" not in text:
        return 0 if is_before else None
    return text.index("\f") / (len(text) - 1) if len(text) > 1 else 1
