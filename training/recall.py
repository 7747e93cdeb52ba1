"""Fit what each sign is worth in recall's ranking.

CITESTREAM_CORPUS=corpus python -m training.recall
"""

import numpy as np
from scipy.optimize import minimize

from benchmarks.conversations import FITTED, FITTED_MEETINGS, conversation, meeting, misattributed
from benchmarks.peers import corpus
from citestream.processors.inference.embedding import embed
from citestream.processors.memory import ranking, search
from citestream.processors.memory.entries import task_of
from citestream.processors.memory.likeness import WEIGHTS
from citestream.processors.memory.query import Query
from training.fitting import linear

OWNER = "acme/ana/default"
PENALTY = 0.02
#: People forget who said what, so one question in so many is asked about the wrong friend too.
MISTAKEN = 4


def choices(index, questions):
    """For each question, its candidates' signs and which of them answer it."""
    for question, wanted in questions:
        found = search.candidates(index, OWNER, Query.of(question, embed(question)))
        right = np.array([task_of(one.id) in wanted for one in found.rows])
        if right.any():
            yield ranking.in_full(found), right / right.sum()


def fit(examples):
    """A softmax over each question's candidates. No sign may count against its own sense."""
    names = [name for name in examples[0][0] if name not in ranking.FIXED]
    signs = {name: np.concatenate([own[name] for own, _ in examples]) for name in examples[0][0]}
    fixed = sum(weight * signs[name] for name, weight in ranking.FIXED.items())
    rows = np.column_stack([fixed, *(signs[name] for name in names)])
    right = np.concatenate([marks for _, marks in examples])
    owner = np.repeat(range(len(examples)), [len(marks) for _, marks in examples])
    # The first weight only says how sharp the choice is.
    costs = PENALTY * len(examples) * rows.var(axis=0) * (np.arange(len(names) + 1) > 0)

    def loss(weights):
        scores = rows @ weights
        totals = np.bincount(owner, odds := np.exp(scores))
        cost = np.log(totals).sum() - right @ scores + costs @ weights**2 / 2
        return cost, (odds / totals[owner] - right) @ rows + costs * weights

    bounds = [(None, 0) if name == "asks" else (0, None) for name in ("", *names)]
    sharpness, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return linear(["right"], names, np.array(weights)[:, None] / sharpness, [0.0])


def with_mistakes(name):
    index, questions = conversation(name)
    return index, questions + misattributed(name, questions)[::MISTAKEN]


def main():
    # QMSum's labels are people's, which keeps the fit from following one model's habits.
    meetings = (meeting(corpus() / "meeting" / f"{name}.txt") for name in FITTED_MEETINGS)
    talks = [*map(with_mistakes, FITTED), *meetings]
    fit([one for talk in talks for one in choices(*talk)]).save("ranking", WEIGHTS)


if __name__ == "__main__":
    main()
