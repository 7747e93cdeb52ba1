"""Text in pixels: find the lines, see which way up they stand, read them and lay them out."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import median

import cv2
import numpy as np
from PIL import Image

from ....schemas.evidence import Block, Box
from ...inference.ocr_models import PRODUCER, THREADS, Pixels, Quad, extent, find_lines, read_line
from ..common.pictures import flatten
from ..layout import box_of, lay_out
from ..layout.fragments import Fragment, Passage, Turns, upright
from ..layout.words import mend

#: More pixels than this are not looked at.
MOST_PIXELS = 24_000_000
#: Lines are first looked for in a copy of this many pixels, which is enough for a printed page.
GLANCE = 750_000
#: If they come out thinner than this there, they are looked for again in a larger copy.
THINNEST_LINE = 13
#: Confidence below which a line is left out, and below which it is read a second time.
LEGIBLE = 0.6
SURE = 0.95


@dataclass(frozen=True)
class Scan:
    width: float
    height: float
    turns: Turns
    rules: list[Box]
    has_illegible: bool
    """Much of what looks like text could not be read: handwriting, or an unknown script."""


@dataclass(frozen=True)
class _Line:
    quad: Quad
    text: str
    confidence: float

    @property
    def is_legible(self) -> bool:
        # Of an unknown script, only the stray digits and stops come back, with confidence.
        length, height = extent(self.quad)
        is_full = len(self.text) > 0.3 * length / height - 1
        return is_full and self.confidence > (LEGIBLE if len(self.text) > 2 else 0.85)


def recognize(image: Image.Image, location: str) -> list[Block]:
    """The text of one image, in reading order."""
    return mend(blocks_of(scan(image), location))


def blocks_of(seen: Scan, location: str) -> list[Block]:
    size = seen.width, seen.height
    passages = lay_out(seen.turns, seen.rules, *size)
    return [block_of(passage, location, box_of(passage, *size)) for passage in passages]


def block_of(passage: Passage, location: str, box: Box) -> Block:
    total = sum(part.confidence * len(part.text) for part in passage.parts)
    confidence = round(total / sum(len(part.text) for part in passage.parts), 3)
    text = passage.text
    return Block(
        location=location, text=text, kind="ocr", producer=PRODUCER, confidence=confidence, box=box
    )


def scan(image: Image.Image, unit: float = 1.0) -> Scan:
    """Read an image. Lengths in the result are in pixels times `unit`."""
    width, height = image.width * unit, image.height * unit
    image = flatten(image)
    if (factor := math.ceil(math.sqrt(image.width * image.height / MOST_PIXELS))) > 1:
        image, unit = image.reduce(factor), unit * factor
    pixels = np.asarray(image)
    with ThreadPoolExecutor(THREADS) as pool:
        quads = _stand_up(pixels, _find(pixels))
        lines = list(pool.map(partial(_read, pixels), quads))
    long = [line for line in lines if extent(line.quad)[0] > 5 * extent(line.quad)[1]]
    lost = sum(not line.is_legible or line.confidence < 0.8 for line in long)
    has_illegible = lost > max(1, len(long) / 5)
    # What little is made of an unknown script is lookalike letters, not its words.
    least = SURE if lost > max(1, len(long) / 2) else 0
    lines = [line for line in lines if line.is_legible and line.confidence > least]
    if not any(len(line.text) > 1 for line in lines):
        return Scan(width, height, {}, [], has_illegible)
    skew = median((_heading(line.quad) + 45) % 90 - 45 for line in long or lines)
    level = np.asarray(cv2.getRotationMatrix2D((image.width / 2, image.height / 2), skew, 1))
    usual = median(extent(line.quad)[1] for line in lines)
    turns: Turns = {}
    for line in lines:
        turn = round((_heading(line.quad) - skew) / 90) % 4
        turns.setdefault(turn, []).append(_fragment(line, level, turn, usual, unit))
    rules = _rules(pixels, level, usual, unit) if len(lines) > 3 else []
    return Scan(width, height, turns, rules, has_illegible)


def _find(pixels: Pixels) -> list[Quad]:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(2, math.sqrt(max(GLANCE, area / 8) / area))
    quads = find_lines(pixels, scale)
    if len(quads) > 4:
        thickness = scale * float(np.quantile([min(extent(quad)) for quad in quads], 0.3))
        if thickness < THINNEST_LINE:
            closer = min(scale * 1.5 * THINNEST_LINE / thickness, math.sqrt(8 * GLANCE / area))
            return find_lines(pixels, closer)
    return quads


def _stand_up(pixels: Pixels, quads: list[Quad]) -> list[Quad]:
    """Begin each line's corners at the top left of its text. A few lines decide for the rest."""
    sizes = [extent(quad) for quad in quads]
    wide = [quad for quad, (x, y) in zip(quads, sizes, strict=True) if x > 2 * y]
    tall = [quad for quad, (x, y) in zip(quads, sizes, strict=True) if y > 2 * x]
    across, down = _best_turn(pixels, wide, 0), _best_turn(pixels, tall, 1)
    is_sideways = sum(max(extent(quad)) for quad in tall) > sum(max(extent(quad)) for quad in wide)
    main = down if is_sideways else across
    stood: list[Quad] = []
    for quad, (x, y) in zip(quads, sizes, strict=True):
        # One or two letters have no long side to go by, and a narrow 1 has a misleading one.
        turn = main if max(x, y) < 2.5 * min(x, y) else across if x > y else down
        stood.append(np.roll(quad, -turn, axis=0))
    return stood


def _best_turn(pixels: Pixels, quads: list[Quad], turn: int) -> int:
    """`turn` or its opposite, whichever way a sample of the lines reads better."""
    ranked = sorted(quads, key=lambda quad: max(extent(quad)))
    sample = ranked[len(ranked) // 2 :][:: len(ranked) // 6 + 1][:3]
    lead = 0.0
    for quad in sample:
        text, confidence = read_line(pixels, np.roll(quad, -turn, axis=0))
        if confidence > 0.98 and len(text) > 10:
            return turn
        lead += confidence - read_line(pixels, np.roll(quad, 2 - turn, axis=0))[1]
    return turn if lead > -0.02 * len(sample) else turn + 2


def _read(pixels: Pixels, quad: Quad) -> _Line:
    line = _Line(quad, *read_line(pixels, quad))
    if line.text and line.confidence < SURE:
        # Narrow type packs more letters into a line than the network has steps for.
        wider = _Line(quad, *read_line(pixels, quad, stretch=1.4))
        return max(line, wider, key=lambda reading: reading.confidence)
    return line


def _heading(quad: Quad) -> float:
    x, y = quad[1] - quad[0]
    return math.degrees(math.atan2(y, x))


def _bounds(points: np.ndarray, unit: float) -> Box:
    (left, top), (right, bottom) = (points.min(0) * unit).tolist(), (points.max(0) * unit).tolist()
    return left, top, right, bottom


def _fragment(line: _Line, level: np.ndarray, turn: int, usual: float, unit: float) -> Fragment:
    levelled = line.quad @ level[:, :2].T + level[:, 2]
    left, top, right, bottom = upright(_bounds(levelled, unit), turn)
    height = extent(line.quad)[1]
    # A line's height varies with the letters in it, and takes in some of the space around them.
    size = 0.7 * unit * (usual if 0.7 < height / usual < 1.3 else height)
    inset = min(0.2 * size, (right - left) / 4)
    base, box = (top + bottom) / 2 + 0.3 * size, _bounds(line.quad, unit)
    return Fragment(
        left + inset,
        right - inset,
        base,
        size,
        line.text,
        box,
        kind="ocr",
        confidence=line.confidence,
    )


def _rules(pixels: Pixels, level: np.ndarray, line_height: float, unit: float) -> list[Box]:
    """Thin, straight, dark strokes that are longer than any letter's: the lines of tables."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.warpAffine(grey, level, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 12)
    length = round(1.5 * line_height) | 1
    rules: list[Box] = []
    for shape in (1, 2 * length + 1), (length, 1):
        strokes = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for outline in cv2.findContours(strokes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, across, down = cv2.boundingRect(outline)
            if min(across, down) < line_height / 3:
                rules.append((x * unit, y * unit, (x + across) * unit, (y + down) * unit))
    return rules
