"""Text that no reader of the page can see: off its edge, minute, camouflaged or covered.

Rendering is the only sure test and is slow, so it is kept for lines that give cause for doubt.
"""

from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from operator import itemgetter

import pymupdf
from PIL import Image, ImageStat
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose, holds
from .content import PageContent, Span, TextLine, area, images

WHITE = 0xFFFFFF
#: Colours that differ by less than this in every channel cannot be told apart.
CONTRAST = 20
#: Opacity, of 255, and height, in points, below which text cannot be read.
FAINTEST = 20
SMALLEST = 1.5

_SPANS, _SIZE, _COLOUR, _ALPHA = map(itemgetter, ["spans", "size", "color", "alpha"])


def doubts(page: pymupdf.Page, drawn: PageContent) -> set[int]:
    """The numbers of the lines in which something may be hidden."""
    lines, width, height = drawn.lines, drawn.width, drawn.height
    doubted: set[int] = set()
    for number, line in enumerate(lines):
        left, top, right, bottom = line["bbox"]
        if (
            left < 0
            or top < 0
            or right > width
            or bottom > height
            or (right - left < SMALLEST and line["dir"][1])
            or (bottom - top < 1.4 * SMALLEST and min(map(_SIZE, line["spans"]), default=0) < 3)
        ):
            doubted.add(number)
    spans = list(chain.from_iterable(map(_SPANS, lines)))
    doubted |= _camouflaged_or_covered(drawn, set(map(_COLOUR, spans)))
    if min(map(_ALPHA, spans), default=255) < FAINTEST:
        alphas = [list(map(_ALPHA, line["spans"])) or [255] for line in lines]
        doubted |= {number for number, used in enumerate(alphas) if min(used) < FAINTEST}
        if unseen := {number for number, used in enumerate(alphas) if max(used) < FAINTEST}:
            doubted -= _scan_layer(page, lines, unseen)
    return {number for number in doubted if any(map(_has_ink, lines[number]["spans"]))}


def _camouflaged_or_covered(drawn: PageContent, palette: set[int]) -> set[int]:
    lines = drawn.lines

    def uses(number: int, colours: set[int]) -> bool:
        return not colours.isdisjoint(map(_COLOUR, lines[number]["spans"]))

    pale = {colour for colour in palette if _is_alike(colour, WHITE)}
    on_white = (
        {number for number in range(len(lines)) if uses(number, pale)} if pale else set[int]()
    )
    if not drawn.fills:
        return on_white
    found: set[int] = set()
    middles = sorted([((line["bbox"][1] + line["bbox"][3]) / 2, n) for n, line in enumerate(lines)])
    for box, ground, before in drawn.fills:
        alike = {colour for colour in palette if _is_alike(colour, ground)}
        for _, number in middles[bisect(middles, (box[1], 0)) : bisect(middles, (box[3], 0))]:
            left, _, right, _ = lines[number]["bbox"]
            if left + 2 < box[2] and box[0] < right - 2:
                if number < before or (alike and uses(number, alike)):
                    found.add(number)
                elif box[0] - 2 <= left and right <= box[2] + 2:
                    on_white.discard(number)
    return found | on_white


def _has_ink(span: Span) -> bool:
    return not span["text"].isspace()


def _scan_layer(page: pymupdf.Page, lines: list[TextLine], unseen: set[int]) -> set[int]:
    """The invisible lines that are a scan's OCR: they lie on images, as most of their text."""
    shown = images(page)
    if sum(map(area, shown)) < page.rect.get_area() / 5:
        return set()
    upon = {n for n, line in enumerate(lines) if any(holds(box, line["bbox"]) for box in shown)}
    lengths = {n: sum(len(span["text"]) for span in lines[n]["spans"]) for n in upon}
    is_scan = sum(lengths[n] for n in upon & unseen) > 2 * sum(lengths[n] for n in upon - unseen)
    return upon & unseen if is_scan else set()


def remove_hidden(page: pymupdf.Page, drawn: PageContent, doubted: set[int]) -> tuple[bool, bool]:
    """Take hidden words out of a drawing that lists characters.

    Says whether there were any, and whether something else shows in the place of invisible ones:
    text with effects is often a picture, with such a copy for searching.
    """
    patch = _renderer(page, enclose(drawn.lines[number]["bbox"] for number in doubted))
    painted = [s["bbox"] for line in drawn.lines for s in line["spans"] if not _is_blank(s)]
    found = pictured = False
    remains: dict[int, list[list[Span]]] = {}
    for number in sorted(doubted):
        # A line is parted at each hole, since other text may have been put there.
        stretches = remains[number] = [[]]
        for span in drawn.lines[number]["spans"]:
            for word in _words(span):
                box = word["bbox"]
                if not _has_ink(word) or not _is_hidden(drawn, number, word, patch(box)):
                    stretches[-1].append(word)
                    continue
                found = True
                stretches.append([])
                if not pictured and _is_blank(word) and not _is_flat(patch(box)):
                    pictured = not any(holds(other, box) or holds(box, other) for other in painted)
    if found:
        drawn.lines[:] = [
            TextLine(spans=spans, dir=line["dir"], bbox=enclose(span["bbox"] for span in spans))
            for number, line in enumerate(drawn.lines)
            for spans in remains.get(number, [line["spans"]])
            if spans
        ]
    return found, pictured


def _words(span: Span) -> Iterator[Span]:
    for _, group in groupby(span.get("chars", []), lambda char: char["c"] == " "):
        word, chars = span.copy(), list(group)
        word["chars"], word["text"] = chars, "".join([char["c"] for char in chars])
        word["bbox"] = enclose(char["bbox"] for char in chars)
        yield word


def _renderer(page: pymupdf.Page, around: Box) -> Callable[[Box], Image.Image]:
    """Render part of the page once, and give the pixels behind each word in it."""
    scale = min(1.5, 2000 / max(page.rect.width, page.rect.height))
    clip = pymupdf.Rect(around) & page.rect
    clip = pymupdf.Rect(0, 0, 1, 1) if clip.is_empty else clip
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip)
    picture = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)

    def patch(box: Box) -> Image.Image:
        # A word's box is taller than its letters, and than a bar drawn to cover them.
        inset = 0.2 * min(box[3] - box[1], box[2] - box[0])
        edges = (box[0] + inset / 2, box[1] + inset, box[2] - inset / 2, box[3] - inset)
        left, right = (min(max(0, x * scale - pixmap.x), pixmap.width - 1) for x in edges[::2])
        top, bottom = (min(max(0, y * scale - pixmap.y), pixmap.height - 1) for y in edges[1::2])
        return picture.crop((int(left), int(top), int(right) + 1, int(bottom) + 1))

    return patch


def _is_hidden(drawn: PageContent, number: int, span: Span, patch: Image.Image) -> bool:
    box = span["bbox"]
    if not holds((0, 0, drawn.width, drawn.height), box) or _is_blank(span):
        return True
    thickness = box[3] - box[1] if abs(drawn.lines[number]["dir"][0]) > 0.5 else box[2] - box[0]
    if (span["size"] < SMALLEST and thickness < 1.4 * SMALLEST) or _is_overtyped(
        drawn, number, span
    ):
        return True
    # An accent, a full stop or an underscore can lie outside the patch, or be lost in it.
    if min(patch.size) < 3:
        return False
    # Heavy letters can fill most of a narrow patch themselves.
    is_wide = max(patch.size) > 1.5 * min(patch.size) or span["color"] == WHITE
    return _is_flat(patch) or (is_wide and _is_mostly(patch, span["color"]))


def _is_blank(span: Span) -> bool:
    """MuPDF also reports no paint for patterned text and for some fonts that draw themselves."""
    drawn_otherwise = span["char_flags"] & mupdf.FZ_STEXT_CLIPPED or span["font"].startswith(
        "Type3"
    )
    return span["alpha"] < FAINTEST and not drawn_otherwise


def _is_overtyped(drawn: PageContent, number: int, word: Span) -> bool:
    """Painted over, with other text on top: how a figure in a finished PDF gets changed."""
    box, heading = word["bbox"], drawn.lines[number]["dir"]
    covers = (before for fill, _, before in drawn.fills if number < before and holds(fill, box))
    before = next(covers, None)
    return before is not None and any(
        (holds(span["bbox"], box) or holds(box, span["bbox"])) and _has_ink(span)
        for line in drawn.lines[before:]
        for span in line["spans"]
        if not _is_blank(span) and line["dir"] == heading and span["size"] < 2 * word["size"]
    )


def _is_flat(patch: Image.Image) -> bool:
    return all(high - low < CONTRAST for low, high in ImageStat.Stat(patch).extrema)


def _is_mostly(patch: Image.Image, colour: int) -> bool:
    """Whether the ground has the text's own colour, so that what shows there is something else."""
    counts = patch.histogram()
    alike = [
        sum(counts[256 * band + max(0, value - 3) : 256 * band + min(256, value + 4)])
        for band, value in enumerate(colour.to_bytes(3))
    ]
    return min(alike) > 0.5 * patch.width * patch.height


def _is_alike(one: int, other: int) -> bool:
    return (
        abs((one >> 16) - (other >> 16)) < CONTRAST
        and abs((one >> 8 & 255) - (other >> 8 & 255)) < CONTRAST
        and abs((one & 255) - (other & 255)) < CONTRAST
    )
