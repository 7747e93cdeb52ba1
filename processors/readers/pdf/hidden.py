"""Text that no reader of the page can see: off its edge, minute, camouflaged or covered.

Rendering is the only sure test and is slow, so it is kept for lines that give cause for doubt.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

import pymupdf
from PIL import Image, ImageChops
from pymupdf import mupdf

from ..layout.fragments import enclose, holds
from .content import WHITE, PageContent, Span, TextLine, part_of, without
from .grounds import MOST_SHAPES, meets, on_like_ground, on_or_under_fills
from .pictures import ShownPicture
from .rendering import CONTRAST, is_flat, render
from .scan_layer import is_barred, is_blank, is_misplaced, scan_lines

#: Opacity, of 255, and height, in points, below which text cannot be read.
FAINTEST = 20
SMALLEST = 1.5

_SPANS, _SIZE, _COLOUR, _ALPHA = map(itemgetter, ["spans", "size", "color", "alpha"])


class Doubts(NamedTuple):
    """The numbers of the lines in which something may be hidden."""

    every: set[int]
    covered: set[int]
    """Those that a picture or a shape was drawn over."""
    scanned: set[int]
    """Those of a scan's text layer."""


def doubts(page: pymupdf.Page, drawn: PageContent, pictures: Sequence[ShownPicture]) -> Doubts:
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
    palette = set(map(_COLOUR, spans))
    doubted |= on_or_under_fills(drawn, palette)
    unseen: set[int] = set()
    if min(map(_ALPHA, spans), default=255) < FAINTEST:
        alphas = [list(map(_ALPHA, line["spans"])) or [255] for line in lines]
        doubted |= {number for number, used in enumerate(alphas) if min(used) < FAINTEST}
        unseen = {number for number, used in enumerate(alphas) if max(used) < FAINTEST}
    covers = [*drawn.blots, *((one.box, len(lines)) for one in pictures if one.is_over_text)]
    covered = {
        number
        for box, before in covers[:MOST_SHAPES]
        for number, line in enumerate(lines[:before])
        if meets(box, line)
    }
    if covers[MOST_SHAPES:]:
        covered = set(range(len(lines)))
    scanned = scan_lines(drawn, pictures, unseen) if pictures else set[int]()
    if (pictures or drawn.grounds) and len(doubted | covered | scanned) < len(lines):
        doubted |= on_like_ground(page, drawn, [one.box for one in pictures], palette)
    every = {n for n in doubted | covered | scanned if any(map(_has_ink, lines[n]["spans"]))}
    return Doubts(every, covered - scanned, scanned & every)


def _has_ink(span: Span) -> bool:
    return not span["text"].isspace()


def remove_hidden(page: pymupdf.Page, drawn: PageContent, doubted: Doubts) -> tuple[bool, bool]:
    """Take hidden words out of lines that list their characters.

    Says whether there were any, and whether something else shows in the place of invisible ones:
    text with effects is often a picture, with such a copy for searching.
    """
    around = enclose(drawn.lines[number]["bbox"] for number in doubted.every)
    shown = render(page, around)
    bare = render(page, around, text=False) if doubted.covered else shown
    painted = [s["bbox"] for line in drawn.lines for s in line["spans"] if not _is_blank(s)]
    hidden: list[Span] = []
    on_paper: list[Span] = []
    scanned, pictured = 0, False
    for number in doubted.every:
        for word in _words(drawn.lines[number]):
            box = word["bbox"]
            patch = shown.patch(box)
            if number in doubted.scanned and holds((0, 0, drawn.width, drawn.height), box):
                scanned += 1
                if any(map(str.isalnum, word["text"])):
                    hidden += [word] * is_barred(patch)
                    on_paper += [word] * is_blank(patch)
            elif _is_hidden(drawn, number, word, patch) or (
                number in doubted.covered and _leaves_no_mark(word, patch, bare.patch(box))
            ):
                hidden.append(word)
                if not pictured and _is_blank(word) and not is_flat(patch):
                    pictured = not any(holds(other, box) or holds(box, other) for other in painted)
    # A layer that fits its scan so badly cannot be checked against it, so the scan is read anew.
    is_astray = len(set(map(id, on_paper)) - set(map(id, hidden))) > max(2, scanned / 4)
    is_astray = is_astray or is_misplaced((_words(drawn.lines[n]) for n in doubted.scanned), shown)
    gone = {id(char) for word in hidden + on_paper for char in word.get("chars", [])}
    if gone or is_astray:
        drawn.lines = [
            rest
            for number, line in enumerate(drawn.lines)
            if not (is_astray and number in doubted.scanned)
            for rest in (
                without(line, lambda c: id(c) in gone) if number in doubted.every else [line]
            )
        ]
    return bool(gone), pictured or is_astray


def _words(line: TextLine) -> Iterator[Span]:
    for span in line["spans"]:
        for is_space, chars in groupby(span.get("chars", []), lambda char: char["c"].isspace()):
            if not is_space:
                yield part_of(span, list(chars))


def _leaves_no_mark(word: Span, shown: Image.Image, bare: Image.Image) -> bool:
    """Whether most of the word's place looks the same when no text is drawn at all."""
    if (
        min(shown.size) < 3
        or not any(map(str.isalnum, word["text"]))
        or word["font"].startswith("Type3")
    ):
        return False
    ink = ImageChops.difference(shown, bare).convert("L").point([0] * 6 + [255] * 250).getbbox()
    return not ink or (
        len(word["text"]) > 2 and max(ink[2] - ink[0], ink[3] - ink[1]) < max(shown.size) / 2
    )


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
    return is_flat(patch) or (is_wide and _is_mostly(patch, span["color"]))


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


def _is_mostly(patch: Image.Image, colour: int) -> bool:
    """Whether the ground has the text's own colour, so that what shows there is something else."""
    counts = patch.histogram()

    def share(within: int) -> float:
        return min(
            sum(counts[256 * band + max(0, at - within) : 256 * band + min(256, at + within + 1)])
            for band, at in enumerate(colour.to_bytes(3))
        ) / (patch.width * patch.height)

    # A photograph's grain spreads its colour.
    return share(3) > 0.5 or share(CONTRAST) > 0.75
