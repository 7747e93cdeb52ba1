import random

import pytest

from citestream.processors.analysis.answers.spelling import Speller

TEXT = "The assigned agreement has a typical renewal. Marten signs the contract and the statute."


@pytest.mark.parametrize("word", ["agreement", "renewal", "contract"])
def test_two_swapped_letters_are_put_back(word):
    rng = random.Random(0)
    for at in rng.sample([n for n in range(len(word) - 1) if word[n] != word[n + 1]], 4):
        typed = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        assert Speller([TEXT]).mended(f"What is the {typed}?") == f"What is the {word}?"


@pytest.mark.parametrize(
    "word", ["assignee", "atypical", "contrast", "statue", "Martyn", "renewl@example.com"]
)
def test_another_word_a_name_or_an_address_is_kept(word):
    assert Speller([TEXT]).mended(f"Who is the {word}?") == f"Who is the {word}?"


@pytest.mark.parametrize(
    ("absent", "present"),
    [
        ("lien", "line"),
        ("sublet", "subset"),
        ("undated", "updated"),
        ("nitrite", "nitrate"),
        ("debit", "debt"),
        ("unleased", "unleashed"),
        ("martyn", "Martin"),
        ("jonsson", "Jansson"),
        ("cefotaxime", "cefotoxime"),
    ],
)
def test_a_rare_word_or_an_uncapitalised_name_does_not_become_the_sources_own(absent, present):
    question = f"is there any {absent} here?"
    assert Speller([f"There is {present} here."]).mended(question) == question


@pytest.mark.parametrize(
    ("typed", "text", "meant"),
    [
        ("R&D", "Research and development rose.", "research and development"),
        ("R&D", "R&D means research and development.", "R&D"),
        ("R&D", "Rent and deposits rose, as did research and development.", "R&D"),
        ("RSU", "We granted RSUs.", "RSUs"),
        ("KPIs", "Each KPI was met.", "KPI"),
        ("AID", "The aid was late, as were the aids.", "AID"),
        ("Sept. 30", "It ends on September 30.", "September 30"),
        ("Dec 31", "It ends on September 30.", "Dec 31"),
    ],
)
def test_an_abbreviation_is_written_as_the_source_writes_it(typed, text, meant):
    assert Speller([text]).mended(f"What about {typed}?") == f"What about {meant}?"


def test_a_contracted_opening_is_written_out():
    assert Speller([TEXT]).mended("What's Marten's role?") == "What is Marten's role?"
