"""How alike two terms are in meaning, by the vectors that `training/likeness.py` writes."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("weights")
FILE = WEIGHTS / "terms.npz"

#: The cosines of unrelated terms, and of terms that are as good as the same.
_UNLIKE, _SAME = 0.35, 0.8


def likeness(wanted: Sequence[str], texts: Sequence[Sequence[str]]) -> np.ndarray:
    """For each text and each wanted term, how close the text's closest term comes, from 0 to 1."""
    rows, vectors = _load()
    # Row 0 is like nothing. It stands for unknown terms, and keeps each text from being empty.
    held = chain.from_iterable(("", *text) for text in texts)
    known, places = np.unique(list(map(rows.get, held, repeat(0))), return_inverse=True)
    # These sums of whole numbers are exact in 32 bits, so every machine ranks alike.
    ours, theirs = (
        vectors[chosen].astype(np.float32) for chosen in ([rows.get(t, 0) for t in wanted], known)
    )
    cosines = np.einsum("ij,kj->ik", ours, theirs).take(places, axis=1)
    starts = np.cumsum([0, *(len(text) + 1 for text in texts[:-1])])
    closest = np.maximum.reduceat(cosines, starts, axis=1).T / 127**2
    return np.clip((closest - _UNLIKE) / (_SAME - _UNLIKE), 0, 1)


@cache
def _load() -> tuple[dict[str, int], np.ndarray]:
    with np.load(FILE) as stored:
        names = stored["terms"].tobytes().decode().split("\n")
        return {name: row for row, name in enumerate(names)}, stored["vectors"]
