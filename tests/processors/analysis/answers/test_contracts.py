import pytest

from citestream.processors.analysis.answers import mentions, values
from citestream.processors.analysis.answers.intents import intent
from citestream.processors.analysis.answers.sources import Sources
from citestream.processors.inference import reader, reranker
from tests.support.samples import from_text

CLAUSES = {
    "opening": "This Supply Agreement is made as of May 4, 2021 by and between Aldgate Tools, "
    'Inc., a Delaware corporation ("Supplier"), and Brightwater Retail LLC, '
    'a Texas company ("Buyer").',
    "term": "1. Term. This Agreement shall commence on the Effective Date and shall continue for "
    "an initial term of three (3) years. Thereafter it shall automatically renew for successive "
    "one (1) year terms, unless either party gives written notice of non-renewal at least sixty "
    "(60) days prior to the end of the then-current term.",
    "audit": "2. Records. Buyer shall have the right to audit the books and records of Supplier "
    "during normal business hours, upon ten (10) days' prior written notice.",
    "assignment": "3. Assignment. Neither party may assign this Agreement without the prior "
    "written consent of the other party.",
    "law": "4. Governing Law. This Agreement shall be governed by and construed in accordance with "
    "the laws of the State of New York.",
}


def contract(without=None):
    clauses = (text for name, text in CLAUSES.items() if name != without)
    return Sources([from_text("\n\n".join(clauses), "contract.txt")])


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Who are the parties?", "Aldgate Tools, Inc.; Brightwater Retail LLC"),
        ("Name the two parties.", "Aldgate Tools, Inc.; Brightwater Retail LLC"),
        ("When was it signed?", "May 4, 2021"),
        ("How long does the contract run?", "three (3) years"),
        ("For how long does it renew?", "one (1) year"),
        ("How much notice do we need to stop it renewing?", "sixty (60) days"),
        ("Whose law applies?", "New York"),
        ("Are there audit rights?", "yes"),
        ("Are there any auidt rights?", "yes"),
        ("whats the renewal term", "one (1) year"),
        ("Hi, whose law applies, please?", "New York"),
        ("The insurance is due for renewal. Are there audit rights?", "yes"),
        ("Can the contract be assigned without consent?", "no"),
    ],
)
def test_a_usual_question_gets_its_value_with_no_heavy_model(question, value, monkeypatch):
    monkeypatch.delattr(reader, "mark")
    monkeypatch.delattr(reranker, "relevance")
    assert contract().ask(question).answer.value == value


def test_a_contract_that_names_no_law_gives_no_other_clause_for_it():
    reply = contract(without="law").ask("Which law governs the agreement?")
    assert reply.answer is None


def test_a_brief_contract_in_plain_words_is_read():
    source = from_text("Fees are due monthly. The agreement lasts two years.", "note.txt")
    assert Sources([source]).ask("How long does the agreement last?").answer.value == "two years"


@pytest.mark.parametrize("about", ["", ', whose office is at 9 Mill Lane, Hull (the "Maker"),'])
def test_a_plain_preamble_gives_its_parties(about):
    text = f"This Agreement is made in May between Heron Works Ltd{about} and Alder Foods Ltd."
    answer = Sources([from_text(text, "contract.txt")]).ask("Who are the parties?").answer
    assert answer.value.rstrip(".") == "Heron Works Ltd; Alder Foods Ltd"


def test_a_partys_name_keeps_its_legal_form():
    text = "This Agreement is made between Heron Works Co., Ltd and Alder Foods, Inc. today."
    answer = Sources([from_text(text, "contract.txt")]).ask("Who are the parties?").answer
    assert answer.value.rstrip(".") == "Heron Works Co., Ltd; Alder Foods, Inc"


def test_the_parties_are_not_the_person_who_signed_for_one():
    answer = contract().ask("Who signed for the company?").answer
    assert answer is None or "Brightwater" not in (answer.value or "")


def test_a_period_in_brackets_is_given_with_both():
    text = "It ends upon (30) days written notice."
    assert [text[span.start : span.end] for span in values.periods(text)] == ["(30) days"]


def test_a_company_in_the_recitals_is_no_party():
    recital = 'WHEREAS, Cobden Holdings, Inc., a Delaware corporation ("Parent"), owns Supplier.'
    text = "\n\n".join([CLAUSES["opening"], recital, CLAUSES["term"]])
    answer = Sources([from_text(text, "contract.txt")]).ask("Who are the parties?").answer
    assert answer.value == "Aldgate Tools, Inc.; Brightwater Retail LLC"


def test_a_name_is_not_cut_at_its_initials_or_in_its_brackets():
    text = "It is between J. K. Marsh (Hull) Ltd and others."
    names = {text[span.start : span.end] for span in mentions.names(text)}
    assert "J. K. Marsh (Hull) Ltd" in names
    assert names.isdisjoint({"J. K", "Marsh (Hull) Ltd", "J. K. Marsh (Hull", "It"})


def test_a_law_that_is_withheld_has_no_value():
    clauses = "\n\n".join(CLAUSES.values()).replace("the State of New York", "[***]")
    assert (
        Sources([from_text(clauses, "contract.txt")]).ask("Whose law applies?").answer.value is None
    )


def test_a_renewal_with_no_figure_has_its_words_as_the_value():
    clauses = "\n\n".join(CLAUSES.values()).replace(
        "for successive one (1) year terms", "from year to year"
    )
    answer = Sources([from_text(clauses, "contract.txt")]).ask("For how long does it renew?").answer
    assert answer.value == "year to year"


@pytest.mark.parametrize(
    ("cap", "value"), [("$250,000", "$250,000"), ("the greater of $9,000 and the fees", None)]
)
def test_a_cap_has_a_value_only_where_it_is_one_amount(cap, value):
    clause = f"In no event shall either party's total liability under this Agreement exceed {cap}."
    sources = Sources([from_text("\n\n".join([*CLAUSES.values(), clause]), "contract.txt")])
    assert sources.ask("What is the liability cap?").answer.value == value


def test_a_detail_of_a_clause_is_read_from_it():
    answer = contract().ask("How much notice is needed for an audit?").answer
    assert "ten (10) days" in answer.value


@pytest.mark.parametrize(
    "question",
    ["Who pays for the audit?", "Which law governs the Escrow Agreement?", "Where was it signed?"],
)
def test_a_question_that_is_only_near_a_kind_does_not_get_its_stock_answer(question):
    assert contract().ask(question).answer is None


@pytest.mark.parametrize("question", ["Does Texas law govern?", "Can we audit their books?"])
def test_yes_is_not_said_where_it_depends_on_a_name_or_on_who_asks(question):
    answer = contract().ask(question).answer
    assert answer is None or answer.value != "yes"


@pytest.mark.parametrize("text", ["What is the capital of Peru?", "Welches Recht gilt für ihn?"])
def test_other_subjects_and_languages_have_no_kind(text):
    assert intent(text) is None


def test_who_is_meant_is_read_from_the_clause():
    answer = contract().ask("Whose consent is needed for an assignment?").answer
    assert "other party" in answer.value
