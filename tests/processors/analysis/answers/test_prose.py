import pytest

from citestream.processors.analysis.answers import lists, spans, subject
from citestream.processors.analysis.answers.question import is_question, parse
from citestream.processors.analysis.answers.sources import Sources
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.inference.reader import Span
from tests.support.analysis import document, run


def ask(question, *blocks):
    return Sources([document(*blocks)]).ask(question).answer


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        ("The agreement lasts two years.", "How long does the agreement last?", "two years"),
        ("The launch is on 3 March.", "When is the launch?", "3 March"),
    ],
)
def test_a_source_of_one_sentence_answers(text, question, value):
    assert ask(question, text).value == value


@pytest.mark.parametrize(
    ("question", "value"),
    [("What were wages in 2024?", "$196 million"), ("How did wages change?", "$9 million")],
)
def test_a_level_is_told_from_the_move_to_it(question, value):
    sentence = "Wages rose $9 million, or 5%, to $196 million in 2024."
    marked = Span(sentence.index("$9"), sentence.index(" in"), 9.0, 1.0, 1.0)
    assert spans.forms(parse(question), sentence, [marked])[0].value.startswith(value)


def test_a_blank_in_a_form_is_no_value():
    text = "This Agreement is made on the ___ day of ________, 20__ by the undersigned."
    assert ask("When was the agreement made?", text) is None


@pytest.mark.parametrize(
    "blocks",
    [
        ["The firm has offices in Ghent, Lille and Metz."],
        ["The firm has offices in these cities:", "(a) Ghent;", "(b) Lille; and", "(c) Metz."],
    ],
)
async def test_a_list_has_all_its_items(blocks):
    asked = [{"id": "1", "text": "In which cities does the firm have offices?", "type": "list"}]
    [given] = (await run("question", document(*blocks), questions=asked)).analysis.data["answers"]
    assert given["value"] == "Ghent; Lille; Metz"


def test_a_date_a_company_or_a_bracket_is_not_split():
    assert lists.split("May 4, 2021, and June 1, 2022") == "May 4, 2021; June 1, 2022"
    assert lists.split("Acme, Inc., Borel (oil, gas) and Cray") == (
        "Acme, Inc.; Borel (oil, gas); Cray"
    )


def test_a_reports_own_company_is_known_by_name_and_its_products_are_not():
    lines = [f"Heron opened store {n}." for n in range(12)]
    name = subject.own_name(excerpts(document("Annual report", "Heron Inc.", *lines)))
    assert name.sub("X", "Is Heron's Heron Watch sold by Heron Inc.?") == (
        "Is X's Heron Watch sold by X?"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The pump moves how many litres", True),
        ("The firm was sold to", True),
        ("Name a supplier.", True),
        ("any limits on liability", True),
        ("I need the due date.", True),
        ("I need a plumber.", False),
        ("Any party may terminate.", False),
        ("Hi, the supplier is late.", False),
        ("The supplier shall disclose what it knows.", False),
        ("know-how licence", False),
    ],
)
def test_a_question_needs_no_question_mark(text, expected):
    assert is_question(text) == expected


@pytest.mark.parametrize(
    ("text", "asking"),
    [
        ("We move in May. When does the lease end?", "When does the lease end?"),
        ("When did Heron Inc. Holdings move?", "When did Heron Inc. Holdings move?"),
    ],
)
def test_a_sentence_that_sets_the_scene_is_kept_but_asks_nothing(text, asking):
    question = parse(text)
    assert (question.text, question.asking, question.wanted) == (text, asking, "date")


def test_a_figure_for_one_group_is_no_answer_for_its_opposite():
    text = "Full-time staff receive 26 days of paid leave."
    assert ask("How many days of leave do full-time staff get?", text).value.startswith("26")
    assert ask("How many days of leave do part-time staff get?", text) is None
