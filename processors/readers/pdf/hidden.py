"""Text that no reader of the page can see: off its edge, minute, camouflaged or covered.

Rendering is the only sure test and is slow, so it is kept for lines that give cause for doubt.
"""

from bisect import bisect
from itertools import groupby
from operator import itemgetter

import pymupdf
from PIL import Image, ImageStat
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose
from .drawing import Char, Drawing, Line, Span, holds, images

WHITE = 0xFFFFFF
#: Colours that differ by less than this in every channel cannot be told apart.
CONTRAST = 20
#: Opacity, of 255, and height, in points, below which text cannot be read.
FAINTEST = 20
SMALLEST = 1.5

_PAINT = itemgetter("color", "alpha")


def doubts(page: pymupdf.Page, drawn: Drawing) -> set[int]:
    """The numbers of the lines in which something may be hidden."""
    lines, width, height = drawn.lines, drawn.width, drawn.height
    paints = [set(map(_PAINT, line["spans"])) for line in lines]
    palette = set[tuple[int, int]]().union(*paints)
    faint = {paint for paint in palette if paint[1] < FAINTEST}
    pale = {paint for paint in palette if _is_alike(paint[0], WHITE)}
    unseen = (
        {number for number, used in enumerate(paints) if used <= faint} if faint else set[int]()
    )
    layer = _scan_layer(page, lines, unseen) if unseen else unseen
    doubted: set[int] = set()
    for number, line in enumerate(lines):
        left, top, right, bottom = line["bbox"]
        if left < 0 or top < 0 or right > width or bottom > height:
            doubted.add(number)
        elif bottom - top < 1.4 * SMALLEST or (right - left < SMALLEST and line["dir"][1]):
            doubted.add(number)
    camouflaged = {n for n, used in enumerate(paints) if used & pale} if pale else set[int]()
    middles = sorted(((line["bbox"][1] + line["bbox"][3]) / 2, n) for n, line in enumerate(lines))
    for box, colour, before in drawn.fills:
        alike = {paint for paint in palette if _is_alike(paint[0], colour)}
        for _, number in middles[bisect(middles, (box[1], 0)) : bisect(middles, (box[3], 0))]:
            left, _, right, _ = lines[number]["bbox"]
            if left + 2 < box[2] and box[0] < right - 2:
                if number < before or not alike.isdisjoint(paints[number]):
                    doubted.add(number)
                elif box[0] - 2 <= left and right <= box[2] + 2:
                    camouflaged.discard(number)
    if faint:
        doubted |= {number for number, used in enumerate(paints) if used & faint}
    return {n for n in (doubted | camouflaged) - layer if any(map(_has_ink, lines[n]["spans"]))}


def _has_ink(span: Span) -> bool:
    return not span["text"].isspace()


def _scan_layer(page: pymupdf.Page, lines: list[Line], unseen: set[int]) -> set[int]:
    """The invisible lines that are a scan's OCR: they lie on images, as most of their text."""
    shown = images(page)
    if sum((box[2] - box[0]) * (box[3] - box[1]) for box in shown) < page.rect.get_area() / 5:
        return set()
    upon = {n for n, line in enumerate(lines) if any(holds(box, line["bbox"]) for box in shown)}
    lengths = {n: sum(len(span["text"]) for span in lines[n]["spans"]) for n in upon}
    is_scan = sum(lengths[n] for n in upon & unseen) > 2 * sum(lengths[n] for n in upon - unseen)
    return upon & unseen if is_scan else set()


def remove_hidden(page: pymupdf.Page, drawn: Drawing, doubted: set[int]) -> bool:
    """Take hidden words out of a drawing that lists characters. True if there were any."""
    scale = min(1.5, 2000 / max(drawn.width, drawn.height))
    around = pymupdf.Rect(enclose(drawn.lines[number]["bbox"] for number in doubted)) & page.rect
    clip = pymupdf.Rect(0, 0, 1, 1) if around.is_empty else around
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip)
    picture = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)

    def is_hidden(number: int, span: Span, box: Box) -> bool:
        if not holds((0, 0, drawn.width, drawn.height), box) or _is_overtyped(drawn, number, box):
            return True
        if _is_blank(span) or (box[3] - box[1] < 1.4 * SMALLEST and span["size"] < SMALLEST):
            return True
        if span["size"] < SMALLEST and box[2] - box[0] < 1.4 * SMALLEST:
            return True
        # A line's box is taller than its letters, and than a bar drawn to cover them.
        inset = (box[3] - box[1]) * 0.2 if drawn.lines[number]["dir"][0] else 0
        left, right = max(0, box[0] * scale - pixmap.x), box[2] * scale - pixmap.x
        top, bottom = (box[1] + inset) * scale - pixmap.y, (box[3] - inset) * scale - pixmap.y
        if min(right - left, bottom - top) < 3:
            return False
        bounds = (left + 1, max(0, top), min(right, pixmap.width), min(bottom, pixmap.height))
        if bounds[2] - bounds[0] < 1 or bounds[3] - bounds[1] < 1:
            return True
        return _shows_nothing(picture.crop(bounds), span["color"])

    found = False
    for number in sorted(doubted):
        for span in drawn.lines[number]["spans"]:
            kept: list[Char] = []
            for is_space, group in groupby(span.get("chars", []), lambda char: char["c"] == " "):
                word = list(group)
                if not is_space and is_hidden(number, span, enclose(c["bbox"] for c in word)):
                    found = True
                else:
                    kept += word
            if len(kept) < len(span["text"]):
                span["chars"], span["text"] = kept, "".join([char["c"] for char in kept])
                span["bbox"] = enclose(char["bbox"] for char in kept) if kept else span["bbox"]
        line = drawn.lines[number]
        line["spans"] = [span for span in line["spans"] if span["text"]]
        line["bbox"] = enclose([s["bbox"] for s in line["spans"] if _has_ink(s)] or [line["bbox"]])
    return found


def _is_blank(span: Span) -> bool:
    """MuPDF also reports no paint for patterned text and for some fonts that draw themselves."""
    drawn_otherwise = span["char_flags"] & mupdf.FZ_STEXT_CLIPPED or span["font"].startswith(
        "Type3"
    )
    return span["alpha"] < FAINTEST and not drawn_otherwise


def _is_overtyped(drawn: Drawing, number: int, box: Box) -> bool:
    """Painted over, with other text on top: how a figure in a finished PDF gets changed."""
    covers = (before for fill, _, before in drawn.fills if number < before and holds(fill, box))
    before = next(covers, None)
    return before is not None and any(
        holds(line["bbox"], box) or holds(box, line["bbox"]) for line in drawn.lines[before:]
    )


def _shows_nothing(patch: Image.Image, colour: int) -> bool:
    """The place is one flat colour, or its ground is the text's colour and other text shows."""
    seen = ImageStat.Stat(patch)
    if all(high - low < CONTRAST for low, high in seen.extrema):
        return True
    alike = [
        sum(seen.h[256 * band + max(0, value - 3) : 256 * band + min(256, value + 4)])
        for band, value in enumerate(colour.to_bytes(3))
    ]
    return min(alike) > 0.5 * patch.width * patch.height


def _is_alike(one: int, other: int) -> bool:
    return (
        abs((one >> 16) - (other >> 16)) < CONTRAST
        and abs((one >> 8 & 255) - (other >> 8 & 255)) < CONTRAST
        and abs((one & 255) - (other & 255)) < CONTRAST
    )
