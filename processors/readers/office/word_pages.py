"""How Word measures its pages, cells and lines, in all its formats. Lengths are in points."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....schemas.evidence import Box
from ..common.colours import any_of, in_places, is_sure
from .covers import THINNEST, share_of
from .page_parts import Anchored, Block, Cell, Page, paragraphs
from .reach import Place, fills

TWIPS = 20
#: Between a cell's side and its words.
PADDING = 5.4
#: In twips: the paper's width and height, its left, top, right and bottom margins, and how far a
#: header and a footer stand from its edge; as they are if a `.doc` or RTF file does not set them.
USUAL_PAGE = 12240, 15840, 1800, 1440, 1800, 1440, 720, 720


class Section(NamedTuple):
    page: Page
    edges: Box
    """Of the room for text, with its header and its footer."""

    @staticmethod
    def of(twips: Iterable[float], has_columns: bool, is_continuous: bool) -> "Section":
        """The lengths are in the order of `USUAL_PAGE`."""
        width, height, left, top, right, bottom, header, footer = (abs(n) / TWIPS for n in twips)
        room = left, top, width - right, height - bottom
        page = Page((0, 0, width, height), room, has_columns, is_continuous)
        return Section(page, (left, header, width - right, height - footer))

    def top(self, is_footer: bool) -> float:
        """Where the text of its header or its footer begins."""
        return self.page.room[3] if is_footer else self.edges[1]


def cell(left: float, right: float, blocks: Sequence[Block], align: float, runs_on: bool) -> Cell:
    return Cell(left + PADDING, right - left - 2 * PADDING, blocks, align, runs_on)


def leading(size: float, twips: float, is_multiple: bool) -> float:
    """In lines. Word's spacing is in 240ths of a line, at least, or (if negative) exact."""
    if is_multiple and twips:
        return abs(twips) / 240
    lines = abs(twips) / TWIPS / (1.2 * size)
    return lines if twips < 0 else max(lines, 1)


def under_text(shape: Anchored, page: Page, top: float | None) -> Box | None:
    """Its part that text may run over, in fractions. `top` is its paragraph's, if that is known."""
    if not shape.position or shape.wrap != "none" or min(shape.size) < THINNEST:
        return None
    box, moves, (across, down) = Place.of(shape, page)
    shift = (top or 0) * moves
    a, b, c, d = share_of((box[0], box[1] + shift, box[2], box[3] + shift), page.room)
    a, c = (a, c) if across else (0, 1)
    b, d = (b, d) if down and not (moves and top is None) else (0, 1)
    return (a, b, c, d) if min(c, d) > 0 and max(a, b) < 1 else None


def behind_the_body(margin: Iterable[Block], page: Page, top: float) -> Iterator[Anchored]:
    """Of the shapes of a header or a footer."""
    return (one for p in paragraphs(margin) for one in p.shapes if under_text(one, page, top))


def paper_behind(margin: Iterable[Block], page: Page, top: float) -> str:
    """What they give the body."""
    papers = (
        one.backdrop if is_sure(one.backdrop) and fills(one, page) else in_places(one.backdrop)
        for one in behind_the_body(margin, page, top)
    )
    return any_of(*papers)
