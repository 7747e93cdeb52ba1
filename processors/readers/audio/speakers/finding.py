"""The talkers in one piece: speech is cut at pauses and changes of voice, and each part sampled."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from ....inference.voiceprints import FIRST_MS, SAMPLE_MS, STEP_MS, WINDOW_MS, Array, Models
from ..samples import PER_MS
from ..speech.voice import Span, Spoken, Voice
from .talkers import CLEARLY, Talker, grouped, is_same

# The model is least sure at a window's edges, so windows overlap and those parts are not used.
_EDGE_MS = 1000
# A shorter turn has no voiceprint to speak of. A longer one may hide a change of voice.
_SHORTEST_MS, _LONGEST_MS = 300, 4000
# Voiceprints take most of the time. Once a voice has held this many windows alone, one in each
# further window shows that it goes on.
_MONOLOGUE = 2
_BATCH = 4


class _Stretch(NamedTuple):
    """The part of a window that is used."""

    since: int
    changes: list[int]
    """The times at which the main voice seems to change."""
    is_solo: bool
    """Whether the whole window seems to hold one voice."""


def talkers(models: Models, voice: Voice, words: Sequence[Spoken], offset: int) -> list[Talker]:
    def sampled(turn: Span) -> Talker:
        start, end = turn
        length = min(end - start, SAMPLE_MS)
        middle = voice.samples[(start + end - length) // 2 * PER_MS :][: length * PER_MS]
        voiceprint = models.voiceprint(middle).astype(float).round(4).tolist()
        return Talker(channel=voice.speaker, spans=[turn], sampled_ms=length, voiceprint=voiceprint)

    stretches = list(_stretches(models, voice))
    starts = [stretch.since for stretch in stretches]
    turns = _turns(voice, [at for stretch in stretches for at in stretch.changes])
    # A cough or a tune is nobody.
    spoken = ((a, b) for a, b in turns if any(word.start < b and word.end > a for word in words))
    found: list[Talker] = []
    lasted = 0
    for number, run in groupby(spoken, lambda turn: bisect_right(starts, sum(turn) // 2) - 1):
        *rest, last = run
        talker = sampled(last)
        goes_on = stretches[number].is_solo and bool(found) and is_same(found[-1], talker)
        lasted = lasted + 1 if goes_on else 0
        if lasted >= _MONOLOGUE:
            talker.spans += rest
        else:
            found += map(sampled, rest)
        found.append(talker)
    for talker in found:
        talker.spans = [(offset + start, offset + end) for start, end in talker.spans]
    return grouped(found, CLEARLY)


def _turns(voice: Voice, changes: Sequence[int]) -> Iterator[Span]:
    """Each turn, or each few seconds of a long one."""
    for start, end in voice.regions:
        for first, last in pairwise([start, *(at for at in changes if start < at < end), end]):
            if last - first >= _SHORTEST_MS:
                count = ceil((last - first) / _LONGEST_MS)
                yield from pairwise(first + (last - first) * n // count for n in range(count + 1))


def _stretches(models: Models, voice: Voice) -> Iterator[_Stretch]:
    windows = list(_windows(voice))
    for first in range(0, len(windows), _BATCH):
        starts, used = zip(*windows[first : first + _BATCH], strict=True)
        sounds = [voice.samples[start * PER_MS :][: WINDOW_MS * PER_MS] for start in starts]
        yield from map(_stretch, models.activity(sounds), starts, used)


def _stretch(activity: Array, start: int, used: Span) -> _Stretch:
    frames = np.flatnonzero(activity.max(axis=1) > 0.3)
    main = activity.argmax(axis=1)
    runs = (list(run) for _, run in groupby(frames.tolist(), main.__getitem__))
    lasting = [run for run in runs if len(run) * STEP_MS >= _SHORTEST_MS / 2]
    changes = (
        round(start + FIRST_MS + STEP_MS * (before[-1] + after[0]) / 2)
        for before, after in pairwise(lasting)
        if main[before[0]] != main[after[0]]
    )
    is_solo = np.count_nonzero(activity.max(axis=0) > 0.3) == 1
    return _Stretch(used[0], [at for at in changes if used[0] <= at < used[1]], bool(is_solo))


def _windows(voice: Voice) -> Iterator[tuple[int, Span]]:
    """Where each window starts, and the part of it that is used. Silence is passed over."""
    last = max(0, len(voice.samples) // PER_MS - WINDOW_MS)
    reached = 0
    for since, until in voice.regions:
        while reached < until:
            start = min(max(0, max(since, reached) - _EDGE_MS), last)
            end = start + WINDOW_MS - (_EDGE_MS if start < last else 0)
            yield start, (reached, end)
            reached = end
