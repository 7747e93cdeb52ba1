import numpy as np
import pytest

from citestream.processors.inference import encoder, reranker

QUESTION = "How many people live in Berlin?"
PASSAGES = ["Berlin is well known for its museums and its many parks. " * n for n in (5, 1, 3)] + [
    "Berlin has 3,520,031 inhabitants.",
    "No.",
]


@pytest.fixture(scope="module")
def ranker():
    return encoder.load(reranker.ENGLISH)


def test_a_pair_scores_the_same_alone_and_in_a_batch(ranker):
    pairs = [(QUESTION, passage) for passage in PASSAGES]

    together = ranker.classify(pairs)

    assert together == pytest.approx(np.vstack([ranker.classify([p]) for p in pairs]), abs=0.1)
    assert together.argmax() == 3


def test_each_token_has_a_state_and_no_padding_does(ranker):
    for encoded in ranker.read((QUESTION, passage) for passage in PASSAGES):
        assert encoded.states.shape == (len(encoded.tokens), 384)


def test_no_pairs_give_no_rows(ranker):
    assert ranker.classify([]).shape == (0, 1)


def test_a_separator_in_a_source_is_only_text(ranker):
    (encoded,) = ranker.read([(QUESTION, "Two [SEP] parts")])

    assert encoded.tokens.tokens.count("[SEP]") == 2
