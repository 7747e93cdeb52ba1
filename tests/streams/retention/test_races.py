"""Records that come again or late, beside forgetting and expiry."""

import asyncio
import hashlib
import json
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from citestream.schemas import CitestreamError, steps
from citestream.schemas.commands import Expire, Forget, Replay
from citestream.streams import Selection, topics
from citestream.streams.agents.deliver import deliver
from citestream.streams.agents.parse import parse
from citestream.streams.agents.replay import replay
from citestream.streams.agents.restore import restore
from citestream.streams.retention import expire
from citestream.streams.retention.erase import forget
from citestream.streams.retention.freed import drop_marks
from citestream.streams.retention.trim import trim
from citestream.streams.runtime.deliveries import Delivery
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.runner import CHORE, Interrupted, Work
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.checkpoint_log import Subject
from citestream.streams.tasks.outcomes import publish
from tests.support.memory import rare_word, refusal, someone, traces
from tests.support.pipeline import eventually, request

NOW = timedelta(0)


@pytest.fixture
def word():
    return rare_word()


@pytest.fixture
def file(tmp_path, word):
    (file := tmp_path / "note.txt").write_text(f"Apple {word}.")
    return file


def opened(deployment):
    settings = deployment.settings
    return open_services(settings, OutageRetry(60), Pools.of(settings))


async def deliver_again(deployment, agent, task):
    """Hand an agent the first record that named a task, as Kafka does after a crash."""
    records = await deployment.records(agent.reads)
    record = next(one for one in records if task.encode() in (one.value or b""))
    async with opened(deployment) as services:
        lane = type("Lane", (), {"services": services})
        await agent.start(lane)(Delivery.of(agent.reads, record, record.timestamp))


def by_hash(source, **fields):
    return request(sources=[source.model_dump(exclude_defaults=True)], **fields)


async def test_a_request_that_is_delivered_again_does_not_revive_its_expired_task(deploy, word):
    deployment, sent = deploy(), request(sources=[{"id": "s", "text": f"Apple {word}."}])
    deployment.worker()
    async with deployment.client() as client:
        run = (await client.run(sent)).run
        await client.expire(NOW, tenant="acme")
        await deliver_again(deployment, restore, sent["id"])
        [answer] = await deployment.records("analyses", f"acme/{sent['id']}/{run}")
        assert json.loads(answer.value)["error"]["code"] == "expired"
        assert not traces(deployment.blobs, word)

    async with opened(deployment) as services:
        await drop_marks(services)
        assert len((await deployment.checkpoints(sent["id"])).records) == 1

        async def is_unmarked():
            at_once = deployment.settings.model_copy(update={"trim_after_seconds": 0})
            await trim(at_once, services.kafka, [topics.REQUESTS])
            await drop_marks(services)
            return not (await deployment.checkpoints(sent["id"])).records

        await eventually(is_unmarked)


async def test_every_stage_answers_an_expired_run_alike_during_the_expiry_and_after(
    pipeline, client
):
    sent = request(tenant=rare_word())
    run, subject = (await client.run(sent)).run, Subject("task", sent["tenant"], sent["id"])

    async def deliver_all_again():
        for agent in (restore, parse, deliver):
            await deliver_again(pipeline, agent, subject.id)

    async with opened(pipeline) as services:
        await forget(services, subject, "expired")
    await deliver_all_again()
    await client.expire(NOW, tenant=subject.tenant)
    await deliver_all_again()
    records = await pipeline.records("analyses", f"{subject.owner}/{run}")
    answers = [record.value for record in records if record.value]
    assert len(answers) == 6 and len(set(answers)) == 1
    assert json.loads(answers[0])["error"]["code"] == "expired"


async def test_every_stage_answers_a_forgotten_run_alike(pipeline, client):
    sent = request(tenant=rare_word())
    run, subject = (await client.run(sent)).run, Subject("task", sent["tenant"], sent["id"])
    async with opened(pipeline) as services:
        await forget(services, subject, "withheld")
    for agent in (restore, parse, deliver):
        await deliver_again(pipeline, agent, subject.id)
    records = await pipeline.records("analyses", f"{subject.owner}/{run}")
    answers = [record.value for record in records if record.value]
    assert len(answers) == 3 and len(set(answers)) == 1
    assert json.loads(answers[0])["error"]["stage"] == "forget"
    later = await client.run(sent)
    assert (later.error.code, later.error.stage) == ("forgotten", "restore")


async def test_orders_that_are_delivered_again_spare_the_next_task_under_the_id(pipeline, client):
    ana = someone(tenant=rare_word())
    tenant, name = ana["tenant"], rare_word()
    await client.remember(text="Apple.", id=name, **ana)
    order = Replay(tenant=tenant, task_id=name, action="reprocess", label="v2")
    await client._ask(order, topic=topics.REPLAYS)
    at = int(time.time() * 1000)
    await client.expire(NOW, tenant=tenant)
    later = await client.remember(text="Pear.", id=name, **ana)

    await deliver_again(pipeline, replay, name)
    assert await refusal(client.outcome(f"{name}.v2", tenant=tenant)) == "task_not_found"
    owner = f"{tenant}/{ana['user']}/default"
    for target in ({"task_id": name}, {"source": f"{name}/text"}):
        order = Forget(tenant=tenant, scope={"user": ana["user"]}, hard=True, **target)
        async with client._expecting(topics.REPLIES, order.id) as replies:
            await client._kafka.send(topics.MEMORY_COMMANDS, owner, owner, order, at=str(at))
            await client._next(replies)
    assert await client.outcome(name, tenant=tenant) == later


async def test_a_worker_that_stood_still_writes_nothing_under_an_id_that_was_reused(deploy, word):
    deployment, release = deploy(), threading.Event()
    deployment.worker("restore,parse,save,deliver", wait=False)
    frozen = deployment.worker("understand")
    old = request(model="scripted", sources=[{"id": "s", "text": f"The apple is {word}."}])
    deployment.model_server.script = lambda _: release.wait(120) and None
    async with deployment.client() as client:
        run = await client.submit(old)
        await eventually(lambda: deployment.model_server.calls)
        frozen.freeze()
        release.set()
        deployment.worker("understand")
        assert (await deployment.answer(run)).status == "completed"
        await client.expire(NOW, tenant="acme")
        new = request(id=old["id"], model="scripted")
        await client.run(new | {"stopAfter": "material"})
        before = (await deployment.checkpoints(old["id"])).records

        frozen.thaw()
        await eventually(lambda: frozen.events("rejected") or frozen.events("cancelled"))
        assert (await deployment.checkpoints(old["id"])).records == before
        assert not traces(deployment.blobs, word)
        assert "two years" in repr((await client.run(new)).analysis)


async def test_a_record_that_waited_through_its_tasks_expiry_is_not_sent(pipeline, client, word):
    sent = request(tenant=rare_word())
    await client.run(sent)
    subject = Subject("task", sent["tenant"], sent["id"])
    async with opened(pipeline) as services:
        work = Work(services, subject, CHORE, "deliver", await services.log.read(subject))
        await client.expire(NOW, tenant=subject.tenant)
        work._looked = 0
        with work.fenced(), pytest.raises(Interrupted):
            await services.kafka.send(topics.ANALYSES, subject.owner, subject.owner, word.encode())
    assert (await pipeline.records("analyses", subject.owner))[-1].value is None


async def test_a_forget_that_overtakes_a_republish_has_the_last_word(pipeline, client, monkeypatch):
    tenant, name = rare_word(), rare_word()
    await client.run(request(tenant=tenant, id=name))

    async def overtaken(*arguments, **options):
        await client.forget(task_id=name, tenant=tenant, hard=True)
        await publish(*arguments, **options)

    await client._ask(
        Replay(tenant=tenant, task_id=name, action="republish", label="v2"), topic=topics.REPLAYS
    )
    monkeypatch.setitem(vars(sys.modules["citestream.streams.agents.replay"]), "publish", overtaken)
    await deliver_again(pipeline, replay, name)
    *_, late, last = await pipeline.records("analyses", f"{tenant}/{name}")
    assert late.value and last.value is None


async def test_a_republish_that_stood_still_through_an_expiry_sends_nothing(
    pipeline, client, monkeypatch
):
    tenant, name = rare_word(), rare_word()
    await client.run(request(tenant=tenant, id=name))

    async def overtaken(services, *arguments, **options):
        services.leases.release(f"{Subject('task', tenant, name)}/restore")
        await client.expire(NOW, tenant=tenant)
        monkeypatch.setattr("citestream.streams.runtime.runner.LEASE_MS", 0)
        await publish(services, *arguments, **options)

    await client._ask(
        Replay(tenant=tenant, task_id=name, action="republish", label="v2"), topic=topics.REPLAYS
    )
    monkeypatch.setitem(vars(sys.modules["citestream.streams.agents.replay"]), "publish", overtaken)
    await deliver_again(pipeline, replay, name)
    assert (await pipeline.records("analyses", f"{tenant}/{name}"))[-1].value is None


async def test_erasing_spares_the_upload_of_a_queued_task(deploy, file, word):
    deployment, tenants = deploy(), ["forgets", "expires", "repeats"]
    deployment.worker("restore,save,understand,deliver", wait=False)
    parser = deployment.worker("parse")
    async with deployment.client() as client:
        for tenant in tenants:
            await client.run(old := await client.prepare(file, id="old", tenant=tenant))
        parser.stop()
        await client.forget(task_id="old", tenant="repeats", hard=True)
        queued = [await client.prepare(file, id="queued", tenant=tenant) for tenant in tenants]
        runs = [await client.submit(one) for one in queued]

        done = await client.forget(task_id="old", tenant="forgets", hard=True)
        assert done.stays[0].message.endswith("no scope: queued.")
        assert (await client.expire(NOW, tenant="expires")).tasks == 1
        await eventually(lambda: deployment.records("lane.parse", "repeats/queued"))
        assert (await client.run(old)).error.code == "forgotten"

        deployment.worker("parse")
        assert [(await deployment.answer(run)).status for run in runs] == ["completed"] * 3
        for tenant in tenants:
            await client.forget(task_id="queued", tenant=tenant, hard=True)
    assert not traces(deployment.blobs, word)


async def test_a_file_that_is_erased_before_its_request_is_sent_is_uploaded_again(
    pipeline, client, file
):
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    uploads = [pipeline.blobs / "acme/sources" / digest / digest]
    outcome = await client.analyze(
        file, tenant="acme", on_request=lambda _: uploads and uploads.pop().unlink()
    )
    assert outcome.status == "completed"


@pytest.mark.parametrize("fault", ["invalid", "id_conflict", "forgotten", "unsent"])
async def test_an_upload_goes_with_the_task_that_it_was_refused_for(
    pipeline, client, file, word, fault
):
    name, ana = rare_word(), someone()
    if fault in ("id_conflict", "forgotten"):
        await client.remember(text="Pear.", id=name, **ana)
    if fault == "forgotten":
        await client.forget(task_id=name, hard=True, **ana)
    sent = by_hash(await client.upload(file, tenant="acme"), id=name)
    if fault == "unsent":
        assert pipeline.cli("submit", "-", input=json.dumps(sent | {"typo": 1})).returncode == 1
    else:
        run = await pipeline.produce(sent | ({"typo": 1} if fault == "invalid" else {}))
        assert (await pipeline.answer(run)).status == "rejected"

    assert traces(pipeline.blobs, word)
    await client.forget(task_id=name, tenant="acme", hard=True)
    assert not traces(pipeline.blobs, word)


async def test_a_plain_forget_withholds_what_a_run_kept_before_it_failed(pipeline, client, word):
    ana = someone(tenant=rare_word())
    kept = pipeline.source("kept.txt", f"Apple {word}.", ana["tenant"])
    sources = [{"id": "a", "path": "kept.txt"}, {"id": "b", "path": "missing.txt"}]
    sent = request(tenant=ana["tenant"], sources=sources, scope={"user": ana["user"]})
    assert (await client.run(sent)).error.code == "source_not_found"

    await client.forget(task_id=sent["id"], **ana)
    source = {"id": "s", "name": "a.txt", "sha256": hashlib.sha256(kept.read_bytes()).hexdigest()}
    outcome = await client.run(request(tenant=ana["tenant"], sources=[source]))
    assert outcome.error.code == "source_not_found"


async def test_a_replay_that_is_turned_away_is_answered(pipeline, client):
    sent = request(tenant=rare_word(), stopAfter="material")
    await client.run(sent)
    # With a file in its folder's place, the task can store neither a result nor its failure.
    folder = pipeline.blobs / sent["tenant"] / "tasks" / sent["id"]
    folder.rename(folder.with_name("moved"))
    folder.touch()
    tasks = await client.select(Selection(tenant=sent["tenant"]))
    async with asyncio.timeout(120):
        assert [one.status async for one in client.replay(tasks, "retry", "again")] == ["failed"]
    assert len((await pipeline.checkpoints(sent["id"], sent["tenant"])).under(steps.END)) == 1


async def test_a_bug_in_expiry_is_its_answer(pipeline, monkeypatch):
    monkeypatch.setattr(expire, "aged_tasks", None)
    async with opened(pipeline) as services:
        with pytest.raises(CitestreamError, match="TypeError"):
            await expire.carry_out(services, Expire(before=datetime.now(UTC)), 0)


async def test_a_watch_that_is_closed_lets_go_of_its_consumer(client):
    await client.run(request(tenant=(tenant := rare_word())))
    before = set(client._consumers)
    outcomes = client.watch(tenant=tenant, from_start=True)
    await anext(outcomes)
    [consumer] = client._consumers - before
    await outcomes.aclose()
    assert consumer._closed and client._consumers == before
