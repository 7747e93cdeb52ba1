from typing import get_args

import pytest

from citestream.processors.analysis.answers import sources
from citestream.processors.analysis.answers.answer import Answer
from citestream.processors.analysis.answers.confidence import calibrated
from citestream.processors.analysis.answers.question import Genre
from tests.support.samples import from_text


@pytest.mark.parametrize("genre", get_args(Genre))
@pytest.mark.parametrize("way", ["clause", "table", "prose"])
@pytest.mark.parametrize("size", [20, 2000])
def test_confidence_rises_with_the_odds_and_is_never_certain(way, genre, size):
    given = [calibrated(Answer(None, n / 100, way=way), genre, size) for n in range(60, 101)]
    assert given == sorted(given)
    assert given[0] < given[-1] <= 0.99


def test_an_answer_that_is_as_likely_wrong_as_right_is_only_listed(monkeypatch):
    source = sources.Sources([from_text("The launch is on 3 March.", "note.txt")])
    assert source.ask("When is the launch?").answer
    monkeypatch.setattr(sources, "calibrated", lambda *_: 0.5)
    reply = source.ask("When is the launch?")
    assert (reply.answer, reply.findings[0].quote) == (None, "The launch is on 3 March.")
