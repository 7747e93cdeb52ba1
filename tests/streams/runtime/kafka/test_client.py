import asyncio
import gc
import warnings

import pytest
from aiokafka import AIOKafkaConsumer

from citestream.streams import topics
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
