"""`Client` for scripts and notebooks: the same methods, on an event loop in another thread."""

import asyncio
import functools
import inspect
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from typing import Any, Self, TypeVar

from ..settings import Settings
from .client import Client

T = TypeVar("T")


class BlockingClient:
    """
    with BlockingClient() as client:
        outcome = client.analyze("nda.pdf")
    """

    def __init__(self, settings: Settings | None = None, **options: Any) -> None:
        self._client = Client(settings, **options)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self._wait(self._client.__aenter__())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._wait(self._client.__aexit__())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        finish: Callable[[Any], Any]
        if inspect.isasyncgenfunction(member):
            finish = self._iterate
        elif inspect.iscoroutinefunction(member):
            finish = self._wait
        else:
            return member

        @functools.wraps(member)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            if not self._thread.is_alive():
                raise RuntimeError("Use it in a `with` block: `with BlockingClient() as client:`")
            return finish(member(*args, **kwargs))

        return blocking

    def _wait(self, awaitable: Awaitable[T]) -> T:
        async def run() -> T:
            return await awaitable

        future = asyncio.run_coroutine_threadsafe(run(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def _iterate(self, generator: AsyncGenerator[T]) -> Iterator[T]:
        try:
            while True:
                yield self._wait(anext(generator))
        except StopAsyncIteration:
            return
