"""What a page shows that its text layer lacks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ....schemas.evidence import Box
from ..image.glance import could_hold_text, is_blot
from ..layout.fragments import enclose, holds, overlaps
from ..layout.margins import MARGIN
from .page import Layer
from .pictures import ShownPicture, is_emblem, is_in_letterhead, joined
from .rendering import render

#: A picture of fewer pixels is looked at in the quick lane, which may spare it the slow one.
QUICK_PIXELS = 100_000
#: In points: no letter can be read in a lower picture, and no bullet is larger.
SMALLEST, LARGEST_BULLET = 4, 20


def unread(layer: Layer, seen: set[Hashable]) -> Iterator[Box]:
    """The parts of a page that are for OCR. `seen` has the pictures on the pages before."""
    drawn, parts = layer.drawn, layer.fragments
    illegible = sum([length for _, length in layer.illegible])
    is_garbled = illegible > 20 and 20 * illegible > sum([len(part.text) for part in parts])
    top, bottom = MARGIN * drawn.height, (1 - MARGIN) * drawn.height
    has_body = any(part.box[3] > top and part.box[1] < bottom for part in parts)
    is_drawn = illegible > 3 or drawn.shapes > 20 or (layer.pictures and not parts)
    if layer.is_scan or layer.has_pictured_text or is_garbled or (is_drawn and not has_body):
        yield 0.0, 0.0, drawn.width, drawn.height
        return
    fresh = [one for one in layer.pictures if one.key not in seen or not _is_paper(layer, one)]
    seen.update(picture.key for picture in layer.pictures)
    yield from (box for box, length in layer.illegible if length > 7)
    if fresh or len(drawn.specks) > 7:
        boxes = joined([*(picture.box for picture in fresh), *_outlined(drawn.specks)])
        yield from (box for box in boxes if _may_hold_text(layer, box))


def is_in_line(layer: Layer, box: Box) -> bool:
    """Whether a picture has a word's height and follows other words, as no bullet does."""
    left, top, right, bottom = box
    return right - left > 4 and any(
        6 < bottom - top < 2.5 * part.size
        and top < (part.box[1] + part.box[3]) / 2 < bottom
        and part.box[0] + part.size < left < part.box[2] + part.size
        for part in layer.fragments
    )


def _is_paper(layer: Layer, picture: ShownPicture) -> bool:
    """A letterhead, a logo or a background, which is read on the first page that has it."""
    box, width, height = picture.box, layer.drawn.width, layer.drawn.height
    if is_emblem(box, width, height) and not is_in_line(layer, box):
        return True
    upon = sum(holds(box, part.box) for part in layer.fragments)
    return is_in_letterhead(box, height) or 2 * upon > len(layer.fragments)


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
    shorter, longer = sorted([box[2] - box[0], box[3] - box[1]])
    if shorter < SMALLEST:
        return False
    pixels = sum(one.pixels for one in layer.pictures if overlaps(one.box, box))
    is_behind_text = any(holds(box, part.box) for part in layer.fragments)
    if not pixels or (pixels > QUICK_PIXELS and longer > LARGEST_BULLET and not is_behind_text):
        return True
    if longer < LARGEST_BULLET and not is_in_line(layer, box):
        return not is_blot(render(layer.page, box, 8, text=False).image)
    inside = box[0] + 1, box[1] + 1, box[2] - 1, box[3] - 1
    scale = 8 if longer < LARGEST_BULLET else 4 if shorter < 12 else 1.5
    return could_hold_text(render(layer.page, inside, scale, text=False).image)
