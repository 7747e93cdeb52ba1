"""The Whisper model that a setting names: which it is, and where its files lie."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...schemas.config import Speech
from ...schemas.errors import CitestreamError
from . import hub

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


def each(speech: Speech) -> list[Speech]:
    """`base+small` names a quick model and a larger one. Any other name is one model."""
    sizes = re.fullmatch(r"(\w[\w.-]*)\+(\w[\w.-]*)", speech.model)
    return [speech.model_copy(update={"model": s}) for s in sizes.groups()] if sizes else [speech]


def identity(speech: Speech) -> str:
    """Changes whenever the weights do. It needs neither the network nor the model."""
    weights = Path(speech.model).expanduser() / "model.bin"
    if weights.is_file():
        return f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    return _named(speech.model).identity


def folder(speech: Speech) -> Path:
    """The model's CTranslate2 folder. Only the first call for a model needs the network."""
    named = Path(speech.model).expanduser()
    if (named / "model.bin").is_file():
        return named
    if named.is_absolute() or speech.model.startswith("."):
        raise unavailable("CITESTREAM_SPEECH_MODEL names no folder that holds a model.bin.")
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
    from . import convert

    try:
        (hub.copy if "model.bin" in files else convert.whisper)(files, target)
    except (KeyError, TypeError):
        raise unavailable(
            "CITESTREAM_SPEECH_MODEL holds no Whisper model as model.bin or model.safetensors. "
            "Name a size such as `base`."
        ) from None


def unavailable(message: str) -> CitestreamError:
    return CitestreamError(_UNAVAILABLE, message)
