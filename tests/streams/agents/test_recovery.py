"""Workers that die, freeze, come and go. Each test counts parses and model calls."""

import asyncio
import signal
import threading

import psutil
import pytest

from tests.support.model_server import default_answer
from tests.support.pipeline import EXAMPLES, eventually, request


async def crash(deployment, fault, asked):
    """Run a request through a worker that dies, and then through one that does not."""
    doomed = await asyncio.to_thread(deployment.worker, fault=fault)
    children = psutil.Process(doomed.process.pid).children()
    run = await deployment.produce(asked)
    assert await asyncio.to_thread(doomed.process.wait, 120) == -signal.SIGKILL
    if psutil.LINUX:
        await eventually(lambda: not any(map(_is_alive, children)))
    deployment.worker(wait=False)
    return await deployment.answer(run, seconds=120)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_sigkill_at_any_checkpoint_costs_no_second_parse_or_model_call(deploy):
    async def survive(fault):
        deployment, asked = deploy(), request(model="scripted")
        outcome = await crash(deployment, fault, asked)
        folder = deployment.blobs / "acme/tasks" / asked["id"] / "report"
        assert {f.name for f in folder.iterdir()} == {one.file for one in outcome.artifacts}
        assert await deployment.records("evidence")
        return outcome.status, deployment.parses(asked["id"]), len(deployment.model_server.calls)

    # Side by side, since each mostly waits for the group to notice the death.
    faults = ["die-after:material", "die-after:call/", "die-after:analysis", "die-at-artifact:2"]
    results = await asyncio.gather(*map(survive, faults))
    assert dict(zip(faults, results, strict=True)) == dict.fromkeys(faults, ("completed", 1, 1))


async def test_a_crash_in_a_recording_does_not_redo_its_finished_pieces(deploy):
    deployment = deploy(processes=1)
    deployment.source("meeting.ogg", (EXAMPLES / "meeting.ogg").read_bytes())
    asked = request(mode="ingest", sources=[{"id": "s", "path": "meeting.ogg"}])
    outcome = await crash(deployment, "die-after:read/s/speech", asked)

    pieces = [event["piece"] for event in deployment.events("parsed")]
    assert outcome.status == "completed"
    assert any(piece and piece.startswith("speech") for piece in pieces)
    assert len(pieces) == len(set(pieces))


async def test_a_task_that_outlasts_the_groups_timeouts_runs_once_as_workers_come_and_go(deploy):
    deployment = deploy(partitions=3)
    server, release = deployment.model_server, threading.Event()
    server.script = lambda call: release.wait(120) and None
    deployment.worker()
    runs = [await deployment.produce(request(model="scripted")) for _ in range(6)]
    await eventually(lambda: len(server.calls) == 6)

    outlast = asyncio.create_task(asyncio.sleep(10))
    leaver = await asyncio.to_thread(deployment.worker, "understand")
    await asyncio.to_thread(deployment.worker, "understand")
    assert await asyncio.to_thread(leaver.stop) == 0
    await outlast
    release.set()

    assert {(await deployment.answer(run)).status for run in runs} == {"completed"}
    assert (len(server.calls), len(deployment.events("parsed"))) == (6, 6)


async def test_a_worker_frozen_past_its_lease_cannot_replace_a_published_result(deploy):
    deployment = deploy()
    server, release = deployment.model_server, threading.Event()

    def script(call):
        if call.number == 1:
            release.wait(120)
            return default_answer(call) | {"summary": "A stale answer."}
        return None

    server.script = script
    frozen = deployment.worker()
    run = await deployment.produce(asked := request(model="scripted"))
    await eventually(lambda: server.calls)
    frozen.freeze()
    release.set()

    successor = deployment.worker()
    first = await deployment.answer(run)
    assert first.analysis.summary == "A scripted summary."

    frozen.thaw()

    async def wrote_its_answer():
        records = (await deployment.checkpoints(asked["id"])).records
        return sum(key.startswith("call/") for key in records) == 2

    await eventually(wrote_its_answer)
    successor.stop()
    assert await deployment.answer(await deployment.produce(asked)) == first
    assert len({record.value for record in await deployment.records("analyses")}) == 1
    assert len(server.calls) == 2


@pytest.mark.parametrize(("fault", "code"), [("crash", "process_died"), ("hang", "timed_out")])
async def test_a_file_that_kills_its_parser_fails_alone_after_three_tries(deploy, fault, code):
    deployment = deploy(parse_timeout=4 if fault == "hang" else 60)
    worker = deployment.worker(fault=f"parser:{fault}")
    poison = request(sources=[{"id": "s", "text": "POISON"}])
    runs = [await deployment.produce(one) for one in (poison, request())]

    good = await deployment.answer(runs[1])
    bad = await deployment.answer(runs[0])
    assert (good.status, bad.status, bad.error.code) == ("completed", "failed", code)
    assert good.created_at < bad.created_at
    assert len(worker.events("try failed", task=poison["id"])) == 3
