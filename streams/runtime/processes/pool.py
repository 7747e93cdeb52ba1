"""Killable processes. Each has its own pipe, so one that hangs or dies takes only its own call."""

import asyncio
import math
import pickle
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import psutil

from ....schemas.errors import RetryableError
from ..batching import Batcher
from ..slots import Share, Slots, current_share
from .child import run_each

T = TypeVar("T")

_GROWN_BYTES = 2**30
_MEASURE_EVERY = 0.1
#: A call that waits this long for a process shows that the pool sets the pace.
_LONG_WAIT = 0.25
#: A batch of brief calls that takes longer is given up, so that one call holds up no other.
_LONGEST_BATCH = 3.0
#: A call whose answer shows that a process has started.
_NOTHING = pickle.dumps((int, (), {}))


class Pool:
    def __init__(
        self,
        size: int,
        timeout: float,
        setting: str,
        *,
        environment: dict[str, str],
        debug: bool,
        nice: int = 0,
        preload: Sequence[str] = (),
        spare_after: float | None = None,
    ) -> None:
        self._size = size
        self._timeout = timeout
        self._setting = setting
        self._command = [sys.executable, "-P", "-m", f"{__package__}.child", str(nice), *preload]
        self._environment = environment | ({"CITESTREAM_DEBUG": "1"} if debug else {})
        self._stderr = None if debug else DEVNULL
        self._slots = Slots(size, spare=1, spare_after=spare_after)
        self._idle: list[Process] = []
        self._waiting = deque[asyncio.Future[Process]]()
        self._starting = set[asyncio.Task[None]]()
        self._limits = WeakKeyDictionary[Process, float]()
        self._measured = WeakKeyDictionary[Process, float]()
        self._last_long_wait = -math.inf
        self._batchers = WeakValueDictionary[Share, Batcher[Callable[[], Any], Any]]()

    @property
    def is_queueing(self) -> bool:
        return time.monotonic() < self._last_long_wait + 1

    async def warm(self) -> None:
        """Start one process now, so that the first task does not wait for its imports."""
        if not self._idle:
            self._idle.append(await self._spawn())

    async def close(self) -> None:
        for starting in self._starting:
            starting.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
        self._starting.clear()
        while turn := self._next_turn():
            turn.cancel()
        while self._idle:
            process = self._idle.pop()
            _kill(process)
            await process.wait()

    async def run(self, call: Callable[[], T], allowance: float = 0, is_brief: bool = False) -> T:
        """Run a `functools.partial`. `allowance` adds to the time limit; cancelling kills.

        A brief call takes less time than waking a process does, so a share's go together.
        """
        if is_brief:
            together = self._batchers.setdefault(current_share.get(), Batcher(self._run_together))
            # Another call may be to blame, so it is tried alone.
            with suppress(RetryableError):
                return await together(call)
        return await self._run(call, self._timeout + allowance)

    async def _run_together(self, calls: list[Callable[[], T]]) -> list[T | Exception]:
        return await self._run(partial(run_each, calls), _LONGEST_BATCH, start=_LONGEST_BATCH)

    async def _run(self, call: Callable[[], T], timeout: float, start: float = 0) -> T:
        """Waiting for a process is no part of `timeout`, and its first call gets `start` more."""
        assert isinstance(call, partial)
        message = pickle.dumps((call.func, call.args, call.keywords))
        asked = time.monotonic()
        async with self._slots.hold():
            if (now := time.monotonic()) > asked + _LONG_WAIT:
                self._last_long_wait = now
            process = await self._first_free()
            limit = timeout if process in self._measured else timeout + start
            try:
                answer = await self._exchange(process, message, limit)
            except BaseException:
                _kill(process)
                raise
            await self._put_back(process)
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result

    async def _first_free(self) -> Process:
        """On a busy machine, another call often ends long before a new process has started."""
        self._idle = [process for process in self._idle if process.returncode is None]
        if self._idle:
            return self._idle.pop()  # The last one used has its models loaded.
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        if len(self._starting) < len(self._waiting):
            self._starting.add(asyncio.create_task(self._start()))
        try:
            return await turn
        except asyncio.CancelledError:
            if turn in self._waiting:
                self._waiting.remove(turn)
            elif not (turn.cancelled() or turn.exception()):
                self._offer(turn.result())
            raise

    async def _start(self) -> None:
        """There is one of these for each call that waits, so none depends on another's end."""
        process = None
        try:
            process = await self._spawn()
            await self._exchange(process, _NOTHING, self._timeout)
        except BaseException as error:
            if process:
                _kill(process)
            if not isinstance(error, Exception):
                raise
            if turn := self._next_turn():
                turn.set_exception(error)
        else:
            self._offer(process)
        finally:
            self._starting.discard(asyncio.current_task())

    def _next_turn(self) -> asyncio.Future[Process] | None:
        while self._waiting:
            if not (turn := self._waiting.popleft()).cancelled():
                return turn
        return None

    def _offer(self, process: Process) -> None:
        if turn := self._next_turn():
            turn.set_result(process)
            return
        self._idle.insert(len(self._idle) if process in self._measured else 0, process)
        if len(self._idle) > self._size:
            _kill(self._idle.pop(0))

    async def _put_back(self, process: Process) -> None:
        """A process that has grown is replaced: libraries seldom give memory back."""
        if self._has_grown(process):
            _kill(process)
            await process.wait()
        else:
            self._offer(process)

    def _has_grown(self, process: Process) -> bool:
        """Measuring takes as long as a small call does, so it is not done after each."""
        now = time.monotonic()
        if now < self._measured.get(process, 0) + _MEASURE_EVERY:
            return False
        self._measured[process] = now
        try:
            size = psutil.Process(process.pid).memory_info().rss
        except psutil.Error:
            return True
        # One that needs much for its first call, as a large model does, needs it for each.
        return size > self._limits.setdefault(process, max(_GROWN_BYTES, size * 1.5))

    async def _spawn(self) -> Process:
        return await asyncio.create_subprocess_exec(
            *self._command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=self._stderr,
            env=self._environment,
            limit=2**22,
        )

    async def _exchange(self, process: Process, message: bytes, timeout: float) -> bytes:
        assert process.stdin and process.stdout
        try:
            async with asyncio.timeout(timeout):
                process.stdin.write(message)
                size = int.from_bytes(await process.stdout.readexactly(8))
                return await process.stdout.readexactly(size)
        except TimeoutError:
            raise RetryableError(
                "timed_out",
                f"The work took more than {timeout:.0f} s. If the file is sound, "
                f"raise {self._setting}.",
            ) from None
        except (asyncio.IncompleteReadError, ConnectionError, RuntimeError):
            raise RetryableError(
                "process_died",
                "The process at work on it crashed or ran out of memory. "
                "Save the file again from its own program, or give the worker more memory.",
            ) from None


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
