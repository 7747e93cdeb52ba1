"""What an analyst borrows from the worker: checkpointed calls, processes and blobs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import ParamSpec, TypeVar

from ...processors.analysis.runtime import AnalysisRuntime
from ...processors.jobs import Packed
from ...schemas import steps
from ...schemas.config import Analysts, Endpoint
from ...schemas.evidence import Document, Picture
from ...schemas.request import Request
from ..runtime.blobs.layout import original_ref, source_folder
from .task import Task

P = ParamSpec("P")
T = TypeVar("T")

Analyst = Callable[[Request, list[Packed], Analysts, AnalysisRuntime], Awaitable[T]]

_INLINE_BYTES = 2**20


@dataclass(frozen=True)
class TaskRuntime:
    """The analyst's `AnalysisRuntime`, on the runner."""

    task: Task

    async def host(self, analyst: Analyst[T], sources: list[Packed], analysts: Analysts) -> T:
        """Run an analyst in this process, and off its event loop if there is much evidence."""
        request = await self.task.request()

        async def run(runtime: AnalysisRuntime) -> T:
            return await analyst(request, sources, analysts, runtime)

        if sum(source.size for source in sources) < _INLINE_BYTES:
            return await run(self)
        return await self.task.services.side_loop.run(run, self)

    async def call(
        self, name: str, endpoint: Endpoint, send: Callable[[], Awaitable[bytes]]
    ) -> bytes:
        work = self.task.work

        async def in_turn() -> bytes:
            async with work.services.model_slots(endpoint).hold():
                return await send()

        work.total += 1
        answer = await work.blob_step(steps.CALL / name, in_turn)
        work.done += 1
        return answer

    async def keep(self, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        return await self.task.work.blob_step(steps.CHECK / name, make)

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(work, *args, **kwargs)
        return await self.task.services.pools.analysis.run(call)

    async def pixels(self, document: Document, picture: Picture) -> bytes:
        folder = source_folder(self.task.ticket.tenant, document.sha256)
        return await self.task.services.blobs.get(f"{folder}/{picture.sha256}")

    async def original(self, document: Document) -> bytes:
        ref = original_ref(self.task.ticket.tenant, document.sha256)
        return await self.task.services.blobs.get(ref)
