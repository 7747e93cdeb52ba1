"""A sentence embedding, as a second signal beside words. The model reads English only."""

import base64
import threading
from functools import cache
from typing import TYPE_CHECKING, cast

from ...schemas.errors import CitestreamError
from ..language.tokens import is_english, terms
from . import hub

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384

FILES = hub.Model(
    MODEL,
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model_quantized.onnx"),
)
_MAX_TOKENS = 128

_loading = threading.Lock()


def has_meaning(text: str) -> bool:
    return bool(terms(text)) and is_english(text)


def embed(text: str) -> str | None:
    """One signed byte a dimension, in Base64. None for text the model cannot read, or no model.

    Texts go one at a time, because a quantised model's result depends on the rest of its batch.
    """
    text = text[: _MAX_TOKENS * 10]
    if not has_meaning(text):
        return None
    try:
        with _loading:
            tokenizer, session = _load()
    except CitestreamError:
        return None
    import numpy as np

    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    vector = cast(np.ndarray, session.run(None, inputs)[0])[0].mean(axis=0)
    scaled = np.round(vector * (127 / np.abs(vector).max())).astype(np.int8)
    return base64.b64encode(scaled.tobytes()).decode()


@cache
def _load() -> "tuple[Tokenizer, InferenceSession]":
    folder = hub.folder(FILES)
    from tokenizers import Tokenizer

    from .onnx_session import session

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer, session(folder / "model_quantized.onnx")
