"""Taking turns: one eraser for a subject, and a bounded number of subjects at once."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from ...processors.concurrency import gather_or_cancel
from ..runtime.runner import CHORE, Work, claim, on_progress
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.state.leases import Busy

A = TypeVar("A")
T = TypeVar("T")

#: Held throughout an expiry, so that no other frees an id that it has chosen.
EXPIRY = Subject("expiry", "-", "all")

_AT_ONCE = 32


@asynccontextmanager
async def alone(services: Services, subject: Subject) -> AsyncGenerator[Work]:
    async with AsyncExitStack() as exits:
        while True:
            try:
                work = await exits.enter_async_context(claim(services, subject, CHORE, "erase"))
                break
            except Busy:
                on_progress.get()()
                await asyncio.sleep(0.02)
        yield work


async def is_expiring(services: Services) -> bool:
    return await services.leases.any_held([f"{EXPIRY}/erase"])


async def for_each(items: Iterable[A], work: Callable[[A], Awaitable[T]]) -> list[T]:
    """Side by side, so that they share round trips to Kafka and Redis."""
    waiting, results = enumerate(items), dict[int, T]()

    async def take_turns() -> None:
        for number, item in waiting:
            results[number] = await work(item)
            on_progress.get()()

    await gather_or_cancel(take_turns() for _ in range(_AT_ONCE))
    return [results[number] for number in range(len(results))]
