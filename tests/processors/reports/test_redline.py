import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.reports.redline import redline

texts = st.text("ab 語.,1", max_size=30)


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("for two (2) years.", "for five (5) years.", [["two (2)"], ["five (5)"]]),
        ("up to £250,000.", "up to £500,000.", [["£250,000"], ["£500,000"]]),
        ("shall pay", "shall not  pay", [[], ["not"]]),
        ("期限为三十天。", "期限为六十天。", [["三"], ["六"]]),
        ("", "All new.", [[], ["All new."]]),
    ],
)
def test_only_the_changed_words_are_marked(before, after, marked):
    assert [[run for run, changed in side if changed] for side in redline(before, after)] == marked


@given(texts, texts)
def test_nothing_is_lost_and_what_is_unmarked_is_common(before, after):
    sides = redline(before, after)
    assert ["".join(run for run, _ in side) for side in sides] == [before, after]
    old, new = ("".join(run for run, changed in side if not changed) for side in sides)
    assert old.replace(" ", "") == new.replace(" ", "")


def test_passages_too_long_to_align_are_marked_whole():
    before, after = "old " * 30_000 + "end", "old " * 30_000 + "new"
    assert redline(before, after) == ([(before, True)], [(after, True)])
