import json

from tests.support.pipeline import eventually, request


async def test_a_transaction_left_open_is_reported_and_nothing_behind_it_is_lost(deploy):
    pipeline = deploy(stuck_after_seconds=1)
    worker, inside = pipeline.worker(), request()
    async with pipeline.producer(transactional_id=inside["id"]) as producer:
        await producer.begin_transaction()
        topic = pipeline.settings.prefix + "requests"
        await producer.send_and_wait(topic, json.dumps(inside).encode())
        behind = await pipeline.produce(request())

        await eventually(lambda: worker.events("waiting", code="transaction_open"))
        async with pipeline.client() as client:
            status = await client.status()
        assert not status.ready
        assert f"open at offset 0 of {topic}, partition 0" in status.problem
        await producer.abort_transaction()

    assert (await pipeline.answer(behind)).status == "completed"
