"""A model that reads whether one English text follows from another, or contradicts it."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from tokenizers import Tokenizer

from . import hub
from .onnx_session import session

MODEL = hub.Model(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    ("config.json", "tokenizer.json", "model.safetensors"),
)


class Entailment(NamedTuple):
    """The logarithms of three probabilities that add up to 1."""

    follows: float
    neutral: float
    contradicts: float


def entailment(premise: str, hypothesis: str) -> Entailment:
    """One pair at a time: a batch is no faster on one thread, and would need padding."""
    return _reader().read(premise, hypothesis)


class _Reader:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._config["max_position_embeddings"])
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._session = session(folder / "model.onnx")

    def read(self, premise: str, hypothesis: str) -> Entailment:
        ids = self._tokenizer.encode(premise, hypothesis).ids
        inputs = {"words": self._words[ids].astype(np.float32), **self._distances(len(ids))}
        logits = cast(np.ndarray, self._session.run(None, inputs)[0])[0]
        return Entailment(*(logits - np.logaddexp.reduce(logits)).tolist())

    def _distances(self, tokens: int) -> dict[str, np.ndarray]:
        """Each near distance has a bucket of its own. Far ones share, by their logarithm."""
        middle, longest = self._config["position_buckets"], self._config["max_position_embeddings"]
        apart, near = np.arange(tokens)[:, None] - np.arange(tokens), middle // 2
        far = np.log(np.maximum(np.abs(apart), near) / near) / np.log((longest - 1) / near)
        shared = np.sign(apart) * (near + np.ceil(far * (near - 1)).astype(np.int64))
        buckets = np.where(np.abs(apart) <= near, apart, shared)
        reach = buckets.max()
        return {
            "buckets": np.arange(middle - reach, middle + reach + 1),
            "distances": np.repeat([buckets + reach], self._config["num_attention_heads"], axis=0),
        }


@cache
def _reader() -> _Reader:
    return _Reader(hub.folder(MODEL, _convert))


def _convert(files: Mapping[str, Path], folder: Path) -> None:
    from .deberta import convert  # It imports `onnx`, which nothing needs afterwards.

    convert(files, folder)
