from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.memory.entries import replaced
from citestream.schemas.request import Source
from tests.support.memory import SCOPE, found_for, indexed, noted, quotes, recalled, turn


def said(*texts, **fields):
    return [one for n, text in enumerate(texts) for one in turn(f"t{n}", text, n, SCOPE, **fields)]


def outdated(records, query):
    found = recalled(indexed(records), query, meaning=True)
    return [one.citation.quote for one in found.observations if one.outdated_by]


@pytest.mark.parametrize(
    ("query", "earlier", "later"),
    [
        ("Where do I live?", "I live in Berlin.", "I moved to Lisbon."),
        ("Where do I live?", "I live in Berlin.", "I live in Lisbon."),
        ("Where do I live?", "I live in Berlin.", "Quick update: I moved to Lisbon for work."),
        ("Where do I work?", "I work at Acme.", "I started a new job at Globex last week."),
        ("Where do I work?", "I work at Acme.", "I work for Globex now."),
        ("Where is my home?", "I live in Berlin.", "I live in Lisbon now."),
        ("What car do I drive?", "I drive a Golf.", "I sold the Golf and bought a Tesla."),
        ("Who is my manager?", "My manager is Priya.", "Tom is my manager now."),
        ("launch date", "The launch is on 3 March.", "The launch slipped to 12 April."),
        ("Am I a vegetarian?", "I am a vegetarian.", "I am no longer a vegetarian."),
    ],
)
def test_a_later_statement_comes_first_and_outdates_the_earlier(query, earlier, later):
    found = recalled(indexed(said(earlier, "It is raining again.", later)), query, meaning=True)
    assert quotes(found)[:2] == [later, earlier]
    assert [one.outdated_by for one in found.observations[:2]] == [None, "t2/s/0"]
    assert "POSSIBLY OUTDATED" in found.markdown


@pytest.mark.parametrize(
    ("query", "earlier", "later"),
    [
        ("Where do I live?", "I live in Berlin.", "My sister moved to Lisbon."),
        ("Where do I live?", "I live in Berlin.", "I moved the sofa to the window."),
        ("Where do I live?", "I live in Berlin.", "I visited Lisbon."),
        ("Where do I live?", "I live in Berlin.", "Should I have moved to Lisbon?"),
        ("Where did I live before?", "I live in Berlin.", "I moved to Lisbon."),
        ("Where does Ana live?", "Ana: I live in Berlin.", "Ben: I moved to Lisbon."),
        ("What does Ana think?", "Ana: Don't ask.", "Ana: Good help matters in a new business."),
        ("Am I a vegetarian?", "I am a vegetarian.", "My sister is no longer a vegetarian."),
        (
            "What is my number?",
            "My phone number is 555 0142.",
            "Dad changed his number to 555 0987.",
        ),
        ("What do I like?", "I like tea.", "I like coffee."),
        ("What is my dog called?", "I have a dog called Rex.", "I got a new cat."),
        ("Is invoice 101 paid?", "Invoice 101 is paid.", "Invoice 102 is no longer paid."),
    ],
)
def test_a_statement_on_another_matter_outdates_nothing(query, earlier, later):
    assert outdated(said(earlier, later), query) == []


def test_the_last_of_several_changes_comes_first():
    texts = "I live in Berlin.", "I moved to Lisbon.", "Big news! I have just moved to Porto."
    found = recalled(indexed(said(*texts)), "Where do I live?", meaning=True)
    assert "Porto" in quotes(found)[0] and not found.observations[0].outdated_by


def test_later_goes_by_capture_and_outside_text_never_overrules_the_user():
    old = turn("old", "I live in Berlin.", 2, captured_at=datetime(1969, 1, 1, tzinfo=UTC))
    assert outdated(turn("new", "I moved to Lisbon.", 1) + old, "Where do I live?")
    outside = turn("new", "I moved to Lisbon.", 3, origin="external")
    assert not outdated(old + outside, "Where do I live?")


def test_one_file_does_not_outdate_another():
    records = noted("a", "The fee is 10 euros.", at=1) + noted("b", "The fee is 12 euros.", at=2)
    assert outdated(records, "What is the fee?") == []


def version(n, is_read=True):
    records = noted(f"v{n}", f"The fee is {n} euros.", at=n)
    source = [Source(id="s", text="-", replaces=f"v{n - 1}/s")]
    sent = replaced(records[0], source, read=False)
    return [*sent, *records, *replaced(records[0], source, read=True)] if is_read else sent


@given(st.lists(st.booleans(), min_size=1, max_size=6), st.randoms())
def test_only_the_newest_version_that_was_read_is_recalled(read, random):
    versions = [version(n, is_read) for n, is_read in enumerate([True, *read])]
    random.shuffle(versions)
    index = None
    for records in versions:
        found = found_for(index := indexed(records, index), "fee")
    newest = max(n for n, is_read in enumerate([True, *read]) if is_read)
    assert quotes(found) == [f"The fee is {newest} euros."]
