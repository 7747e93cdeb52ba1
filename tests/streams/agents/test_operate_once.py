"""Each effect happens once: through SIGKILL, a replayed topic, and other users of the broker."""

import asyncio
import json
import sys
import threading
from contextlib import nullcontext

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from citestream.processors.operations.registry import load_tools
from citestream.schemas.attempts import Attempt, Kept, Result
from citestream.schemas.operations import Call, Operation, Plan
from citestream.streams.client.operations import signed
from citestream.streams.operations.attempts import Action, Folder
from citestream.streams.runtime.kafka.client import connection
from citestream.streams.runtime.kafka.topics import group
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.runner import Work
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.checkpoint_log import Subject
from tests.support.operations import TEAM, MailServer, Site, Tickets, operation, receipts
from tests.support.pipeline import ROOT, Deployment, Worker, eventually

NOTE = {"to": TEAM, "subject": "Pilot", "body": "It runs in Sheffield."}
QUICK = {"timeout": 8, "settle": 0.1}
HALTING = [
    sys.executable,
    "-P",
    ROOT / "tests/support/halting_worker.py",
    "worker",
    "--stages=operate",
]


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture(scope="module")
def embedded(services, tmp_path_factory):
    """A worker that takes its broker for the embedded one, and its mail server."""
    folder = tmp_path_factory.mktemp("embedded")
    with MailServer() as mail:
        settings = {
            "tools": {"acme": {"mail": mail.table(settle=0, timeout=3)}},
            "home": folder / "home",
        }
        with Deployment(
            services.kafka, services.redis, folder, embedded=True, **settings
        ) as pipeline:
            pipeline.worker("operate")
            yield pipeline, mail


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
        doomed = Worker(HALTING, pipeline.environment(), tmp_path / "doomed.log")
        try:
            await asyncio.to_thread(doomed.ready)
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
        works = [Work(services, subject, "0-0", "operate", found) for _ in range(2)]
        rivals = [Action(w, Folder(w), asked, asked.call, tools, nullcontext) for w in works]
        first, second = await asyncio.gather(*(one.carry_out(paused=False) for one in rivals))
    assert first == second and len(mail.messages) == 1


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
        **connection(settings), group_id=group(settings, "operations"), enable_auto_commit=False
    ) as consumer:
        consumer.assign([place])
        await consumer.commit({place: 0})
    pipeline.fields["tools"]["acme"]["later"] = mail.table()
    await start(pipeline)
    for receipt in first:
        assert await receipts(pipeline, receipt.operation_id, 2) == [receipt, receipt]
    assert len(mail.messages) == 1


async def test_on_the_embedded_stack_a_proof_fits_one_record_only(embedded, tmp_path):
    pipeline, mail = embedded
    home, mail.messages = pipeline.settings.home, []
    fields = operation("mail", NOTE, stopAfter="plan")
    proven = json.loads(pipeline.cli("operate", "sign", "-", input=json.dumps(fields)).stdout)
    assert (home / "operations.key").stat().st_mode & 0o077 == 0

    elsewhere = pipeline.settings.model_copy(update={"home": tmp_path / "other"})
    named = {"id": fields["id"], "tenant": "acme", "proof": proven["proof"]}
    unproven = [
        fields,
        json.loads(signed(elsewhere, Operation.model_validate(fields))),
        proven | {"stopAfter": None},
        proven | {"call": {"tool": "mail", "arguments": NOTE | {"body": "Other"}}},
        named | {"cancel": True},
        named | {"resolve": "retry", "attempt": 1},
    ]
    for record in [*unproven, proven | {"id": "op-other"}]:
        await pipeline.produce(record, "operations")
    refusals = await receipts(pipeline, fields["id"], len(unproven))
    refusals += await receipts(pipeline, "op-other")
    assert {receipt.error.code for receipt in refusals} == {"proof_required"}

    # None of them took the id, or cancelled it.
    await pipeline.produce(proven, "operations")
    assert (await receipts(pipeline, fields["id"], len(unproven) + 1))[-1].status == "paused"
    assert not mail.messages
    async with pipeline.client() as client:
        assert (await client.operate(fields | {"stopAfter": None})).status == "completed"

        # A checkpoint cannot name a plan that lies outside the operation's own folder.
        other = operation("mail", NOTE)
        plan = Plan(call=Call(tool="mail", arguments=NOTE | {"body": "Other"}))
        ref = await client._blobs.put("acme/uploads", plan.to_bytes())
        _, log = await client._open_index()
        await log.commit(Subject("operation", "acme", other["id"]), "plan", Kept(sha256=ref[-64:]))
        assert (await client.operate(other)).status == "failed"
    assert len(mail.messages) == 1


@pytest.mark.parametrize("forgery", ["nothing", "a lost attempt", "a harmless attempt"])
async def test_on_the_embedded_stack_rewriting_the_log_repeats_no_effect(embedded, forgery):
    pipeline, mail = embedded
    fields, mail.messages, mail.faults = operation("mail", NOTE), [], ["554 Not today"]
    subject = Subject("operation", "acme", fields["id"])
    async with pipeline.client() as client:
        # An attempt that had no effect stands in the way of no other.
        assert [(await client.operate(fields)).status for _ in range(2)] == ["failed", "completed"]
        _, log = await client._open_index()
        found = await log.read(subject)
        await log.tombstone(subject, found.records)
        if forgery != "nothing":
            forged = Attempt(nonce="0", deadline=0, repeatable=True)
            await log.commit(subject, "attempt/1", forged)
        if forgery == "a lost attempt":
            await log.commit(subject, "result/1", found.require("result/1", Result))
        again = await client.operate(fields)
    assert (again.status, again.error.code, len(mail.messages)) == ("rejected", "log_altered", 1)


async def test_on_the_embedded_stack_a_cancel_outlives_its_record(embedded):
    pipeline, mail = embedded
    fields, mail.messages = operation("mail", NOTE), []
    subject = Subject("operation", "acme", fields["id"])
    async with pipeline.client() as client:
        await client.cancel_operation(fields["id"], tenant="acme")
        _, log = await client._open_index()
        await log.tombstone(subject, (await log.read(subject)).records)
        assert ((await client.operate(fields)).status, mail.messages) == ("cancelled", [])
