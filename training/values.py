"""Fit the model that picks a clause's short value, from CUAD's answers.

python -m training.values
"""

from benchmarks.labelled import contracts
from benchmarks.scoring import is_value
from citestream.processors.analysis.answers.contracts import preamble
from citestream.processors.analysis.answers.values import FORMS, candidates
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.language.tokens import words
from training.clauses import marks
from training.fitting import logistic


def examples():
    for group, (document, labels) in enumerate(contracts("train")):
        found = excerpts(document)
        texts = [" ".join(words(excerpt.text)) for excerpt in found]
        for kind in FORMS:
            marked = marks(texts, kind, labels[kind]["spans"])
            clauses = [excerpt for excerpt, mark in zip(found, marked, strict=True) if mark]
            if clauses and kind == "parties":
                clauses = preamble(found, clauses[0])
            own = [
                (features, is_value(kind, excerpt.text[span.start : span.end], labels))
                for excerpt in clauses
                for span, features in candidates(kind, excerpt.text)
            ]
            # With no match, the answer was written in other words, and teaches nothing.
            if any(right for _, right in own) or (kind == "expiry" and _is_known(labels[kind])):
                yield from ((features, right, group) for features, right in own)


def _is_known(label):
    """CUAD leaves a blank in a date of expiry that it could not work out."""
    return "[" not in (label["answer"] or "")


def main():
    features, right, groups = zip(*examples(), strict=True)
    logistic(features, right, 1, groups, least=3, smallest=0.03).save("values")


if __name__ == "__main__":
    main()
