import huggingface_hub.constants
import pytest

from benchmarks import retrieval
from citestream.processors.inference import encoder, reranker
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import document, run
from tests.support.samples import example, from_text


async def ask(question, *documents, **fields):
    return (await run("question", *documents, instruction=question, **fields)).analysis


@pytest.fixture(scope="module")
def nda():
    return example("nda.pdf")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How long does the agreement last?", "two (2) years"),
        ("What is the notice period?", "thirty (30) days"),
        ("governing law", "England and Wales"),
        ("How quickly must a leak be reported?", "72 hours"),
    ],
)
async def test_the_first_finding_answers(nda, question, answer):
    analysis = await ask(question, nda)
    assert answer in analysis.findings[0].quote
    assert answer in analysis.data["answer"]


async def test_an_answer_has_a_short_value_and_a_confidence(nda):
    data = (await ask("How quickly must a leak be reported?", nda)).data
    assert "72 hours" in data["value"] and len(data["value"]) < 50
    assert 0.55 <= data["confidence"] < 1


async def test_keywords_get_the_first_ranked_passage_and_no_confidence(nda):
    analysis = await ask("governing law", nda)
    assert (analysis.data["value"], analysis.data["confidence"]) == (None, None)
    assert "ranked" in analysis.limitations[0]


async def test_several_questions_are_each_answered_under_their_id():
    table = from_text("Item,2024,2023\nRent,1200,1000\nWages,5300,5100\n", "costs.csv")
    questions = [
        {"id": "7", "text": "What was the percentage change in rent from 2023 to 2024?"},
        {"id": "8", "text": "What were wages in 2021?", "type": "amount"},
    ]
    first, second = (await run("question", table, questions=questions)).analysis.data["answers"]
    assert (first["id"], first["value"]) == ("7", "20%")
    assert first["formula"] == "(1200 - 1000) / 1000 * 100"
    assert (second["id"], second["answer"]) == ("8", None)


async def test_a_ratio_too_small_to_state_does_not_fail_the_task():
    table = from_text("Item,2024\nFees,0.01\nAssets,987654321\n", "sums.csv")
    analysis = await ask("What is the ratio of fees to assets in 2024?", table)
    assert analysis.data["value"] is None


async def test_a_reply_overrules_the_mail_that_it_quotes():
    older = {"text": "The fee is 90 EUR a day. The course takes place in Ghent.", "quoted": True}
    reply = document("That has changed: the fee is now 110 EUR a day.", older)
    assert "110" in (await ask("What is the fee?", reply)).data["value"]
    passed_on = document("See below.", older)
    assert (await ask("Where does the course take place?", passed_on)).data["value"] == "Ghent"


@pytest.mark.parametrize("asked", ["What is the refund policy?", "refund policy"])
async def test_a_heading_a_contents_line_or_the_question_itself_is_never_the_answer(asked):
    source = document(
        "Refund policy ........ 4",
        {"text": "Refund policy", "kind": "heading"},
        {"text": "What is the refund policy?", "kind": "comment"},
    )
    assert (await ask(asked, source)).data["answer"] is None


async def test_another_years_figure_is_no_answer():
    source = document("In 2023 the day rate was £400.")
    assert (await ask("What was the day rate in 2023?", source)).data["value"] == "£400"
    assert (await ask("What was the day rate in 2024?", source)).data["answer"] is None


@pytest.mark.parametrize("question", ["What is the capital of France?", "The price of bananas?"])
async def test_an_unrelated_question_has_a_reason_and_no_answer(nda, question):
    analysis = await ask(question, nda)
    assert (analysis.data["answer"], analysis.findings) == (None, [])
    assert "No passage" in analysis.data["reason"]


@pytest.mark.parametrize(
    ("question", "block"),
    [("How often are sales reported?", 1), ("Can we keep the leftovers?", 3)],
)
async def test_a_passage_in_other_words_is_listed_first(question, block):
    contract = document(
        "The Author shall deliver the typescript by 30 September.",
        "Statements of account shall be rendered twice yearly.",
        "The jacket design is at the Publisher's discretion.",
        "Surplus food may not be taken away, for reasons of hygiene.",
    )
    analysis = await ask(question, contract)
    assert analysis.findings[0].block == block


async def test_a_list_item_is_stated_with_the_words_that_forbid_it():
    terms = document("The tenant shall not:", "(a) keep pets in the flat;", "(b) sublet a room.")
    analysis = await ask("May the tenant sublet a room?", terms)
    assert analysis.findings[0].quote == "(b) sublet a room."
    assert analysis.data["answer"] == "The tenant shall not: (b) sublet a room."
    assert analysis.data["value"] == "no"


async def test_a_question_in_the_source_leads_to_its_reply():
    analysis = await ask("Can the sensors export data hourly?", example("meeting.vtt"))
    assert analysis.findings[0].quote == "Yes, they already do."


async def test_an_answer_that_shares_no_word_is_found_beyond_the_first_look():
    filler = [f"Crate {n} holds spare bolts." for n in range(30)]
    analysis = await ask("What is her job?", document(*filler, "Maria works as a dentist."))
    assert analysis.findings[0].quote == "Maria works as a dentist."


@pytest.mark.parametrize("question", ["协议的期限是多久？", "Wie lange gilt der Vertrag?"])
async def test_questions_work_in_other_languages_and_across_them(question):
    contract = document("双方应对资料保密。本协议有效期为两年。争议由上海法院管辖。")
    assert (await ask(question, contract)).data["answer"] == "本协议有效期为两年。"


async def test_a_model_that_cannot_be_downloaded_is_an_error_and_no_weaker_ranking(
    nda, tmp_path, monkeypatch
):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("CITESTREAM_CACHE", str(tmp_path))
    monkeypatch.setattr(encoder, "load", encoder.load.__wrapped__)
    with pytest.raises(CitestreamError, match=r"huggingface\.co") as raised:
        await ask("parties", nda)
    assert raised.value.code == "reranker_unavailable"


def test_the_converted_model_scores_as_its_publisher_says():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = reranker.relevance(reranker.ENGLISH, "How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.6, -4.3], abs=0.5)


def test_four_in_five_labelled_hypotheses_are_found_in_the_first_three(corpus):
    found = [
        any(map(is_labelled, retrieval.citestream(contract, hypothesis)[:3]))
        for contract, hypothesis, is_labelled in retrieval.contract_questions(corpus)
    ]
    assert sum(found) >= 0.8 * len(found) > 0


async def test_a_model_finds_the_one_line_of_a_long_source(server):
    lines = [f"Crate {n} holds spare bolts." for n in range(900)]
    source = document(*lines[:700], "The lease lasts five years.", *lines[700:])

    def script(call):
        claims = [{"cites": [n], "statement": t} for n, t in call.lines.items() if "lease" in t]
        return {"findings": claims, "answer": "5 years." if claims else ""}

    server.script = script
    analysis = await ask("How long is the lease?", source, analysts=server.analysts(context=4096))
    assert len(server.calls) > 1
    assert (analysis.data["answer"], analysis.findings[0].block) == ("5 years.", 700)


@pytest.mark.parametrize("is_shortlisted", [True, False])
async def test_a_model_reads_all_of_a_long_source_only_if_its_likeliest_part_does_not_answer(
    server, is_shortlisted
):
    lines = [f"Crate {n} holds spare bolts for the northern depot's cranes." for n in range(1200)]
    fact = "The lease lasts five years." if is_shortlisted else "We stay until 2025."
    source = document("How long the lease is, nobody recalls.", *lines, fact)

    def script(call):
        claims = [{"cites": [n], "statement": t} for n, t in call.lines.items() if t == fact]
        return {"findings": claims, "answer": fact if claims else ""}

    server.script = script
    analysis = await ask("How long is the lease?", source, analysts=server.analysts())
    assert analysis.data["answer"] == fact
    shown = {text for call in server.calls for text in call.lines.values()}
    assert (len(shown) < 300) == (analysis.data["read"] < 0.25) == is_shortlisted


async def test_a_model_answers_several_questions_in_one_call_with_values_that_it_cites(server):
    def point(question, value):
        return {
            "cites": [1],
            "statement": "The rent is £900.",
            "question": question,
            "value": value,
        }

    server.script = lambda call: {"findings": [point(1, "£900"), point(3, "plenty")]}
    texts = ["What is the rent?", "Who is the agent?", "How much is due?"]
    questions = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    source = document("The rent is £900.")
    analyzed = await run("question", source, questions=questions, analysts=server.analysts())
    assert [(bool(one["answer"]), one["value"]) for one in analyzed.analysis.data["answers"]] == [
        (True, "£900"),
        (False, None),
        (True, None),
    ]
    assert len(server.calls) == 1


async def test_a_models_answer_without_findings_is_not_delivered(server, nda):
    server.script = lambda call: {"findings": [], "answer": "Paris."}
    analysis = await ask("What is the capital of France?", nda, analysts=server.analysts())
    assert analysis.data["answer"] is None
    assert "Paris" not in analysis.summary
