"""Fit the model that tells what a sentence does, by which key points are chosen.

python -m training.facets
"""

import json
import random
import zlib
from collections import defaultdict
from itertools import islice
from pathlib import Path

from benchmarks import labelled
from benchmarks.meetings import ami
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.analysis.extractive.facets import BIAS, FILE, features
from citestream.processors.analysis.extractive.keypoints import CONTRACTUAL
from citestream.processors.language.tokens import words
from training.fitting import SEED, logistic

LANGUAGES = ("English", "German", "French", "Spanish")
#: Each written sentence is also seen so many times with another's words after it.
COPIES = 5
#: What a written or labelled sentence weighs, beside one that is only taken to be of no note.
CHOSEN = 3
STRENGTH = 1.0
#: Smaller weights are dropped, which halves the file and the time to apply it.
SMALLEST = 0.2


def sections(name):
    _, *found = Path(__file__).with_name(name).read_text().split("\n# ")
    return [section.strip().splitlines() for section in found]


def written():
    """Each facet's sentences, by language. A facet with a line fewer has no English."""
    for facet, *lines in sections("facets.txt"):
        for language, line in zip(LANGUAGES[-len(lines) :], lines, strict=True):
            yield from ((text, facet, language) for text in line.split(" | "))


def checksum(text):
    return f"{zlib.crc32(text.encode()):08x}"


def real():
    """The labelled sentences, and a sample of the others, which are taken to be of no note."""
    labels = {
        one: facet
        for facet, *lines in sections("facets_labels.txt")
        for one in " ".join(lines).split()
    }
    sources = [
        ("prose", labelled.articles("train"), 150),
        ("prose", labelled.filings("train"), 200),
        ("prose", islice(ami("train"), 0, None, 4), 20),
        ("clause", labelled.contracts("train", 100), 12),
        ("clause", labelled.ndas("train"), 8),
    ]
    for plain, pairs, each in sources:
        for document, _ in pairs:
            whole = {e.text for e in excerpts(document) if e.ended and e.block.table is None}
            texts = sorted((text for text in whole if len(words(text)) > 5), key=checksum)
            for place, text in enumerate(texts):
                facet = labels.get(checksum(text), plain if place < each else "unclear")
                if facet != "unclear":
                    yield text, facet, "English"


def examples():
    """Each sentence's forms, its facet, and what the forms weigh together."""
    rng, found, own = random.Random(SEED), list(real()), list(written())
    tails = defaultdict(list)
    for text, facet, language in found + own:
        tails[facet, language].append(text.partition(" ")[2])
    for text, facet, _ in found:
        yield [text], facet, 1 if facet in ("prose", "clause") else CHOSEN
    for text, facet, language in own:
        # Real sentences are longer than the written ones, which must not count against them.
        plain = tails["clause" if facet in {*CONTRACTUAL, "payment"} else "prose", language]
        yield [text, *(f"{text} {tail}" for tail in rng.sample(plain, COPIES))], facet, CHOSEN


def main():
    rows = [
        (dict.fromkeys(features(text, words(text)), 1), facet, group, weight / len(forms))
        for group, (forms, facet, weight) in enumerate(examples())
        for text in forms
    ]
    described, facets, groups, weights = zip(*rows, strict=True)
    model = logistic(described, facets, STRENGTH, groups, 2, weights, SMALLEST)

    def by_facet(row):
        return {facet: round(float(one), 2) for facet, one in zip(model.labels, row, strict=True)}

    table = {BIAS: by_facet(model.bias)} | {
        name: {facet: one for facet, one in by_facet(model.weights[row]).items() if one}
        for name, row in model.rows.items()
    }
    FILE.write_text(json.dumps(table, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
