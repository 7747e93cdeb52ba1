"""A query's terms and its meaning, and how close other meanings come to it."""

import base64
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..inference.embedding import embed
from ..language.dates import When
from ..language.tokens import terms
from . import times
from .query_terms import asked

_JOINED = re.compile(r"\w+(?:['’]s)?(?:,? (?:and|or|&) \w+)*")


@dataclass(frozen=True)
class Query:
    text: str
    terms: set[str]
    vector: np.ndarray | None

    @classmethod
    def of(cls, text: str, vector: str | None) -> Self:
        return cls(text, asked(text), decoded(vector))

    @cached_property
    def times(self) -> list[When]:
        return times.named(self.text)

    def subjects(self, speakers: set[str]) -> set[str]:
        """Those whom it is about: the first that it names, and another joined by "and"."""
        names = {one.partition(" ")[0] for one in speakers}
        named = (one for one in _JOINED.finditer(self.text) if names.intersection(terms(one[0])))
        first = next((set(terms(one[0])) for one in named), set[str]())
        return {one for one in speakers if one.partition(" ")[0] in first}

    def put_to(self, speakers: set[str]) -> Self:
        """People say "my dog" where a question says "Ana's dog", so it takes that meaning."""
        names, subjects = (
            {one.partition(" ")[0] for one in some} for some in (speakers, self.subjects(speakers))
        )

        def pronoun(word: re.Match[str]) -> str:
            if not subjects.isdisjoint(terms(word[1])):
                return "my" if word[2] else "I"
            return word[0] if names.isdisjoint(terms(word[1])) else "your" if word[2] else "you"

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
