"""Two Whisper models as one: the quick one hears clear English, and the larger one the rest."""

import numpy as np
from faster_whisper import WhisperModel

from .....schemas.config import Speech
from .....schemas.errors import CitestreamError
from ....inference import whisper_models
from ..samples import RATE, Samples

#: The mean log-probability of tokens below which the quick model's English is not trusted.
DOUBTFUL = -0.3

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


def is_telephone(samples: Samples) -> bool:
    """The quick model makes many more errors on such speech, and is no less sure of itself."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_FRAME)))).sum(axis=0)
    return bool(power[np.fft.rfftfreq(_FRAME, 1 / RATE) > 4_500].sum() < _NARROW * power.sum())
