"""A question that more than one source answers."""

import pytest

from citestream.processors.analysis.answers import values
from citestream.processors.analysis.answers.sources import Sources
from tests.support.samples import from_text

LAW = "This Agreement is governed by the laws of the State of {}."
TERMS = "This Supply Agreement is made between {} Ltd and Brightwater LLC.\n\n" + LAW
KINDS = {
    "clause": ("Which law governs?", TERMS.replace("{}", "Aldgate", 1), "Texas", "Ohio"),
    "table": ("What is the total due?", "Invoice\n\nTotal due: {}", "$1,200", "$1,450"),
    "prose": ("Where is the offsite held?", "The offsite is held in {}.", "Lisbon", "Berlin"),
}


def sources(*texts):
    documents = [from_text(text, f"{number}.txt") for number, text in enumerate(texts)]
    return Sources([one.model_copy(update={"id": f"s{n}"}) for n, one in enumerate(documents)])


@pytest.mark.parametrize(("question", "text", "one", "other"), KINDS.values(), ids=KINDS)
def test_sources_that_differ_give_no_answer_and_are_both_listed(question, text, one, other):
    reply = sources(text.format(one), text.format(one), text.format(other)).ask(question)
    assert reply.answer is None and "different answers" in reply.reason
    quotes = " ".join(found.statement for found in reply.findings)
    assert one in quotes and other in quotes


@pytest.mark.parametrize(("question", "text", "one", "_"), KINDS.values(), ids=KINDS)
def test_a_source_that_agrees_or_is_about_something_else_changes_nothing(question, text, one, _):
    texts = text.format(one), text.format(one), "The canteen opens at 8 on Mondays."
    assert sources(*texts).ask(question).answer.value == one


def test_a_question_that_names_its_source_is_answered_from_it():
    both = sources(TERMS.format("Aldgate", "Texas"), TERMS.format("Corvin", "Ohio"))
    assert both.ask("Which law governs the Corvin agreement?").answer.value == "Ohio"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("thirty (30) days", "30 days", True),
        ("30 days", "30 months", False),
        ("New York", "the State of New York", True),
        ("New York", "New Jersey", False),
        ("May 4, 2021", "2021-05-04", True),
        ("May 4, 2021", "June 4, 2021", False),
        ("$1.2 million", "$1,200,000", True),
        ("yes", "no", False),
    ],
)
def test_values_agree_however_they_are_written(one, other, expected):
    assert values.agree(one, other) == values.agree(other, one) == expected
