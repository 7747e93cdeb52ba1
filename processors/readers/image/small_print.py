"""Lines that are too small to show in the copy in which the others were found."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ...inference.ocr_models import Pixels, Quad, cut_out, read_line

#: Heights in pixels: the least of any print, and what the network needs to be sure of finding it.
_LEAST, _FOUND = 5, 10
#: The contrast, of 255, of a letter's edge.
_EDGE = 40
#: After so many streaks that hold no words, the shorter ones are taken for texture too.
_TRIES = 4


def missed(pixels: Pixels, found: Sequence[Quad], scale: float) -> list[Quad]:
    """`found` are the lines that showed at this scale."""
    if scale >= 1:
        return []
    lines: list[Quad] = []
    for tried, quad in enumerate(_streaks(pixels, found, round(_FOUND / scale)), 1):
        lines += [quad] if _holds_words(pixels, quad) else []
        if tried - len(lines) >= _TRIES:
            break
    return lines


def _streaks(pixels: Pixels, found: Sequence[Quad], tallest: int) -> Iterator[Quad]:
    """Level rows of short upright strokes, the longest first. A rule has no such strokes."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))
    strokes = (steps > _EDGE).astype(np.uint8)
    for quad in found:
        cv2.fillConvexPoly(strokes, quad.round().astype(np.int32), [0])
    joined = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, tallest | 1), np.uint8))
    outlines = cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for x, y, length, height in sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2]):
        is_low = _LEAST <= height <= tallest and length > 4 * height
        if is_low and strokes[y : y + height, x : x + length].mean() > 0.25:
            left, top = x - height / 3, y - height / 3
            right, bottom = x + length + height / 3, y + height * 4 / 3
            yield np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def _holds_words(pixels: Pixels, quad: Quad) -> bool:
    """Clear ones, or so many letters that they are worth a gap."""
    letters = read_line(cut_out(pixels, quad))
    return sum(map(str.isalnum, letters.text)) > (2 if letters.confidence > 0.9 else 9)
