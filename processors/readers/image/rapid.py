"""Our OCR engine: find the lines, see which way up they stand, and read them."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from ...inference.ocr_models import THREADS, Pixels, Quad, extent, find_lines, read_line
from .text_line import TextLine

#: Lines are first looked for in a copy of this many pixels, which is enough for a printed page.
GLANCE = 750_000
#: If they come out thinner than this there, they are looked for again in a larger copy.
THINNEST_LINE = 13
#: Confidence below which a line is left out, and below which it is read a second time.
LEGIBLE = 0.6
SURE = 0.95


_QUICK_LOOK_SIDE = 640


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


def sees_text(image: Image.Image) -> bool:
    scale = _QUICK_LOOK_SIDE / max(image.size)
    return scale >= 1 or bool(find_lines(np.asarray(image), scale))


def read(image: Image.Image) -> list[TextLine]:
    pixels = np.asarray(image)
    with ThreadPoolExecutor(THREADS) as pool:
        quads = _stand_up(pixels, _find(pixels))
        lines = list(pool.map(partial(_read, pixels), quads))
    long = [line for line in lines if extent(line.quad)[0] > 5 * extent(line.quad)[1]]
    lost = sum(not line.is_legible or line.confidence < 0.8 for line in long)
    has_illegible = lost > max(1, len(long) / 5)
    # What little is made of an unknown script is lookalike letters, not its words.
    least = SURE if lost > max(1, len(long) / 2) else 0
    kept = [line for line in lines if line.is_legible and line.confidence > least]
    unread = [line for line in long if has_illegible and not line.is_legible]
    return [
        *(TextLine(line.quad.tolist(), line.text, line.confidence) for line in kept),
        *(TextLine(line.quad.tolist(), "", 0, is_whole=False) for line in unread),
    ]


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
