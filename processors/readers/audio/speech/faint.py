"""Speech that is much quieter or farther off than the rest: delivered if clear, and else a gap."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np
from faster_whisper.vad import get_vad_model

from .....schemas.config import Speech
from ..samples import PER_MS, Samples
from .engines import SpeechEngine
from .voice import Heard, Span, Voice
from .windows import MARGIN_MS

#: The detector's step, and how many it is given at a time.
_STEP_MS, _STEPS = 32, 125
#: A voice is likely at this probability, and goes on down to the other.
_LIKELY, _POSSIBLE = 0.3, 0.15
#: Less than this is as often a knock or a creak.
_SHORTEST_MS = 380
_PAUSE_MS = 600
_LEVEL = 0.1
#: Less than one step of 16-bit sound.
_SILENCE = 2e-5
#: The words' mean probability below which Whisper has more often made them up than heard them.
_CLEAR = 0.8


def find(samples: Samples, known: list[Span]) -> list[Span]:
    """Between the `known` speech, with a detector that has forgotten how loud that was."""
    found: list[Span] = []
    for start, end in _between(known, len(samples) // PER_MS):
        odds = _odds(samples[start * PER_MS : end * PER_MS])
        edges = np.flatnonzero(np.diff(odds > _POSSIBLE, prepend=False, append=False)).tolist()
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            if np.count_nonzero(odds[first:last] > _LIKELY) * _STEP_MS >= _SHORTEST_MS:
                since, until = start + first * _STEP_MS, start + last * _STEP_MS
                goes_on = found and found[-1][1] > max(start, since - _PAUSE_MS)
                found.append((found.pop()[0] if goes_on else since, until))
    return found


def hear(
    engine: SpeechEngine, speech: Speech, voice: Voice, language: str | None
) -> tuple[Voice, list[Heard]]:
    """All that the voice says, and the voice with its clear faint speech among its regions."""
    heard = list(engine.hear(speech, voice, language)) if voice.regions else []
    if not voice.faint:
        return voice, heard
    parts = [voice.samples[start * PER_MS : end * PER_MS] for start, end in voice.faint]
    louder = voice.samples * (_LEVEL / min(part.std() for part in parts))
    tried = list(engine.hear(speech, Voice(louder, voice.faint, voice.speaker), language))
    judged = [_judged(span, tried) for span in voice.faint]
    regions = sorted([*voice.regions, *(each.span for each in judged if each.parts)])
    return replace(voice, regions=regions), heard + judged


def _judged(span: Span, tried: list[Heard]) -> Heard:
    start, end = span
    there = next((each for each in tried if each.span[0] <= start < each.span[1]), None)
    if there is None:
        return Heard(span, None, None)
    touching = [part for part in there.parts or [] if part.start <= end and part.end >= start]
    is_clear = touching and fmean(part.confidence for part in touching) >= _CLEAR
    return replace(
        there, span=span, parts=[p for p in touching if p.start >= start] if is_clear else None
    )


def _between(known: list[Span], length: int) -> Iterator[Span]:
    reached = 0
    for start, end in [*sorted(known), (length + MARGIN_MS, length)]:
        if start - MARGIN_MS - reached >= _SHORTEST_MS:
            yield reached, start - MARGIN_MS
        reached = max(reached, end + MARGIN_MS)


def _odds(samples: Samples) -> Samples:
    """For each step, the probability of a voice: the higher of two windows, each made loud."""
    size = _STEP_MS * PER_MS
    odds = np.zeros(len(samples) // size, np.float32)
    for first in range(0, max(1, len(odds) - _STEPS // 2), _STEPS // 2):
        part = odds[first : first + _STEPS]
        window = samples[first * size :][: len(part) * size]
        if (level := window.std()) > _SILENCE:
            np.maximum(part, get_vad_model()(window * (_LEVEL / level)).ravel(), out=part)
    return odds
