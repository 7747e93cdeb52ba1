"""The check of meaning, in a worker."""

import asyncio
import signal

from tests.support.analysis import stating
from tests.support.pipeline import request


async def test_a_crash_after_the_check_repeats_no_check_and_no_call(deploy):
    deployment = deploy()
    server, said = deployment.model_server, "Opening sealed parcels is forbidden to the Carrier."
    server.script = stating(said)
    sources = [{"id": "s", "text": "The Carrier shall not open sealed parcels."}]
    asked = request(model="scripted", sources=sources)
    doomed = await asyncio.to_thread(deployment.worker, fault="die-after:check/")
    run = await deployment.produce(asked)
    assert await asyncio.to_thread(doomed.process.wait, 120) == -signal.SIGKILL

    # This worker would die too, were it to commit the check again.
    deployment.worker(fault="die-after:check/", wait=False)
    [found] = (await deployment.answer(run, seconds=120)).analysis.findings
    assert (found.statement, found.support, len(server.calls)) == (said, "confirmed", 1)
