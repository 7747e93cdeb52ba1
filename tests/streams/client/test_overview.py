import asyncio
import json
import secrets
import threading
from datetime import timedelta

from citestream.streams import Client
from citestream.streams.client import Selection
from tests.support.pipeline import eventually, request


async def test_tasks_are_listed_with_their_state_stage_and_error(deploy):
    deployment, release = deploy(), threading.Event()
    deployment.model_server.script = lambda _: release.wait(120) and None
    deployment.worker("restore,parse,save,understand")

    async def listed(client, *arguments, **options):
        found = await client.tasks(*arguments, **options)
        return {task.task_id: (task.status, task.stage) for task in found}

    async with deployment.client() as client:
        await client.run(request(id="paused", stopAfter="material"))
        await client.run(request(id="lost", sources=[{"id": "s", "path": "missing.txt"}]))
        await client.submit(request(id="slow", model="scripted"))
        await client.submit(request(id="queued", tenant="globex"))
        expected = {
            "lost": ("failed", "parse"),
            "slow": ("running", "understand"),
            "queued": ("waiting", "deliver"),
        }

        async def has_settled():
            return await listed(client) == expected

        await eventually(has_settled)
        assert list(await listed(client, Selection(tenant="globex"))) == ["queued"]
        assert list(await listed(client, states=["paused"])) == ["paused"]

    impatient = deployment.settings.model_copy(update={"stuck_after_seconds": 0})
    async with Client(impatient) as client:
        [stuck] = await client.tasks(states=["stuck"])
    assert (stuck.task_id, stuck.reason) == ("queued", "No worker serves deliver.")

    printed = await asyncio.to_thread(deployment.cli, "tasks", "--status", "failed", "--json")
    assert json.loads(printed.stdout)["error"]["code"] == "source_not_found"
    assert "acme/lost  document-parsing  source_not_found" in deployment.cli("tasks").stdout
    release.set()


async def test_a_second_listing_reads_only_new_records_and_drops_what_was_erased(
    client, monkeypatch
):
    tenant, starts, fetch = f"t{secrets.token_hex(4)}", [], client._kafka.fetch

    async def noting(topic, partition, offset):
        starts.append((topic, partition, offset))
        return await fetch(topic, partition, offset)

    async def listed():
        found = await client.tasks(Selection(tenant=tenant), states=["completed"])
        return [task.task_id for task in found]

    for name in ("a", "b"):
        await client.run(request(id=name, tenant=tenant))
    monkeypatch.setattr(client._kafka, "fetch", noting)
    assert await listed() == await listed() == ["a", "b"]
    assert len(set(starts)) == len(starts)

    await client.forget(task_id="a", hard=True, tenant=tenant)
    assert await listed() == ["b"]
    await client.expire(timedelta(0), tenant=tenant)
    assert await listed() == []
    await client.run(request(id="b", tenant=tenant))
    assert await listed() == ["b"]


async def test_a_question_to_memory_is_stuck_when_no_worker_serves_memory(deploy):
    deployment = deploy()
    deployment.worker("restore,parse,save")
    question = {"mode": "question", "instruction": "When?", "sources": [], "scope": {"user": "ana"}}

    async with Client(deployment.settings.model_copy(update={"stuck_after_seconds": 0})) as client:
        await client.submit(request(**question))

        async def is_stuck():
            return [task.reason for task in await client.tasks()] == ["No worker serves memory."]

        await eventually(is_stuck)
