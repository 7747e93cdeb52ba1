"""What a page shows that its text layer lacks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ....schemas.evidence import Box
from ..image.glance import could_hold_text
from ..layout.fragments import enclose, holds
from ..layout.margins import MARGIN
from .content import area
from .page import Layer
from .pictures import ShownPicture, is_in_letterhead, is_ornament, joined, overlaps
from .rendering import render

#: A picture of fewer pixels is looked at in the quick lane, which may spare it the slow one.
QUICK_PIXELS = 100_000


def unread(layer: Layer, seen: set[Hashable]) -> list[Box]:
    """The parts of a page that are for OCR. `seen` has the pictures on the pages before."""
    drawn, parts = layer.drawn, layer.fragments
    whole = [(0.0, 0.0, drawn.width, drawn.height)]
    illegible = sum([length for _, length in layer.illegible])
    is_garbled = illegible > 20 and 20 * illegible > sum([len(part.text) for part in parts])
    if layer.has_pictured_text or is_garbled:
        return whole
    top, bottom = MARGIN * drawn.height, (1 - MARGIN) * drawn.height
    has_body = any(part.box[3] > top and part.box[1] < bottom for part in parts)
    if not has_body and (illegible > 3 or drawn.shapes > 20 or (layer.pictures and not parts)):
        return whole
    garbled = [box for box, length in layer.illegible if length > 7]
    if not layer.pictures and len(drawn.specks) < 8:
        return garbled
    fresh = [one for one in layer.pictures if one.key not in seen or not _is_paper(layer, one)]
    seen.update(picture.key for picture in layer.pictures)
    boxes = joined([*(picture.box for picture in fresh), *_outlined(drawn.specks)])
    return garbled + [
        box
        for box in boxes
        if not is_ornament(box, drawn.width, drawn.height) and _may_hold_text(layer, box)
    ]


def _is_paper(layer: Layer, picture: ShownPicture) -> bool:
    """A letterhead or a background, which is read on the first page that has it."""
    upon = sum(holds(picture.box, part.box) for part in layer.fragments)
    return is_in_letterhead(picture.box, layer.drawn.height) or 2 * upon > len(layer.fragments)


def _outlined(specks: Sequence[Box]) -> Iterator[Box]:
    """Letters that are drawn as shapes stand side by side on a line, and differ in width."""
    lines: defaultdict[int, list[Box]] = defaultdict(list)
    for speck in specks:
        lines[round(speck[3] / 2)].append(speck)
    for line in lines.values():
        left, top, right, bottom = enclose(line)
        widths = [speck[2] - speck[0] for speck in line]
        if (
            len(line) > 7
            and len({round(w, 1) for w in widths}) > 4
            and 3 * sum(widths) > right - left
        ):
            yield left - 10, top - 4, right + 10, bottom + 5


def _may_hold_text(layer: Layer, box: Box) -> bool:
    upon = [part.box for part in layer.fragments if holds(box, part.box)]
    # A panel or a banner that the page's own text is set on.
    if upon and (
        sum(map(area, upon)) > area(box) / 4 or (box[3] - box[1] < 40 and not layer.had_hidden)
    ):
        return False
    if sum(one.pixels for one in layer.pictures if overlaps(one.box, box)) > QUICK_PIXELS:
        return True
    inside = box[0] + 1, box[1] + 1, box[2] - 1, box[3] - 1
    return could_hold_text(render(layer.page, inside, text=False).image)
