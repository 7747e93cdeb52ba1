"""What layout is given, what it gives back, and the rows that it works on."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple, Protocol

from ....schemas.evidence import BlockKind, Box
from ...language.markers import BULLETS
from ..common.items import Passage

#: A character, and its box on the page.
Glyph = tuple[str, Box]


# Never changed, but not frozen: a long document makes thousands, and that would triple their cost.
@dataclass(slots=True, eq=False)
class Fragment:
    """Text on one baseline with no wide gap in it: a line, a cell or a part of one.

    `left`, `right` and `base` are measured with the text upright; `box` is on the page as shown.
    """

    left: float
    right: float
    base: float
    size: float
    text: str
    """Its only white space is the plain space."""
    box: Box
    order: int = 0
    """When it was drawn, if that is known."""
    bold: bool = False
    glyphs: Sequence[Glyph] = ()
    kind: BlockKind = "paragraph"
    """Other than `paragraph` where the source itself says so: `field` or `ocr`."""
    confidence: float = 1.0
    face: Hashable = None
    """Its font and colour, if they are known."""
    table: Sequence["Placed"] = ()
    """The rows of a table, for which this fragment stands in."""


class Placed(NamedTuple):
    """A passage, and the fragments that it was made of, in reading order."""

    passage: Passage
    parts: Sequence[Fragment]

    @property
    def text(self) -> str:
        return self.passage.text


class Lens(Protocol):
    """A closer look at a page, which takes time: layout asks only where its rules are unsure."""

    def tables(self) -> list[Box]:
        """Where a layout model sees tables."""
        ...

    def is_figure(self, box: Box) -> bool:
        """Whether the text in a box is the labels of a chart or a picture."""
        ...

    def words(self, part: Fragment) -> list[tuple[float, float]]:
        """The left and right of each word of a fragment, if they are known."""
        ...


Row = list[Fragment]

#: A page's text, by the quarter turns, clockwise, at which it stands.
Turns = dict[int, list[Fragment]]
#: Stands for any other angle.
SLANTED = 4

_BASE = attrgetter("base")
_LEFT = attrgetter("left")


def enclose(boxes: Iterable[Box]) -> Box:
    rest = iter(boxes)
    left, top, right, bottom = next(rest)
    for x0, y0, x1, y1 in rest:
        left, top = x0 if x0 < left else left, y0 if y0 < top else top
        right, bottom = x1 if x1 > right else right, y1 if y1 > bottom else bottom
    return left, top, right, bottom


def holds(box: Box, inner: Box) -> bool:
    """Whether the centre of `inner` lies in `box`."""
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def overlaps(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def upright(box: Box, turn: int) -> Box:
    """The box as it stands when text at this turn is read."""
    left, top, right, bottom = box
    if turn == 1:
        return top, -right, bottom, -left
    if turn == 2:
        return -right, -bottom, -left, -top
    return (-bottom, left, -top, right) if turn == 3 else box


def rows_of(fragments: Iterable[Fragment]) -> list[Row]:
    """Fragments that share a baseline, top to bottom and left to right."""
    rows: list[Row] = []
    base, size = float("-inf"), 0.0
    for fragment in sorted(fragments, key=_BASE):
        drop = (fragment.base - base) / ((size if size < fragment.size else fragment.size) or 1)
        if drop < 0.55 or (drop < 0.95 and _is_sunken(fragment, rows[-1])):
            rows[-1].append(fragment)
        else:
            base, size = fragment.base, fragment.size
            rows.append([fragment])
    return [row if len(row) == 1 else _close_gaps(row) for row in rows]


def _is_sunken(fragment: Fragment, row: Row) -> bool:
    """Figures can sit at the foot of a tall row whose label is at its middle."""
    labels = [part for part in row if any(map(str.isalpha, part.text))]
    return (
        len(labels) == 1
        and fragment.left > labels[0].right + 2 * fragment.size
        and not any(map(str.isalpha, fragment.text))
        and all(part.right < fragment.left or fragment.right < part.left for part in row)
    )


def _close_gaps(row: Row) -> Row:
    row.sort(key=_LEFT)
    closed = row[:1]
    for fragment in row[1:]:
        last = closed[-1]
        gap = (fragment.left - last.right) / fragment.size
        if gap > (3 if last.text.rstrip() in BULLETS else 0.7) or fragment.table or last.table:
            closed.append(fragment)
        # The same words drawn twice, a hair apart, are a shadow or make-do bold.
        elif fragment.text != last.text or fragment.left - last.left > 0.2 * last.size:
            touching = -0.5 < gap < 0.12 and fragment.kind == last.kind == "paragraph"
            if last.text[-1].isalpha() and fragment.text[0].isalpha():
                touching = touching and (last.text[-1] < "\u0590") == (fragment.text[0] < "\u0590")
            closed[-1] = merge([last, fragment], "" if touching else " ")
    return closed


def merge(row: Row, separator: str = " ") -> Fragment:
    """One fragment for several that follow each other on a line."""
    main = max(row, key=lambda part: len(part.text))
    return Fragment(
        row[0].left,
        max([part.right for part in row]),
        main.base,
        main.size,
        separator.join([part.text for part in row]),
        enclose([part.box for part in row]),
        main.order,
        all(part.bold for part in row if len(part.text) > 3 or part is main),
        [glyph for part in row for glyph in part.glyphs],
        next((part for part in row if part.kind != "paragraph"), main).kind,
        min([part.confidence for part in row]),
        main.face,
    )


def cut(part: Fragment, index: int) -> tuple[Fragment, Fragment]:
    """A fragment's text before `index` and from there on, taking its letters as equally wide."""
    before, after = part.text[:index].rstrip(), part.text[index:]
    letter = (part.right - part.left) / len(part.text.rstrip())
    return (
        replace(
            part, text=before, right=part.left + letter * len(before), glyphs=part.glyphs[:index]
        ),
        replace(part, text=after, left=part.left + letter * index, glyphs=part.glyphs[index:]),
    )
