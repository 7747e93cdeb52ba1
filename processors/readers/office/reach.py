"""How far a floating shape may reach in flowing text. Lengths are in points.

Nothing is laid out. Lines are taken to be low and long, so that no shape reaches further in Word.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, compress, groupby
from typing import TYPE_CHECKING, NamedTuple

from ....schemas.evidence import Box
from ..common.colours import in_places
from .covers import OPAQUE, TALLEST, THINNEST, overlap
from .page_parts import Anchored, Block, Page, Paragraph, Row, corner, page_break, paragraphs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: A low line, how far a shape may jut into one that can still be read, and a footnote's room.
_LINE, _JUT, _NOTE = 10, 4, 18
_LETTERS_A_LINE = 130
#: No page holds more paragraphs and rows.
PAGEFUL = 100
#: So many are set at once.
_MOST = 50 * PAGEFUL
#: A block's own text, that of its notes, or what is in one of its floating shapes, with its place.
_PART = [("block", "i4"), ("is_note", "?"), ("shape", "u8"), ("level", "f8"), ("is_clear", "?")]
_PLACE = [("box", "4f8"), ("moves", "?"), ("is_known", "2?")]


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

    def compared(
        self, parts: "NDArray[np.void]", block: int
    ) -> tuple["NDArray[np.bool_]", "NDArray[np.bool_]"]:
        """The shapes whose place relative to it is known, and those known to lie clear of it."""
        across, down = (parts["is_known"][:, axis] & self.is_known[axis] for axis in (0, 1))
        down &= (parts["moves"] == self.moves) & ((parts["block"] == block) | (not self.moves))
        wide, high = (
            parts["box"][:, axis + 2].clip(max=self.box[axis + 2])
            - parts["box"][:, axis].clip(min=self.box[axis])
            for axis in (0, 1)
        )
        return across & down, across & (wide <= _JUT) | down & (high <= _JUT)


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
    return isinstance(block, Paragraph) and (
        any(s.position or len(s.drawn) > 1 or any(d.blocks for d in s.drawn) for s in block.shapes)
        or any(map(_may_hide, block.notes))
    )


def barred(blocks: Sequence[Block], is_margin: bool) -> Iterator[Hashable]:
    """The keys of all that a bar may lie on. The blocks begin with a page."""
    keys, parts = _parts(blocks)
    is_note, hit = parts["is_note"], parts["block"] < 0
    for own, bar, page, place, reach in _floating(blocks, is_margin):
        if not (bar.is_bar and bar.level > 0 and min(bar.size) >= THINNEST):
            continue
        # A panel must be known to lie on another shape, and a bar only may.
        is_known, is_apart = place.compared(parts, own)
        is_under = (parts["level"] < bar.level) & (is_known | (bar.size[1] < TALLEST)) & ~is_apart
        is_near = _among(parts, _reached(blocks, own, *reach)) & ~is_note
        hit |= is_near & (is_under | (parts["shape"] == 0))
        if reach[1] > _least_height(blocks[own]) + _NOTE:
            hit |= _among(parts, _reached(blocks, own, page.paper[3], page.paper[3])) & is_note
    return chain.from_iterable(compress(keys, hit))


def backed(blocks: Sequence[Block], is_margin: bool) -> Iterator[tuple[Hashable, str]]:
    """The keys of all that may lie on a shape with a backdrop, each with that paper."""
    keys, parts = _parts(blocks)
    is_note, hits = parts["is_note"], defaultdict[str, "NDArray[np.bool_]"](lambda: is_note & False)
    for own, shape, page, place, reach in _floating(blocks, is_margin):
        if not shape.backdrop:
            continue
        is_placed = place.moves or fills(shape, page)
        paper = shape.backdrop if is_placed else in_places(shape.backdrop)
        if not (place.moves or is_margin) or fills(shape, page):
            reach = page.paper[3], page.paper[3]
        near = list(_reached(blocks, own, *reach))
        is_on = parts["is_clear"] & (parts["shape"] != id(shape)) & ~place.compared(parts, own)[1]
        is_on |= (parts["shape"] == 0) & (shape.level < 0)
        hits[paper] |= _among(parts, near) & ~is_note & is_on
        # Footnotes stand below all the text of their page.
        if not place.moves or reach[1] > sum(_least_height(blocks[n]) for n in near) + _NOTE:
            on_page = _among(parts, _reached(blocks, own, page.paper[3], page.paper[3]))
            hits[in_places(paper)] |= on_page & is_note & is_on
    for paper, hit in hits.items():
        yield from ((key, paper) for row in hit.nonzero()[0] for key in keys[row])


def _parts(blocks: Sequence[Block]) -> tuple[list[list[Hashable]], "NDArray[np.void]"]:
    """The keys in each. An array keeps it quick where a paragraph has thousands of shapes."""
    import numpy as np

    keys, parts = list[list[Hashable]](), list[tuple[object, ...]]()
    for number, block, page in _paged(blocks):
        notes = [note for one in paragraphs([block]) for note in one.notes]
        for is_note, own in enumerate(([block], notes)):
            for shape, group in groupby(_contents(own), lambda found: found[1]):
                keys.append([key for key, _ in group])
                about = (id(shape), shape.level, not _is_opaque(shape)) if shape else (0, 0, False)
                place = Place.of(shape, page) if shape else (page.room, False, (False, False))
                parts.append((number, is_note, *about, *place))
    return keys, np.array(parts, _PART + _PLACE)


def _among(parts: "NDArray[np.void]", numbers: Iterable[int]) -> "NDArray[np.bool_]":
    """Those of these blocks, which follow each other."""
    ordered = sorted(numbers)
    return (parts["block"] >= ordered[0]) & (parts["block"] <= ordered[-1])


def _is_opaque(shape: Anchored) -> bool:
    """Whether all its words lie on a fill of its own."""
    solid = [c.box for one in shape.drawn for c in one.covers if c.is_sure and c.opacity >= OPAQUE]
    worded = (one.box for one in shape.drawn if one.blocks)
    return all(any(overlap(box, fill) == box for fill in solid) for box in worded)


def fills(shape: Anchored, page: Page) -> bool:
    """Whether it is as large as the room for text."""
    return all(shape.size[n] > page.room[n + 2] - page.room[n] - 1 for n in (0, 1))


def _paged(blocks: Sequence[Block]) -> Iterator[tuple[int, Block, Page]]:
    page = blocks[0]
    for number, block in enumerate(blocks):
        page = block if isinstance(block, Page) else page
        assert isinstance(page, Page)
        yield number, block, page


def _floating(
    blocks: Sequence[Block], is_margin: bool
) -> Iterator[tuple[int, Anchored, Page, Place, tuple[float, float]]]:
    """The shapes that text may run under or over, each after its block's number, with its reach."""
    for number, block, page in _paged(blocks):
        for shape in (s for p in paragraphs([block]) for s in p.shapes if s.position):
            place = Place.of(shape, page)
            if shape.wrap == "none" and (reach := place.reach(page.room, is_margin)):
                yield number, shape, page, place, reach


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
