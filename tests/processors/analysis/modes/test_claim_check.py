import pytest

from citestream.processors.analysis import verify
from citestream.processors.analysis.modes.claim_check import claims_in
from citestream.schemas import Analysis, CitestreamError
from tests.support.analysis import document, run, table
from tests.support.samples import example

MODE = "claim-check"
GERMAN = document("Der Mieter darf die Wohnung nicht ohne Zustimmung untervermieten.")


async def check(source, *claims, **fields):
    return (await run(MODE, source, claims=claims, **fields)).analysis


def verdicts(analysis):
    return [claim["verdict"] for claim in analysis.data["claims"]]


async def test_each_claim_gets_its_verdict_and_evidence_from_a_whole_document():
    analysis = await check(
        example("nda.pdf"),
        "Either side can end the agreement on 30 days' notice.",
        "The Recipient is allowed to reverse engineer prototypes.",
        "Liability is capped at £500,000.",
        "Tidewater was founded by two brothers.",
    )
    assert verdicts(analysis) == ["supported", "contradicted", "contradicted", "unsupported"]
    ended, reversed_, capped, founded = analysis.data["claims"]
    assert "thirty (30) days" in ended["citations"][0]["quote"]
    assert "shall not reverse engineer" in reversed_["citations"][0]["quote"]
    assert "£250,000" in capped["citations"][0]["quote"]
    assert [len(claim["citations"]) for claim in (ended, capped, founded)] == [1, 1, 0]
    assert all(0.5 <= claim["confidence"] <= 1 for claim in analysis.data["claims"])
    assert analysis.summary == "4 claims checked: 2 contradicted, 1 supported, 1 unsupported."


async def test_a_cell_supports_only_its_own_year():
    source = document(
        *table(["", "2024", "2023"], ["Revenue", "120", "100"], ["Costs", "80", "70"])
    )
    claims = "Revenue in 2024 was 120.", "Revenue in 2023 was 120.", "Costs in 2024 were 120."
    first, *others = verdicts(await check(source, *claims))
    assert first == "supported" and "supported" not in others


async def test_a_source_with_no_text_supports_nothing():
    assert verdicts(await check(document(), "The sky is blue.")) == ["unsupported"]


async def test_another_language_takes_a_judge(server):
    claim = "Die Untervermietung ist nur mit Zustimmung erlaubt."
    alone = await check(GERMAN, claim)
    assert (verdicts(alone), alone.data["claims"][0]["confidence"]) == (["unsupported"], None)
    assert "only English" in alone.limitations[0]
    judged = await check(GERMAN, claim, "Die Frist ist 90 Tage.", analysts=server.analysts())
    assert (verdicts(judged), len(server.judged)) == (["supported", "unsupported"], 1)


async def test_a_judge_cannot_overrule_a_contradiction(server):
    source = document("The Carrier shall not open sealed parcels.")
    analysis = await check(
        source, "The Carrier may open sealed parcels.", analysts=server.analysts()
    )
    assert (verdicts(analysis), server.judged) == (["contradicted"], [])


@pytest.mark.parametrize(("old", "new"), [('"contradicted"', '"supported"'), ("is $5.", "is $6.")])
async def test_an_altered_verdict_fails_verification(old, new):
    source = document("A copy costs $5. Delivery is free.")
    stored = (
        await check(source, "The price of a copy is $5.", "Delivery is not free.")
    ).model_dump_json()
    with pytest.raises(CitestreamError):
        verify(MODE, [source], Analysis.model_validate_json(stored.replace(old, new)))


def test_a_draft_is_cut_into_its_sentences():
    draft = (
        "# Memo\n\nThe term is two years. Either party may end it early by giving the other\n"
        "Party notice.\n\n- Liability is capped\n- English law applies\n---\n"
        "Rent is due monthly\nPets are allowed\n"
    )
    assert claims_in(draft) == [
        "The term is two years.",
        "Either party may end it early by giving the other Party notice.",
        "Liability is capped",
        "English law applies",
        "Rent is due monthly",
        "Pets are allowed",
    ]
