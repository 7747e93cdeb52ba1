"""What the OCR network cannot say of a line: that its letters are foreign to it, or upside down.

The network writes its nearest lookalike for a letter that it does not have, or nothing, and is as
sure of that as of anything. Its inner state still shows the difference. See `ocr_scripts.md`.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

#: Named as Tesseract names its models.
SCRIPTS = ("Arabic", "Cyrillic", "Devanagari", "Greek", "Hangul", "Hebrew", "Thai", "Vietnamese")
CLASSES = ("known", "inverted", "other", *SCRIPTS)
KNOWN, INVERTED, OTHER = range(3)

WEIGHTS = Path(__file__).with_suffix(".npz")


def classify(states: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each step of a line, the probability of each of `CLASSES`."""
    weights = _weights()
    hidden = np.maximum(states @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as file:
        return {name: file[name].astype(np.float32) for name in file.files}
