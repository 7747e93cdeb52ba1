"""Words that a line is drawn through, in a picture. See `strikes.md`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...inference.ocr_models import Pixels, cut_out, extent, resized
from ..common.items import struck
from . import faint_strikes
from .text_line import TextLine

WEIGHTS = Path(__file__).with_suffix(".npz")

#: In pixels: the height at which a line is looked at, the least length of a stroke, and how far
#: above and below one the letters are seen.
_HEIGHT, _SHORTEST, _REACH = 40, 16, 8
#: The rows at which a stroke may begin and end.
_COURSES = np.array([(a, b) for a in range(10, 32) for b in range(10, 32) if 32 <= a + b <= 54])
#: Darkness, out of 255, that grain alone can have.
_FAINTEST = 16
#: The probabilities from which a word may be struck, and is.
_DOUBTFUL, _SURE = 0.9, 0.997
#: The log-odds from which a second look doubts a word.
_FAINT = 2.5
#: Letters that are read with less confidence may be so blurred that they join up.
_CLEAR = 0.9
_HAN = "\u3040-\u9fff"
WORD = re.compile(rf"[{_HAN}]{{2}}|[^\s/{_HAN}]*[^\W_{_HAN}][^\s/{_HAN}]*(?<![.,;:])")


Span = tuple[int, int]
Signs = NDArray[np.floating]


class _Stroke(NamedTuple):
    """The straight line through a word whose palest point is darkest."""

    word: Span
    darkness: int
    signs: Signs | None = None
    """What the model is given, if there is unbroken ink."""


def marked(lines: Sequence[TextLine], pixels: Pixels) -> list[TextLine]:
    """With `~~` round such words. A line in which that is in doubt is not whole."""
    found = map(_marked, lines, candidates(lines, pixels))
    return [
        replace(line, is_whole=False) if _may_hide_a_strike(line, pixels) else line
        for line in found
    ]


def _may_hide_a_strike(line: TextLine, pixels: Pixels) -> bool:
    return line.is_whole and max(_second_look(line, pixels), default=0) > _FAINT


def _second_look(line: TextLine, pixels: Pixels) -> Iterator[float]:
    """For each word that is not marked, the log-odds that it is struck after all."""
    if len(line.edges) < 3:
        return
    dark = darkness_of(line, pixels)
    odds, steps = faint_strikes.log_odds(dark), edges_in(dark, line) / faint_strikes.STEP
    for word in WORD.finditer(re.sub("~~.*?~~", lambda run: " " * len(run[0]), line.text)):
        first, last = np.ceil(steps[list(word.span())]).astype(int)
        # Chinese characters are full of level strokes.
        if last > first and len(word[0]) > 1 and not re.match(f"[{_HAN}]", word[0]):
            yield float(odds[first:last].mean())


def candidates(lines: Sequence[TextLine], pixels: Pixels) -> list[dict[Span, Signs]]:
    """Each line's words that may be struck. On a blurred page, the letters of most words touch."""
    strokes = [list(_strokes(line, pixels)) for line in lines]
    # A picture of a few words tells little of that.
    usual = [0] * 8 + [one.darkness for found in strokes for one in found]
    blur = np.quantile(usual, [0.5, 0.75])
    return [
        {
            one.word: np.hstack([one.signs, blur / 255, np.log((one.darkness + 9) / (blur + 9))])
            for one in found
            if one.signs is not None
        }
        for found in strokes
    ]


def _marked(line: TextLine, found: dict[Span, Signs]) -> TextLine:
    odds = {word: _odds(signs) for word, signs in found.items()}
    words = (word.span() for word in WORD.finditer(line.text))
    runs = [list(run) for shows, run in groupby(words, lambda w: odds.get(w, 0) > 0.5) if shows]
    text, edges, is_whole = line.text, list(line.edges), line.is_whole
    for run in reversed(runs):
        start, end, best = run[0][0], run[-1][1], max(odds[word] for word in run)
        # Unspaced text is tried in pairs of characters, which need not be where the stroke ends.
        is_cut_off = re.search(f"[{_HAN}]", text[max(0, start - 1) : start] + text[end : end + 1])
        is_sure = best > _SURE and line.confidence > _CLEAR and end - start > 1
        if is_sure and not is_cut_off:
            text = text[:start] + struck(text[start:end]) + text[end:]
            inner = edges[start : end + 1]
            edges[start : end + 1] = [*[edges[start]] * 2, *inner, *[edges[end]] * 2]
        elif best > _DOUBTFUL:
            is_whole = False
    return replace(line, text=text, edges=edges, is_whole=is_whole)


def _strokes(line: TextLine, pixels: Pixels) -> Iterator[_Stroke]:
    """One for each word, if the engine tells where its letters stand."""
    if len(line.edges) < 3:
        return
    dark = darkness_of(line, pixels)
    edges = edges_in(dark, line)
    inked = np.flatnonzero((dark > 127).any(axis=0))
    height = extent(np.array(line.corners, np.float32))[1]
    for start, end in (word.span() for word in WORD.finditer(line.text)):
        first, last = edges[start : start + 2].mean(), edges[end - 1 : end + 1].mean()
        # The place of a narrow letter is known only roughly, and may be given as past its ink.
        within = inked[(edges[start] <= inked) & (inked <= edges[end])]
        last = min(last, within.max(initial=round(first)) - 4)
        half = max(last - first + 4, _SHORTEST) / 2
        columns = np.arange(round((first + last) / 2 - half), round((first + last) / 2 + half))
        courses = _COURSES[np.ptp(_COURSES, axis=1) <= 0.3 * len(columns)]
        paths = np.linspace(courses[:, 0], courses[:, 1], len(columns), axis=1).round().astype(int)
        along = dark[paths, columns]
        palest = along.min(axis=1)
        rows = paths[(palest + along.mean(axis=1) / 10).argmax()]
        # A chart's grid runs on past the label that it happens to cross.
        course = dark[rows.min() - 2 : rows.max() + 3].max(axis=0)
        beyond = max(course[: columns[0]].min(), course[columns[-1] :].min())
        darkness, signs = int(palest.max()), None
        if darkness > max(_FAINTEST, 2 * int(beyond)):
            is_han = bool(re.match(f"[{_HAN}]", line.text[start]))
            sizes = np.log([len(columns), end - start, height])
            place = [rows.mean() / _HEIGHT, np.ptp(rows) / len(rows), is_han, *sizes]
            signs = np.hstack([*_profile(dark, rows, columns), place])
        yield _Stroke((start, end), darkness, signs)


def edges_in(dark: Pixels, line: TextLine) -> np.ndarray:
    return np.array(line.edges) * (dark.shape[1] - 2 * _HEIGHT) + _HEIGHT


def _profile(dark: Pixels, rows: np.ndarray, columns: np.ndarray) -> Iterator[np.ndarray]:
    """The ink at each distance from a stroke. Between letters a drawn one runs on alone, and past
    them too, whereas serifs that join have nothing below them."""
    across = np.arange(-_REACH, _REACH + 1)[:, None]
    band = dark[rows + across, columns] / 255
    ranked = np.sort(band, axis=1)
    yield ranked[:, (np.array([0, 0.1, 0.3, 0.6, 0.9]) * len(columns)).astype(int)].ravel()
    emptiest = np.argsort(band.sum(axis=0), kind="stable")
    yield band[:, emptiest[:2]].mean(axis=1)
    yield band[:, emptiest[: len(columns) // 4]].mean(axis=1)
    past = np.arange(1, 7)
    ends = dark[rows[0] + across, columns[0] - past], dark[rows[-1] + across, columns[-1] + past]
    yield np.sort([end.min(axis=1) for end in ends], axis=0).ravel() / 255


def _odds(signs: Signs) -> float:
    weights = _weights()
    hidden = np.maximum(signs @ weights["hidden"] + weights["hidden_bias"], 0)
    return float(0.5 + np.tanh((hidden @ weights["output"] + weights["output_bias"][0]) / 2) / 2)


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as file:
        return dict(file)


def darkness_of(line: TextLine, pixels: Pixels) -> Pixels:
    """The line with a margin of its own height at each end, from 0 for paper to 255 for ink."""
    quad = np.array(line.corners, np.float32)
    length, height = (max(2, side) for side in extent(quad))
    quad += np.outer([-1, 1, 1, -1], (quad[1] - quad[0]) * height / length)
    grey = np.asarray(cv2.cvtColor(cut_out(pixels, quad), cv2.COLOR_RGB2GRAY), np.uint8)
    grey = cv2.blur(resized(grey, round(_HEIGHT * (length / height + 2)) + 1, _HEIGHT), (3, 1))
    darkest, paper, lightest = np.percentile(grey[::2, _HEIGHT:-_HEIGHT:2], [2, 50, 98])
    ink = darkest if paper - darkest > lightest - paper else lightest
    return ((grey - paper) * (255 / (ink - paper or 1))).clip(0, 255).astype(np.uint8)
