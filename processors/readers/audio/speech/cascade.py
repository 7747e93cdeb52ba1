"""Two Whisper models as one: the quick one hears clear English, and the larger one the rest."""

import numpy as np
from faster_whisper import WhisperModel

from .....schemas.config import Speech
from .....schemas.errors import CitestreamError
from ....inference import whisper_models
from ..samples import RATE, Samples
from .windows import WINDOW_MS, Window, pack

#: The mean log-probability of tokens below which the quick model's English is not trusted.
DOUBTFUL = -0.25

#: The quick model encodes a window with this much silence after it. Then the least and most in all.
_SILENCE_MS, _LEAST_MS, _MOST_MS = 1000, 20_000, 24_000
#: The encoder gives a frame for each of these.
_STATE_MS = 20

_FRAME = 512
#: A telephone line carries nothing above 4 kHz. A microphone has more than this share there.
_NARROW = 1e-5


class LargerModel:
    """Fetched only when some speech needs it. Without it, the quick model hears everything."""

    def __init__(self, speech: Speech) -> None:
        self._speech = speech
        self.note: str | None = None

    def load(self) -> WhisperModel | None:
        try:
            return None if self.note else whisper_models.load(self._speech)
        except CitestreamError:
            self.note = (
                f"The speech model {self._speech.model} could not be had, so speech that is hard "
                "to hear was transcribed by a smaller one, with more errors."
            )
            return None


def shorter(windows: list[Window]) -> list[Window]:
    """For the quick model. Each second costs more to encode, the longer its window is."""
    return repacked(windows, _MOST_MS - _SILENCE_MS)


def repacked(windows: list[Window], most_ms: int = WINDOW_MS) -> list[Window]:
    return pack([region for window in windows for region in window.regions], most_ms)


def heard_ms(window: Window) -> int:
    """Whisper pads each window to 30 seconds, and silence costs as much to encode as speech."""
    length = max(window.length + _SILENCE_MS, _LEAST_MS)
    return length - length % _STATE_MS


def filled(states: Samples) -> Samples:
    """To one length, as a batch needs, with more of the silence at their end."""
    missing = _MOST_MS // _STATE_MS - states.shape[1]
    silence = np.resize(states[0, -20:], (1, missing, states.shape[2]))
    return np.concatenate([states, silence], axis=1)


def halved(states: Samples) -> Samples:
    """The encoder's frames, averaged in pairs, for the quick model's first try.

    Decoding and timing words are slow to read them, and clear English needs only half.
    """
    return states.reshape(len(states), -1, 2, states.shape[2]).mean(axis=2)


def is_telephone(samples: Samples) -> bool:
    """The quick model makes many more errors on such speech, and is no less sure of itself."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_FRAME)))).sum(axis=0)
    return bool(power[np.fft.rfftfreq(_FRAME, 1 / RATE) > 4_500].sum() < _NARROW * power.sum())
