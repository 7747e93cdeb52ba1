"""Fit the models that pick a clause's short value and a contract's parties, from CUAD's answers.

python -m training.values
"""

from benchmarks.labelled import contracts
from benchmarks.scoring import is_value
from citestream.processors.analysis.answers import parties, values
from citestream.processors.analysis.answers.clauses import Clauses
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.language.tokens import words
from training.clauses import marks
from training.fitting import logistic, ranking


def labelled():
    """Each contract's sentences, its labels, and for each kind the sentences that are marked."""
    for document, labels in contracts("train"):
        found = excerpts(document)
        texts = [" ".join(words(excerpt.text)) for excerpt in found]
        marked = {k: marks(texts, k, labels[k]["spans"]) for k in values.FORMS}
        yield found, labels, {k: [found[n] for n in own.nonzero()[0]] for k, own in marked.items()}


def choices(labels, clauses):
    """For each clause: its options' features, and which of them are right."""
    for kind in values.FORMS:
        own = [_options(kind, clause.text, labels) for clause in clauses[kind]]
        # With no match, the answer was written in other words, and teaches nothing.
        if any(any(right[:-1]) for _, right in own) or _has_none(kind, labels[kind]):
            yield from (choice for choice in own if len(choice[0]) > 1)


def _options(kind, text, labels):
    spans, features = zip(*values.candidates(kind, text), strict=True)
    right = [is_value(kind, text[span.start : span.end], labels) for span in spans[:-1]]
    return features, [*right, not any(right)]


def _has_none(kind, label):
    """CUAD leaves a blank in a date of expiry that it could not work out."""
    answer = label["answer"] or ""
    return "[" not in answer if kind == "expiry" else not answer or "[" in answer


def names(found, labels):
    """Each run of words in the preamble that the finder picks, and whether it is a party's name."""
    [first] = Clauses(found).find("parties", 1)
    used = parties.usage(" ".join(excerpt.text for excerpt in found))
    own = [
        (features, is_value("parties", line.text[span.start : span.end], labels))
        for line, offset in parties.preamble(found, first.excerpt).items()
        for span, features in parties.candidates(line.text, offset, used)
    ]
    return own if any(right for _, right in own) else []


def fit_values(by_contract):
    groups = [n for n, own in enumerate(by_contract) for options, _ in own for _ in options]
    return ranking([(*choice, 1) for own in by_contract for choice in own], 1, groups, least=3)


def fit_parties(by_contract):
    rows = [(*pair, n) for n, own in enumerate(by_contract) for pair in own]
    features, right, groups = zip(*rows, strict=True)
    return logistic(features, right, 1, groups, least=3, smallest=0.03)


def main():
    known = list(labelled())
    fit_values([list(choices(*one[1:])) for one in known]).save("values")
    fit_parties([names(*one[:2]) for one in known]).save("parties")


if __name__ == "__main__":
    main()
