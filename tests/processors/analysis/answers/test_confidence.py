from typing import get_args

import pytest

from citestream.processors.analysis.answers.answer import Answer
from citestream.processors.analysis.answers.confidence import calibrated
from citestream.processors.analysis.answers.question import Genre


@pytest.mark.parametrize("genre", get_args(Genre))
@pytest.mark.parametrize("way", ["clause", "table", "prose"])
@pytest.mark.parametrize("size", [20, 2000])
def test_confidence_rises_with_the_odds_and_is_never_certain(way, genre, size):
    given = [calibrated(Answer(None, n / 100, way=way), genre, size) for n in range(60, 101)]
    assert given == sorted(given)
    assert 0.5 < given[0] < given[-1] <= 0.99
