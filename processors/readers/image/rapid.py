"""Our OCR engine: find the lines, see which way up they stand, and read them."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from PIL import Image

from ...inference import ocr_scripts
from ...inference.ocr_models import (
    THREADS,
    Letters,
    Pixels,
    Quad,
    cut_out,
    extent,
    find_lines,
    read_line,
)
from . import foreign, small_print
from .text_line import TextLine

#: Lines are first looked for in a copy of this many pixels, which is enough for a printed page.
GLANCE = 750_000
#: If they come out thinner than this there, they are looked for again in a larger copy.
THINNEST_LINE = 13
#: Confidence below which a line is left out, and below which it is read a second time.
LEGIBLE = 0.6
SURE = 0.95

_QUICK_LOOK_SIDE = 640
#: The side of a copy in which letters as tall as the picture have the size of a heading.
_DISTANT_SIDE = 192
#: This many steps of the reading network, some 60 letters, settle which way up text stands.
_ENOUGH_STEPS = 120


@dataclass(frozen=True)
class _Line:
    quad: Quad
    letters: Letters
    judged: foreign.Judged

    @property
    def is_long(self) -> bool:
        length, height = extent(self.quad)
        return length > 5 * height

    @property
    def may_be_a_foreign_word(self) -> bool:
        """An emblem or an icon seems foreign too, but is about as tall as it is long."""
        length, height = extent(self.quad)
        return length > 1.3 * height and self.judged.foreignness > foreign.SUSPECT

    @property
    def is_legible(self) -> bool:
        # Of handwriting, only the stray digits and stops come back, with confidence.
        (length, height), count = extent(self.quad), len(self.letters.text)
        is_full = count > 0.3 * length / height - 1
        return is_full and self.letters.confidence > (LEGIBLE if count > 2 else 0.85)


def sees_text(image: Image.Image) -> bool:
    """A leaf or a glint can pass for a short line, but holds no letters."""
    pixels = np.asarray(image)
    return any(
        max(extent(quad)) > 2.5 * min(extent(quad))
        or len(read_line(cut_out(pixels, quad)).text) > 1
        for quad in find_lines(pixels, min(2, _QUICK_LOOK_SIDE / max(image.size)))
    ) or bool(_huge(pixels))


def read(image: Image.Image) -> list[TextLine]:
    pixels = np.asarray(image)
    with ThreadPoolExecutor(THREADS) as pool:
        lines = list(pool.map(partial(_read, pixels), _stand_up(pixels, _find(pixels))))
    suspects = (line for line in lines if line.judged.foreignness > foreign.SUSPECT)
    scripts = {
        one.judged.script
        for one in suspects
        if one.judged.is_surely_foreign(_is_crowded(one, lines))
    }
    lines = [replace(line, judged=line.judged.among(scripts)) for line in lines]
    known = [one for one in lines if not scripts or one.judged.foreignness <= one.judged.least]
    others = [one for one in lines if scripts and one.judged.foreignness > one.judged.least]
    found = _legible(known)
    again = foreign.reread([(cut_out(pixels, line.quad), line.judged) for line in others])
    for line, words in zip(others, again, strict=True):
        text, confidence = foreign.joined(words)
        is_whole = bool(text) and foreign.ILLEGIBLE not in text
        found.append(TextLine(line.quad.tolist(), text, confidence, is_whole))
    return found


def spell(image: Image.Image) -> list[TextLine]:
    """Every line as the network spells it. `read` may take a random key for a foreign word."""
    pixels = np.asarray(image)
    quads = _stand_up(pixels, _find(pixels))
    return [TextLine(quad.tolist(), read_line(cut_out(pixels, quad)).text, 0.5) for quad in quads]


def _is_crowded(line: _Line, lines: list[_Line]) -> bool:
    others = (other.quad for other in lines if other is not line)
    return any(cv2.intersectConvexConvex(line.quad, quad)[0] > 0 for quad in others)


def _legible(lines: list[_Line]) -> list[TextLine]:
    """What is short and cannot be read is a mark or a texture, unless it is of the text's size
    or seems to be in foreign letters."""
    long = [line for line in lines if line.is_long]
    lost = [line for line in long if not line.is_legible or line.letters.confidence < 0.8]
    # What little is made of a page of handwriting is lookalike letters, not its words.
    least = SURE if len(lost) > max(1, len(long) / 2) else 0
    kept = [line for line in lines if line.is_legible and line.letters.confidence > least]
    is_a_loss = len(lost) > max(1, len(long) / 5)
    unread = [line for line in lost if is_a_loss or (line.letters.text and not line.is_legible)]
    heights = [extent(line.quad)[1] for line in kept]
    unread += [
        line
        for line in lines
        if not (line.is_long or line.is_legible)
        and (
            line.may_be_a_foreign_word
            or (
                sum(map(str.isalnum, line.letters.text)) > 2
                and any(0.7 < extent(line.quad)[1] / height < 1.4 for height in heights)
            )
        )
    ]
    return [*map(_as_read, kept), *(TextLine(line.quad.tolist(), "", 0, False) for line in unread)]


def _as_read(line: _Line) -> TextLine:
    letters = line.letters
    middles = (letters.steps + 0.5) / len(letters.states)
    edges = [0, *((middles[:-1] + middles[1:]) / 2).tolist(), 1]
    # Neither sign is enough alone, but seldom do both come from letters that the network knows.
    is_whole = letters.confidence >= SURE or line.judged.foreignness <= 0.5
    return TextLine(line.quad.tolist(), letters.text, letters.confidence, is_whole, edges)


def _find(pixels: Pixels) -> list[Quad]:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(2, math.sqrt(max(GLANCE, area / 8) / area))
    quads = find_lines(pixels, scale)
    if len(quads) <= 4 and scale < 1:
        quads = _find_in_ink(pixels) or quads
    elif len(quads) > 4:
        thickness = scale * float(np.quantile([min(extent(quad)) for quad in quads], 0.3))
        if thickness < THINNEST_LINE:
            scale = min(scale * 1.5 * THINNEST_LINE / thickness, math.sqrt(8 * GLANCE / area))
            quads = find_lines(pixels, scale)
    for title in _huge(pixels):
        quads = _with_title(quads, title)
    return quads + small_print.missed(pixels, quads, scale)


def _find_in_ink(pixels: Pixels) -> list[Quad]:
    """A word or two alone on white are missed from afar, or found only in part."""
    left, top, width, height = cv2.boundingRect((pixels[..., 1] < 250).astype(np.uint8))
    if not 0 < width * height < GLANCE or min(width, height) > 200:
        return []
    x, y = max(0, left - 64), max(0, top - 64)
    around = np.ascontiguousarray(pixels[y : top + height + 64, x : left + width + 64])
    return [quad + np.array([x, y], np.float32) for quad in find_lines(around, 1)]


def _with_title(quads: list[Quad], title: Quad) -> list[Quad]:
    """It replaces its own letters. From afar, though, several small lines can look like one."""
    (left, top), (right, bottom) = title.min(axis=0), title.max(axis=0)
    kept: list[Quad] = []
    covered = 0.0
    for quad in quads:
        x, y = quad.mean(axis=0)
        is_inside = left < x < right and top < y < bottom
        if not is_inside or np.ptp(quad[:, 1]) < 0.55 * (bottom - top):
            kept.append(quad)
            covered += math.prod(extent(quad)) if is_inside else 0
    return quads if covered > 0.3 * math.prod(extent(title)) else [*kept, title]


def _huge(pixels: Pixels) -> list[Quad]:
    """Lines so tall that at any closer look the network sees only strokes, or single letters."""
    height, width = pixels.shape[:2]
    scale = _DISTANT_SIDE / max(height, width)
    tall = [quad for quad in find_lines(pixels, scale) if scale * min(extent(quad)) > 28]
    readings = (read_line(cut_out(pixels, quad)) for quad in tall)
    return [
        quad
        for quad, letters in zip(tall, readings, strict=True)
        if len(letters.text) > 1 and letters.confidence > SURE
    ]


def _stand_up(pixels: Pixels, quads: list[Quad]) -> list[Quad]:
    """Begin each line's corners at the top left of its text. A few lines decide for the rest."""
    sizes = [extent(quad) for quad in quads]
    tall = [quad for quad, (x, y) in zip(quads, sizes, strict=True) if y > 2 * x]
    wide = [quad for quad, (x, y) in zip(quads, sizes, strict=True) if x > y]
    across, down = _best_turn(pixels, wide, 0), _best_turn(pixels, tall, 1)
    is_sideways = sum(max(extent(quad)) for quad in tall) > sum(max(extent(quad)) for quad in wide)
    # A chart's bar or its axis's title can outmeasure all its labels.
    main = down if is_sideways and 3 * len(tall) > len(quads) else across
    stood: list[Quad] = []
    for quad, (x, y) in zip(quads, sizes, strict=True):
        # One or two letters have no long side to go by, and a narrow 1 has a misleading one.
        turn = main if max(x, y) < 2.5 * min(x, y) else across if x > y else down
        stood.append(np.roll(quad, -turn, axis=0))
    return stood


def _best_turn(pixels: Pixels, quads: list[Quad], turn: int) -> int:
    """`turn` or its opposite. Confidence cannot tell: 90 upside down is as good an 06 as any."""
    ranked = sorted(quads, key=lambda quad: max(extent(quad)))
    odds: list[float] = []
    for quad in [*ranked[len(ranked) // 2 :: 2], *ranked[: len(ranked) // 2]]:
        states = read_line(cut_out(pixels, np.roll(quad, -turn, axis=0))).states
        odds += ocr_scripts.classify(states)[: _ENOUGH_STEPS // 3, ocr_scripts.INVERTED].tolist()
        if len(odds) >= _ENOUGH_STEPS:
            break
    return turn + 2 if sum(odds) > len(odds) / 2 else turn


def _read(pixels: Pixels, quad: Quad) -> _Line:
    line = cut_out(pixels, quad)
    letters = read_line(line)
    if letters.text and letters.confidence < SURE:
        # Narrow type packs more letters into a line than the network has steps for.
        letters = max(letters, read_line(line, stretch=1.4), key=lambda each: each.confidence)
    return _Line(quad, letters, foreign.judge(line, letters))
