"""Ink beside text that OCR passes over or stumbles on: tick boxes, ticks and drop caps."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ...inference.ocr_models import Pixels, resized

#: In pixels. A smaller square cannot be told from a letter or an icon.
_SMALLEST = 13
_WORD = re.compile("[A-Za-zÀ-ɏ0-9]{2,}")
_HAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")


class Place(NamedTuple):
    """In pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def slices(self, margin: int = 0) -> tuple[slice, slice]:
        rows = slice(max(0, self.top - margin), self.bottom + margin)
        return rows, slice(max(0, self.left - margin), self.right + margin)


class Printed(NamedTuple):
    """A line that OCR found."""

    place: Place
    text: str
    edges: Sequence[float]
    """As in `TextLine`."""

    def has_a_word_at(self, blot: Place) -> bool:
        """Where OCR passes over a box, the letters on each side share its room."""
        if not self.place.holds(*blot.middle):
            return False
        at = bisect(self.edges, (blot.middle[0] - self.place.left) / self.place.width) - 1
        return any(
            word.start() <= at < word.end()
            and (self.edges[at + 1] - self.edges[at]) * self.place.width < 1.6 * blot.height
            for word in _WORD.finditer(self.text)
        )


class Mark(NamedTuple):
    place: Place
    text: str


class Marks(NamedTuple):
    ticks: list[Mark]
    unread: list[Place]
    """What stands where a tick would, and may be one."""
    redrawn: Pixels | None
    """If there are any: the page without its ticks, and with its drop caps as plain capitals."""


def find(pixels: Pixels, lines: Sequence[Printed], line_height: float) -> Marks:
    """In a level picture."""
    # Ink draws a line's mean away from its ground, which is its median.
    areas = (pixels[line.place.slices()][::2, ::2, 1] for line in lines)
    if sum(np.sign(area.mean() - np.median(area)) for area in areas if area.size) <= 0:
        return _find_dark(pixels, lines, line_height)
    ticks, unread, redrawn = _find_dark(~pixels, lines, line_height)
    return Marks(ticks, unread, None if redrawn is None else ~redrawn)


def _find_dark(pixels: Pixels, lines: Sequence[Printed], line_height: float) -> Marks:
    page = _Page.of(pixels, lines, line_height)
    blots = [one for one in page.blots if 0.38 < one.height / line_height < 1.7]
    ticks = [*page.boxes(blots), *page.buttons(blots)]
    loose = (one for one in blots if not any(box.place.holds(*one.middle) for box in ticks))
    ticks += [mark for one in loose if (mark := page.tick(one))]
    caps = [cap for one in page.blots if (cap := page.drop_cap(one))]
    known = [mark.place for mark in ticks] + [cap for cap, _ in caps]
    rest = (one for one in blots if not any(place.holds(*one.middle) for place in known))
    unread = [one for one in rest if page.is_stray(one, ticks)]
    if not known:
        return Marks([], unread, None)
    redrawn = pixels.copy()
    for place in known:
        area = redrawn[place.slices(2)]
        area[:] = np.percentile(area.reshape(-1, 3), 80, axis=0)
    for cap, plain in caps:
        redrawn[plain.slices()] = resized(pixels[cap.slices()], plain.width, plain.height)
    return Marks(ticks, unread, redrawn)


@dataclass(frozen=True)
class _Page:
    ink: Pixels
    labels: np.ndarray
    blots: dict[Place, int]
    """The bounds and label of each piece of ink that hangs together."""
    lines: Sequence[Printed]
    line_height: float

    @classmethod
    def of(cls, pixels: Pixels, lines: Sequence[Printed], line_height: float) -> "_Page":
        grey, reach = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), round(line_height) * 2 + 1
        ink = cv2.adaptiveThreshold(
            grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, reach, 25
        )
        # Blur would thicken the strokes until they join.
        near = np.ones((5, 5), np.uint8)
        darkest, palest = cv2.erode(grey, near), cv2.dilate(grey, near)
        is_core = (grey <= cv2.addWeighted(darkest, 0.45, palest, 0.55, 0)) | (
            palest - darkest < 50
        )
        ink = np.asarray(ink, np.uint8) & is_core
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(ink)
        blots = {
            Place(x, y, x + across, y + down): label
            for label, (x, y, across, down, _) in enumerate(np.asarray(boxes).tolist())
            if label and down >= 9 and max(across, down) < 6 * line_height
        }
        # Beside pale letters, their dark ground passes for ink.
        blots = {one: n for one, n in blots.items() if _is_on_paper(grey, labels, one, n)}
        return cls(np.asarray(ink, np.uint8), np.asarray(labels), blots, lines, line_height)

    def boxes(self, blots: Sequence[Place]) -> Iterator[Mark]:
        """A filled square is a bullet or a chart's key, and a barred one an icon, unless there are
        plain boxes of its size too."""
        squares = {one: square for one in blots if (square := self._square(one))}
        plain = [one.height for one in squares.values() if _is_open(self._inside(one))]
        for blot in squares:
            is_ticked, size = self._is_ticked(squares[blot]), squares[blot].height
            fits = is_ticked or max(blot.width, blot.height) <= 1.1 * size + 1
            if fits and any(abs(size - other) <= 1 for other in plain):
                yield Mark(blot, "☒" if is_ticked else "☐")

    def tick(self, blot: Place) -> Mark | None:
        """A short stroke down and a long one up, of which OCR made no letter."""
        text = self._text_at(blot, 0.5 * blot.width)
        if not 0.7 < blot.width / blot.height < 1.8 or (text and not text.startswith("√")):
            return None
        own = self._own(blot)
        heights = (own * np.arange(len(own))[:, None]).sum(axis=0) / own.sum(axis=0) / len(own)
        foot = int(heights.argmax())
        falls, rises = np.diff(heights[: foot + 1]), -np.diff(heights[foot:])
        is_tick = (
            0.15 < foot / blot.width < 0.48
            and 0.25 < heights[0] < 0.75
            and heights[-1] < 0.2 < 0.75 < heights[foot]
            and min(falls.min(), rises.min()) > -0.03
            and own.mean() < 0.4
        )
        return Mark(blot, "✓") if is_tick and self._stands_alone(blot, blot) else None

    def buttons(self, blots: Sequence[Place]) -> Iterator[Mark]:
        """Round boxes. Only a dot in one of a row or column tells them from letters and bullets."""
        rings = {one: self._is_dotted(one) for one in blots if self._is_ring(one)}
        for ring, is_dotted in rings.items():
            if any(
                abs(ring.width - other.width) <= 2
                and min(abs(ring.left - other.left), abs(ring.top - other.top)) < ring.width / 4
                for other in rings
                if rings[other] != is_dotted
            ):
                yield Mark(ring, "☒" if self._is_ticked(ring) else "☐")

    def drop_cap(self, blot: Place) -> tuple[Place, Place] | None:
        """A tall letter that text flows round, and its place as a plain one in the first line."""
        size = self.line_height
        if not (1.1 < blot.height / size < 5 and 0.08 < blot.width / blot.height < 1.6):
            return None
        beside = [
            place
            for place, text, _ in self.lines
            if blot.top < place.middle[1] < blot.bottom
            and abs(place.left - blot.right) < size
            and len(text) > 12
        ]
        below = [
            place
            for place, _, _ in self.lines
            if 0 < place.middle[1] - blot.bottom < 1.2 * size and place.right > blot.right + size
        ]
        # A paragraph may end beside its capital, but an icon's caption begins with one of its own.
        if not beside:
            return None
        worded = (line for line in self.lines if len(line.text) > 1)
        first = min(worded, key=lambda line: _distance(line.place, blot.right, blot.top))
        goes_on = first.text.lstrip("'‘’`")[:1].islower() or first.place.left < blot.middle[0]
        wraps = any(abs(place.left - blot.left) < 0.7 * size for place in below)
        ends = not below and blot.width > 0.3 * blot.height
        is_cap = (goes_on and (wraps or ends)) or (wraps and first.text[:3].isupper())
        if not is_cap or self.ink[blot.slices()].sum() > 1.05 * self._own(blot).sum():
            return None
        plain = round(0.55 * size)
        width = max(1, round(plain * blot.width / blot.height))
        # It may rise above the first line.
        top = max(blot.top, round(first.place.middle[1] - 0.7 * plain))
        after = self.ink[top : top + plain, blot.right :][:, : round(size)].any(axis=0)
        right = blot.right + max(0, int(after.argmax()) - round(size / 20))
        return blot, Place(right - width, top, right, top + plain)

    def is_stray(self, blot: Place, ticks: Sequence[Mark]) -> bool:
        """Ink in a column of ticks, or a cross, of which OCR made no word."""
        if not 0.6 < blot.width / blot.height < 1.7 or blot.height < _SMALLEST:
            return False
        if self._is_ring(blot) and not self._is_ticked(blot):
            return False
        is_in_column = any(
            abs(place.left - blot.left) < place.width / 4 and blot.height > 0.85 * place.height
            for place, text in ticks
            if text != "✓"
        )
        if not (is_in_column or (not self._text_at(blot, 0) and _is_cross(self._own(blot)))):
            return False
        return self._stands_alone(blot, blot) and not self._is_in_a_word(blot)

    def _own(self, blot: Place) -> np.ndarray:
        return self.labels[blot.slices()] == self.blots[blot]

    def _inside(self, box: Place) -> Pixels:
        return self.ink[box.slices(-round(box.height / 4))]

    def _is_ticked(self, box: Place) -> bool:
        return bool(self._inside(box).mean() > 0.06)

    def _square(self, blot: Place) -> Place | None:
        """Four straight sides that meet in corners, which a tick may overshoot."""
        own = self._own(blot)
        rows, columns = (np.flatnonzero(own.sum(axis) > 0.6 * min(own.shape)) for axis in (1, 0))
        if len(rows) < 2 or len(columns) < 2:
            return None
        frame = own[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        (down, across), left, top = frame.shape, blot.left + columns[0], blot.top + rows[0]
        turns = [np.rot90(frame, turn) for turn in range(4)]
        is_square = (
            0.85 < across / down < 1.2
            and down > 0.38 * self.line_height
            and all(side[:2].any(axis=0).mean() > 0.9 for side in turns)
            and all(side[:2, :2].sum() > 1 for side in turns)
        )
        square = Place(*map(int, (left, top, left + across, top + down)))
        if not is_square or down < _SMALLEST or self._is_a_character(square):
            return None
        return (
            square if self._stands_alone(blot, square) and not self._is_in_a_word(square) else None
        )

    def _stands_alone(self, blot: Place, body: Place) -> bool:
        """Level with some words, and no part of one."""
        rows, margin = body.slices()[0], max(3, body.height // 5)
        sides = slice(max(0, body.left - margin), body.left), slice(body.right, body.right + margin)
        near = np.hstack([self.labels[rows, columns] for columns in sides])
        return int(np.count_nonzero(near[near != self.blots[blot]])) < margin and any(
            place.top < body.middle[1] < place.bottom and place.height > 0.55 * body.height
            for place, text, _ in self.lines
            if not text or sum(map(str.isalpha, text)) > 1
        )

    def _text_at(self, blot: Place, inset: float) -> str:
        """The line whose letters are there. Its bounds take in some paper at each end."""
        x, y = blot.middle
        found = (t for p, t, _ in self.lines if p.holds(x, y) and p.holds(x - inset, y))
        return next(found, "")

    def _is_a_character(self, blot: Place) -> bool:
        return any(
            place.holds(*blot.middle) and _HAN.search(text.replace("口", "", 1)) and "□" not in text
            for place, text, _ in self.lines
        )

    def _is_ring(self, blot: Place) -> bool:
        if abs(blot.width - blot.height) > 1 + blot.width // 20:
            return False
        rows, columns = np.nonzero(self._own(blot))
        points = (columns - (blot.width - 1) / 2 + 1j * (rows - (blot.height - 1) / 2)) / blot.width
        rim = np.histogram(np.angle(points[abs(points) > 0.4]), 16, (-np.pi, np.pi))[0]
        is_round = rim.all() and abs(points).max() < 0.53 + 0.8 / blot.width
        if not is_round or len(points) > 0.7 * blot.width**2 or blot.width < _SMALLEST:
            return False
        return self._stands_alone(blot, blot) and not self._is_in_a_word(blot)

    def _is_in_a_word(self, blot: Place) -> bool:
        return any(line.has_a_word_at(blot) for line in self.lines)

    def _is_dotted(self, ring: Place) -> bool:
        (x, y), reach = map(int, ring.middle), max(1, ring.width // 8)
        return bool(self.ink[y - reach : y + reach + 1, x - reach : x + reach + 1].mean() > 0.8)


def _is_on_paper(grey: np.ndarray, labels: np.ndarray, blot: Place, label: int) -> bool:
    if blot.height < _SMALLEST:
        return True
    shade = grey[blot.slices()][labels[blot.slices()] == label].mean()
    return bool(grey[blot.slices(blot.height)][::2, ::2].mean() > shade + 0.3 * (255 - shade))


def _is_cross(own: np.ndarray) -> bool:
    rows, columns = np.nonzero(own)
    y, x = (rows + 0.5) / own.shape[0] - 0.5, (columns + 0.5) / own.shape[1] - 0.5
    arms = np.histogram2d(x, y, 3, [(-0.5, 0.5)] * 2)[0][::2, ::2]
    return bool(arms.all() and own.mean() < 0.45 and (abs(abs(x) - abs(y)) < 0.2).mean() > 0.9)


def _is_open(inside: Pixels) -> bool:
    return max(inside.mean(axis=axis).max() for axis in (0, 1)) < 0.9


def _distance(place: Place, x: int, y: int) -> float:
    return max(place.left - x, x - place.right, 0) + abs(place.middle[1] - place.height / 4 - y)
