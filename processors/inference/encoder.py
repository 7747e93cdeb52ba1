"""BERT and RoBERTa checkpoints that read two texts together, run in int8 by CTranslate2."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import ctranslate2
import numpy as np
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from . import convert, hub

FILES = ("config.json", "model.safetensors", "tokenizer.json")
#: For a RoBERTa repository that has no `tokenizer.json`.
BPE_FILES = ("config.json", "model.safetensors", "vocab.json", "merges.txt")

#: Pairs are batched by length, and small batches waste little work on padding.
_BATCH = 4


@dataclass(frozen=True)
class Encoded:
    tokens: Encoding
    """Has each token's `offsets`, and in `sequence_ids` the text that it is from."""
    states: np.ndarray
    """The last layer's output, a row for each token."""
    logits: np.ndarray
    """One for each label, or from a span head a start and an end for each token."""


class Encoder:
    def __init__(self, model: hub.Model, max_tokens: int) -> None:
        folder = hub.folder(model, convert.encoder)
        names = json.loads((folder / "checkpoint.json").read_bytes()).get("id2label", {})
        self.labels: list[str] = [names[key] for key in sorted(names, key=int)]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)
        # A source that holds `[SEP]` or `</s>` must not end its own half of the pair.
        self.tokenizer.encode_special_tokens = True
        self._head = load_file(folder / "head.safetensors")
        # One thread, because the worker already runs one process for each core.
        self._network = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)

    def classify(self, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
        """A row of logits for each pair."""
        logits = [encoded.logits for encoded in self.read(pairs)]
        return np.reshape(logits, (-1, len(self._head["bias"])))

    def read(self, pairs: Iterable[tuple[str, str]]) -> list[Encoded]:
        """A pair that is too long loses the end of its longer text."""
        return self.run([self.tokenizer.encode(first, second) for first, second in pairs])

    def run(self, inputs: Sequence[Encoding]) -> list[Encoded]:
        order = sorted(range(len(inputs)), key=lambda n: len(inputs[n]))
        results: dict[int, Encoded] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            output = self._network.forward_batch(
                [inputs[n].ids for n in batch], token_type_ids=[inputs[n].type_ids for n in batch]
            )
            padded = np.asarray(output.last_hidden_state)
            pooled = None if output.pooler_output is None else np.asarray(output.pooler_output)
            for row, n in enumerate(batch):
                states = padded[row, : len(inputs[n])].copy()
                features = states if pooled is None else pooled[row]
                logits = features @ self._head["weight"].T + self._head["bias"]
                results[n] = Encoded(inputs[n], states, logits)
        return [results[n] for n in range(len(inputs))]


@cache
def load(model: hub.Model, max_tokens: int = 512) -> Encoder:
    """Once in each process."""
    return Encoder(model, max_tokens)
