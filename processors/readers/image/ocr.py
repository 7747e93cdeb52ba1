"""Text in pixels, by any engine: its lines levelled, and laid out as a page's are."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np
from PIL import Image

from ....schemas.evidence import Box, Gap
from ...inference.ocr_models import Pixels, Quad, extent
from .. import layout
from ..common.pictures import flatten
from ..contract import Reading
from ..layout.bullets import bullets, ticks
from ..layout.fragments import Fragment, Glyph, Turns, upright
from ..layout.segments import PixelLens
from . import marks
from .engines import OcrEngine, ocr_engine
from .strikes import marked
from .text_line import Point, TextLine

_SURE_OF_A_DIGIT = 0.99
_SURE_OF_A_SCRAP = 0.75


@dataclass(frozen=True)
class Scan:
    turns: Turns
    rules: list[Box]
    illegible: list[Box]
    """Lines that could not be read in full: handwriting, or an unknown script."""
    producer: str
    skew: float = 0
    """In degrees."""


def recognize(image: Image.Image, location: str, engine: str) -> Reading:
    """The text of a picture that stands alone, in reading order."""
    reading = read_page(image, location, engine)
    return reading.model_copy(update={"blocks": layout.settle(list(reading.blocks))})


def read_page(image: Image.Image, location: str, engine: str) -> Reading:
    """One page of several, whose blocks are drafts for `layout.finish`."""
    seen, size = scan(image, 1, engine), image.size
    placed = layout.lay_out(seen.turns, seen.rules, *size, PixelLens(image, *size))
    gaps = [Gap(location=location, code="text_illegible")] if seen.illegible else []
    return Reading(blocks=layout.blocks_of(placed, location, seen.producer, *size), gaps=gaps)


def scan(image: Image.Image, unit: float, engine: str, corner: Point = (0, 0)) -> Scan:
    """Read an image. Lengths in the result are in pixels times `unit`, from `corner` on."""
    image = flatten(image)
    reader = ocr_engine(engine)
    pixels, found, ticked = _with_marks(image, reader)
    lines = marked([line for line in found if line.text.strip()], pixels)
    shift = np.array(corner, np.float32) / unit
    unread = [line for line in found if not line.text.strip()]
    illegible = [
        _bounds(np.array(line.corners) + shift, unit)
        for line in (*unread, *lines)
        if not line.is_whole
    ]
    if not any(map(_is_telling, lines)):
        return Scan({}, [], illegible, reader.identity())
    quads = [(np.array(line.corners) + shift).astype(np.float32) for line in lines]
    skew = _skew(quads)
    middle = (shift + np.array(image.size) / 2).tolist()
    level = np.asarray(cv2.getRotationMatrix2D(middle, skew, 1))
    usual = median(extent(quad)[1] for quad in quads)
    turns: Turns = {}
    for line, quad in zip(lines, quads, strict=True):
        turn = round((_heading(quad) - skew) / 90) % 4
        turns.setdefault(turn, []).append(_fragment(line, quad, level, turn, usual, unit))
    drawn = {_bounds(np.reshape(place, (2, 2)) + shift, unit): text for place, text in ticked}
    if level_text := turns.get(0):
        level_text += list(ticks(drawn, level_text))
    if len(lines) < 4:
        return Scan(turns, [], illegible, reader.identity(), skew)
    rules, dots = (
        [_bounds(np.reshape(box, (2, 2)) + shift, unit) for box in boxes]
        for boxes in _shapes(pixels, skew, usual)
    )
    if level_text:
        level_text += list(bullets(dots, level_text))
    return Scan(turns, rules, illegible, reader.identity(), skew)


def _with_marks(
    image: Image.Image, reader: OcrEngine
) -> tuple[Pixels, Sequence[TextLine], list[marks.Mark]]:
    """The lines, and the ticks beside them. A page with marks is read again without them."""
    pixels, found = np.asarray(image), reader.read(image)
    quads = [np.array(line.corners, np.float32) for line in found]
    if not quads:
        return pixels, found, []
    level = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), _skew(quads), 1)
    printed = [
        marks.Printed(
            marks.Place(*map(round, _bounds(_moved(quad, level), 1))), line.text, line.edges
        )
        for line, quad in zip(found, quads, strict=True)
    ]
    usual = median(extent(quad)[1] for quad in quads)
    ticked, unread, redrawn = marks.find(_turned(pixels, level), printed, usual)
    if redrawn is not None:
        redrawn = _turned(redrawn, cv2.invertAffineTransform(level))
        again = reader.read(Image.fromarray(redrawn))
        # A mark passes for two letters at most. If more are lost, the engine needed that ink.
        if _letters(again) < 0.95 * _letters(found) - 2 * max(1, len(ticked)):
            # One that encloses a line, as a bar code does, was read. The others go unread.
            words = [line.place.middle for line in printed if len(line.text) > 2]
            places, ticked = [*unread, *(mark.place for mark in ticked)], []
            unread = [place for place in places if not any(place.holds(*at) for at in words)]
        else:
            pixels, found = redrawn, again
    stray = [TextLine([(a, b), (c, b), (c, d), (a, d)], "", 0, False) for a, b, c, d in unread]
    return pixels, [*found, *stray], ticked


def _letters(lines: Sequence[TextLine]) -> int:
    return sum(letter.isalnum() for line in lines for letter in line.text)


def _skew(quads: Sequence[Quad]) -> float:
    long = [quad for quad in quads if extent(quad)[0] > 5 * extent(quad)[1]]
    return median((_heading(quad) + 45) % 90 - 45 for quad in long or quads)


def _moved(quad: Quad, matrix: np.ndarray) -> np.ndarray:
    return quad @ matrix[:, :2].T + matrix[:, 2]


def _turned(pixels: Pixels, matrix: np.ndarray) -> Pixels:
    size = pixels.shape[1], pixels.shape[0]
    turned = cv2.warpAffine(pixels, matrix, size, None, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    return np.asarray(turned, np.uint8)


def _is_telling(line: TextLine) -> bool:
    """A picture with one character, or a few unsure ones, more often shows shapes like them."""
    if len(line.text) == 1:
        return line.text.isdecimal() and line.confidence > _SURE_OF_A_DIGIT
    return len(line.text) > 3 or line.confidence > _SURE_OF_A_SCRAP


def _heading(quad: Quad) -> float:
    x, y = quad[1] - quad[0]
    return math.degrees(math.atan2(y, x))


def _bounds(points: np.ndarray, unit: float) -> Box:
    (left, top), (right, bottom) = (points.min(0) * unit).tolist(), (points.max(0) * unit).tolist()
    return left, top, right, bottom


def _fragment(
    line: TextLine, quad: Quad, level: np.ndarray, turn: int, usual: float, unit: float
) -> Fragment:
    levelled = _moved(quad, level)
    left, top, right, bottom = upright(_bounds(levelled, unit), turn)
    height = extent(quad)[1]
    # A line's height varies with the letters in it, and takes in some of the space around them.
    size = 0.7 * unit * (usual if 0.7 < height / usual < 1.3 else height)
    inset = min(0.2 * size, (right - left) / 4)
    base, box = (top + bottom) / 2 + 0.3 * size, _bounds(quad, unit)
    return Fragment(
        left + inset,
        right - inset,
        base,
        size,
        re.sub(r"\s", " ", line.text),
        box,
        glyphs=_glyphs(line, quad, unit),
        kind="ocr",
        confidence=line.confidence,
    )


def _glyphs(line: TextLine, quad: Quad, unit: float) -> list[Glyph]:
    if not line.edges:
        return []
    along = np.array(line.edges)[:, None, None] * (quad[1] - quad[0])
    sides = quad[[0, 3]] + along
    corners = np.concatenate([sides[:-1], sides[1:]], axis=1) * unit
    boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).tolist()
    return list(zip(line.text, map(tuple, boxes), strict=True))


def _shapes(pixels: Pixels, skew: float, line_height: float) -> tuple[list[Box], list[Box]]:
    """Thin, straight strokes longer than any letter's, as tables have, and dots like bullets."""
    level = cv2.getRotationMatrix2D((pixels.shape[1] / 2, pixels.shape[0] / 2), skew, 1)
    grey = _turned(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), level)
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 12)
    length = round(1.5 * line_height) | 1
    rules: list[Box] = []
    for shape in (1, 2 * length + 1), (length, 1):
        strokes = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for outline in cv2.findContours(strokes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, across, down = cv2.boundingRect(outline)
            if min(across, down) < line_height / 3:
                rules.append((x, y, x + across, y + down))
    _, _, blobs, _ = cv2.connectedComponentsWithStats((grey < 110).astype(np.uint8))
    dots: list[Box] = [
        (x, y, x + across, y + down)
        for x, y, across, down, area in np.asarray(blobs).tolist()
        if 0.2 < across / line_height < 0.45
        and 0.8 < across / down < 1.25
        and area > 0.7 * across * down
    ]
    return rules, dots
