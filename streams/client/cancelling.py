"""Stopping the work that a caller no longer waits for."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager, suppress

from ...schemas.errors import CitestreamError
from ...schemas.request import Request
from .tasks import Tasks


@asynccontextmanager
async def cancelling(
    client: Tasks, on_cancelled: Callable[[Request], None] = lambda _: None
) -> AsyncGenerator[Callable[[Request, str], None]]:
    """If the user gives up, cancel the last run that was sent, and no one else's."""
    sent: list[tuple[Request, str]] = []
    try:
        yield lambda request, run: sent.append((request, run))
    except asyncio.CancelledError:
        for request, run in sent[-1:]:
            with suppress(TimeoutError, CitestreamError):
                async with asyncio.timeout(5):
                    await client.cancel(request.id, tenant=request.tenant, run=run)
                on_cancelled(request)
        raise
