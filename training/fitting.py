"""Turn named features into a matrix, and scikit-learn's weights into a model that we ship."""

from collections import Counter

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from citestream.processors.analysis.answers.linear import Linear

SEED = 0


def matrix(examples, groups=None, least=1):
    """The examples as rows, and their features' names. A feature must be in `least` groups."""
    groups = range(len(examples)) if groups is None else groups
    by_group = {}
    for group, features in zip(groups, examples, strict=True):
        by_group.setdefault(group, set()).update(features)
    counts = Counter(name for names in by_group.values() for name in names)
    vectorizer = DictVectorizer(dtype=np.float64)
    vectorizer.fit([{name: 1 for name, count in counts.items() if count >= least}])
    rows = vectorizer.transform(examples)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows, vectorizer.feature_names_


def linear(labels, names, weights, bias, smallest=0.0):
    """Weights below `smallest` are dropped, and so are the features that have none left."""
    weights = np.where(np.abs(weights) < smallest, 0, weights)
    kept = np.flatnonzero(np.abs(weights).max(axis=1) > 0)
    rows = {names[n]: row for row, n in enumerate(kept)}
    return Linear(list(labels), rows, weights[kept].astype(np.float32), np.asarray(bias))


def logistic(examples, labels, strength=1.0, groups=None, least=1, weights=None, smallest=0.0):
    """A logistic regression: with one label if `labels` are booleans, else with each of them."""
    rows, names = matrix(examples, groups, least)
    fitted = LogisticRegression(C=strength, max_iter=2000).fit(rows, labels, weights)
    classes = ["right"] if len(fitted.classes_) == 2 else fitted.classes_.tolist()
    return linear(classes, names, fitted.coef_.T, fitted.intercept_, smallest)


def ranking(choices, strength=1.0, groups=None, least=1):
    """A softmax over each choice's options. A choice is features, which are right, and a weight."""
    examples = [features for options, *_ in choices for features in options]
    rows, names = matrix(examples, groups, least)
    right = np.concatenate([marks for _, marks, _ in choices]).astype(float)
    weights = np.array([weight for *_, weight in choices])
    owner = np.repeat(range(len(choices)), [len(options) for options, *_ in choices])

    def loss(fitted):
        odds = np.exp(rows @ fitted)
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        slopes = weights[owner] * odds * (1 / of_all[owner] - right / of_right[owner])
        cost = weights @ np.log(of_all / of_right) + fitted @ fitted / strength / 2
        return cost, rows.T @ slopes + fitted / strength

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return linear(["right"], names, fitted[:, None], [0.0])
