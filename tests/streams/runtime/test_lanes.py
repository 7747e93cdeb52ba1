"""The ways that stock Faust loses events, against a real broker."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager

from aiokafka import TopicPartition

from citestream.schemas.errors import Outage
from citestream.streams import topics
from citestream.streams.runtime.kafka.admin import group
from citestream.streams.runtime.lanes import Lane, Pace, agent
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.services import Pools, open_services
from tests.support.pipeline import eventually
from tests.support.services import Kafka

TOPIC = topics.SAVE


@asynccontextmanager
async def serving(deployment, handle, concurrency=8):
    settings = deployment.settings
    async with open_services(settings, OutageRetry(60), Pools.of(settings)) as services:
        declare = agent("save", reads=TOPIC, writes=[], pace=lambda _: Pace(concurrency))
        lane = Lane(declare(handle), services)
        await lane.start()
        try:
            yield services
        finally:
            await lane.stop(grace=0)


async def send(services, values):
    await asyncio.gather(*(services.kafka.send(TOPIC, str(v), "key", v) for v in values))


async def committed(deployment):
    settings = deployment.settings
    async with deployment.client() as client, client._kafka.admin() as admin:
        offsets = await admin.list_consumer_group_offsets(group(settings, TOPIC))
    found = offsets.get(TopicPartition(settings.prefix + TOPIC, 0))
    return found and found.offset


async def test_the_commit_passes_no_record_that_is_running_or_has_raised(deploy):
    deployment, seen = deploy(), Counter()

    async def troubled(_, delivery):
        seen[delivery.value] += 1
        if delivery.value == b"slow":
            await asyncio.Future()
        if delivery.value == b"raises" and seen[b"raises"] == 1:
            raise RuntimeError

    async with serving(deployment, troubled) as services:
        for value in (b"a", None, b"raises", b"slow", b"b", b"c"):
            await send(services, [value])
        await eventually(lambda: seen[b"raises"] == 2 and seen[b"c"])
    assert await committed(deployment) == 3

    again = []

    async def note(_, delivery):
        again.append(delivery.value)

    async with serving(deployment, note):
        await eventually(lambda: len(again) == 3)
    assert (again, await committed(deployment)) == ([b"slow", b"b", b"c"], 6)


async def test_no_record_is_lost_to_back_pressure_or_rebalances(deploy):
    deployment, seen = deploy(partitions=3), set()
    values = {str(n).encode() for n in range(4000)}
    go = asyncio.Event()

    async def handle(_, delivery):
        await go.wait()
        await asyncio.sleep(0.002)
        seen.add(delivery.value)

    async with serving(deployment, handle, concurrency=2) as services:
        await send(services, values)
        async with serving(deployment, handle, concurrency=2):
            go.set()
            await eventually(lambda: len(seen) > 500)
        await eventually(lambda: seen == values)


async def test_a_lane_whose_join_is_refused_says_why_and_joins_once_it_may(deploy, tmp_path):
    with Kafka(tmp_path / "kafka", {"group.min.session.timeout.ms": 30_000}) as kafka:
        worker = deploy(kafka=kafka.address).worker("save", wait=False)
        await eventually(lambda: "InvalidSessionTimeout" in str(worker.events("waiting")))
        kafka.config["group.min.session.timeout.ms"] = 6000
        kafka.restart()
        await eventually(lambda: worker.events("ready"))


async def test_one_lanes_outage_does_not_excuse_another_that_is_stuck(deploy):
    settings = deploy(stuck_after_seconds=0.2).settings

    async def refused():
        raise Outage("model_unavailable", "Too many requests.", retry_after=600)

    async with open_services(settings, OutageRetry(), Pools.of(settings)) as services:
        handlers = {
            topics.UNDERSTAND_MODEL: lambda *_: services.retry(refused),
            topics.SAVE: lambda *_: asyncio.Future(),
        }
        waiting, hung = lanes = [
            Lane(agent("any", reads=topic, writes=[])(handle), services)
            for topic, handle in handlers.items()
        ]
        for lane in lanes:
            await lane.start()
            await services.kafka.send(lane.agent.reads, "owner", None, b"work")
        await eventually(lambda: "model_unavailable" in services.retry.waits.reasons)
        await eventually(lambda: hung.stuck)
        assert not waiting.stuck
        await asyncio.gather(*(lane.stop(grace=0) for lane in lanes))


async def test_a_backlog_holds_up_no_other_tenant_and_no_more_urgent_record(deploy):
    """The backlog is longer than a lane keeps in memory, and is all handled in the end."""
    deployment, seen, go = deploy(partitions=2), [], asyncio.Event()
    bulk = [{"tenant": "acme", "priority": "bulk", "n": n} for n in range(2500)]
    later = [{"tenant": "globex", "priority": "bulk"}, {"tenant": "acme"}]

    async def handle(_, delivery):
        if "n" in (record := json.loads(delivery.value)):
            await go.wait()
        seen.append(record)

    async with serving(deployment, handle, concurrency=2) as services:
        for records in (bulk, later):
            await send(services, [json.dumps(record).encode() for record in records])
        await eventually(lambda: len(seen) == 2)
        assert sorted(seen, key=len) == later[::-1]
        go.set()
        await eventually(lambda: len(seen) == 2502)
    assert sorted(record["n"] for record in seen[2:]) == list(range(2500))
