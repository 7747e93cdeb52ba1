"""No copy of what was forgotten is served, and none that stays goes unnamed."""

import hashlib
import time
from dataclasses import replace

import pytest

from citestream.schemas.commands import Forget
from citestream.schemas.memory import Forgotten, key_of, owner_of
from citestream.schemas.request import Scope
from citestream.streams import topics
from citestream.streams.client import Selection
from citestream.streams.retention.remnants import remnants
from citestream.streams.runtime.blobs.store import Blobs
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.checkpoint_log import Subject
from tests.support.memory import compacted, rare_word, refusal, scoped, someone, traces
from tests.support.operations import operation
from tests.support.pipeline import eventually, request


@pytest.fixture
def word():
    return rare_word()


@pytest.mark.parametrize("target", ["task_id", "observation", "all"])
async def test_after_a_plain_forget_nothing_serves_the_text(
    pipeline, client, word, tmp_path, target
):
    ana = someone(tenant=word[:-1])
    sent = scoped(ana, f"The apple is {word}.", mode="document-parsing", tenant=ana["tenant"])
    outcome, task = await client.run(sent), sent["id"]
    tasks = await client.select(Selection(ids=[task]))
    assert [one async for one in client.replay(tasks, "reprocess", "v2")]
    assert word in (await client.claims(**ana))[0].statement

    named = {"task_id": task, "observation": f"{task}/s0/0", "all": True}
    assert (await client.forget(**{target: named[target]}, **ana)).tasks == 1
    for call in (
        client.outcome(task, tenant=ana["tenant"]),
        client.outcome(f"{task}.v2", tenant=ana["tenant"]),
        client.artifact(outcome, "report.md"),
        client.evidence(outcome),
        client.save(outcome, tmp_path / "saved"),
    ):
        assert await refusal(call) == "task_not_found"
    assert await client.select(Selection(ids=[task])) == []
    for action in ("republish", "retry", "reprocess"):
        assert [one.status async for one in client.replay(tasks, action, "v3")] == [
            "task_not_found"
        ]
    assert (await client.run(sent)).error.code == "forgotten"
    watched = await anext(client.watch(tenant=ana["tenant"], from_start=True))
    assert watched.status == "rejected"
    assert word not in repr([await client.claims(**ana), await client.recall("apple", **ana)])
    assert await compacted(pipeline, word) == ["observations"] * 2
    assert traces(pipeline.blobs, word)

    done = await client.forget(**{target: named[target]}, hard=True, **ana)
    assert (done.tasks, done.observations, done.claims) == (1, 1, 1)
    assert not traces(pipeline.blobs, word) and not await compacted(pipeline, word)


async def test_withheld_bytes_answer_to_their_hash_only_once_they_are_sent_again(
    client, word, tmp_path
):
    (file := tmp_path / "note.txt").write_text(f"Apple {word}.")
    ana = someone()
    outcome = await client.remember(file, **ana)
    by_hash = [{"id": "s", "name": "note.txt", "sha256": outcome.sources[0].sha256}]
    await client.forget(task_id=outcome.task_id, **ana)
    for _ in range(2):
        assert (await client.run(request(sources=by_hash))).error.code == "source_not_found"
    await client.upload(file, tenant="acme")
    assert (await client.run(request(sources=by_hash))).status == "completed"


async def test_what_was_plainly_forgotten_under_the_first_release_is_withheld(deploy, word):
    deployment, ana = deploy(), someone(session="call")
    worker = deployment.worker()
    async with deployment.client() as client:
        gone, kept = [await client.remember(text=f"{word} {n}.", **ana) for n in (1, 2)]
        draft = await client.remember(text="so far", final=False, **ana)
        worker.stop()
        # That release wrote only these marks, for a forget and for a dropped partial alike.
        for path in (f"{gone.task_id}/text/0", f"{draft.task_id}/text"):
            mark = Forgotten(tenant="acme", scope=Scope(user=ana["user"]), id=path, hard=False)
            await client._kafka.send(topics.OBSERVATIONS, mark.owner, key_of(mark), mark)
        _, log = await client._open_index()
        upgrade = Subject("upgrade", "-", "forgetting")
        await log.tombstone(upgrade, (await log.read(upgrade)).records)

        deployment.worker("deliver")
        assert await refusal(client.outcome(gone.task_id, tenant="acme")) == "task_not_found"
        assert [await client.outcome(o.task_id, tenant="acme") for o in (kept, draft)] == [
            kept,
            draft,
        ]


async def test_operations_go_with_their_task_or_by_their_own_id(deploy, tmp_path, word):
    (root := tmp_path / "saved").mkdir()
    save = {"kind": "files", "root": str(root), "names": ["a.md"], "writes": True}
    deployment, ana = deploy(tools={"acme": {"save": save}}), someone()
    deployment.worker()
    sent, arguments = scoped(ana, "Apple."), {"name": "a.md", "content": word}
    early, late = (operation("save", arguments, task=sent["id"]) for _ in range(2))
    async with deployment.client() as client:
        receipt = await client.operate(early)
        await client.operate(loose := operation("save", arguments))
        await client.run(sent)

        await client.forget(task_id=sent["id"], **ana)
        assert await refusal(client.receipt(early["id"], tenant="acme")) == "operation_not_found"
        assert await refusal(client.receipt_file(receipt, "a.md")) == "operation_not_found"
        assert (await client.operate(late)).error.code == "forgotten"

        await deployment.produce(word.encode(), "operations")
        await eventually(lambda: deployment.records("dead-letters"))
        done = await client.forget(task_id=sent["id"], hard=True, **ana)
        stays = {one.code: one.message for one in done.stays}
        assert stays.keys() == {"operation_effects", "dead_letters", "broker_disk"}
        assert early["id"] in stays["operation_effects"]
        await client.forget(operation_id=loose["id"], tenant="acme", hard=True)
    assert not traces(deployment.blobs, word) and not await compacted(deployment, word)


async def test_a_file_that_was_read_by_its_path_is_named_as_staying(pipeline, client, word):
    file = pipeline.source(f"{word}.txt", f"Apple {word}.")
    outcome = await client.run(request(sources=[{"id": "s", "path": file.name}]))
    for _ in range(2):
        done = await client.forget(task_id=outcome.task_id, tenant="acme", hard=True)
        stays = {one.code: one.message for one in done.stays}
        assert outcome.task_id in stays["source_files"] and "old_versions" not in stays
    assert file.exists() and not await compacted(pipeline, word)


@pytest.mark.parametrize(("url", "codes"), [("memory://blobs", ["old_versions"]), ("s3://b/c", [])])
async def test_a_store_whose_old_versions_we_cannot_delete_is_named(deploy, url, codes):
    settings = deploy().settings
    async with open_services(settings, OutageRetry(), Pools.of(settings)) as services:
        elsewhere = replace(services, blobs=Blobs(url, OutageRetry()))
        assert [one.code for one in await remnants(elsewhere, "acme", [], [])] == codes


async def test_a_refused_upload_is_not_kept_or_goes_with_what_it_was_sent_for(
    pipeline, client, word, tmp_path
):
    (file := tmp_path / "note.txt").write_text(f"Apple {word}.")
    ana, digest = someone(), hashlib.sha256(file.read_bytes()).hexdigest()
    assert await refusal(client.remember(file, id="no/id", **ana)) == "invalid_request"
    await refusal(client.analyze(file, mode="question", tenant="acme"))
    assert not traces(pipeline.blobs, word)

    for target in ({"all": True}, {"task_id": word}, {"source": digest}):
        await refusal(client.remember(file, id=word, mode="question", **ana))
        assert traces(pipeline.blobs, word)
        await client.forget(hard=True, **target, **ana)
        assert not traces(pipeline.blobs, word)

    file.write_bytes(b"\0\1" + word.encode() + bytes(range(256)))
    assert await refusal(client.remember(file, **ana)) == "corrupt_source"
    await client.forget(source=hashlib.sha256(file.read_bytes()).hexdigest(), hard=True, **ana)
    assert not traces(pipeline.blobs, word)


async def test_a_hash_takes_tasks_with_no_scope_too_and_names_other_namespaces(
    pipeline, client, word, tmp_path
):
    (file := tmp_path / "note.txt").write_text(f"Apple {word}.")
    ana = someone()
    digest = (await client.remember(file, **ana)).sources[0].sha256
    work = await client.remember(file, namespace="work", **ana)
    tasks = await client.select(Selection(ids=[work.task_id]))
    assert [one async for one in client.replay(tasks, "reprocess", "v2")]
    analysis = await client.analyze(file, tenant="acme")

    done = await client.forget(source=digest, hard=True, **ana)
    [shared] = [one.message for one in done.stays if one.code == "shared_bytes"]
    assert done.tasks == 2 and shared.endswith(f"namespace work: {work.task_id}.")
    assert await refusal(client.outcome(analysis.task_id, tenant="acme")) == "task_not_found"
    assert await client.outcome(f"{work.task_id}.v2", tenant="acme")

    done = await client.forget(source=digest, hard=True, namespace="work", **ana)
    assert "shared_bytes" not in [one.code for one in done.stays]
    assert not traces(pipeline.blobs, word) and not await compacted(pipeline, word)


async def test_a_forget_that_is_delivered_again_spares_the_same_bytes_sent_since(
    client, word, tmp_path
):
    (file := tmp_path / "note.txt").write_text(f"Apple {word}.")
    ana = someone()
    digest = (await client.remember(file, **ana)).sources[0].sha256
    await client.forget(source=digest, hard=True, **ana)
    at = int(time.time() * 1000)
    later = [await client.remember(file, **ana), await client.analyze(file, tenant="acme")]

    order = Forget(tenant="acme", scope=Scope(user=ana["user"]), source=digest, hard=True)
    owner = owner_of(order.tenant, order.scope)
    async with client._expecting(topics.REPLIES, order.id) as replies:
        await client._kafka.send(topics.MEMORY_COMMANDS, owner, owner, order, at=str(at))
        await client._next(replies)
    assert [await client.outcome(one.task_id, tenant="acme") for one in later] == later


async def test_the_bytes_that_a_failed_run_kept_go_though_a_later_run_read_others(
    pipeline, client, word
):
    tenant = rare_word()
    sources = [{"id": "a", "path": "changed.txt"}, {"id": "b", "path": "late.txt"}]
    sent = request(tenant=tenant, sources=sources)
    pipeline.source("changed.txt", f"Apple {word}.", tenant)
    assert (await client.run(sent)).error.code == "source_not_found"
    for source in sources:
        pipeline.source(source["path"], "Pear.", tenant)
    assert (await client.run(sent)).status == "completed"

    await client.forget(task_id=sent["id"], tenant=tenant, hard=True)
    assert not traces(pipeline.blobs, word)
