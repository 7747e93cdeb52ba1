"""Where there is speech, in which channel, and where it can be cut. Times are milliseconds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from ..samples import PER_MS, Samples, mix
from . import faint
from .voice import Span, Voice

_DETECTOR = VadOptions(
    threshold=0.4, min_speech_duration_ms=90, min_silence_duration_ms=200, speech_pad_ms=0
)
_LONGEST_MS = 12_000
_STEP_MS = 20


def voices(channels: Samples) -> list[Voice]:
    """Calls are recorded a party to a channel, and mixing them loses what is said at once."""
    mixed = mix(channels)
    is_one_signal = _power(mixed) >= 0.9 * np.mean([_power(channel) for channel in channels])
    found = (not is_one_signal and _separate(channels)) or [_voice(mixed)]
    # One channel's speech is often faintly heard in the other.
    known = [span for voice in found for span in voice.regions]
    for number, voice in enumerate(found):
        spans = faint.find(voice.samples, known)
        known += spans
        parts = [part for span in spans for part in _shortened(voice.samples, *span)]
        found[number] = replace(voice, faint=parts)
    return found


def pause(samples: Samples) -> int:
    """The best place to cut: the middle of the longest stretch without speech."""
    length = len(samples) // PER_MS
    spans = [(0, 0), *_voice(samples).regions, (length, length)]
    gaps = [(before[1], after[0]) for before, after in pairwise(spans)]
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    return (start + end) // 2 if end > start else _quietest(samples, 0, length)


def _voice(samples: Samples, speaker: str | None = None) -> Voice:
    # Both the detector and Whisper miss speech that was recorded faintly.
    loud = float(np.percentile(np.abs(samples[::16]), 99.9)) if len(samples) else 0
    if 0 < loud < 0.1:
        samples = samples * np.float32(min(0.1 / loud, 100))
    found = get_speech_timestamps(samples, _DETECTOR) if samples.any() else []
    spans = [(region["start"] // PER_MS, region["end"] // PER_MS) for region in found]
    return Voice(samples, [part for span in spans for part in _shortened(samples, *span)], speaker)


def _shortened(samples: Samples, start: int, end: int) -> Iterator[Span]:
    while end - start > _LONGEST_MS:
        cut = _quietest(samples, start + 3000, min(start + _LONGEST_MS, end - 3000))
        yield start, cut
        start = cut
    yield start, end


def _quietest(samples: Samples, start: int, end: int) -> int:
    steps = 8
    levels = np.convolve(_levels(samples, start, end), np.ones(steps), "valid")
    return start + (int(levels.argmin()) + steps // 2) * _STEP_MS


def _separate(channels: Samples) -> list[Voice]:
    """A voice for each channel, or none if the channels are microphones on the same speech."""
    found: list[Voice] = []
    shared = total = 0
    for number, channel in enumerate(channels):
        voice = _voice(channel, f"Channel {number + 1}")
        own: list[Span] = []
        for start, end in voice.regions:
            here = _levels(channel, start, end)
            others = (_levels(row, start, end) for n, row in enumerate(channels) if n != number)
            copies = [there for there in others if _rise_together(here, there)]
            total += end - start
            shared += end - start if copies else 0
            if all(here.mean() >= there.mean() for there in copies):
                own.append((start, end))
        found.append(Voice(voice.samples, own, voice.speaker))
    return found if shared < total / 4 else []


def _rise_together(here: Samples, there: Samples) -> bool:
    here, there = here - here.mean(), there - there.mean()
    return bool(here @ there > 0.7 * np.linalg.norm(here) * np.linalg.norm(there) + 1e-3)


def _levels(samples: Samples, start: int, end: int) -> Samples:
    """Loudness in each step, on a logarithmic scale."""
    size = _STEP_MS * PER_MS
    steps = samples[start * PER_MS :][: (end - start) // _STEP_MS * size].reshape(-1, size)
    return np.log10(np.square(steps).mean(axis=1) + 1e-10)


def _power(samples: Samples) -> float:
    return float(np.einsum("i,i", samples, samples))
