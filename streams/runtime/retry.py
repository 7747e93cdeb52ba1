"""Waiting out an outage: say why, back off, and count no try."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self, TypeVar

from ...schemas.errors import Outage

T = TypeVar("T")

_LONGEST_PAUSE = 2.0
_REMINDER = 10.0


class Waits:
    """The outages that some work is waiting for now."""

    def __init__(self) -> None:
        self._noted: dict[str, tuple[str, float]] = {}

    def note(self, outage: Outage, until: float) -> None:
        self._noted[outage.code] = outage.message, until

    def clear(self) -> None:
        self._noted.clear()

    @property
    def reasons(self) -> dict[str, str]:
        """Each outage's message, by its code."""
        now = time.monotonic()
        return {code: text for code, (text, until) in list(self._noted.items()) if until > now}

    @contextmanager
    def listening(self) -> Generator[Self]:
        """Hear of the outages that the body meets, and of no one else's."""
        token = _listeners.set((*_listeners.get(), self))
        try:
            yield self
        finally:
            _listeners.reset(token)


_listeners: ContextVar[tuple[Waits, ...]] = ContextVar("listeners", default=())


class OutageRetry:
    """A worker waits for as long as it takes. A client, with a person behind it, has a `limit`."""

    def __init__(
        self, limit: float | None = None, say: Callable[[Outage], None] | None = None
    ) -> None:
        self._limit = limit
        self._say = say
        self._said: dict[str, float] = {}
        self.waits = Waits()
        """Of all callers, so it is for the operator and never for a tenant."""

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
        for waits in (self.waits, *_listeners.get()):
            waits.note(outage, now + lasting + _LONGEST_PAUSE)
        if self._say and now >= self._said.get(outage.code, now - _REMINDER) + _REMINDER:
            self._said[outage.code] = now
            self._say(outage)
