"""Bad input gets an outcome or a dead letter that names the cause, and the next one is served."""

import asyncio
import base64
import json
import os
from codecs import BOM_UTF8

import pymupdf
import pytest

from citestream.schemas import DeadLetter
from tests.support.pipeline import EXAMPLES, eventually, request


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (b"not json", "invalid_json"),
        (b"\xff\xfe\x00", "invalid_json"),
        (b"", "invalid_json"),
        (b"[" * 5000, "invalid_json"),
        (b"[1]", "invalid_request"),
        (b'{"id": "../x", "mode": "ingest"}', "invalid_request"),
        (b'{"id": "x", "tenant": "a/b"}', "invalid_request"),
    ],
    ids=lambda value: repr(value[:12]),
)
async def test_bytes_that_name_no_task_become_a_dead_letter(pipeline, value, code):
    run = await pipeline.produce(value, partition=0)
    assert (await pipeline.answer(await pipeline.produce(request(), partition=0))).error is None

    records = await eventually(lambda: pipeline.records("dead-letters", f"requests/{run}"))
    letter = DeadLetter.model_validate_json(records[0].value)
    assert (letter.error.code, f"{letter.partition}-{letter.offset}") == (code, run)
    assert base64.b64decode(letter.value) == value


@pytest.mark.parametrize(
    ("change", "code", "named"),
    [
        ({"mode": "summarise"}, "invalid_request", "mode"),
        ({"instructions": "typo"}, "invalid_request", "instructions"),
        ({"sources": [{"id": "s"}]}, "invalid_request", "sources.0"),
        ({"mode": "question"}, "invalid_request", "instruction"),
        ({"metadata": {"a": "x" * 70_000}}, "limit_exceeded", "metadata"),
        ({"sources": [{"id": f"s{n}", "text": "x"} for n in range(201)]}, "limit_exceeded", "200"),
    ],
    ids=["mode", "typo", "source", "question", "metadata", "sources"],
)
async def test_a_bad_field_is_rejected_by_name_and_leaves_the_id_free(
    pipeline, change, code, named
):
    good = request()
    outcome = await pipeline.answer(await pipeline.produce(good | change))
    assert (outcome.status, outcome.task_id, outcome.error.code) == ("rejected", good["id"], code)
    assert named in outcome.error.message
    assert (await pipeline.answer(await pipeline.produce(good))).status == "completed"


async def test_a_request_saved_with_a_byte_order_mark_is_served(pipeline):
    run = await pipeline.produce(BOM_UTF8 + json.dumps(request()).encode())
    assert (await pipeline.answer(run)).status == "completed"


@pytest.fixture(scope="module")
def awkward_files(shared_pipeline):
    folder = shared_pipeline.source("empty.txt", "").parent
    real = shared_pipeline.source("inner/real.txt", "The fee is 100 euros.")
    shared_pipeline.source("cut.pdf", b"%PDF-1.7\n1 0 obj\n<<")
    (folder / "link.txt").symlink_to(real)
    (folder / "linked").symlink_to(real.parent)
    os.mkfifo(folder / "pipe.txt")
    with pymupdf.open(EXAMPLES / "nda.pdf") as pdf:
        pdf.save(folder / "locked.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x")


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ({"path": "absent.pdf"}, "source_not_found"),
        ({"path": "inner"}, "source_not_found"),
        ({"path": "inner/real.txt/more"}, "source_not_found"),
        ({"path": "pipe.txt"}, "source_not_found"),
        ({"path": "x" * 300}, "source_not_found"),
        ({"sha256": "0" * 64}, "source_not_found"),
        ({"path": "inner/real.txt", "sha256": "0" * 64}, "source_changed"),
        ({"path": "link.txt"}, "path_not_allowed"),
        ({"path": "linked/real.txt"}, "path_not_allowed"),
        ({"path": "inner/../../globex/a.txt"}, "path_not_allowed"),
        ({"path": "/inner/real.txt"}, "path_not_allowed"),
        ({"path": "empty.txt"}, "empty_source"),
        ({"path": "cut.pdf"}, "corrupt_source"),
        ({"path": "locked.pdf"}, "password_protected"),
        ({"path": "locked.pdf", "mediaType": "image/png"}, "media_type_mismatch"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_source_fails_with_its_cause(pipeline, client, awkward_files, source, code):
    outcome = await client.run(request(sources=[{"id": "s"} | source]))
    assert (outcome.status, outcome.error.code, outcome.error.stage) == ("failed", code, "parse")
    assert str(pipeline.folder) not in outcome.error.message


async def test_a_failed_task_resumes_once_its_source_is_there(pipeline, client):
    asked = request(sources=[{"id": "s", "path": "late.txt"}])
    assert (await client.run(asked)).status == "failed"
    pipeline.source("late.txt", "It came on Tuesday, a day late.")
    assert (await client.run(asked)).status == "completed"


async def test_a_model_that_is_not_configured_fails_with_the_names_that_are(client):
    outcome = await client.run(request(model="gpt-typo"))
    assert outcome.error.code == "unknown_model"
    assert "scripted" in outcome.error.message


async def test_a_reused_id_is_rejected_and_the_first_result_stands(client):
    first = await client.run(asked := request())
    second = await client.run(asked | {"mode": "ingest"})
    assert (second.status, second.error.code) == ("rejected", "id_conflict")
    assert await client.outcome(asked["id"], tenant="acme") == first


async def test_of_two_requests_racing_for_an_id_one_wins(pipeline):
    async def race():
        one = request()
        rivals = [one, request(id=one["id"])]
        runs = await asyncio.gather(*(pipeline.produce(rivals[n], partition=n) for n in (0, 1)))
        return sorted([(await pipeline.answer(run)).status for run in runs])

    assert await asyncio.gather(*(race() for _ in range(5))) == [["completed", "rejected"]] * 5


async def test_a_later_run_that_finds_other_bytes_is_rejected(pipeline, client):
    file = pipeline.source("moving.txt", "The fee is 100 euros a month.")
    asked = request(sources=[{"id": "s", "path": "moving.txt"}])
    first = await client.run(asked)

    file.write_text("The fee is 900 euros a month.")
    second = await client.run(asked)
    assert (second.status, second.error.code) == ("rejected", "source_changed")

    file.unlink()
    assert await client.run(asked) == first
