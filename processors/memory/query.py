"""A query's terms and its meaning, and how close other meanings come to it."""

import base64
import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..inference.embedding import embed
from ..language.tokens import terms
from .query_terms import asked


@dataclass(frozen=True)
class Query:
    text: str
    terms: set[str]
    vector: np.ndarray | None

    @classmethod
    def of(cls, text: str, vector: str | None) -> Self:
        return cls(text, asked(text), decoded(vector))

    def put_to(self, speakers: set[str]) -> Self:
        """People say "my dog" where a question says "Ana's dog", so it takes that meaning."""
        names = {one.partition(" ")[0] for one in speakers}

        def pronoun(word: re.Match[str]) -> str:
            return word[0] if names.isdisjoint(terms(word[1])) else "my" if word[2] else "I"

        own = re.sub(r"(\w+)(['’]s\b)?", pronoun, self.text)
        if self.vector is None or own == self.text or (other := decoded(embed(own))) is None:
            return self
        return replace(self, vector=other)


def decoded(vector: str | None) -> np.ndarray | None:
    return np.frombuffer(base64.b64decode(vector), np.int8) if vector else None


def cosines(wanted: np.ndarray | None, vectors: list[bytes]) -> np.ndarray:
    if wanted is None or not vectors:
        return np.zeros(len(vectors))
    joined = b"".join(vector or bytes(len(wanted)) for vector in vectors)
    # These sums of whole numbers are exact in 32 bits, so every machine ranks alike.
    matrix = np.frombuffer(joined, np.int8).reshape(len(vectors), -1).astype(np.float32)
    query = wanted.astype(np.float32)
    lengths = np.einsum("ij,ij->i", matrix, matrix).astype(float) * float(query @ query)
    return np.einsum("ij,j->i", matrix, query) / np.sqrt(np.maximum(lengths, 1))
