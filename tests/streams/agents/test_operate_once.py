"""Each effect happens once: through SIGKILL, rival workers and a replayed topic."""

import asyncio
import threading
import time

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from citestream.processors.operations.registry import load_tools
from citestream.processors.operations.rules import key_of
from citestream.schemas import steps
from citestream.schemas.attempts import Attempt, Kept
from citestream.schemas.checkpoints import Run
from citestream.schemas.operations import Call, Operation, Plan
from citestream.streams import topics
from citestream.streams.operations.attempts import Action
from citestream.streams.operations.folder import Folder
from citestream.streams.runtime.kafka.admin import group
from citestream.streams.runtime.kafka.client import connection
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.runner import Work
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.checkpoint_log import Subject
from tests.support.operations import TEAM, MailServer, Site, Tickets, operation, perform, receipts
from tests.support.pipeline import eventually

NOTE = {"to": TEAM, "subject": "Pilot", "body": "It runs in Sheffield."}
QUICK = {"timeout": 8, "settle": 0.1}


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


async def start(pipeline):
    return await asyncio.to_thread(pipeline.worker, "operate")


async def test_sigkill_at_any_point_repeats_no_effect(deploy, mail, tmp_path):
    expected = {
        "after.plan": ("completed", 1, "tool", 1),
        "after.attempt.1": ("completed", 2, "tool", 1),
        "before.result.1": ("completed", 1, "lookup", 1),
        "after.result.1": ("completed", 1, "tool", 1),
    }
    release = threading.Event()
    with Tickets(tmp_path / "tickets.db") as tickets, Site() as site:
        # These two are still waiting for their replies.
        tickets.faults = [lambda apply: apply() and release.wait() and None]
        site.routes["/"] = lambda _: release.wait() and None
        awaiting = operation("ticket", {"record": "T-42", "status": "closed"}), operation("hook")
        hook = {"kind": "http", "origin": site.origin, "method": "POST", **QUICK}
        tools = {"mail": mail.table(**QUICK), "ticket": tickets.table(**QUICK), "hook": hook}
        pipeline = deploy(tools={"acme": tools})
        doomed = await asyncio.to_thread(pipeline.halting_worker, "--stages=operate")
        try:
            for fields in [*(operation("mail", NOTE, id=name) for name in expected), *awaiting]:
                await pipeline.produce(fields, "operations")
            await eventually(
                lambda: (
                    len(doomed.events("halted")) == len(expected) and tickets.patches and site.seen
                )
            )
        finally:
            doomed.kill()
            release.set()
        await start(pipeline)

        for name, outcome in expected.items():
            [receipt] = await receipts(pipeline, name)
            sent = [one for one in mail.messages if receipt.key in one["Message-ID"]]
            assert (receipt.status, receipt.attempts, receipt.confirmed_by, len(sent)) == outcome
        [update], [post] = [await receipts(pipeline, fields["id"]) for fields in awaiting]
        assert (update.confirmed_by, len(tickets.patches)) == ("lookup", 1)
        assert (post.status, len(site.seen)) == ("unknown", 1)


async def test_of_two_workers_that_both_think_they_hold_the_lease_one_sends(deploy, mail):
    settings = deploy().settings
    tools = load_tools({"acme": {"mail": mail.table(timeout=3, settle=0)}})["acme"]
    asked = Operation.model_validate(operation("mail", NOTE))
    subject = Subject("operation", "acme", asked.id)
    async with open_services(settings, OutageRetry(), Pools.of(settings)) as services:
        found = await services.log.read(subject)
        works = [Work(services, subject, Run("0-0", 0), "operate", found) for _ in range(2)]
        rivals = [Action(w, Folder(w), asked, asked.call, tools) for w in works]
        first, second = await asyncio.gather(*(one.carry_out(paused=False) for one in rivals))
    assert first == second and len(mail.messages) == 1


async def test_an_attempt_by_a_worker_whose_clock_is_behind_is_given_its_time(deploy, mail):
    settings = deploy().settings
    tools = load_tools({"acme": {"mail": mail.table(timeout=3, settle=0)}})["acme"]
    asked = Operation.model_validate(operation("mail", NOTE))
    subject = Subject("operation", "acme", asked.id)
    theirs = Attempt(nonce="theirs", deadline=time.time() - 3600, repeatable=False)

    async def send_slowly():
        await asyncio.sleep(0.5)
        await perform(tools["mail"], key_of(asked), **NOTE)

    async with open_services(settings, OutageRetry(), Pools.of(settings)) as services:
        found = await services.log.commit(subject, steps.ATTEMPT / 1, theirs)
        work = Work(services, subject, Run("0-0", 0), "operate", found)
        ours = Action(work, Folder(work), asked, asked.call, tools)
        detail, _ = await asyncio.gather(ours.carry_out(paused=False), send_slowly())
    assert (detail.witness, len(mail.messages)) == ("lookup", 1)


async def test_replaying_the_topic_sends_nothing_and_resumes_nothing(deploy, mail):
    pipeline = deploy(tools={"acme": {"mail": mail.table()}})
    worker = await start(pipeline)
    mail.faults = [None, "554 Not today"]
    three = operation("mail", NOTE), operation("mail", NOTE), operation("later", NOTE)
    async with pipeline.client() as client:
        first = [await client.operate(fields) for fields in three]
    assert [receipt.status for receipt in first] == ["completed", "failed", "rejected"]
    worker.stop()

    settings = pipeline.settings
    place = TopicPartition(f"{settings.prefix}operations", 0)
    async with AIOKafkaConsumer(
        **connection(settings),
        group_id=group(settings, topics.OPERATIONS),
        enable_auto_commit=False,
    ) as consumer:
        consumer.assign([place])
        await consumer.commit({place: 0})
    pipeline.fields["tools"]["acme"]["later"] = mail.table()
    await start(pipeline)
    for receipt in first:
        assert await receipts(pipeline, receipt.operation_id, 2) == [receipt, receipt]
    assert len(mail.messages) == 1


async def test_a_record_that_holds_a_proof_is_the_same_operation(deploy, mail):
    pipeline, fields = deploy(tools={"acme": {"mail": mail.table()}}), operation("mail", NOTE)
    await start(pipeline)
    for record in (fields | {"proof": "0" * 64}, fields):
        await pipeline.produce(record, "operations")
    first, second = await receipts(pipeline, fields["id"], 2)
    assert (first.status, first, len(mail.messages)) == ("completed", second, 1)


async def test_a_checkpoint_cannot_name_a_plan_outside_the_operations_folder(deploy, mail):
    pipeline, fields = deploy(tools={"acme": {"mail": mail.table()}}), operation("mail", NOTE)
    await start(pipeline)
    async with pipeline.client() as client:
        plan = Plan(call=Call(tool="mail", arguments=NOTE | {"body": "Other"}))
        ref = await client._blobs.put("acme/uploads", plan.to_bytes())
        _, log = await client._open_index()
        await log.commit(Subject("operation", "acme", fields["id"]), "plan", Kept(sha256=ref[-64:]))
        assert ((await client.operate(fields)).status, mail.messages) == ("failed", [])
