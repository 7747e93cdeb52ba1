import asyncio
import gc
import warnings

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.conn import AIOKafkaConnection
from aiokafka.protocol.metadata import MetadataRequest

from citestream.schemas.errors import Outage
from citestream.streams import topics
from citestream.streams.client import status
from citestream.streams.runtime.kafka.admin import ensure_topics
from citestream.streams.runtime.kafka.client import Kafka
from citestream.streams.runtime.retry import OutageRetry


@pytest.mark.parametrize(
    "read",
    [lambda kafka: kafka.end(topics.CHECKPOINTS, 0), lambda kafka: kafka.consumer(topics.REPLIES)],
    ids=["in a batch's task", "in the caller's task"],
)
def test_closing_leaves_no_consumer_that_was_still_starting(deploy, monkeypatch, read):
    settings, retry, consumers = deploy().settings, OutageRetry(), []

    async def main():
        starting = asyncio.Event()

        async def start_slowly(consumer):
            consumers.append(consumer)
            starting.set()
            await asyncio.Event().wait()

        async def create_topics():
            async with kafka.admin() as admin:
                await ensure_topics(admin, settings)

        monkeypatch.setattr(AIOKafkaConsumer, "start", start_slowly)
        kafka = Kafka(settings, retry)
        await retry(create_topics)
        reading = asyncio.create_task(read(kafka))
        await starting.wait()
        reading.cancel()
        await kafka.close()
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert not asyncio.run(main())
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        consumers.clear()
        gc.collect()
    assert not [warning for warning in said if "AIOKafkaConsumer" in str(warning.message)]


async def test_an_admin_that_is_cancelled_as_it_starts_leaves_no_connection(deploy, monkeypatch):
    kafka, send, used = Kafka(deploy().settings, OutageRetry()), AIOKafkaConnection.send, set()

    async def cancelling(connection, request):
        answer = await send(connection, request)
        if isinstance(request, MetadataRequest):
            used.add(connection)
            asking.cancel()
            await asyncio.sleep(0)
        return answer

    async def ask():
        async with kafka.admin():
            pass

    monkeypatch.setattr(AIOKafkaConnection, "send", cancelling)
    await asyncio.wait([asking := asyncio.create_task(ask())])
    assert asking.cancelled() and used and not any(one.connected() for one in used)


async def test_a_status_that_fails_on_one_lane_leaves_none_measuring(pipeline, monkeypatch):
    measuring = []

    async def fail_the_second(*_):
        measuring.append(asyncio.current_task())
        if len(measuring) == 2:
            raise Outage("kafka_unavailable", "The broker has gone.")
        await asyncio.Future()

    monkeypatch.setattr(status, "check_none_left_open", fail_the_second)
    assert (await status.pipeline_status(pipeline.settings)).problem == "The broker has gone."
    assert all(task.done() for task in measuring)
