import asyncio
import threading

import pytest

from citestream.streams.runtime.side_loop import SideLoop


class Service:
    def __init__(self):
        self.called, self.cancelled = asyncio.Event(), asyncio.Event()

    async def thread(self):
        return threading.current_thread()

    async def wait(self):
        self.called.set()
        try:
            await asyncio.Future()
        finally:
            self.cancelled.set()


async def test_the_work_runs_aside_and_its_calls_run_here():
    async def work(service):
        return threading.current_thread(), await service.thread()

    aside, here = await SideLoop().run(work, Service())
    assert aside is not threading.current_thread() is here


async def test_a_cancel_stops_the_calls_even_while_the_side_loop_is_busy():
    service, release = Service(), threading.Event()

    async def work(proxy):
        call = asyncio.ensure_future(proxy.wait())
        await asyncio.sleep(0)
        release.wait(60)
        await call

    running = asyncio.create_task(SideLoop().run(work, service))
    await service.called.wait()
    running.cancel()
    await service.cancelled.wait()
    release.set()
    with pytest.raises(asyncio.CancelledError):
        await running
