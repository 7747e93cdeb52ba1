"""A model that marks the words of a passage that answer a question, or finds none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import encoder, hub

MODEL = hub.Model(
    "deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf", encoder.FILES
)

_MAX_TOKENS = 384
_LONGEST_ANSWER = 60


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    margin: float
    """By how many logits it beats "no answer"."""
    share: float
    """The probability of its start and its end, if there is an answer."""


@dataclass(frozen=True)
class Marked:
    """For each token of a passage: its place, and its logits for starting and ending the answer."""

    offsets: np.ndarray
    logits: np.ndarray
    nothing: float

    def best(self, start: int, end: int) -> Span | None:
        """The likeliest answer between two characters."""
        inside = np.flatnonzero((self.offsets[:, 0] >= start) & (self.offsets[:, 1] <= end))
        if not len(inside):
            return None
        pairs = self.logits[inside, 0, None] + self.logits[None, inside, 1]
        lengths = inside[None, :] - inside[:, None]
        pairs[(lengths < 0) | (lengths >= _LONGEST_ANSWER)] = -np.inf
        first, last = inside[list(divmod(int(pairs.argmax()), len(inside)))]
        share = np.exp(pairs.max() - np.logaddexp.reduce(self.logits).sum())
        span = int(self.offsets[first, 0]), int(self.offsets[last, 1])
        return Span(*span, float(pairs.max()) - self.nothing, float(share))


def mark(question: str, passages: Sequence[str]) -> list[Marked]:
    marked: list[Marked] = []
    for read in encoder.load(MODEL, _MAX_TOKENS).read((question, text) for text in passages):
        own = [n for n, sequence in enumerate(read.tokens.sequence_ids) if sequence == 1]
        offsets = np.array(read.tokens.offsets)[own]
        marked.append(Marked(offsets, read.logits[own], float(read.logits[0].sum())))
    return marked
