import json
from datetime import UTC, datetime

import pytest

from citestream.processors.memory import choosing
from citestream.processors.reports.check.folder import verify_folder
from citestream.streams import Selection
from tests.support.memory import compacted, quotes, rare_word, refusal, someone, traces
from tests.support.pipeline import EXAMPLES, eventually, request


def contract(party, state, office="Denver, Colorado"):
    return (
        f"SUPPLY AGREEMENT\n\nThis Agreement is made between {party} Inc., of {office}, and "
        "Orchard Stores LLC.\n\nThe Supplier shall deliver the goods every month.\n\n"
        f"This Agreement shall be governed by the laws of the State of {state}.\n"
    )


async def file(client, name, text, ana, **fields):
    source = {"id": "file", "name": name, "text": text}
    sent = request(mode="ingest", sources=[source], scope={"user": ana["user"]}) | fields
    return (await client.run(sent)).task_id


def data(outcome):
    assert outcome.status == "completed", outcome.error
    return outcome.analysis.data


def listed(outcome):
    names = {source.id: source.name for source in outcome.sources}
    return {names[one["id"]]: one["value"] for one in data(outcome).get("answers", [])}


async def test_a_scope_is_asked_like_a_file_and_its_report_verifies(pipeline, client, tmp_path):
    ana = someone()
    kept = await client.remember(EXAMPLES / "nda.pdf", **ana)
    await client.remember(text="The venue is the town hall.", **ana)
    question = "Which law governs the agreement?"
    outcome = await client.ask(question, **ana)
    alone = await client.analyze(EXAMPLES / "nda.pdf", instruction=question, mode="question")

    assert data(outcome)["value"] == data(alone)["value"] and "England" in data(alone)["value"]
    assert [source.id for source in outcome.sources] == [f"{kept.task_id}.file"]
    assert verify_folder(await client.save(outcome, tmp_path))
    assert len(await client.episodes(**ana)) == 2 and await client.claims(**ana) == []
    assert await pipeline.records("evidence", f"acme/{outcome.task_id}") == []
    again = await client.ask(question, id=outcome.task_id, **ana)
    assert again == outcome


async def test_nothing_is_answered_from_another_scope_or_an_empty_one(client):
    ana = someone()
    await client.remember(text="The launch is on 3 March.", **ana)
    for other in (ana | {"user": "ben"}, ana | {"namespace": "work"}, ana | {"tenant": "rival"}):
        outcome = await client.ask("When is the launch?", **other)
        assert data(outcome)["answer"] is None and outcome.sources == []


async def test_all_the_documents_that_answer_are_listed(client):
    ana, states = someone(), ["New York"] * 7 + ["Delaware", "Texas"]
    parties = [
        "Alder",
        "Birch",
        "Cedar",
        "Dogwood",
        "Elmwood",
        "Firth",
        "Gorse",
        "Hazel",
        "Ivy",
    ]
    for party, state in zip(parties, states, strict=True):
        await file(client, f"{party}.txt", contract(party, state, "New York, New York"), ana)

    outcome = await client.ask("Which of these are under New York law?", **ana)
    assert listed(outcome) == {f"{party}.txt": "New York" for party in parties[:7]}
    assert len(outcome.analysis.findings) == 7
    assert len(listed(await client.ask("What is the governing law?", **ana))) == 9
    assert listed(await client.ask("Which contracts are under Ohio law?", **ana)) == {}
    named = await client.ask("Which law governs the agreement with Hazel?", **ana)
    assert (data(named)["value"], len(named.sources)) == ("Delaware", 1)


async def test_the_sources_that_were_not_read_are_counted(client):
    ana = someone()
    texts = [contract(f"Firm{n}", "Texas") for n in range(choosing.MOST_READ + 3)]
    sources = [{"id": f"s{n}", "name": f"{n}.txt", "text": text} for n, text in enumerate(texts)]
    await client.run(request(mode="ingest", sources=sources, scope={"user": ana["user"]}))
    outcome = await client.ask("What is the governing law?", **ana)
    assert len(listed(outcome)) == choosing.MOST_READ
    assert outcome.analysis.limitations[0].startswith("3 more sources")


async def test_a_question_is_limited_by_time_source_session_and_metadata(client):
    ana, spring, autumn = someone(), *(datetime(2025, m, 1, tzinfo=UTC) for m in (4, 10))
    old = await client.remember(
        text="The rent is 900 euros.", captured_at=spring, metadata={"flat": 1}, session="a", **ana
    )
    await client.remember(
        text="The rent is 950 euros.", captured_at=autumn, metadata={"flat": 2}, session="b", **ana
    )
    for limit, rent in [
        ({"until": spring}, "900"),
        ({"since": autumn}, "950"),
        ({"sources": [old.task_id]}, "900"),
        ({"sessions": ["a"]}, "900"),
        ({"metadata": {"flat": 1}}, "900"),
        ({}, "950"),
    ]:
        assert rent in data(await client.ask("How much is the rent?", **limit, **ana))["answer"]
    nothing = await client.ask("How much is the rent?", sessions=["a"], since=autumn, **ana)
    assert nothing.sources == []


async def test_the_later_statement_is_recalled_first_and_answers(client):
    ana = someone(origin="user")
    for text in ("I live in Berlin.", "I like long walks.", "I moved to Lisbon."):
        await client.remember(text=text, **ana)
    del ana["origin"]
    found = await client.recall("Where do I live?", **ana)
    later, earlier = found.observations[:2]
    assert quotes(found)[:2] == ["I moved to Lisbon.", "I live in Berlin."]
    assert earlier.outdated_by == later.citation.observation_id
    assert data(await client.ask("Where do I live?", **ana))["answer"] == "I moved to Lisbon."
    assert await client.claims(**ana) == []


async def test_a_reply_comes_with_its_question_and_answers_it(client):
    ana, question = someone(), "What is my favourite database?"
    for text in ("What is your favourite database?", "Postgres.", "Thanks."):
        await client.remember(text=text, session="chat", **ana)
    found = await client.recall(question, **ana)
    assert found.coverage == "supported"
    reply = found.observations[0]
    assert reply.citation.quote == "Postgres."
    assert reply.neighbours[0].citation.quote == "What is your favourite database?"
    assert data(await client.ask(question, **ana))["value"] == "Postgres"


async def test_what_was_never_stated_is_neither_supported_nor_answered(client):
    ana, question = someone(), "What is my passport number?"
    await file(client, "handbook.txt", "Give your passport number to HR before a trip.", ana)
    assert (await client.recall(question, **ana)).coverage == "partial"
    assert data(await client.ask(question, **ana))["answer"] is None


async def test_a_repeated_paragraph_takes_one_place(client):
    ana, footer = someone(), "The launch plan is confidential."
    for n in range(4):
        await file(client, f"{n}.txt", f"Part {n}.\n\n{footer}", ana)
    assert quotes(await client.recall("launch plan", **ana)).count(footer) == 1


async def test_claims_conflict_by_their_meaning(client):
    ana, owners = someone(), ["Ana owns the launch.", "Ben owns the launch."]
    apart = ["Invoice 101 is paid.", "Invoice 102 is paid."]
    apart += ["The employer pays 5%.", "The employee pays 3%."]
    kept = await client.remember(text=" ".join(owners + apart), **ana)
    for statement in owners + apart:
        await client.approve((await client.propose(statement, kept.task_id, **ana)).id, **ana)
    claims = await client.claims(**ana)
    assert len(claims) == 6
    assert sorted(one.statement for one in claims if one.conflicts_with) == owners


async def test_a_remembered_sentence_is_corrected_in_one_step(client):
    ana = someone()
    task = await file(
        client, "plan.txt", "The launch is on 3 March. The venue is the town hall.", ana
    )
    claim = await client.correct(f"{task}/file/0", "The launch is on 12 April.", **ana)
    assert (claim.status, claim.history[0].statement) == ("approved", "The launch is on 3 March.")

    stale = await client.recall("When is the launch?", **ana)
    assert {o.citation.quote: o.superseded_by for o in stale.observations} == {
        "The launch is on 3 March.": claim.id,
        "The launch is on 12 April.": None,
    }
    rest = await client.recall("What is the venue?", **ana)
    assert (rest.coverage, rest.observations[0].superseded_by) == ("supported", None)
    assert "12 April" in data(await client.ask("When is the launch?", **ana))["answer"]
    assert (await client.correct(task, "The launch is on 9 May.", **ana)).id == claim.id


async def test_a_language_model_answers_from_a_scope(pipeline, client):
    def script(call):
        point = {"statement": "The launch is on 3 March.", "cites": [call.find("launch")]}
        return {"answer": "The launch is on 3 March.", "findings": [point]}

    pipeline.model_server.script = script
    ana = someone()
    await client.remember(text="The launch is on 3 March.", **ana)
    outcome = await client.ask("When is the launch?", model="scripted", **ana)
    assert "3 March" in data(outcome)["answer"] and outcome.usage[0].calls == 1


async def test_a_question_that_is_replayed_gathers_its_sources_afresh(client):
    ana = someone()
    first = await client.ask("When is the launch?", **ana)
    kept = await client.remember(text="The launch is on 3 March.", **ana)
    tasks = await client.select(Selection(tenant="acme", ids=[first.task_id]))
    assert [one.status async for one in client.replay(tasks, "reprocess", "again")] == ["completed"]
    again = f"{first.task_id}.again"
    assert data(await client.outcome(again, tenant="acme"))["value"] == "3 March"

    await client.forget(task_id=kept.task_id, **ana)
    assert await refusal(client.outcome(again, tenant="acme")) == "task_not_found"


def test_the_command_line_asks_within_limits(pipeline):
    user = ["--user", someone()["user"]]
    pipeline.cli("remember", "--text", "The rent is 900 euros.", "--metadata", "flat=1", *user)
    asked = pipeline.cli("ask", "How much is the rent?", "--metadata", "flat=1", "--json", *user)
    assert "900" in json.loads(asked.stdout)["analysis"]["data"]["value"]


@pytest.mark.parametrize("hard", [False, True])
async def test_forgetting_a_source_ends_the_answers_that_quoted_it(pipeline, client, hard):
    ana, word = someone(), rare_word()
    secret = await client.remember(text=f"The password is {word}.", **ana)
    await client.remember(text="The venue is the town hall.", **ana)
    quoting = await client.ask("What is the password?", **ana)
    other = await client.ask("What is the venue?", **ana)
    assert word in data(quoting)["answer"]

    assert (await client.forget(source=f"{secret.task_id}/text", hard=hard, **ana)).tasks == 2
    assert await refusal(client.outcome(quoting.task_id, tenant="acme")) == "task_not_found"
    assert await client.outcome(other.task_id, tenant="acme") == other
    assert data(await client.ask("What is the password?", **ana))["answer"] is None
    if hard:
        assert await compacted(pipeline, word) == [] and traces(pipeline.blobs, word) == []


async def test_a_partly_forgotten_source_answers_from_its_rest(client, tmp_path):
    ana, word = someone(), rare_word()
    task = await file(
        client, "a.txt", f"The password is {word}.\n\nThe venue is the town hall.", ana
    )
    await client.forget(observation=f"{task}/file/0", **ana)
    outcome = await client.ask("What is the venue?", **ana)
    assert "town hall" in data(outcome)["value"]
    assert traces(await client.save(outcome, tmp_path), word) == [] and verify_folder(tmp_path)

    await client.forget(observation=f"{task}/file/1", **ana)
    assert await refusal(client.outcome(outcome.task_id, tenant="acme")) == "task_not_found"


async def test_a_pdf_answers_from_memory_alone_once_its_evidence_or_bytes_are_gone(
    pipeline, client, tmp_path
):
    ana, question = someone(tenant=f"t{rare_word()}"), "Which law governs the agreement?"
    kept = await client.remember(EXAMPLES / "nda.pdf", **ana)
    [stored] = await pipeline.records(
        "observations", f"{ana['tenant']}/{ana['user']}/default/asset"
    )
    (pipeline.blobs / json.loads(stored.value)["evidence"]).unlink()
    for folder in ("whole", "rest"):
        outcome = await client.ask(question, **ana)
        assert "England" in data(outcome)["value"]
        assert verify_folder(await client.save(outcome, tmp_path / folder))
        await client.forget(observation=f"{kept.task_id}/file/1", hard=True, **ana)
    assert outcome.sources[0].sha256 != kept.sources[0].sha256


async def test_a_new_version_takes_the_place_of_the_old(pipeline, client):
    ana = someone()
    old = await client.remember(text="The fee is 10 euros.", **ana)
    new = await client.remember(text="We charge 12 euros.", replaces=f"{old.task_id}/text", **ana)
    assert quotes(await client.recall("euros", **ana)) == ["We charge 12 euros."]
    outcome = await client.ask("How many euros do we charge as a fee?", **ana)
    assert [source.id for source in outcome.sources] == [f"{new.task_id}.text"]
    assert (await client.episodes(**ana))[0].assets[0].replaced_by == f"{new.task_id}/text"

    [event] = await eventually(lambda: pipeline.records("evidence", f"acme/{new.task_id}"))
    assert json.loads(event.value)["replaces"] == new.sources[0].replaces == f"{old.task_id}/text"


async def test_a_recording_that_cannot_be_decoded_is_kept_and_takes_a_transcript(client, tmp_path):
    broken, ana = tmp_path / "call.ogg", someone()
    broken.write_bytes((EXAMPLES / "meeting.ogg").read_bytes()[:40] + bytes(4000))
    assert await refusal(client.remember(broken, **ana)) == "corrupt_source"
    [episode] = await client.episodes(**ana)
    [kept] = episode.assets
    assert (kept.status, kept.error.code) == ("pending", "corrupt_source")

    cues = "WEBVTT\n\n00:00.000 --> 00:02.000\nThe rocket leaves on Friday.\n"
    source = {"id": "file", "sha256": kept.sha256, "name": kept.name, "transcript": cues}
    broken.unlink()
    await client.run(request(mode="ingest", sources=[source], scope={"user": ana["user"]}))
    assert quotes(await client.recall("rocket", **ana)) == ["The rocket leaves on Friday."]
