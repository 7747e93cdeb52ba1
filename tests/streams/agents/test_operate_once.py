"""Each effect happens once: through SIGKILL, a replayed topic, and other users of the broker."""

import asyncio
import json
import threading
from contextlib import nullcontext

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from citestream.processors.operations.toolbox import load_tools
from citestream.schemas.attempts import Kept
from citestream.schemas.operations import Call, Operation, Plan
from citestream.streams.agents.attempts import Action, Folder
from citestream.streams.client.operations import signed
from citestream.streams.runtime.kafka import connection
from citestream.streams.runtime.log import Subject
from citestream.streams.runtime.patience import Patience
from citestream.streams.runtime.runner import Work
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.topics import group
from tests.support.operations import TEAM, MailServer, Site, Tickets, operation, receipts
from tests.support.pipeline import eventually

NOTE = {"to": TEAM, "subject": "Pilot", "body": "It runs in Sheffield."}
QUICK = {"timeout": 8, "settle": 0.1}


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


async def start(pipeline, fault=None):
    return await asyncio.to_thread(pipeline.worker, "operate", fault)


async def test_sigkill_at_any_point_repeats_no_effect(deploy, mail, tmp_path):
    async def killed_at(fault):
        pipeline, fields = (
            deploy(tools={"acme": {"mail": mail.table(**QUICK)}}),
            operation("mail", NOTE),
        )
        worker = await start(pipeline, fault)
        await pipeline.produce(fields, "operations")
        await eventually(lambda: worker.process.poll() == -9)
        await start(pipeline)
        [receipt] = await receipts(pipeline, fields["id"])
        sent = [one for one in mail.messages if receipt.key in one["Message-ID"]]
        return receipt.status, receipt.attempts, receipt.confirmed_by, len(sent)

    async def killed_awaiting_replies():
        release = threading.Event()
        with Tickets(tmp_path / "tickets.db") as tickets, Site() as site:
            tickets.faults = [lambda apply: apply() and release.wait() and None]
            site.routes["/"] = lambda _: release.wait() and None
            hook = {"kind": "http", "origin": site.origin, "method": "POST", **QUICK}
            pipeline = deploy(tools={"acme": {"ticket": tickets.table(**QUICK), "hook": hook}})
            both = operation("ticket", {"record": "T-42", "status": "closed"}), operation("hook")
            worker = await start(pipeline)
            for fields in both:
                await pipeline.produce(fields, "operations")
            await eventually(lambda: tickets.patches and site.seen)
            worker.kill()
            release.set()
            await start(pipeline)
            [update], [post] = [await receipts(pipeline, fields["id"]) for fields in both]
            return (update.confirmed_by, len(tickets.patches)), (post.status, len(site.seen))

    expected = {
        "die-after:plan": ("completed", 1, "tool", 1),
        "die-after:attempt/1": ("completed", 2, "tool", 1),
        "die-before:result/1": ("completed", 1, "lookup", 1),
        "die-after:result/1": ("completed", 1, "tool", 1),
    }
    *found, awaiting = await asyncio.gather(*map(killed_at, expected), killed_awaiting_replies())
    assert dict(zip(expected, found, strict=True)) == expected
    assert awaiting == (("lookup", 1), ("unknown", 1))


async def test_of_two_workers_that_both_think_they_hold_the_lease_one_sends(deploy, mail):
    settings = deploy().settings
    tools = load_tools({"acme": {"mail": mail.table(timeout=3, settle=0)}})["acme"]
    asked = Operation.model_validate(operation("mail", NOTE))
    subject = Subject("operation", "acme", asked.id)
    async with open_services(settings, Patience(), Pools.of(settings)) as services:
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


async def test_on_the_embedded_stack_a_proof_fits_one_record_only(deploy, mail, tmp_path):
    home = tmp_path / "home"
    pipeline = deploy(tools={"acme": {"mail": mail.table()}}, embedded=True, home=home)
    await start(pipeline)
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
