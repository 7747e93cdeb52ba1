"""How far a floating shape may reach in flowing text. Lengths are in points.

Nothing is laid out. Lines are taken to be low and long, so that no shape reaches further in Word.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ....schemas.evidence import Box
from ..common.colours import in_places
from .covers import OPAQUE, TALLEST, THINNEST, overlap
from .typeset import Anchored, Block, Page, Paragraph, Row, corner, page_break, paragraphs

#: A low line, how far a shape may jut into one that can still be read, and a footnote's room.
_LINE, _JUT, _NOTE = 10, 4, 18
_LETTERS_A_LINE = 130
#: No page holds more paragraphs and rows.
PAGEFUL = 100
#: So many are set at once.
_MOST = 50 * PAGEFUL


class Place(NamedTuple):
    box: Box
    """From the paper's corner, but downwards from its paragraph's top if it `moves`."""
    moves: bool
    is_known: tuple[bool, bool]
    """Across and down."""

    @staticmethod
    def of(shape: Anchored, page: Page) -> "Place":
        assert shape.position
        across, down = shape.position
        x, y = corner(shape, shape.position, page, (page.room[0], 0, page.room[2], 0))
        # What it is aligned in may be a cell or a column.
        is_aligned = across.origin == "text" and across.align > 0
        is_known = bool(across.origin) and not is_aligned, bool(down.origin)
        return Place((x, y, x + shape.size[0], y + shape.size[1]), down.origin == "text", is_known)

    def reach(self, room: Box, is_margin: bool) -> tuple[float, float] | None:
        """Above and below the top of its paragraph. None if it is outside the `room` for text."""
        left, top, right, bottom = self.box
        if self.is_known[0] and (right <= room[0] or left >= room[2]):
            return None
        if self.moves:
            return -top, bottom
        if is_margin:
            return 0, bottom - top
        if not self.is_known[1]:
            return room[3] - room[1], room[3] - room[1]
        # Its paragraph may stand anywhere on the page.
        above, below = room[3] - top, bottom - room[1]
        return (above, below) if min(above, below) > 0 else None

    def is_apart(self, other: "Place", share_a_paragraph: bool) -> bool:
        """Whether another floating shape is known to lie beside, above or below it."""
        return any(
            min(self.box[axis + 2], other.box[axis + 2]) - max(self.box[axis], other.box[axis])
            <= _JUT
            for axis, is_known in enumerate(self._compares(other, share_a_paragraph))
            if is_known
        )

    def may_cover(self, other: "Place", share_a_paragraph: bool) -> bool:
        """Of another floating shape. A panel must be known to lie on it, and a bar only may."""
        is_known = all(self._compares(other, share_a_paragraph))
        is_low = self.box[3] - self.box[1] < TALLEST
        return (is_known or is_low) and not self.is_apart(other, share_a_paragraph)

    def _compares(self, other: "Place", share_a_paragraph: bool) -> tuple[bool, bool]:
        across, down = (a and b for a, b in zip(self.is_known, other.is_known, strict=True))
        return across, down and self.moves == other.moves and (share_a_paragraph or not self.moves)


def near_shapes(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The runs of a body's blocks in which any text could be hidden. Each begins with a page."""
    held: list[Block] = []
    last = None
    for block in blocks:
        held.append(block)
        last = len(held) if _may_hide(block) else last
        is_past = last is None or len(held) - last >= 2 * PAGEFUL
        if len(held) > (2 * PAGEFUL if is_past else _MOST):
            yield from [held] * (last is not None)
            page = next(one for one in reversed(held[:-PAGEFUL]) if isinstance(one, Page))
            held = [page._replace(is_lost=True), *held[-PAGEFUL:]]
            last = None if is_past else len(held)
    yield from [held] * (last is not None)


def _may_hide(block: Block) -> bool:
    if isinstance(block, Row):
        return block.is_fixed or any(_may_hide(b) for cell in block.cells for b in cell.blocks)
    return isinstance(block, Paragraph) and any(
        shape.position or len(shape.drawn) > 1 or any(one.blocks for one in shape.drawn)
        for shape in block.shapes
    )


def barred(blocks: Sequence[Block], is_margin: bool) -> Iterator[Hashable]:
    """The keys of all that a bar may lie on. The blocks begin with a page."""
    for own, bar, page in _floating(blocks):
        if not (bar.is_bar and bar.level > 0 and min(bar.size) >= THINNEST):
            continue
        if not (reach := (place := Place.of(bar, page)).reach(page.room, is_margin)):
            continue
        for number in _reached(blocks, own, *reach):
            for key, shape in _contents([blocks[number]]):
                is_lower = shape and shape.level < bar.level
                if not shape or (
                    is_lower and place.may_cover(Place.of(shape, page), number == own)
                ):
                    yield key
        if reach[1] > _least_height(blocks[own]) + _NOTE:
            on_page = (blocks[n] for n in _reached(blocks, own, page.paper[3], page.paper[3]))
            yield from (key for one in paragraphs(on_page) for key, _ in _contents(one.notes))


def backed(blocks: Sequence[Block], is_margin: bool) -> Iterator[tuple[Hashable, str]]:
    """The keys of all that may lie on a shape with a backdrop, each with that paper."""
    for own, shape, page in _floating(blocks):
        if not shape.backdrop:
            continue
        if not (reach := (place := Place.of(shape, page)).reach(page.room, is_margin)):
            continue
        is_placed = place.moves or fills(shape, page)
        paper = shape.backdrop if is_placed else in_places(shape.backdrop)
        if not (place.moves or is_margin) or fills(shape, page):
            reach = page.paper[3], page.paper[3]
        for number in _reached(blocks, own, *reach):
            for key, holder in _contents([blocks[number]]):
                if not holder:
                    yield from [(key, paper)] * (shape.level < 0)
                elif holder is not shape and not _is_opaque(holder):
                    is_apart = place.is_apart(Place.of(holder, page), number == own)
                    yield from [(key, paper)] * (not is_apart)


def _is_opaque(shape: Anchored) -> bool:
    """Whether all its words lie on a fill of its own."""
    solid = [c.box for one in shape.drawn for c in one.covers if c.is_sure and c.opacity >= OPAQUE]
    worded = (one.box for one in shape.drawn if one.blocks)
    return all(any(overlap(box, fill) == box for fill in solid) for box in worded)


def fills(shape: Anchored, page: Page) -> bool:
    """Whether it is as large as the room for text."""
    return all(shape.size[n] > page.room[n + 2] - page.room[n] - 1 for n in (0, 1))


def _floating(blocks: Sequence[Block]) -> Iterator[tuple[int, Anchored, Page]]:
    """The shapes that text does not flow round, each with its block's number."""
    page = blocks[0]
    for number, block in enumerate(blocks):
        page = block if isinstance(block, Page) else page
        assert isinstance(page, Page)
        for shape in (shape for one in paragraphs([block]) for shape in one.shapes):
            if shape.position and shape.wrap == "none":
                yield number, shape, page


def _contents(
    blocks: Iterable[Block], holder: Anchored | None = None
) -> Iterator[tuple[Hashable, Anchored | None]]:
    """The keys of paragraphs and pictures, each with the floating shape that it is in."""
    for paragraph in paragraphs(blocks):
        yield paragraph.key, holder
        for shape in paragraph.shapes:
            own = holder or (shape if shape.position else None)
            for one in shape.drawn:
                yield from [(one.picture, own)] * (one.picture is not None)
                yield from _contents(one.blocks, own)


def _reached(blocks: Sequence[Block], own: int, above: float, below: float) -> Iterator[int]:
    """The numbers of the blocks around the shape's `own`, as far as its page is known to go."""
    yield own
    share = page_break([blocks[own]])
    for number in range(own)[::-1] if share != 0 else ():
        if above <= _JUT or _begins_a_page(blocks[number]):
            break
        yield number
        above -= _least_height(blocks[number])
        if page_break([blocks[number]]) is not None:
            break
    below -= _least_height(blocks[own]) if share is None else _LINE
    for number in range(own + 1, len(blocks)) if share != 1 else ():
        share = page_break([blocks[number]])
        if below <= _JUT or _begins_a_page(blocks[number]) or share == 0:
            break
        yield number
        below -= _least_height(blocks[number])
        if share is not None:
            break


def _begins_a_page(block: Block) -> bool:
    return isinstance(block, Page) and not block.is_continuous


def _least_height(block: Block) -> float:
    if isinstance(block, Paragraph):
        return _LINE * (1 + len(block.text) // _LETTERS_A_LINE) * (block.size > 0)
    return _LINE * isinstance(block, Row)
