"""Waiting out an outage: say why, back off, and count no try."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...schemas.errors import Outage

T = TypeVar("T")

_LONGEST_PAUSE = 2.0
_REMINDER = 10.0


class OutageRetry:
    """A worker waits for as long as it takes. A client, with a person behind it, has a `limit`."""

    def __init__(
        self, limit: float | None = None, say: Callable[[Outage], None] | None = None
    ) -> None:
        self._limit = limit
        self._say = say
        self._said: dict[str, float] = {}
        self._current: dict[str, tuple[str, float]] = {}

    async def __call__(self, attempt: Callable[[], Awaitable[T]]) -> T:
        began, pause = time.monotonic(), 0.05
        while True:
            try:
                return await attempt()
            except Outage as outage:
                if self._limit is not None and time.monotonic() - began > self._limit:
                    raise
                pause = min(pause * 2, _LONGEST_PAUSE)
                wait = max(outage.retry_after or 0, pause * random.uniform(0.5, 1))
                self.note(outage, wait)
            await asyncio.sleep(wait)

    def note(self, outage: Outage, lasting: float = _LONGEST_PAUSE) -> None:
        now = time.monotonic()
        self._current[outage.code] = (outage.message, now + lasting + _LONGEST_PAUSE)
        if self._say and now >= self._said.get(outage.code, now - _REMINDER) + _REMINDER:
            self._said[outage.code] = now
            self._say(outage)

    def clear(self) -> None:
        self._current.clear()

    @property
    def waiting_for(self) -> list[str]:
        now = time.monotonic()
        return [message for message, until in list(self._current.values()) if until > now]
