"""Fit the model that tells which utterances of a long meeting are minuted.

python -m training.meetings_salience, after training.meetings
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.meetings import ami, cue
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.analysis.meetings.salience import KINDS, VIEWS, logits, phrasing, signals
from citestream.processors.analysis.meetings.utterances import utterances
from citestream.processors.analysis.meetings.wording import NAME, WEIGHTS, WHEN, read, verbs
from citestream.processors.language.tokens import STOP_WORDS, word_stems
from training.fitting import SEED, linear, matrix
from training.meetings import SLOT, sections

#: A word or pair must be in so many series of meetings.
SERIES = 5
FOLDS = 5
#: The frames have these too, but in AMI they are about its remote control.
TOPICAL = "battery menu mute product design screen control"
STRENGTH = {"actions": 1.0, "decisions": 0.1}
#: How much a signal may count against the phrasing, whose length is 1.
SIGNAL = 0.05
#: How much each view may count. A mean over many utterances varies less, and needs more.
GAINS = {"own": 2, "before": 0.8, "after": 0.8, "around": 2.8}


class Meeting(NamedTuple):
    series: str
    talk: list
    minuted: dict

    def shares(self, kind):
        """Of each utterance's cues, the share that the summary cites."""
        cues = ({cue(piece.block) for piece in said.excerpt.pieces} for said in self.talk)
        return [len(own & self.minuted[kind]) / len(own) for own in cues]


@cache
def general_words():
    """AMI is nearly one topic, so only grammar, verbs and the written frames' words may count."""
    frames = [frame for _, own in sections("meetings_utterances.txt") for frame in own]
    texts = (SLOT.sub("", text) for text in (*frames, *verbs(), *STOP_WORDS))
    stems = {word.stem for text in texts for word in read(text, frozenset())}
    return {"<", ">", NAME, WHEN, *stems}.difference(word_stems(TOPICAL))


def window(meetings, first, last):
    """The matrix that takes the mean over a view, within each meeting."""
    offsets = range(first, last + 1)
    means = [1 / len(offsets)] * len(offsets)
    bands = (sparse.diags(means, offsets, (len(one.talk),) * 2) for one in meetings)
    return sparse.block_diag(list(bands), "csr")


def fit(meetings):
    spoken = [(one, said) for one in meetings for said in one.talk]
    series = [one.series for one, _ in spoken]
    phrases, names = matrix([phrasing(said) for _, said in spoken], series, SERIES)
    kept = [n for n, name in enumerate(names) if general_words().issuperset(name.split(" "))]
    measured = [signals(one.talk) for one in meetings]
    values = np.vstack([np.column_stack(list(own.values())) for own in measured])
    centre, scale = values.mean(axis=0), SIGNAL / values.std(axis=0)
    rows = sparse.hstack([phrases[:, kept], (values - centre) * scale], "csr")
    gains = [GAINS[view] for view in VIEWS]
    views = [window(meetings, *view) @ rows for view in VIEWS.values()]
    viewed = sparse.hstack([gain * view for gain, view in zip(gains, views, strict=True)], "csr")
    weights, biases = [], []
    for kind in KINDS:
        shares = np.concatenate([one.shares(kind) for one in meetings])
        used = np.flatnonzero([bool(one.minuted[kind] and said.subject) for one, said in spoken])
        cited = used[shares[used] > 0]
        fitted = LogisticRegression(
            C=STRENGTH[kind], solver="liblinear", dual=True, tol=0.05, random_state=SEED
        ).fit(
            viewed[np.r_[used, cited]],
            [False] * len(used) + [True] * len(cited),
            np.r_[1 - shares[used], 3 * shares[cited]],
        )
        weights.append(fitted.coef_.reshape(len(VIEWS), -1).T * gains)
        biases.append([fitted.intercept_[0], *[0] * (len(VIEWS) - 1)])
    weights, bias = np.stack(weights, -1).reshape(rows.shape[1], -1), np.array(biases).T.ravel()
    weights[len(kept) :] *= scale[:, None]
    bias -= centre @ weights[len(kept) :]
    labels = [f"{kind} {view}" for view in VIEWS for kind in KINDS]
    return linear(labels, [*(names[n] for n in kept), *measured[0]], weights, bias)


def cross_validated(meetings):
    """Each meeting's logits, from a model that was fitted without its series."""
    series = sorted({one.series for one in meetings})
    found = {}
    for left_out in (series[n::FOLDS] for n in range(FOLDS)):
        fitted = fit([one for one in meetings if one.series not in left_out])
        found |= {n: logits(fitted, m.talk) for n, m in enumerate(meetings) if m.series in left_out}
    return [found[n] for n in range(len(meetings))]


def calibrated(fitted, meetings, unseen):
    """Scaled so that, of the unseen utterances that get 0.3, three in ten were minuted."""
    for n, kind in enumerate(KINDS):
        used = [(one, own) for one, own in zip(meetings, unseen, strict=True) if one.minuted[kind]]
        scores = np.concatenate([own[:, n] for _, own in used])
        cited = np.concatenate([one.shares(kind) for one, _ in used]) > 0
        # Only the likeliest are ever listed, so it is they that must be right.
        top = np.argsort(-scores)[: 4 * cited.sum()]
        scaling = LogisticRegression().fit(scores[top, None], cited[top])
        fitted.weights[:, n :: len(KINDS)] *= scaling.coef_.item()
        fitted.bias[n :: len(KINDS)] *= scaling.coef_.item()
        fitted.bias[n] += scaling.intercept_.item()
    return fitted


def labelled(part):
    for document, minuted in ami(part):
        yield Meeting(document.id[:-1], utterances(excerpts(document)), minuted)


if __name__ == "__main__":
    train = list(labelled("train"))
    calibrated(fit(train), train, cross_validated(train)).save("salience", WEIGHTS)
