"""Mend a question's slips of the keyboard with the words of the sources that it is put to."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...language.tokens import word_stems
from .abbreviations import as_written
from .linear import WEIGHTS

FILE = WEIGHTS / "words.npz"

#: A word with a capital may be a name, and a short one is a slip away from many others.
_WORD = re.compile(r"(?<![\w@./])[a-z]{4,}(?![\w@/-]|\.\w)")
#: These make words that no list has, such as "unleased".
_PREFIX = re.compile(r"^(?:non|pre|re|sub|un)(?=.{3})")
#: A word of so few letters is mended only where two are swapped.
_SHORT = 4


class Speller:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = " ".join(texts).lower()

    def mended(self, question: str) -> str:
        return _WORD.sub(lambda word: self._meant(word[0]), as_written(question, self._text))

    @cached_property
    def _words(self) -> list[str]:
        return sorted(set(_WORD.findall(self._text)))

    def _meant(self, word: str) -> str:
        """The sources' one English word that is a slip away from what is no word."""
        if word in self._text or _is_english(word) or _is_english(_PREFIX.sub("", word)):
            return word
        near = process.extract(word, self._words, scorer=OSA.distance, score_cutoff=1)
        meant = [other for other, *_ in near if _is_slip(word, other)]
        # A name or a rare term that is a letter away is likelier another's than misspelt.
        is_sure = len(meant) == 1 and _is_english(meant[0]) and not _is_name(meant[0])
        return meant[0] if is_sure else word


def _is_slip(typed: str, word: str) -> bool:
    """Another first or last letter makes another word: "atypical", "assignee"."""
    has_its_ends = len(typed) > _SHORT and (typed[0], typed[-1]) == (word[0], word[-1])
    return has_its_ends or sorted(typed) == sorted(word)


def _is_english(word: str) -> bool:
    return f" {word_stems(word)[0]} " in _listed("stems")


def _is_name(word: str) -> bool:
    return f" {word} " in _listed("names")


@cache
def _listed(kind: str) -> str:
    """One string takes a tenth of a set's memory, and a question looks up few words."""
    with np.load(FILE) as stored:
        return f" {stored[kind].item().decode()} "
