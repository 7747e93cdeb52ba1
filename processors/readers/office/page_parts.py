"""The paragraphs, rows and shapes of any Office format, ready to be set. Lengths are in points."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ....schemas.evidence import Box
from .covers import Cover, middle, moved, turned

#: How the text keeps clear of a shape.
Wrap = Literal["none", "around", "below"]
#: `text` is the column, cell or paragraph. The last two are margins, and None is not known.
Origin = Literal["page", "margin", "text", "before", "after"] | None


class Paragraph(NamedTuple):
    key: Hashable
    text: str
    size: float
    align: float = 0
    """From 0 for the left to 1 for the right."""
    indent: float = 0
    before: float = 0
    after: float = 0
    leading: float = 1
    """In lines."""
    wraps: bool = True
    shapes: Sequence["Anchored"] = ()
    page_break: float | None = None
    """The share of its text that stands before one."""
    pitch: float = 0
    """Of the grid that its lines keep to, as in East Asian documents."""
    notes: Sequence["Block"] = ()
    """They stand at the foot of its page."""


class Cell(NamedTuple):
    left: float
    width: float
    blocks: Sequence["Block"]
    align: float = 0
    """From 0 for the top to 1 for the bottom."""
    runs_on: bool = False
    """Whether its row's height is no limit to it, as when it is merged with the cell below."""


class Row(NamedTuple):
    cells: Sequence[Cell]
    least_height: float = 0
    padding: float = 0
    is_fixed: bool = False
    """Whether it is no higher than that either, and cuts its text off."""


class Page(NamedTuple):
    """Among blocks, it begins a section."""

    paper: Box
    room: Box
    """Within the margins."""
    has_columns: bool = False
    is_continuous: bool = False
    """Whether it goes on where the last one ended."""
    is_lost: bool = False
    """Whether what follows may begin anywhere on it."""


Block = Paragraph | Row | Page


class Drawn(NamedTuple):
    """A shape that is no group."""

    box: Box
    """That of its text or its picture."""
    covers: Sequence[Cover] = ()
    blocks: Sequence[Block] = ()
    align: float = 0
    """Of its text, from 0 for the top to 1 for the bottom."""
    picture: Hashable = None
    is_upright: bool = True
    """If not, what it shows may stand anywhere in its box."""
    clip: Box | None = None
    """Where a sheet's cell is cut off. Its text is there for anyone who selects it."""
    is_fixed: bool = False
    """Whether the lines that do not fit in its box are shown nowhere."""
    room: tuple[float, float] | None = None
    """How far it reaches along its lines and across them, if they are turned."""

    def on_its_side(self) -> "Drawn":
        """With lines that run up or down."""
        left, top, right, bottom = self.box
        return self._replace(is_upright=False, room=(bottom - top, right - left))


class Position(NamedTuple):
    origin: Origin = "text"
    offset: float = 0
    align: float = 0
    share: float = 0
    """A further offset, as a share of what it is measured in."""


class Anchored(NamedTuple):
    """A shape or a group that hangs on a paragraph."""

    drawn: Sequence[Drawn]
    """Measured from its own corner."""
    size: tuple[float, float]
    position: tuple[Position, Position] | None = None
    """None if it stands in the line, like a letter."""
    level: float = 0
    """The text is at 0."""
    wrap: Wrap = "none"
    is_bar: bool = False
    """Opaque and blank, however high it is."""
    backdrop: str = ""
    """The paper that it gives the text on it."""


def corner(shape: Anchored, at: Sequence[Position], page: Page, text: Box) -> Iterator[float]:
    """Its left and its top, if it hangs on a paragraph that stands in the box `text`."""
    for axis, (origin, offset, align, share) in enumerate(at):
        first, last = {
            "page": page.paper[axis::2],
            "margin": page.room[axis::2],
            "before": (page.paper[axis], page.room[axis]),
            "after": (page.room[axis + 2], page.paper[axis + 2]),
        }.get(origin or "", text[axis::2])
        yield first + offset + share * (last - first) + align * (last - first - shape.size[axis])


def page_break(blocks: Iterable[Block]) -> float | None:
    return next((one.page_break for one in paragraphs(blocks) if one.page_break is not None), None)


def shifted(drawn: Drawn, x: float, y: float) -> Drawn:
    covers = [cover.placed(moved(cover.box, x, y)) for cover in drawn.covers]
    clip = drawn.clip and moved(drawn.clip, x, y)
    return drawn._replace(box=moved(drawn.box, x, y), covers=covers, clip=clip)


def rotated(drawn: Drawn, degrees: float, box: Box) -> Drawn:
    """Clockwise, about the middle of this box."""
    if not degrees % 360:
        return drawn
    whole, *covers = (
        turned(one, degrees, middle(box)) for one in (Cover(drawn.box), *drawn.covers)
    )
    left, top, right, bottom = drawn.box
    room = (right - left, bottom - top) if drawn.is_upright else drawn.room
    return drawn._replace(box=whole.box, covers=covers, is_upright=False, room=room)


def paragraphs(blocks: Iterable[Block]) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
        elif isinstance(block, Row):
            yield from (one for cell in block.cells for one in paragraphs(cell.blocks))
