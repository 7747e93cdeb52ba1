import random

import pytest

from citestream.processors.analysis.extractive.facets import facets
from citestream.processors.language.tokens import words


def shares(text):
    return facets(text, words(text))


@pytest.mark.parametrize(
    ("text", "facet"),
    [
        ("In this article we describe a quieter kind of turbine.", "contribution"),
        ("Our measurements show that the glue outperforms rivets.", "result"),
        ("Bookings climbed by 23% to 9,100.", "trend"),
        ("Could you return the keys by Thursday?", "request"),
        ("I hope you are well.", "routine"),
        ("The ferry leaves from the eastern pier.", "prose"),
        ("Die Spenden sanken um 12 Prozent.", "trend"),
        ("Cet accord est régi par le droit luxembourgeois.", "law"),
        ("Recomendamos vender el barco.", "advice"),
    ],
)
def test_a_sentence_that_was_not_fitted_on_gets_its_facet(text, facet):
    found = shares(text)
    assert max(found, key=found.get) == facet


def test_any_text_gets_probabilities():
    rng = random.Random(0)
    pieces = "we show shall pay $ 5 % ? please 会议 Привет ß ² _ der thank recommend \0".split()  # noqa: SIM905
    for size in (0, 1, 2, 5, 40, 5000) * 10:
        found = shares(" ".join(rng.choices(pieces, k=size)))
        assert min(found.values()) >= 0
        assert sum(found.values()) == pytest.approx(1)
