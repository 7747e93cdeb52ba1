"""What a sentence does, such as report a result or set a price, by a fitted model.

It is read without numpy, whose import would take longer than most sources' key points.
"""

import json
import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

FILE = Path(__file__).with_name("weights") / "facets.json"
#: The feature that every sentence has.
BIAS = ""

#: Cutting a word short stands in for a stemmer, in any language.
_LETTERS = 6
#: What a sentence does shows early, and a longer one would only gather chance evidence.
_WORDS = 40
_CURRENCY = re.compile("[$€£¥]")


def facets(text: str, words: Sequence[str]) -> dict[str, float]:
    """Each facet's probability, for a sentence and its words."""
    weights = _weights()
    logits = dict(weights[BIAS])
    for name in features(text, words):
        if name in weights:
            for facet, weight in weights[name].items():
                logits[facet] += weight
    odds = list(map(math.exp, logits.values()))
    total = sum(odds)
    return {facet: own / total for facet, own in zip(logits, odds, strict=True)}


def features(text: str, words: Sequence[str]) -> list[str]:
    cut = ["0" if word[0].isdigit() else word[:_LETTERS] for word in words[:_WORDS]]
    signs = [sign for sign in "%?" if sign in text] + ["$"] * bool(_CURRENCY.search(text))
    return list(dict.fromkeys([*cut, *map(" ".join, pairwise(["^", *cut])), *signs]))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(FILE.read_bytes())
