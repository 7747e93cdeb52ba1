import pytest

from tests.support.memory import answered, indexed, noted, recalled, talk

FRIENDS = (
    "Ana: How was your weekend, Ben?",
    "Ben: Great! I bought a red kayak on Saturday.",
    "Ana: Lovely. What is your dog called?",
    "Ben: Biscuit! He came along.",
    "Ana: I work as a surveyor, so I am outdoors all week anyway.",
)


@pytest.mark.parametrize(
    ("query", "coverage"),
    [
        ("When is the launch?", "supported"),
        ("launch date", "supported"),
        ("launch budget", "partial"),
        ("penguins", "none"),
        ('" OR * NEAR( -', "none"),
        ("What is it?", "none"),
    ],
)
def test_coverage_says_how_much_of_the_query_is_held(query, coverage):
    index = indexed(noted("t", "The launch is on 3 March.", "Lunch is at noon."))
    assert recalled(index, query).coverage == coverage


@pytest.mark.parametrize(
    ("question", "look_alike", "answer"),
    [
        (
            "What is my passport number?",
            "Employees must give their passport number to HR before a trip.",
            "My passport number is X1234567.",
        ),
        (
            "When was invoice 101 paid?",
            "Invoice 102 was paid in May.",
            "Invoice 101 was paid in June.",
        ),
        ("Where does my aunt live?", "My uncle lives in Bath.", "My aunt lives in York."),
    ],
)
def test_a_passage_that_only_shares_a_questions_words_does_not_support_it(
    question, look_alike, answer
):
    index = indexed(noted("t", look_alike))
    assert recalled(index, question).coverage == "partial"
    assert recalled(indexed(noted("u", answer), index), question).coverage == "supported"


@pytest.mark.parametrize(
    ("question", "coverage"),
    [
        ("What did Ben buy?", "supported"),
        ("What is Ben's dog called?", "supported"),
        ("What does Ana work as?", "supported"),
        ("What did Ana buy?", "partial"),
        ("What is Ana's dog called?", "partial"),
        ("How much did Ben's kayak cost?", "partial"),
    ],
)
def test_a_turn_supports_a_question_about_its_own_speaker(question, coverage):
    assert recalled(indexed(talk(*FRIENDS)), question, meaning=True).coverage == coverage


def test_a_question_that_was_remembered_supports_nothing_until_its_reply_is():
    index, question = (
        indexed(talk("What is your favourite database?")),
        "What is my favourite database?",
    )
    assert recalled(index, question).coverage == "partial"
    assert recalled(indexed(talk("Postgres.", start=1), index), question).coverage == "supported"


@pytest.mark.parametrize("query", ["my passport number", "I need my passport number"])
def test_keywords_about_oneself_are_not_supported_by_a_handbook(query):
    index = indexed(noted("t", "Employees need to give their passport number to HR."))
    assert recalled(index, query).coverage == "partial"
    indexed(noted("u", "My passport number is X1234567."), index)
    assert recalled(index, query).coverage == "supported"


def test_keywords_are_not_supported_by_a_turn_that_only_asks():
    index = indexed(talk("What is your favourite database?"))
    assert recalled(index, "favourite database").coverage == "partial"


@pytest.mark.parametrize(
    ("query", "texts", "answer"),
    [
        ("Where do I live?", ["I live in Berlin.", "I moved to Lisbon."], "I moved to Lisbon."),
        ("my shoe size", ["I take size 43 in shoes."], "I take size 43 in shoes."),
        ("tax code", ["What is your tax code?", "I don't know."], None),
        ("my tax code", ["What is your tax code?", "I would need to find the letter."], None),
        ("my tax code", ["I don't know my tax code."], None),
        ("What is my dog called?", ["My neighbour's dog is called Bruno."], None),
        ("Is the invoice paid?", ["We paid the invoice."], "We paid the invoice."),
        ("Is the invoice paid?", ["I don't know whether the invoice is paid."], None),
    ],
)
async def test_talk_is_supported_exactly_where_ask_answers(query, texts, answer):
    index = indexed(talk(*texts))
    assert (await answered(index, query)).data["answer"] == answer
    assert recalled(index, query, meaning=True).coverage == ("supported" if answer else "partial")


@pytest.mark.parametrize(
    ("query", "is_answered"), [("passport number", False), ("locker fee", True)]
)
async def test_keywords_are_judged_like_a_question_to_a_document(query, is_answered):
    texts = "Employees must give their passport number to HR.", "The locker fee is 15 euros."
    index = indexed(noted("t", *texts))
    assert bool((await answered(index, query)).data["confidence"]) is is_answered
    assert (recalled(index, query).coverage == "supported") is is_answered


def test_an_answer_that_does_not_fit_the_budget_supports_nothing():
    found = recalled(indexed(talk("I live in Berlin.")), "Where do I live?", 50)
    assert (found.observations, found.coverage) == ([], "partial")
