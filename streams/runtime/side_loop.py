"""A second event loop, for coroutines that compute too long for the one that sends heartbeats."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from functools import cached_property
from typing import Any, TypeVar, cast

T = TypeVar("T")
S = TypeVar("S")


class SideLoop:
    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="side-loop", daemon=True).start()
        return loop

    async def run(self, work: Callable[[S], Coroutine[Any, Any, T]], service: S) -> T:
        """Run `work` aside. What it asks of `service`, whose methods are async, is done here."""
        proxy = _Proxy(service)
        try:
            return await _run_on(self._loop, work(cast(S, proxy)))
        finally:
            proxy.close()


class _Proxy:
    def __init__(self, service: object) -> None:
        self._service = service
        self._home = asyncio.get_running_loop()
        self._calls: set[asyncio.Task[Any]] = set()
        self._closed = False

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        async def call(*args: Any, **kwargs: Any) -> Any:
            if self._closed or (task := asyncio.current_task()) is None:
                raise asyncio.CancelledError
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
            return await getattr(self._service, method)(*args, **kwargs)

        return lambda *args, **kwargs: _run_on(self._home, call(*args, **kwargs))

    def close(self) -> None:
        """The side loop may be slow to hear of a cancel, and nothing may be written after one."""
        self._closed = True
        for task in self._calls:
            task.cancel()


async def _run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
