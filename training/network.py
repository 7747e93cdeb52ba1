"""A network with one hidden layer over sparse features, which scikit-learn is too slow to fit."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from citestream.processors.analysis.answers.linear import sigmoid
from training.fitting import SEED

EPOCHS, BATCH, RATE = 6, 256, 0.05
#: The share of an example's features that is left out, anew in each epoch.
DROPPED = 0.4


class Network(NamedTuple):
    """The logits are `maximum(rows @ hidden + hidden_bias, 0) @ output + output_bias`."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


def network(rows, labels, counts, units):
    """Fitted by AdaGrad. `labels` and `counts` say what is so, and how much each of that counts."""
    rng = np.random.default_rng(SEED)
    fitted = Network(
        rng.normal(0, 0.01, (rows.shape[1], units)),
        np.full(units, 0.1),
        rng.normal(0, 0.2, (units, labels.shape[1])),
        np.full(labels.shape[1], -3.0),
    )
    squares = [np.ones_like(part) for part in fitted]
    for _ in range(EPOCHS):
        order = rng.permutation(rows.shape[0])
        thinned = rows[order]
        thinned.data *= (rng.random(thinned.nnz) > DROPPED) / (1 - DROPPED)
        thinned.eliminate_zeros()
        for first in range(0, len(order), BATCH):
            batch, own = thinned[first : first + BATCH], order[first : first + BATCH]
            # Only the features that the batch holds are touched.
            used, columns = np.unique(batch.indices, return_inverse=True)
            batch = sparse.csr_matrix((batch.data, columns, batch.indptr), (len(own), len(used)))
            active = np.maximum(batch @ fitted.hidden[used] + fitted.hidden_bias, 0)
            errors = sigmoid(active @ fitted.output + fitted.output_bias) - labels[own]
            errors *= counts[own]
            back = errors @ fitted.output.T * (active > 0)
            slopes = batch.T @ back, back.sum(axis=0), active.T @ errors, errors.sum(axis=0)
            places = used, ..., ..., ...
            for part, square, slope, at in zip(fitted, squares, slopes, places, strict=True):
                square[at] += slope**2
                part[at] -= RATE * slope / np.sqrt(square[at])
    return fitted
