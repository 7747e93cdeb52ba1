"""Mend a question's slips of the keyboard with the words of the sources that it is put to."""

import json
import re
from collections.abc import Iterable
from functools import cache, cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ....schemas.errors import CitestreamError
from ...inference import embedding, hub
from ...language.tokens import word_stems

#: A word with a capital may be a name, and a short one is a slip away from many others.
_WORD = re.compile(r"(?<![\w@./])[a-z]{4,}(?![\w@/-]|\.\w)")
#: A word of so few letters is mended only where two are swapped.
_SHORT = 4


class Speller:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = " ".join(texts).lower()

    def mended(self, question: str) -> str:
        return _WORD.sub(lambda word: self._meant(word[0]), question)

    @cached_property
    def _words(self) -> list[str]:
        return sorted(set(_WORD.findall(self._text)))

    def _meant(self, word: str) -> str:
        """The sources' one word that is a slip away from a word that nobody uses."""
        if word in self._text:
            return word
        known = _english_stems()
        if not known or word_stems(word)[0] in known:
            return word
        near = process.extract(word, self._words, scorer=OSA.distance, score_cutoff=1)
        meant = [other for other, *_ in near if _is_slip(word, other)]
        return meant[0] if len(meant) == 1 else word


def _is_slip(typed: str, word: str) -> bool:
    """Another first or last letter makes another word: "atypical", "assignee"."""
    has_its_ends = len(typed) > _SHORT and (typed[0], typed[-1]) == (word[0], word[-1])
    return has_its_ends or sorted(typed) == sorted(word)


@cache
def _english_stems() -> frozenset[str]:
    """Of the words that the embedding model has whole. Empty if it cannot be had."""
    try:
        tokenizer = json.loads((hub.folder(embedding.FILES) / "tokenizer.json").read_bytes())
    except CitestreamError:
        return frozenset()
    return frozenset(word_stems(" ".join(filter(str.isalpha, tokenizer["model"]["vocab"]))))
