"""What each release stored opens, whole, in this one. Never change a file here to make it pass."""

import json
from pathlib import Path

import pytest

from citestream.processors.reports import verify_folder
from citestream.streams import Selection
from tests.stored.freeze import ANA, COMPLETED, FAILED, OPERATION, PAUSED, tools


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.json")), ids=lambda file: file.stem)
def stored(request):
    return json.loads(request.param.read_text())


def unpack(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def test_its_saved_report_verifies(stored, tmp_path):
    assert verify_folder(unpack(stored["report"], tmp_path)).citations > 0


async def test_its_topics_and_blobs_restored_from_a_backup_carry_on(stored, deploy, tmp_path):
    deployment = deploy(tools=tools(tmp_path / "out"))
    unpack(stored["blobs"], deployment.blobs)
    await deployment.restore(stored["topics"])
    deployment.worker()
    async with deployment.client() as client:
        published = dict(stored["topics"]["analyses"])["acme/completed"]
        assert (await client.run(COMPLETED)).to_bytes().decode() == published
        tasks = await client.select(Selection(ids=["completed", "paused", "failed"]))
        assert [task.status for task in tasks] == ["completed", "paused", "failed"]

        deployment.source("late.txt", "It came on Tuesday, a day late.")
        # Offsets start again in the new `requests` topic, so these take the names of ended runs.
        assert [(await client.run(one)).status for one in (PAUSED, FAILED)] == ["completed"] * 2
        assert (deployment.model_server.calls, deployment.parses("paused")) == ([], 0)
        replayed = [done.status async for done in client.replay(tasks[:1], "reprocess", "again")]
        assert replayed == ["completed"]

        assert (await client.operate(OPERATION)).status == "completed"
        assert not list((tmp_path / "out").rglob("note.md"))
        recalled = await client.recall("launch date", **ANA)
        assert [claim.statement for claim in recalled.claims] == ["The launch is on 3 March."]
