import asyncio
import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from redis import Redis

from citestream.schemas.commands import Expire
from citestream.streams import topics
from citestream.streams.client import Selection
from citestream.streams.retention.expire import carry_out
from citestream.streams.retention.freed import FREED
from citestream.streams.runtime.blobs.failures import NotDeleted
from citestream.streams.runtime.kafka.admin import topic_config
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.checkpoint_log import split_key
from tests.support.memory import compacted, quotes, rare_word, refusal, someone, traces
from tests.support.pipeline import eventually, request

NOW = timedelta(0)


async def left_of(pipeline, tenant):
    """What a tenant has in the blob store, on the compacted topics and in Redis's index.

    The marks on freed ids do not count.
    """
    found = [path for path in (pipeline.blobs / tenant).rglob("*") if path.is_file()]
    for topic in ("evidence", "media", "analyses", "observations", "memory"):
        latest = {record.key: record.value for record in await pipeline.records(topic)}
        found += [key for key, value in latest.items() if value and f"{tenant}/".encode() in key]
    marks = [key for key in found if f"/{FREED}/" in str(key)]
    marked = {str(split_key(key)[0]).encode() for key in marks}
    with Redis.from_url(pipeline.fields["redis"]) as redis:
        for index in redis.scan_iter(f"{pipeline.settings.prefix}*:checkpoints:*"):
            found += [field for field in redis.hkeys(index) if tenant.encode() in field]
    return [one for one in found if one not in {*marks, *marked}]


async def test_expiry_leaves_nothing_and_frees_the_id(pipeline, client, tmp_path):
    tenant, word = rare_word(), rare_word()
    ana = someone(tenant=tenant, session="call")
    done, failed = request(tenant=tenant), request(tenant=tenant, model="typo")
    for sent in (done, failed, other := request()):
        await client.run(sent)
    tasks = await client.select(Selection(ids=[done["id"]]))
    assert [one async for one in client.replay(tasks, "reprocess", "v2")]
    await client.remember(text=f"apple {word}", final=False, id="draft", **ana)
    await client.remember(text=f"Apple {word}.", id="note", **ana)
    await client.approve((await client.propose(f"It is {word}.", "note", **ana)).id, **ana)
    (file := tmp_path / "unsent.txt").write_text(word)
    await client.upload(file, tenant=tenant)

    assert await client.expiring(timedelta(hours=1), tenant=tenant) == []
    listed = [(one.task_id, one.status) for one in await client.expiring(NOW, tenant=tenant)]
    assert listed[:2] == [(done["id"], "completed"), (failed["id"], "failed")] and len(listed) == 4
    assert (await client.expire(timedelta(hours=1), tenant=tenant)).tasks == 0
    assert (await client.expire(NOW, tenant=tenant)).tasks == 4
    assert await left_of(pipeline, tenant) == []
    assert await client.select(Selection(tenant=tenant)) == []
    assert await client.outcome(other["id"], tenant="acme")

    assert (await client.run(request(id=done["id"], tenant=tenant))).status == "completed"
    await client.remember(text="Apple pie.", id="draft", **ana)
    assert quotes(await client.recall("apple", **ana)) == ["Apple pie."]


async def test_expiry_spares_what_is_young_or_running_and_the_bytes_that_they_use(
    pipeline, client, tmp_path
):
    tenant, release = rare_word(), threading.Event()
    (file := tmp_path / "note.txt").write_text("The agreement lasts two years.")
    pipeline.model_server.script = lambda _: release.wait(120) and None
    running = asyncio.create_task(client.run(request(tenant=tenant, model="scripted")))
    await eventually(lambda: pipeline.model_server.calls)
    old = await client.analyze(file, tenant=tenant)
    young = await client.run(request(tenant=tenant))
    queued = await client.prepare(file, id="queued", tenant=tenant)

    [sent] = await client.select(Selection(ids=[young.task_id]))
    assert (await client._ask(Expire(tenant=tenant, before=sent.at)))["tasks"] == 1
    release.set()
    assert await refusal(client.outcome(old.task_id, tenant=tenant)) == "task_not_found"
    assert await client.outcome(young.task_id, tenant=tenant) == young
    assert [(await running).status, (await client.run(queued)).status] == ["completed"] * 2


async def test_what_was_forgotten_expires_too_and_its_id_stays_spent(pipeline, client):
    tenant, word = rare_word(), rare_word()
    ana = someone(tenant=tenant)
    for name, hard in (("plain", False), ("hard", True)):
        await client.remember(text=f"Apple {word}.\n\nPear {word}.", id=name, **ana)
        await client.forget(observation=f"{name}/text/0", hard=hard, **ana)

    assert (await client.expire(NOW, tenant=tenant)).tasks == 2
    assert not traces(pipeline.blobs, word) and not await compacted(pipeline, word)
    assert await client.expiring(NOW, tenant=tenant) == []
    for name in ("plain", "hard"):
        assert await refusal(client.remember(text="Again.", id=name, **ana)) == "forgotten"


async def test_what_the_store_will_not_delete_holds_up_nothing_else(pipeline, client, monkeypatch):
    tenant, words, settings = rare_word(), [rare_word() for _ in range(3)], pipeline.settings
    ana = someone(tenant=tenant)
    held, read, _ = [await client.remember(text=f"Apple {word}.", **ana) for word in words]
    locked = f"/tasks/{held.task_id}/", f"/sources/{read.sources[0].sha256}/"

    async with open_services(settings, OutageRetry(60), Pools.of(settings)) as services:
        delete = services.blobs.delete

        async def refusing(path):
            if path.endswith(locked):
                raise NotDeleted(path, PermissionError())
            await delete(path)

        monkeypatch.setattr(services.blobs, "delete", refusing)
        order = Expire(tenant=tenant, before=datetime.now(UTC))
        with pytest.raises(NotDeleted):
            await carry_out(services, order, int(time.time() * 1000))
    assert [bool(traces(pipeline.blobs, word)) for word in words] == [True, True, False]
    assert quotes(await client.recall("apple", **ana)) == []

    assert (await client.expire(NOW, tenant=tenant)).tasks == 1
    assert await left_of(pipeline, tenant) == []


async def test_a_task_that_cannot_be_read_holds_up_no_other(pipeline, client):
    tenant, word = rare_word(), rare_word()
    unreadable = await client.run(request(tenant=tenant))
    await client.run(request(tenant=tenant, sources=[{"id": "s", "text": f"Apple {word}."}]))
    folder = pipeline.blobs / tenant / "tasks" / unreadable.task_id
    moved = folder.rename(pipeline.folder / tenant)
    folder.touch()
    assert await refusal(client.expire(NOW, tenant=tenant)) == "blobs_refused"
    assert not traces(pipeline.blobs, word)

    folder.unlink()
    moved.rename(folder)
    assert (await client.expire(NOW, tenant=tenant)).tasks == 1


async def test_a_run_that_was_queued_when_its_task_expired_is_answered_and_spoils_no_other(deploy):
    deployment = deploy()
    deployment.worker("restore,parse,understand,deliver")
    saver = deployment.worker("save")
    async with deployment.client() as client:
        await client.run((first := request()) | {"stopAfter": "material"})
        saver.stop()
        [handed_on] = await deployment.records("lane.save")
        await deployment.produce(json.loads(handed_on.value) | {"run": "stale"}, "lane.save")
        assert (await client.expire(NOW, tenant="acme")).tasks == 1
        fresh = await client.submit(request(id=first["id"]))
        await eventually(lambda: lengths(deployment, "lane.save", 3))
        deployment.worker("save")
    assert (await deployment.answer("stale")).error.code == "expired"
    assert (await deployment.answer(fresh)).status == "completed"


async def test_a_task_that_expires_between_its_end_and_its_outcome_is_answered_as_expired(deploy):
    deployment = deploy()
    deployment.worker("restore,parse,save,understand")
    doomed = deployment.halting_worker("--stages=deliver")
    run = await deployment.produce(request(id="after.report"))
    await eventually(lambda: doomed.events("halted"))
    doomed.kill()
    async with deployment.client() as client:
        assert (await client.expire(NOW, tenant="acme")).tasks == 1
    deployment.worker("deliver")
    assert (await deployment.answer(run)).error.code == "expired"
    assert not list((deployment.blobs / "acme" / "tasks").rglob("*.json*"))


async def test_a_task_that_is_taken_up_again_is_waiting_and_does_not_expire(deploy):
    deployment, sent = deploy(), request()
    deployment.worker("restore,parse,save,understand")
    async with deployment.client() as client:
        assert (await client.run(sent | {"stopAfter": "material"})).status == "paused"
        await client.submit(sent)
        await eventually(lambda: deployment.records("lane.deliver"))
        [listed] = await client.tasks(Selection(tenant="acme"))
        assert listed.status in ("running", "waiting")
        assert await client.expiring(NOW, tenant="acme") == []


async def test_a_senders_own_timestamp_does_not_age_its_task(deploy):
    deployment = deploy()
    deployment.worker()
    async with deployment.client() as client:
        topic = f"{deployment.settings.prefix}requests"
        async with client._kafka.admin() as admin:
            config = topic_config(deployment.settings, topics.REQUESTS)
            config["message.timestamp.type"] = "CreateTime"
            await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, config)])

        async def is_taken_as_old():
            async with deployment.producer() as producer:
                data = json.dumps(request()).encode()
                sent = await producer.send_and_wait(topic, data, timestamp_ms=10**12)
            await deployment.answer(f"{sent.partition}-{sent.offset}")
            return any(one.at.year == 2001 for one in await client.select(Selection(tenant="acme")))

        await eventually(is_taken_as_old)
        assert await client.expiring(timedelta(days=1), tenant="acme") == []


async def lengths(deployment, topic, count):
    return len(await deployment.records(topic)) == count


async def test_a_standing_policy_takes_only_the_tenants_that_it_names(deploy):
    deployment = deploy(expire_after_days={"acme": 2 / 86_400})
    worker = deployment.worker()
    async with deployment.client() as client:
        kept = await client.run(request(tenant="globex"))
        await client.run(request())
        await eventually(lambda: worker.events("expired"))

        async def is_gone():
            return not await left_of(deployment, "acme")

        await eventually(is_gone)

    dry = deployment.cli("expire", "--older-than", "0s", "--all-tenants", "--dry-run", "--json")
    assert json.loads(dry.stdout)["taskId"] == kept.task_id
    done = deployment.cli("expire", "--older-than", "0s", "--tenant", "globex", "--yes")
    assert "that expired: 1." in done.stdout
