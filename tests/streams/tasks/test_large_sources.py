"""Evidence that is too large to pass as bytes goes through every stage as a file."""

import json
import zipfile

from citestream.processors.reports import verify_folder
from tests.support.pipeline import EXAMPLES
from tests.support.tables import orders, write_csv

ROWS = 13_000


async def test_a_long_table_is_published_exported_asked_and_verified(deploy, tmp_path):
    table, deployment = write_csv(tmp_path / "orders.csv", ROWS), deploy()
    deployment.worker(max_context_bytes=500_000, max_remembered_bytes=500_000)
    *_, last = orders(ROWS)
    async with deployment.client() as client:
        outcome = await client.analyze(table, instruction=f"What is the price of order {last[0]}?")
        assert outcome.analysis.data["value"] == str(last[6])
        assert outcome.analysis.findings[0].location == f"line:{ROWS + 1}"
        assert {one.file: one.bytes for one in outcome.artifacts}["evidence.jsonl"] > 8 * 2**20
        assert not verify_folder(await client.save(outcome, tmp_path / "report")).skipped

        records = await deployment.records("evidence")
        published = sorted((r.value for r in records), key=lambda one: json.loads(one)["part"])
        assert [event.to_bytes() for event in await client.evidence(outcome)] == published
        assert len((await client.text(outcome)).splitlines()) == ROWS + 1

        summary = await client.analyze(table)
        assert summary.analysis.findings[-1].block == ROWS
        refused = await client.analyze(table, scope={"user": "ann"})
        assert (refused.error.code, refused.error.stage) == ("limit_exceeded", "parse")
    assert not list(deployment.blobs.rglob(".partial*"))


async def test_long_prose_is_reviewed_and_compared_a_stretch_at_a_time(deploy, tmp_path):
    lines = [f"Crate {number} was weighed on the quay." for number in range(6000)]
    old, new, deployment = tmp_path / "old.txt", tmp_path / "new.txt", deploy()
    old.write_text("\n\n".join(lines))
    lines[5000] = "The buyer has unlimited liability."
    new.write_text("\n\n".join(lines))
    deployment.worker(max_context_bytes=500_000)
    async with deployment.client() as client:
        rule = {"id": "cap", "text": "Liability is capped.", "forbidden": "unlimited liability"}
        review = await client.analyze(new, rules=[rule])
        comparison = await client.analyze(old, new, mode="document-comparison")
        explained = await client.analyze(old, new, mode="document-comparison", model="scripted")
        summary = await client.analyze(new, model="scripted")
        assert summary.analyst == "scripted"
        shown = {line for call in deployment.model_server.calls for line in call.lines.values()}
        assert shown.issuperset(lines)
        for name, outcome in {"review": review, "plain": comparison, "model": explained}.items():
            assert {one.location for one in outcome.analysis.findings} == {"line:10001"}
            assert not verify_folder(await client.save(outcome, tmp_path / name)).skipped


async def test_long_talk_is_transcribed_remembered_asked_and_partly_forgotten(deploy, tmp_path):
    lines = [f"Crate {n} was weighed{f' {n:0100}' * 15}." for n in range(5100)]
    lines[5050] = "The harbour master is Joan Reed."
    cues = (f"{n // 60:02}:{n % 60:02}:00.000" for n in range(len(lines)))
    talk, deployment = tmp_path / "talk.vtt", deploy()
    timed = (f"{at} --> {at[:-6]}30.000\n{line}" for at, line in zip(cues, lines, strict=True))
    talk.write_text("\n\n".join(["WEBVTT", *timed]))
    deployment.worker(max_context_bytes=6_000_000)
    async with deployment.client() as client:
        outcome = await client.analyze(talk, mode="audio-transcription", scope={"user": "ann"})
        assert {one.file: one.bytes for one in outcome.artifacts}["evidence.jsonl"] > 8 * 2**20
        folder = await client.save(outcome, tmp_path / "report")
        assert not verify_folder(folder).skipped
        assert (folder / "transcript.srt").read_text().count(" --> ") == len(lines)

        question = "Who is the harbour master?"
        await client.forget(observation=f"{outcome.task_id}/{outcome.sources[0].id}/7", user="ann")
        answer = await client.ask(question, user="ann")
        assert (answer.analysis.data["value"], answer.analysis.findings[0].block) == (
            "Joan Reed",
            5050,
        )
        text = await client.text(answer)
        assert "Crate 8 " in text and "Crate 7 " not in text
    assert not list(deployment.blobs.rglob(".partial*"))


async def test_a_large_reading_waits_in_a_blob_for_the_slow_pieces(client, pipeline, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(write_csv(tmp_path / "orders.csv", 1000), "orders.csv")
        archive.write(EXAMPLES / "chart.png", "chart.png")
    lines = (await client.parse(tmp_path / "all.zip", tenant="large")).splitlines()
    assert sum(line.startswith("file:orders.csv") for line in lines) == 1001
    assert any(line.startswith("file:chart.png") for line in lines)
    assert not list((pipeline.blobs / "large").rglob(".partial*"))
