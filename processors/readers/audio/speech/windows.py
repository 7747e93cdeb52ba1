"""Speech packed into the 30 seconds that Whisper hears at once, and times mapped back out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ..samples import PER_MS, Samples
from .voice import Span

WINDOW_MS = 30_000
# Speech on both sides of a longer pause is never one block.
BREAK_MS = 2500
# Soft starts and endings lie outside what the detector calls speech.
MARGIN_MS = 300
_LEVEL, _FLOOR = 0.04, 0.002


@dataclass(frozen=True)
class Region:
    speech: Span
    heard: Span
    """The speech with its margins, which never overlap a neighbour's."""

    @property
    def length(self) -> int:
        return self.heard[1] - self.heard[0]

    def pause_after(self, before: "Region") -> int:
        return self.speech[0] - before.speech[1]


@dataclass(frozen=True)
class Window:
    """Regions joined end to end, without the silence between them."""

    regions: list[Region]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each region starts in the window, and then where the last ends."""
        return list(accumulate((region.length for region in self.regions), initial=0))

    @property
    def length(self) -> int:
        return self.offsets[-1]

    @property
    def span(self) -> Span:
        return self.regions[0].speech[0], self.regions[-1].speech[1]

    def samples(self, source: Samples) -> Samples:
        """At one loudness: Whisper skips a quiet speaker who is next to a loud one."""
        spans = (region.heard for region in self.regions)
        parts = [source[start * PER_MS : end * PER_MS] for start, end in spans]
        return np.concatenate([part * (_LEVEL / (part.std() + _FLOOR)) for part in parts])

    def place(self, start: int, end: int) -> Span:
        """A word's true times. Whisper stretches words into pauses, so each keeps to one region."""
        options: list[tuple[int, Span]] = []
        for region, offset in zip(self.regions, self.offsets, strict=False):
            shift, (first, last) = region.heard[0] - offset, region.speech
            overlap = min(end + shift, last) - max(start + shift, first)
            since, until = (min(max(time + shift, first), last) for time in (start, end))
            options.append((overlap, (since, until)))
        return max(options)[1]

    def halves(self, start: int, end: int) -> list["Window"]:
        """Cut at the longest pause from `start` to `end`, or else at the nearest."""

        def merit(index: int) -> tuple[int, int]:
            distance = max(0, start - self.offsets[index], self.offsets[index] - end)
            return -distance, self.regions[index].pause_after(self.regions[index - 1])

        at = max(range(1, len(self.regions)), key=merit)
        return [Window(self.regions[:at]), Window(self.regions[at:])]


def with_margins(spans: list[Span], length: int) -> list[Region]:
    middles = [0, *((before[1] + after[0]) // 2 for before, after in pairwise(spans)), length]
    return [
        Region((start, end), (max(low, start - MARGIN_MS), min(high, end + MARGIN_MS)))
        for (start, end), (low, high) in zip(spans, pairwise(middles), strict=False)
    ]


def pack(regions: list[Region], most_ms: int = WINDOW_MS) -> list[Window]:
    """As few windows as can be, each ending at a long pause, where a sentence most likely does."""
    plans: list[tuple[float, list[Window]]] = [(0, [])]
    for end in range(1, len(regions) + 1):
        fills = accumulate(region.length for region in reversed(regions[:end]))
        starts = range(end - sum(fill <= most_ms for fill in fills), end)
        start = min(starts, key=lambda start: plans[start][0])
        pause = regions[end].pause_after(regions[end - 1]) if end < len(regions) else 0
        cost, windows = plans[start]
        plans.append((cost + 1 - min(pause, 1000) / 4000, [*windows, Window(regions[start:end])]))
    return plans[-1][1]
