"""Whisper models, loaded once in each process."""

import ctypes
import platform
from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from ...schemas.config import Speech
from .whisper_files import folder, unavailable


def load(speech: Speech) -> WhisperModel:
    return _load(folder(speech), speech.device)


@lru_cache(maxsize=2)
def _load(path: Path, device: str) -> WhisperModel:
    if device != "cpu":
        try:
            if device == "cuda" or ctranslate2.get_cuda_device_count():
                model = WhisperModel(str(path), device="cuda", compute_type="auto")
                # Missing CUDA libraries only show on first use.
                model.encode(np.zeros((model.model.n_mels, 3000), np.float32))
                return model
        except (RuntimeError, ValueError) as error:
            if device == "cuda":
                raise unavailable(
                    f"The GPU cannot run the speech model ({str(error).replace(str(path), '')}). "
                    "Install CUDA's libraries, or set CITESTREAM_SPEECH_DEVICE=cpu."
                ) from None
    _reuse_memory()
    try:
        # Pieces already fill the cores, and a thread each is faster than sharing them.
        return WhisperModel(str(path), device="cpu", compute_type="int8", cpu_threads=1)
    except (RuntimeError, ValueError):
        raise unavailable(
            "CITESTREAM_SPEECH_MODEL is not a Whisper model in CTranslate2's format. "
            "Name a size such as `base`, or convert it with ct2-transformers-converter."
        ) from None


def _reuse_memory() -> None:
    """glibc gives each large buffer back at once, and page faults take a third of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for option, value in ((trim_threshold, 2**28), (mmap_threshold, 2**28), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)
