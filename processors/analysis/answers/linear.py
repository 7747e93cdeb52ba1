"""The linear models that `training/` fits: named features in, a logit for each label out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("weights")

Features = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Linear:
    labels: list[str]
    rows: dict[str, int]
    """Each feature's row of `weights`. Other features count for nothing."""
    weights: np.ndarray
    bias: np.ndarray

    def logits(self, features: Features) -> np.ndarray:
        known = [name for name in features if name in self.rows]
        values = np.array([features[name] for name in known], np.float32)
        return values @ self.weights[[self.rows[name] for name in known]] + self.bias

    def probability(self, features: Features) -> float:
        """For a model with one label."""
        return float(sigmoid(self.logits(features))[0])

    def shares(self, features: Features) -> dict[str, float]:
        """For a model whose labels exclude each other: their probabilities."""
        logits = self.logits(features)
        odds = np.exp(logits - logits.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))

    def save(self, name: str, folder: Path = WEIGHTS) -> None:
        np.savez_compressed(
            folder / f"{name}.npz",
            labels=_packed(self.labels),
            features=_packed(list(self.rows)),
            weights=self.weights.astype(np.float16),
            bias=self.bias.astype(np.float32),
        )
        load.cache_clear()


@cache
def load(name: str, folder: Path = WEIGHTS) -> Linear:
    with np.load(folder / f"{name}.npz") as stored:
        labels, features = (stored[key].tobytes().decode() for key in ("labels", "features"))
        rows = {feature: row for row, feature in enumerate(features.split("\n"))}
        return Linear(
            labels.split("\n"), rows, stored["weights"].astype(np.float32), stored["bias"]
        )


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _packed(names: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(names).encode(), np.uint8)
