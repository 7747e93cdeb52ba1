import pytest

from citestream.processors.language.markers import MARKER, ListDepths, ends_clause, ends_sentence


@pytest.mark.parametrize("text", ["• a", "•a", "- a", "1. A", "(iv) a", "12.3 Term", "B) a"])
def test_bullets_and_clause_numbers_are_markers(text):
    assert MARKER.match(text)


@pytest.mark.parametrize("text", ["-5 degrees", "2.5 million people", "2024 was good", "A cat"])
def test_figures_and_words_are_not(text):
    assert not MARKER.match(text)


@pytest.mark.parametrize(
    ("text", "is_sentence", "is_clause"),
    [
        ('He said "go."', True, True),
        ("As shown.[12]", True, True),
        ("契約は二年。", True, True),
        ("as follows:", False, True),
        ("a rate of 3.5", False, False),
    ],
)
def test_what_ends_a_sentence_and_what_a_clause(text, is_sentence, is_clause):
    assert (ends_sentence(text), ends_clause(text)) == (is_sentence, is_clause)


@pytest.mark.parametrize(
    ("markers", "depths"),
    [
        ("1. 1.1 (a) (i) (ii) (b) 1.2 2.", [1, 2, 3, 4, 4, 3, 2, 1]),
        ("(g) (h) (i) (j)", [1, 1, 1, 1]),
        ("• - - •", [1, 2, 2, 1]),
        ("1.1 (a) 2. 2.1", [1, 2, 1, 2]),
    ],
)
def test_a_typed_lists_depth_follows_its_markers(markers, depths):
    counter = ListDepths()
    assert [counter.advance(f"{marker} Word") for marker in markers.split()] == depths
