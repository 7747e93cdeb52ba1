"""Who speaks when in ten seconds of sound, and vectors that lie close together for one voice."""

from collections.abc import Sequence
from functools import lru_cache

import kaldi_native_fbank as kaldi
import numpy as np
from numpy.typing import NDArray

from .onnx_session import session
from .speaker_files import Files, unusable

Array = NDArray[np.float32]

#: The segmentation model was trained on this much sound.
WINDOW_MS = 10_000
#: The distance between its frames, and the centre of the first.
STEP_MS, FIRST_MS = 270 / 16, 991 / 32
#: CAM++ pools its context over this many frames of 10 ms, so it is given that many at a time.
FRAMES = 200
SAMPLE_MS = 10 * FRAMES + 15

_RATE, _BANDS = 16_000, 80
#: The segmentation model's classes: nobody, each of three speakers, and each pair of them.
_CLASSES = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)


class Models:
    def __init__(self, files: Files) -> None:
        try:
            self._segmentation, self._embedding = map(session, files)
            silence = np.zeros(_RATE, np.float32)
            self.activity([silence] * 2)
            self.voiceprint(silence)
        except Exception:  # ONNX Runtime's errors have no base of their own.
            raise unusable() from None

    def activity(self, windows: Sequence[Array]) -> Array:
        """For each frame of each window, the probability that each of three speakers is heard."""
        padded = np.array(
            [np.pad(one, (0, WINDOW_MS * _RATE // 1000 - len(one))) for one in windows]
        )
        name = self._segmentation.get_inputs()[0].name
        logs = np.asarray(self._segmentation.run(None, {name: padded[:, None]})[0])
        return np.exp(logs) @ _CLASSES

    def voiceprint(self, samples: Array) -> Array:
        """A unit vector for up to `SAMPLE_MS` of one voice. Less is repeated."""
        features = _features(samples)
        frames = np.resize(features - features.mean(axis=0), (FRAMES, _BANDS))
        name = self._embedding.get_inputs()[0].name
        vector = np.asarray(self._embedding.run(None, {name: frames[None]})[0])[0]
        return vector / np.linalg.norm(vector)


@lru_cache(maxsize=1)
def load(files: Files) -> Models:
    return Models(files)


def _features(samples: Array) -> Array:
    """Kaldi's filter banks, each 10 ms, with the options that CAM++ was trained on."""
    options = kaldi.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = _BANDS
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(_RATE, samples.tolist())
    frames = [bank.get_frame(number) for number in range(bank.num_frames_ready)]
    return np.array(frames, np.float32)
