"""Roughly where text and shapes stand on a page. Lengths are in points.

Fonts are not at hand, so everything is set in a narrow, a usual and a wide face.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from ....schemas.evidence import Box
from .covers import MURKY, Cover, area, moved, overlap
from .page_parts import (
    Anchored,
    Block,
    Drawn,
    Page,
    Paragraph,
    Position,
    Row,
    corner,
    page_break,
    paragraphs,
    shifted,
)

#: The height among its neighbours of a floating shape, and then of each shape in it.
Level = tuple[float, int]
_FLOW: Level = 0, -1
#: Letters from here on, such as Chinese ones, are as wide as they are high.
_FULL_WIDTH = "\u2e80"


class Face(NamedTuple):
    letter: float
    space: float
    """One of several in a row, with which people push words about."""
    line: float
    """All in fractions of the type's size."""
    shared: float
    """How much of the space after a paragraph also serves as that before the next."""


FACES = Face(0.42, 0.25, 1.13, 1), Face(0.49, 0.28, 1.2, 0.5), Face(0.6, 0.6, 1.3, 0)


class Spot(NamedTuple):
    """Some lines of a paragraph, or a picture, which has no size."""

    key: Hashable
    box: Box
    size: float | None
    is_exact: bool
    level: Level
    home: int = 0
    """Tells apart the paragraphs that shapes hang on."""
    frame: Box | None = None
    """Of the shape that it stands in."""
    floor: float = math.inf
    """Where its box or its row cuts it off."""
    is_in_table: bool = False


class Lying(NamedTuple):
    cover: Cover
    level: Level
    home: int = 0
    """If given, it displaces all but the shapes that hang there too."""
    is_on_tables: bool = False
    """Whether it may lie on those alone."""

    def is_over(self, spot: Spot) -> bool:
        is_displaced = self.home not in (0, spot.home) or (
            self.is_on_tables and not spot.is_in_table
        )
        return self.level > spot.level and not is_displaced


@dataclass
class Setting:
    """Everything as set in one face. Pages lie far below each other, on one plane."""

    face: Face
    spots: list[Spot] = field(default_factory=list[Spot])
    covers: list[Lying] = field(default_factory=list[Lying])
    cut: dict[Hashable, bool] = field(default_factory=dict[Hashable, bool])
    """The paragraphs that lose lines to their box or row, and whether they lose all."""
    _page: Page = field(default=Page((0, 0, 0, 0), (0, 0, 0, 0)))
    _is_lost: bool = False
    """Whether the page began at a break that the file does not mark."""
    _notes: list[Block] = field(default_factory=list[Block])
    _notes_height: float = 0
    _has_stops: bool = False
    """Whether tabs lead to the centre and the right, as in a header's style."""

    def add_flow(self, blocks: Iterable[Block]) -> None:
        """They begin with a page."""
        y = after = 0.0
        for block in blocks:
            if isinstance(block, Paragraph) and (shared := min(after, block.before)) > 0:
                block = block._replace(before=block.before - self.face.shared * shared)
            after = block.after if isinstance(block, Paragraph) else 0
            if isinstance(block, Page):
                if block.is_continuous and y:
                    self._is_lost |= block.has_columns
                    self._page = self._page._replace(has_columns=block.has_columns)
                else:
                    y = self._turn(block, y)
                    self._is_lost |= block.is_lost
                continue
            left, top, right, bottom = self._page.room
            height = self._height(block, right - left)
            share = page_break([block])
            if share is None and y > top and y + height / 2 > bottom - self._notes_height:
                y, self._is_lost = self._turn(self._page, y), True
            elif share is not None and share < 0.5 and y > top:
                y = self._turn(self._page, y) - share * height
            spot = Spot(None, (0, 0, 0, 0), None, not self._page.has_columns, _FLOW)
            self._place(block, (left, y, right, y := y + height), spot)
            for notes in (one.notes for one in paragraphs([block]) if one.notes):
                self._notes += notes
                self._notes_height += self.height(notes, right - left)
            if share is not None and share >= 0.5:
                y, after = self._turn(self._page, y) + (1 - share) * height, 0
        self._turn(self._page, y)

    def add_margin(self, blocks: Sequence[Block], page: Page, room: Box, align: float) -> None:
        """A header or a footer, which stands at the top or the bottom of its `room`."""
        self._page, self._has_stops = page, True
        spare = room[3] - room[1] - self.height(blocks, room[2] - room[0])
        spot = Spot(None, room, None, True, _FLOW)
        self._set(blocks, room[0], room[2] - room[0], room[1] + align * spare, spot)

    def add(self, drawn: Iterable[Drawn], level: float = 0, home: int = 0, local: int = 0) -> None:
        """Each lies on those before it."""
        for number, one in enumerate(drawn):
            own = level, number
            self.covers += (Lying(cover, own, local) for cover in one.covers)
            spot = Spot(one.picture, one.box, None, one.is_upright, own, home, one.box)
            self.spots += [spot] * (one.picture is not None)
            (left, top, right, bottom), first = one.box, len(self.spots)
            if one.is_upright:
                spare = bottom - top - self.height(one.blocks, right - left)
                if one.is_fixed:
                    spot, spare = spot._replace(floor=bottom), max(spare, 0)
                self._set(one.blocks, left, right - left, top + one.align * spare, spot)
            else:
                worded = (p for p in paragraphs(one.blocks) if p.text.strip())
                self.spots += (spot._replace(key=p.key, size=p.size) for p in worded)
                if one.is_fixed and one.room:
                    # Programs differ on whether text turns with its box, so this is only a doubt.
                    unturned, floor = Setting(self.face), one.room[1]
                    unturned._set(one.blocks, 0, one.room[0], 0, spot._replace(floor=floor))
                    self.cut |= dict.fromkeys(unturned.cut, False)
            if clip := one.clip:
                self.spots[first:] = [
                    s._replace(box=overlap(s.box, clip)) for s in self.spots[first:]
                ]

    def height(self, blocks: Iterable[Block], width: float) -> float:
        return sum(self._height(block, width) for block in blocks)

    def _height(self, block: Block, width: float) -> float:
        if isinstance(block, Paragraph):
            lines = sum(count for count, _ in self._lines(block, width - block.indent))
            return block.before + _raised(block, width) + lines * self._step(block) + block.after
        if isinstance(block, Page):
            return 0
        own = (cell for cell in block.cells if not (block.is_fixed or cell.runs_on))
        cells = (self.height(cell.blocks, cell.width) for cell in own)
        return max(block.least_height, max(cells, default=0) + 2 * block.padding)

    def _step(self, paragraph: Paragraph) -> float:
        own, pitch = paragraph.size * self.face.line, paragraph.pitch
        return paragraph.leading * (math.ceil(own / pitch) * pitch if pitch > 0 else own)

    def _turn(self, page: Page, y: float) -> float:
        left, _, right, bottom = self._page.room
        notes, self._notes = self._notes, []
        is_exact = not (self._is_lost or self._page.has_columns)
        spot = Spot(None, (0, 0, 0, 0), None, is_exact, _FLOW)
        self._set(notes, left, right - left, bottom - self._notes_height, spot)
        if self._is_lost:
            # They may stand as high as the end of the text.
            room = left, y, right, max(bottom, y + self._notes_height)
            worded = (one for one in paragraphs(notes) if one.text.strip())
            self.spots += (spot._replace(key=one.key, box=room, size=one.size) for one in worded)
        self._notes_height = 0
        shift = max(y, self._page.paper[3]) + page.paper[3] - 2 * page.paper[1]
        self._page = page._replace(
            paper=moved(page.paper, 0, shift), room=moved(page.room, 0, shift)
        )
        self._is_lost = page.has_columns
        return self._page.room[1]

    def _set(self, blocks: Iterable[Block], x: float, width: float, y: float, spot: Spot) -> None:
        """`spot` is what they inherit."""
        for block in blocks:
            self._place(block, (x, y, x + width, y := y + self._height(block, width)), spot)

    def _place(self, block: Block, box: Box, spot: Spot) -> None:
        x, y, right, bottom = box
        if isinstance(block, Paragraph):
            top = y + block.before + _raised(block, right - x)
            self._write(block, x + block.indent, right - x - block.indent, top, spot)
            if block.shapes:
                self._hang(block, box, spot)
        if not isinstance(block, Row):
            return
        for cell in block.cells:
            top = y + block.padding
            if cell.align:
                spare = bottom - block.padding - top - self.height(cell.blocks, cell.width)
                top += cell.align * max(spare, 0)
            floor = bottom if block.is_fixed and not cell.runs_on else math.inf
            own = spot._replace(floor=min(spot.floor, floor), is_in_table=not spot.frame)
            self._set(cell.blocks, x + cell.left, cell.width, top, own)

    def _lines(self, paragraph: Paragraph, width: float) -> Iterator[tuple[float, float]]:
        """For each stretch between line breaks: how many lines it takes, and the last's length."""
        for text in paragraph.text.split("\n"):
            length = self._length(text, paragraph.size)
            full = length // width if paragraph.wraps and width > paragraph.size else 0
            yield full + 1, length - full * width

    def _length(self, text: str, size: float) -> float:
        wide = 0 if text.isascii() else sum(letter >= _FULL_WIDTH for letter in text)
        spaces = 2 * (text := text.rstrip()).count("  ")
        letters = len(text) - wide - spaces
        return size * (wide + self.face.letter * letters + self.face.space * spaces)

    def _at_stops(self, text: str, size: float, width: float) -> Iterator[tuple[float, float]]:
        """From where to where its words reach. After a single tab, they may be at either stop."""
        pieces = text.rstrip().split("\t")
        for tabs, piece in enumerate(pieces):
            if length := self._length(piece, size):
                start = min(tabs / 2, 1) * (width - length)
                yield start, width if tabs == len(pieces) - 1 else start + length

    def _write(self, paragraph: Paragraph, x: float, width: float, y: float, spot: Spot) -> None:
        size, step = paragraph.size, self._step(paragraph)
        is_in_line = any(shape.position is None for shape in paragraph.shapes)
        y = first = y + (step / (paragraph.leading or 1) - size) / 2
        lines = zip(paragraph.text.split("\n"), self._lines(paragraph, width), strict=True)
        for text, (count, length) in lines:
            last, start = y + (count - 1) * step, x + paragraph.align * (width - length)
            # Spaces are narrow, but people push words about with them.
            spaces = (len(text) - len(text.lstrip())) * size * self.face.letter
            is_exact = spot.is_exact and "\t" not in text.rstrip() and not is_in_line
            boxes = [(start + spaces / 2, last, start + length, last + size)]
            if not is_exact:
                is_at_stops = self._has_stops and spot.is_exact and not (is_in_line or spot.frame)
                spans = self._at_stops(text, size, width) if is_at_stops else [(0, width)]
                boxes = [(x + start, last, x + end, last + size) for start, end in spans]
            boxes += [(x, y, x + width, last - step + size)] * (count > 1)
            self.spots += (
                spot._replace(key=paragraph.key, box=box, size=size, is_exact=is_exact)
                for box in (boxes if text.strip() else ())
            )
            if text.strip() and last + size / 2 > spot.floor:
                self.cut[paragraph.key] = first + size / 3 > spot.floor
            y += count * step

    def _hang(self, paragraph: Paragraph, box: Box, spot: Spot) -> None:
        inline = [shape for shape in paragraph.shapes if shape.position is None]
        starts = [0, *accumulate(shape.size[0] for shape in inline)]
        room = box[2] - box[0] - paragraph.indent
        is_exact = spot.is_exact and starts[-1] <= room + 1 and not paragraph.text.strip()
        for shape, start in zip(inline, starts, strict=False):
            x = box[0] + paragraph.indent + paragraph.align * max(room - starts[-1], 0) + start
            y = box[1] + paragraph.before
            drawn = [shifted(one, x, y) for one in shape.drawn]
            if not is_exact and len(drawn) == 1:
                # Wherever it stands, its own edge cuts off the same lines.
                self.add([drawn[0]._replace(covers=(), picture=None)], math.inf)
                drawn = [drawn[0]._replace(box=box, is_upright=False)]
            self.add(drawn, spot.level[0], id(shape), id(shape))
        for shape in paragraph.shapes:
            if shape.position is not None:
                self._float(shape, shape.position, box, id(paragraph), spot.is_in_table)

    def _float(
        self, shape: Anchored, at: Sequence[Position], text: Box, home: int, is_in_table: bool
    ) -> None:
        page = self._page
        drawn = [shifted(one, *corner(shape, at, page, text)) for one in shape.drawn]
        across, down = (one.origin for one in at)
        is_lost = not across or page.has_columns, not down or (self._is_lost and down != "text")
        if any(is_lost):
            drawn = [one._replace(covers=[c.doubted() for c in one.covers]) for one in drawn]
        self.add(drawn, shape.level, home, home * (shape.wrap != "none"))
        if shape.wrap == "around" and not is_in_table:
            # Word moves a table out of its way, and LibreOffice does not.
            covers = (cover.doubted() for one in drawn for cover in one.covers)
            self.covers += (Lying(cover, (shape.level, 0), 0, True) for cover in covers)
        if any(is_lost) and shape.level > 0 and shape.wrap == "none":
            # It may lie on any of the text along the axis that is not known.
            for cover in (c for one in drawn for c in one.covers if c.opacity >= MURKY):
                if area(overlap(cover.box, page.room)):
                    a, b, c, d = ((page.room if is_lost[n % 2] else cover.box)[n] for n in range(4))
                    self.covers.append(Lying(Cover((a, b, c, d)), (0, 0)))


def shrunk(words: Drawn) -> Drawn:
    """Text that shrinks to fit, by an unknown amount, may stand anywhere in its box."""
    left, top, right, bottom = words.box
    fits = Setting(FACES[1]).height(words.blocks, right - left) <= bottom - top
    return words._replace(is_upright=words.is_upright and fits)


def _raised(paragraph: Paragraph, width: float) -> float:
    """How far its shapes push its first line down."""
    if not paragraph.shapes:
        return 0
    inline = [shape.size for shape in paragraph.shapes if shape.position is None]
    rows = math.ceil(min(len(inline), sum(size[0] for size in inline) / max(width + 1, 1)))
    pushes = [rows * size[1] - paragraph.size for size in inline]
    for shape in paragraph.shapes:
        is_across = shape.wrap == "below" or (
            shape.wrap == "around" and shape.size[0] > 0.9 * width
        )
        if is_across and shape.position and shape.position[1].origin == "text":
            pushes.append(shape.size[1] * (shape.position[1].offset < paragraph.size))
    return max([0, *pushes])
