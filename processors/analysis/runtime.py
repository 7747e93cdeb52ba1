"""What an analyst borrows from whoever runs it."""

from collections.abc import Awaitable, Callable
from typing import ParamSpec, Protocol, TypeVar

from ...schemas.config import Endpoint
from ...schemas.evidence import Document, Picture

P = ParamSpec("P")
T = TypeVar("T")


class AnalysisRuntime(Protocol):
    async def call(
        self, name: str, endpoint: Endpoint, send: Callable[[], Awaitable[bytes]]
    ) -> bytes:
        """Run `send` under the endpoint's concurrency limit, and keep its result under `name`.

        A name that has a result gets it back with no call. An `Outage` is waited out, and a
        `RetryableError` is tried three times.
        """
        ...

    async def keep(self, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """What `make` gives, kept under `name`. A resumed task gets it back without the work."""
        ...

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a module-level function in another process, so that the event loop stays free."""
        ...

    async def pixels(self, document: Document, picture: Picture) -> bytes:
        """A picture's bytes, checked against its SHA-256."""
        ...

    async def original(self, document: Document) -> bytes:
        """A source's own bytes, checked against its SHA-256."""
        ...
