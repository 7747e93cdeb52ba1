"""Running work side by side."""

import asyncio
import math
import os
import sys
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def cores() -> int:
    """Those that this process may use, which in a container may be far fewer than the machine's."""
    if sys.platform != "linux":
        return os.cpu_count() or 2
    count = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # No container, or one whose quota is `max`.
        quota, period = map(int, CPU_QUOTA.read_text().split())
        return min(count, math.ceil(quota / period))
    return count


async def gather_or_cancel(calls: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first to fail stops the others, and its error is raised as itself."""
    waiting = list(calls)
    if len(waiting) == 1:
        return [await waiting[0]]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call) for call in waiting]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def uninterrupted(call: Coroutine[Any, Any, T]) -> T:
    """A thread cannot be stopped, so a caller who is cancelled first waits for the call to end."""
    running = asyncio.create_task(call)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        with suppress(Exception):
            await running
        raise
