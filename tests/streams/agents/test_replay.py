"""Replaying past tasks, and resetting consumer groups."""

import asyncio
import secrets
import threading
from datetime import UTC, datetime

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from citestream.streams import Selection, topics
from citestream.streams.runtime.kafka.admin import group
from citestream.streams.runtime.kafka.client import connection
from tests.support.model_server import Reply
from tests.support.pipeline import eventually, request


@pytest.fixture
def tenant():
    return f"replay-{secrets.token_hex(3)}"


async def replay(client, tenant, action, label, selection=None, **options):
    tasks = await client.select(Selection(tenant=tenant, **selection or {}))
    return [done.status async for done in client.replay(tasks, action, label, **options)]


async def test_tasks_are_selected_by_time_offset_tenant_mode_status_and_id(client, tenant):
    await client.run(request(tenant=tenant, id="nda-1"))
    await asyncio.sleep(0.01)
    between = datetime.now(UTC)
    await asyncio.sleep(0.01)  # The broker counts whole milliseconds.
    second = await client.run(request(tenant=tenant, id="nda-2", mode="ingest"))
    await client.run(request(tenant=tenant, id="lost", sources=[{"id": "s", "path": "gone.pdf"}]))
    await client.run(request(tenant=tenant, id="held", stopAfter="material"))
    partition, offset = map(int, second.run.split("-"))

    async def ids(**conditions):
        return [task.id for task in await client.select(Selection(tenant=tenant, **conditions))]

    assert await ids() == ["nda-1", "nda-2", "lost", "held"]
    assert await ids(ids=["nda-*"]) == ["nda-1", "nda-2"]
    assert await ids(modes=["ingest"]) == ["nda-2"]
    assert await ids(statuses=["failed", "paused"]) == ["lost", "held"]
    assert await ids(until=between) == ["nda-1"]
    assert await ids(since=between) == ["nda-2", "lost", "held"]
    assert await ids(partition=partition, from_offset=offset, to_offset=offset) == ["nda-2"]


async def test_reprocessing_reuses_evidence_after_the_source_is_gone(pipeline, client, tenant):
    file = pipeline.source("a.txt", "The fee is 100 euros a month.", tenant)
    name = "n" * 128
    await client.run(request(tenant=tenant, id=name, sources=[{"id": "s", "path": "a.txt"}]))
    file.unlink()

    changes = {"model": "scripted", "instruction": "Mind the fee."}
    for _ in range(2):
        assert await replay(client, tenant, "reprocess", "v2", **changes) == ["completed"]
    outcome = await client.outcome(f"{name}.v2", tenant=tenant)
    assert (outcome.replay_of, outcome.analyst) == (name, "scripted")
    (call,) = pipeline.model_server.calls
    assert "Mind the fee." in call.text
    assert pipeline.parses(f"{name}.v2") == 0

    assert await replay(client, tenant, "reprocess", "v2", instruction="Other.") == ["rejected"]
    assert await replay(client, tenant, "reprocess", "v3", reparse=True) == ["completed"]
    assert pipeline.parses(f"{name}.v3") == 1


async def test_stored_outcomes_are_published_again_byte_for_byte(pipeline, client, tenant):
    await client.run(request(tenant=tenant, model="scripted"))
    await client.run(request(tenant=tenant, sources=[{"id": "s", "path": "gone.pdf"}]))
    assert sorted(await replay(client, tenant, "republish", "again")) == ["completed", "failed"]

    records = await pipeline.records("analyses", f"{tenant}/")
    assert (len(records), len({(record.key, record.value) for record in records})) == (4, 2)
    assert len(pipeline.model_server.calls) == 1


async def test_failures_are_retried_under_their_own_ids(pipeline, client, tenant):
    pipeline.model_server.script = lambda call: Reply(status=401) if call.number == 1 else None
    await client.run(asked := request(tenant=tenant, model="scripted"))
    assert await replay(client, tenant, "retry", "r", {"statuses": ["failed"]}) == ["completed"]
    assert (await client.outcome(asked["id"], tenant=tenant)).status == "completed"
    assert pipeline.parses(asked["id"]) == 1


async def test_a_replay_yields_to_live_requests_and_is_cancelled_by_label(pipeline, client, tenant):
    await asyncio.gather(*(client.run(request(tenant=tenant)) for _ in range(20)))
    server, release = pipeline.model_server, threading.Event()
    server.script = lambda call: ("Replayed." in call.text and release.wait(60) and None) or None
    changes = {"model": "scripted", "instruction": "Replayed."}
    replaying = asyncio.create_task(replay(client, tenant, "reprocess", tenant, **changes))
    await eventually(lambda: len(server.calls) == pipeline.settings.replay_concurrency)

    assert (await client.run(request(model="scripted"))).status == "completed"
    await client.cancel_replay(tenant)
    assert await replaying == ["cancelled"] * 20
    assert len(server.calls) == pipeline.settings.replay_concurrency + 1

    release.set()
    assert await replay(client, tenant, "reprocess", tenant, **changes) == ["completed"] * 20


async def test_resetting_every_group_restarts_nothing_and_calls_no_model(deploy):
    deployment = deploy()
    server, worker, release = deployment.model_server, deployment.worker(), threading.Event()
    done, cancelled, failed, paused = (request(model="scripted") for _ in range(4))
    async with deployment.client() as client:
        await client.run(done)
        await replay(client, "acme", "reprocess", "v2")
        await client.run(paused | {"stopAfter": "material"})
        server.script = lambda call: Reply(status=401)
        await client.run(failed)
        server.script = lambda call: release.wait(60) and None
        running = asyncio.create_task(client.run(cancelled))
        await eventually(lambda: len(server.calls) == 4)
        await client.cancel(cancelled["id"], tenant="acme")
        await running
        release.set()
    assert worker.stop() == 0
    before = await deployment.records("analyses")
    parses = len(deployment.events("parsed"))

    settings = deployment.settings
    for topic in (one for one in topics.ALL if one.keeping == "work"):
        place = TopicPartition(settings.prefix + topic, 0)
        options = {"group_id": group(settings, topic), "enable_auto_commit": False}
        async with AIOKafkaConsumer(**connection(settings), **options) as consumer:
            consumer.assign([place])
            await consumer.commit({place: 0})
    deployment.worker()

    async def settled():
        async with deployment.client() as client:
            return not any(lane.lag for lane in (await client.status()).lanes.values())

    await eventually(settled)
    after = await deployment.records("analyses")
    assert len(after) > len(before)
    assert {(r.key, r.value) for r in after} == {(r.key, r.value) for r in before}
    assert (len(server.calls), len(deployment.events("parsed"))) == (4, parses)
