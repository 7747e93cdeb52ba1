import math

import pytest

from citestream.processors.inference.entailment import entailment

FILLER = "The minutes were read and approved. " * 30


@pytest.mark.parametrize("distance", ["", FILLER], ids=["near", "beyond the exact buckets"])
@pytest.mark.parametrize(
    ("hypothesis", "label"),
    [
        ("Mira owes Tom money.", "follows"),
        ("Mira is a dentist.", "neutral"),
        ("Tom lent Mira nothing.", "contradicts"),
    ],
)
def test_the_converted_model_reads_at_any_distance(distance, hypothesis, label):
    read = entailment(f"Tom lent Mira $40, and she has not paid it back. {distance}", hypothesis)
    assert getattr(read, label) == max(read)
    assert sum(map(math.exp, read)) == pytest.approx(1, abs=1e-4)


def test_a_text_too_long_for_the_model_is_cut_and_the_hypothesis_is_kept():
    read = entailment("The door is red. " + FILLER * 4, "The door is blue.")
    assert read.contradicts == max(read)
