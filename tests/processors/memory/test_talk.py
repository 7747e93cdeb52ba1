from datetime import UTC, datetime

from citestream.schemas.request import Scope
from tests.support.memory import answered, indexed, quotes, recalled, talk

ASKED, QUESTION = "What is your favourite database?", "What is my favourite database?"


async def test_a_bare_reply_answers_the_question_before_it():
    found = await answered(indexed(talk("Hello.", ASKED, "Postgres.", "Thanks.")), QUESTION)
    assert (found.data["answer"], found.data["value"]) == ("Postgres.", "Postgres")
    assert found.findings[0].source_id == "t2"


async def test_a_turn_of_another_session_is_no_reply():
    other = talk(
        "Postgres.", "That database is down.", start=1, scope=Scope(user="ana", session="b")
    )
    assert (await answered(indexed(talk(ASKED) + other), QUESTION)).data["answer"] is None


async def test_one_speaker_may_tell_of_another():
    index = indexed(talk("Ana: Who sends the report?", "Ben: Ana sends the report on Friday."))
    assert "Friday" in (await answered(index, "When does Ana send the report?")).data["answer"]


async def test_nobody_is_answered_for_by_what_another_said_of_themselves():
    index = indexed(talk("Ana: Hello, Ben.", "Ben: Hi, Ana! My dog is called Rex.", "Ana: Nice."))
    assert "Rex" in (await answered(index, "What is Ben's dog called?")).data["answer"]
    assert (await answered(index, "What is Ana's dog called?")).data["answer"] is None


async def test_small_talk_answers_nothing():
    index = indexed(
        talk(
            "Ana: I have been writing every morning, and the novel is nearly done.",
            "Ben: I run the kitchen at a cafe now.",
            "Ana: I need to come and try it. Good luck with the team!",
        )
    )
    assert (await answered(index, "Where does Ana work?")).data["answer"] is None


async def test_a_reply_is_not_swapped_for_the_same_words_said_to_another_question():
    later = "Nice.", "Lunch is late.", "Which database crashed today?", "Postgres.", "Oh."
    index = indexed(talk(ASKED, "Postgres.", *later))
    assert recalled(index, QUESTION, meaning=True).observations[0].citation.task_id == "t1"
    assert [one["sourceId"] for one in (await answered(index, QUESTION)).data["citations"]] == [
        "t1"
    ]


async def test_a_later_statement_overrules_the_turn_that_answers():
    index = indexed(talk("I live in Berlin.", "Lunch was good.", "I moved to Lisbon."))
    assert (await answered(index, "Which city do I live in?")).summary == "I moved to Lisbon."


def test_a_month_may_be_asked_of_a_turn_with_the_earliest_time():
    index = indexed(talk("I bought a kayak.", captured_at=datetime.min.replace(tzinfo=UTC)))
    assert quotes(recalled(index, "Which kayak did I buy in March?")) == ["I bought a kayak."]
