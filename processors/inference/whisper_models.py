"""Whisper models: fetched and converted once, then loaded once in each process."""

import ctypes
import json
import platform
import shutil
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import ctranslate2
import httpx
import numpy as np
from faster_whisper import WhisperModel
from filelock import FileLock
from huggingface_hub import hf_hub_download, model_info
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ...schemas.config import Speech
from ...schemas.errors import CitestreamError

_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo"}
_SHARED_FILES = ["tokenizer.json", "preprocessor_config.json"]
_OTHER_FILES = ["config.json", "generation_config.json", "vocabulary.json", "vocabulary.txt"]
_HUB_SECONDS = 20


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
    size = _ALIASES.get(speech.model, speech.model)
    repository = size if "/" in size else f"openai/whisper-{size}"
    ready = speech.cache / "speech" / repository.replace("/", "--")
    if not ready.is_dir():
        try:
            ready.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{ready}.lock"):
                if not ready.is_dir():
                    _install(repository, ready)
        except OSError as error:
            raise _unavailable(
                f"The speech model cannot be saved ({error.strerror}). "
                "Set CITESTREAM_CACHE to a writable folder with room for it."
            ) from None
    return ready


def _install(repository: str, ready: Path) -> None:
    """Work is kept beside the folder until it is whole, so a broken download resumes."""
    work = Path(f"{ready}.partial")
    made = download = work / "download"
    _fetch(repository, download)
    if not (download / "model.bin").is_file():
        made = work / "converted"
        try:
            _convert(download, made)
        except (FileNotFoundError, KeyError, TypeError):
            shutil.rmtree(work, ignore_errors=True)
            raise _unavailable(
                f"{repository} holds no Whisper model as model.bin or model.safetensors. "
                "Set CITESTREAM_SPEECH_MODEL to a size such as `base`."
            ) from None
    made.rename(ready)
    shutil.rmtree(work)


def _fetch(repository: str, target: Path) -> None:
    try:
        # `snapshot_download` would wait for ever on a hub that does not answer.
        listed = {
            file.rfilename for file in model_info(repository, timeout=_HUB_SECONDS).siblings or []
        }
        weights = "model.bin" if "model.bin" in listed else "model.safetensors"
        for name in sorted(listed & {weights, *_SHARED_FILES, *_OTHER_FILES}):
            hf_hub_download(repository, name, local_dir=target)
    except (ConnectionError, httpx.HTTPError, HFValidationError, LocalEntryNotFoundError):
        raise _unavailable(
            f"The speech model {repository} could not be fetched from huggingface.co. Check its "
            "name and the network, or set CITESTREAM_SPEECH_MODEL to a CTranslate2 folder."
        ) from None


def _convert(source: Path, target: Path) -> None:
    """What CTranslate2's own converter does, without the gigabytes of PyTorch that it needs."""
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    weights = load_file(source / "model.safetensors")
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec: Any = ctranslate2.specs.WhisperSpec(
        config["encoder_layers"], config["encoder_attention_heads"], layers, heads
    )

    def linear(part: Any, *names: str) -> None:
        matrices = [weights[f"model.{name}.weight"] for name in names]
        part.weight = np.concatenate(matrices)
        part.bias = np.concatenate(
            [
                weights.get(f"model.{name}.bias", np.zeros(len(matrix), matrix.dtype))
                for name, matrix in zip(names, matrices, strict=True)
            ]
        )

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"model.{name}.weight"], weights[f"model.{name}.bias"]

    def attention(part: Any, name: str, *groups: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for fused, group in zip(part.linear, [*groups, "out"], strict=True):
            linear(fused, *(f"{name}.{role}_proj" for role in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"model.{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    for name in _SHARED_FILES:
        shutil.copy(source / name, target)
    known = Tokenizer.from_file(str(target / "tokenizer.json")).get_vocab()
    tokens = sorted(known, key=lambda token: known[token])[: len(embeddings)]
    times = [f"<|{step * 0.02:.2f}|>" for step in range(len(embeddings) - len(tokens))]
    spec.register_vocabulary(tokens + times)
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    later_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads", later_heads)
    spec.validate()
    spec.optimize("float16")
    spec.save(str(target))


def _unavailable(message: str) -> CitestreamError:
    return CitestreamError("speech_model_unavailable", message)
