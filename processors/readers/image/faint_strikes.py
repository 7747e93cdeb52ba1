"""A second look for strikes, by a small convolutional network. See `strikes.md`.

A faint line shows only in the gaps within and between letters, so no one course through a word
stands out. The network weighs each gap against the letters beside it.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...inference.ocr_models import Pixels

WEIGHTS = Path(__file__).with_suffix(".npz")

#: The rows of a line that it sees, and the columns for each of its scores.
ROWS, STEP = slice(8, 33), 4
#: Each layer's height and width, and its steps down and across.
LAYERS = (5, 5, 1, 2), (3, 3, 2, 2), (3, 5, 1, 1), (1, 7, 1, 1), (1, 1, 1, 1)
#: From this layer on, only the likeliest row counts.
_POOLED = 3


def log_odds(dark: Pixels) -> NDArray[np.float32]:
    """That a line is drawn there, for every `STEP` columns."""
    return network(_weights(), dark[None, ROWS], _convolve)[0]


def network(weights: Mapping[str, Any], lines: Any, convolve: Callable[..., Any]) -> Any:
    """Fitting gives it another library's arrays, and that library's convolution."""
    signs = (lines[..., None].astype("float32") / 255) ** 0.5 - 0.3
    for number, (*_, down, across) in enumerate(LAYERS):
        signs = signs * (signs > 0) if number else signs
        signs = signs.max(axis=1, keepdims=True) if number == _POOLED else signs
        signs = convolve(signs, weights[f"w{number}"], down, across) + weights[f"b{number}"]
    return signs[:, 0, :, 0]


def _convolve(signs: np.ndarray, kernel: np.ndarray, down: int, across: int) -> np.ndarray:
    """Padded at the sides only."""
    margin = kernel.shape[1] // 2
    padded = np.pad(signs, [(0, 0), (0, 0), (margin, margin), (0, 0)])
    near = sliding_window_view(padded, kernel.shape[:2], axis=(1, 2))[:, ::down, ::across]
    return np.tensordot(near, kernel, axes=((4, 5, 3), (0, 1, 2)))


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as file:
        return dict(file)
