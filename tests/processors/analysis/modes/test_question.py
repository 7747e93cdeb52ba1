import huggingface_hub
import pytest

from benchmarks import retrieval
from citestream.processors.inference import reranker
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import document, run
from tests.support.samples import example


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


@pytest.mark.parametrize("question", ["What is the capital of France?", "The price of bananas?"])
async def test_an_unrelated_question_has_a_reason_and_no_answer(nda, question):
    analysis = await ask(question, nda)
    assert (analysis.data["answer"], analysis.findings) == (None, [])
    assert "No passage" in analysis.data["reason"]


@pytest.mark.parametrize(
    ("question", "block"),
    [("How often are sales reported?", 1), ("Can we keep the leftovers?", 3)],
)
async def test_a_passage_in_other_words_is_listed_though_not_called_the_answer(question, block):
    contract = document(
        "The Author shall deliver the typescript by 30 September.",
        "Statements of account shall be rendered twice yearly.",
        "The jacket design is at the Publisher's discretion.",
        "Surplus food may not be taken away, for reasons of hygiene.",
    )
    analysis = await ask(question, contract)
    assert (analysis.data["answer"], analysis.findings[0].block) == (None, block)


async def test_a_list_item_is_stated_with_the_words_that_forbid_it():
    terms = document("The tenant shall not:", "(a) keep pets in the flat;", "(b) sublet a room.")
    analysis = await ask("May the tenant sublet a room?", terms)
    assert analysis.findings[0].quote == "(b) sublet a room."
    assert analysis.data["answer"] == "The tenant shall not: (b) sublet a room."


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
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(reranker, "_load", reranker._load.__wrapped__)
    with pytest.raises(CitestreamError, match=r"huggingface\.co") as raised:
        await ask("Who are the parties?", nda)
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


async def test_a_models_answer_without_findings_is_not_delivered(server, nda):
    server.script = lambda call: {"findings": [], "answer": "Paris."}
    analysis = await ask("What is the capital of France?", nda, analysts=server.analysts())
    assert analysis.data["answer"] is None
    assert "Paris" not in analysis.summary
