"""Workers of different versions side by side, and logs that were restored."""

import json

from citestream.streams import Selection, topics
from tests.support.pipeline import eventually, request


async def test_a_ticket_that_cannot_be_read_fails_its_task_which_can_then_be_resumed(deploy):
    deployment, asked = deploy(), request()
    first = deployment.worker("restore")
    run = await deployment.produce(asked)
    [record] = await eventually(lambda: deployment.records("lane.parse"))
    first.stop()

    # The same ticket from a later version, handed to the stage after.
    ticket = json.dumps(json.loads(record.value) | {"schemaVersion": 2}).encode()
    headers = {name: value.decode() for name, value in record.headers}
    async with deployment.client() as client:
        owner = record.key.decode()
        await client._kafka.send(topics.SAVE, owner, owner, ticket, **headers)
        deployment.worker("save")
        assert (await deployment.answer(run)).error.code == "invalid_ticket"
        assert len(await deployment.records("dead-letters")) == 1
        assert [task.status for task in await client.select(Selection())] == ["failed"]

        deployment.worker("restore,parse,understand,deliver")
        assert (await client.run(asked)).status == "completed"


async def test_runs_and_cancels_whose_offsets_were_used_before_a_restore_count_as_new(deploy):
    before, asked = deploy(), request()
    worker = before.worker()
    async with before.client() as client:
        paused = await client.run(asked | {"stopAfter": "material"})
        await client.cancel(asked["id"], tenant="acme")
    worker.stop()

    after = deploy(blobs=str(before.blobs))
    log = [
        (record.key.decode(), record.value.decode()) for record in await before.records("memory")
    ]
    await after.restore({"memory": log})
    cancel = {"type": "cancel", "tenant": "acme", "taskId": asked["id"]}
    run = await after.produce(asked)
    await after.produce(cancel, "commands")
    after.worker("restore")
    await eventually(lambda: after.records("replies"))
    after.worker("parse,save,understand,deliver")
    assert (run, (await after.answer(run)).status) == (paused.run, "cancelled")
    assert (await after.answer(await after.produce(asked))).status == "completed"
    assert after.parses(asked["id"]) == 0
