"""Whisper models: fetched and converted once, then loaded once in each process."""

import ctypes
import platform
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from ...schemas.config import Speech
from ...schemas.errors import CitestreamError
from . import convert, hub

_UNAVAILABLE = "speech_model_unavailable"
_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo"}
_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-medium": "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
    "openai/whisper-large-v3": "06f233fe06e710322aca913c1bc4249a0d71fce1",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
}
_SHARED_FILES = ("config.json", "tokenizer.json", "preprocessor_config.json")
_CHECKPOINT_FILES = ("model.safetensors", "generation_config.json")
_CONVERTED_FILES = ("model.bin", "vocabulary.json", "vocabulary.txt")


def load(speech: Speech) -> WhisperModel:
    return _load(folder(speech), speech.device)


@lru_cache(maxsize=1)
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
                raise _unavailable(
                    f"The GPU cannot run the speech model ({str(error).replace(str(path), '')}). "
                    "Install CUDA's libraries, or set CITESTREAM_SPEECH_DEVICE=cpu."
                ) from None
    _reuse_memory()
    try:
        # Pieces already fill the cores, and a thread each is faster than sharing them.
        return WhisperModel(str(path), device="cpu", compute_type="int8", cpu_threads=1)
    except (RuntimeError, ValueError):
        raise _unavailable(
            "CITESTREAM_SPEECH_MODEL is not a Whisper model in CTranslate2's format. "
            "Name a size such as `base`, or convert it with ct2-transformers-converter."
        ) from None


def _reuse_memory() -> None:
    """glibc gives each large buffer back at once, and page faults take a third of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for option, value in ((trim_threshold, 2**28), (mmap_threshold, 2**28), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def folder(speech: Speech) -> Path:
    """The model's CTranslate2 folder. Only the first call for a model needs the network."""
    named = Path(speech.model).expanduser()
    if (named / "model.bin").is_file():
        return named
    if named.is_absolute() or speech.model.startswith("."):
        raise _unavailable("CITESTREAM_SPEECH_MODEL names no folder that holds a model.bin.")
    model = _named(speech.model)
    is_pinned = model.revision == _REVISIONS.get(model.repository)
    name = model.repository if is_pinned or model.revision == "main" else model.identity
    ready = speech.cache / "speech" / name.replace("/", "--")
    if not ready.is_dir():
        hub.install(model if is_pinned else _with_its_files(model), _convert, ready)
    return ready


def _named(name: str) -> hub.Model:
    """From a size, `owner/name` or `owner/name@revision`."""
    name, _, revision = name.partition("@")
    repository = name if "/" in name else f"openai/whisper-{_ALIASES.get(name, name)}"
    revision = revision or _REVISIONS.get(repository, "main")
    return hub.Model(repository, revision, _SHARED_FILES + _CHECKPOINT_FILES, _UNAVAILABLE)


def _with_its_files(model: hub.Model) -> hub.Model:
    """A repository may hold the model in both forms, and only one is needed."""
    model = hub.described(replace(model, files=model.files + _CONVERTED_FILES))
    unwanted = _CHECKPOINT_FILES if "model.bin" in model.files else _CONVERTED_FILES
    return replace(model, files=tuple(name for name in model.files if name not in unwanted))


def _convert(files: Mapping[str, Path], target: Path) -> None:
    try:
        (hub.copy if "model.bin" in files else convert.whisper)(files, target)
    except (KeyError, TypeError):
        raise _unavailable(
            "CITESTREAM_SPEECH_MODEL holds no Whisper model as model.bin or model.safetensors. "
            "Name a size such as `base`."
        ) from None


def _unavailable(message: str) -> CitestreamError:
    return CitestreamError(_UNAVAILABLE, message)
