"""Fit the clause finders, and the odds that turn their scores into probabilities.

python -m training.clauses
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.labelled import CUAD_KINDS, NDA_KINDS, contracts, ndas
from benchmarks.scoring import overlaps
from citestream.processors.analysis.answers.clauses import describe, standings
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.language.tokens import words
from training.fitting import SEED, linear, logistic, matrix

KINDS = list(CUAD_KINDS | NDA_KINDS)
#: These are labelled as a few words, which recur. Only the sentence that introduces them counts.
BRIEF = ("name", "parties", "agreement-date", "effective-date")
FOLDS = 4
STRENGTH = 4
#: A word or pair of words is a feature only if this many documents have it.
LEAST_DOCUMENTS = 6


def marks(texts, kind, spans):
    """Which of a document's sentences are labelled as a kind."""
    if not spans:
        return np.zeros(len(texts), bool)
    wanted = [" ".join(words(span.replace("<omitted>", " "))) for span in spans]
    if kind in BRIEF and (kind == "parties" or max(map(len, wanted)) < 70):
        held = [sum(len(span) for span in wanted if f" {span} " in f" {text} ") for text in texts]
        places = np.arange(len(texts))
        opening = (places < 20) & (np.array(held) >= 0.7 * max(held)) & (kind == "parties")
        return (opening | (places == np.argmax(held))) & (max(held) > 0)
    vocabulary = set(" ".join(wanted).split())
    return np.array(
        [
            len(own := text.split()) > 4
            and len(vocabulary.intersection(own)) > 4
            and overlaps(text, spans)
            for text in texts
        ]
    )


def examples():
    """Features, each one's document, and for each kind 1, 0, or -1 where it is not labelled."""
    features, groups, labels = [], [], []
    for group, (document, labelled) in enumerate([*contracts("train"), *ndas("train")]):
        described = list(describe(excerpts(document)))
        texts = [" ".join(words(excerpt.text)) for excerpt, _ in described]
        own = np.full((len(texts), len(KINDS)), -1, np.int8)
        for kind, label in labelled.items():
            own[:, KINDS.index(kind)] = marks(texts, kind, label["spans"])
        features += [found for _, found in described]
        groups += [group] * len(texts)
        labels.append(own)
    return features, np.array(groups), np.concatenate(labels)


def fit(rows, labels, used):
    """One finder a kind. Features are scaled by how much likelier they are in its clauses."""
    weights, bias = [], []
    present = (rows > 0).astype(np.float32)
    # A clause of one kind is seldom of another kind that its own set does not label.
    is_clause = (labels == 1).any(axis=1)
    for column in labels.T:
        chosen = used & ((column >= 0) | is_clause)
        wanted = column[chosen] == 1
        inside, outside = ((chosen & side) @ present + 1 for side in (column == 1, column != 1))
        scale = np.sqrt(np.abs(np.log(inside / inside.sum() / (outside / outside.sum()))))
        model = LogisticRegression(
            C=STRENGTH, solver="liblinear", dual=True, tol=0.1, random_state=SEED
        ).fit(rows[chosen].multiply(scale).tocsr(), wanted, np.where(wanted, 3.0, 1.0))
        weights.append(model.coef_[0] * scale)
        bias.append(model.intercept_[0])
    return np.array(weights).T, np.array(bias)


def unseen_logits(rows, labels, groups):
    """Each sentence's logits, from finders that were fitted without its document."""
    logits = np.zeros(labels.shape)
    for fold in range(FOLDS):
        held = groups % FOLDS == fold
        weights, bias = fit(rows, labels, ~held)
        logits[held] = rows[held] @ weights + bias
    return logits


def fit_odds(logits, labels, groups):
    features, right = [], []
    for group in np.unique(groups):
        own = groups == group
        for kind, scores, marked in zip(KINDS, logits[own].T, labels[own].T, strict=True):
            for place, found in standings(kind, scores, 3) if marked[0] >= 0 else ():
                features.append(found)
                right.append(bool(marked[place]))
    return logistic(features, right)


def main():
    features, groups, labels = examples()
    rows, names = matrix(features, groups, LEAST_DOCUMENTS)
    fit_odds(unseen_logits(rows, labels, groups), labels, groups).save("clause_odds")
    weights, bias = fit(rows, labels, np.ones(len(groups), bool))
    linear(KINDS, names, np.round(weights * 8) / 8, bias, smallest=0.3).save("clauses")


if __name__ == "__main__":
    main()
