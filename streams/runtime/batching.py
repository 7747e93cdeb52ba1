"""Doing many records' small calls in one round trip.

A call costs far more than its bytes do, in waking a broker, a thread or a disk. So records that
start among many others wait for a common beat, go on from it side by side, and share each call.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

from .slots import Share, count_down

Q = TypeVar("Q")
A = TypeVar("A")

#: A share with fewer records at work than this never waits for a beat.
_CROWD = 8
_PAUSE_PER_RECORD = 0.0003
_LONGEST_PAUSE = 0.04
#: How long a question that needs no answer waits for another to share a round trip with.
_LINGER = 0.02


class Beat:
    def __init__(self) -> None:
        self._at_work = Counter[Share]()
        self._next: asyncio.Event | None = None

    @contextmanager
    def joined(self, share: Share, is_queueing: bool = False) -> Generator[None]:
        """Held for as long as a record is at work. While work queues anyway, a pause is free."""
        self._at_work[share] += 1
        if (count := self._at_work[share]) >= _CROWD:
            pause = min(count * _PAUSE_PER_RECORD, _LONGEST_PAUSE)
            _joined.set((self, _LONGEST_PAUSE if is_queueing else pause))
        try:
            yield
        finally:
            count_down(self._at_work, share)

    async def wait(self, pause: float) -> None:
        if self._next is None or self._next.is_set():
            self._next = asyncio.Event()
            asyncio.get_running_loop().call_later(pause, self._next.set)
        await self._next.wait()


_joined: ContextVar[tuple[Beat, float] | None] = ContextVar("joined", default=None)


async def on_the_beat() -> None:
    if joined := _joined.get():
        await joined[0].wait(joined[1])


def each(calls: list[Callable[[], A]]) -> list[A | Exception]:
    """Make a batch of calls, so that one's failure is not another's."""
    results: list[A | Exception] = []
    for call in calls:
        try:
            results.append(call())
        except Exception as error:
            results.append(error)
    return results


class Batcher(Generic[Q, A]):
    """Questions that arrive during a round trip share the next one, so none waits on a timer."""

    def __init__(self, ask: Callable[[list[Q]], Awaitable[Sequence[A | Exception]]]) -> None:
        self._ask = ask
        self._waiting: list[tuple[Q, asyncio.Future[A]]] = []
        self._sender: asyncio.Task[None] | None = None
        self._lingering: asyncio.TimerHandle | None = None

    def __call__(self, question: Q) -> asyncio.Future[A]:
        answer = self._add(question)
        self._start()
        return answer

    def post(self, question: Q) -> None:
        """Ask before any later question, and ignore the answer."""
        self._add(question).add_done_callback(lambda answer: answer.exception())
        if self._lingering is None:
            self._lingering = asyncio.get_running_loop().call_later(_LINGER, self._start)

    async def finish(self, seconds: float) -> None:
        """Give the questions that nobody waits for time to go out."""
        await asyncio.wait([self._start()], timeout=seconds)

    def _add(self, question: Q) -> asyncio.Future[A]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((question, answer))
        return answer

    def _start(self) -> asyncio.Task[None]:
        if self._lingering:
            self._lingering.cancel()
            self._lingering = None
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())
        return self._sender

    async def _send(self) -> None:
        while batch := [pair for pair in self._waiting if not pair[1].done()]:
            self._waiting = []
            try:
                results = await self._ask([question for question, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.done():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)
