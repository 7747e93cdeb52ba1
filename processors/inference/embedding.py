"""A sentence embedding, as a second signal beside words. The model reads English only."""

import base64
import threading
import time
from typing import TYPE_CHECKING, cast

from ..language.tokens import is_english, terms

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384

_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MAX_TOKENS = 128
_RETRY_SECONDS = 300


class _Encoder:
    """Loaded on first use. A worker that cannot download it tries again only now and then."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: tuple[Tokenizer, InferenceSession] | None = None
        self._next_try = 0.0

    def get(self) -> "tuple[Tokenizer, InferenceSession] | None":
        with self._lock:
            if self._loaded is None and time.monotonic() >= self._next_try:
                self._loaded = _load()
                self._next_try = time.monotonic() + _RETRY_SECONDS
            return self._loaded


_encoder = _Encoder()


def has_meaning(text: str) -> bool:
    return bool(terms(text)) and is_english(text)


def embed(text: str) -> str | None:
    """One signed byte a dimension, in Base64. None for text the model cannot read, or no model.

    Texts go one at a time, because a quantised model's result depends on the rest of its batch.
    """
    text = text[: _MAX_TOKENS * 10]
    if not has_meaning(text) or (loaded := _encoder.get()) is None:
        return None
    import numpy as np

    tokenizer, session = loaded
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    vector = cast(np.ndarray, session.run(None, inputs)[0])[0].mean(axis=0)
    scaled = np.round(vector * (127 / np.abs(vector).max())).astype(np.int8)
    return base64.b64encode(scaled.tobytes()).decode()


def _load() -> "tuple[Tokenizer, InferenceSession] | None":
    import httpx
    import huggingface_hub
    import onnxruntime
    from tokenizers import Tokenizer

    try:
        vocabulary, weights = (
            huggingface_hub.hf_hub_download(MODEL, name, revision=_REVISION)
            for name in ("tokenizer.json", "onnx/model_quantized.onnx")
        )
    except (OSError, httpx.HTTPError):
        return None
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(weights, options)
