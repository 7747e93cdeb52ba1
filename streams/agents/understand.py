"""understand: load the context and run the analyst, checkpointing each model call."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import ParamSpec, TypeVar

from ...processors import jobs
from ...processors.analysis import analyze, needs_model
from ...processors.memory.describing import describe, is_described
from ...schemas.checkpoints import Snapshot
from ...schemas.config import Analysts, Endpoint
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document, Picture
from ..runtime.blobs.store import original_ref, source_folder
from ..runtime.state.leases import Busy
from ..runtime.telemetry import TOKENS
from ..tasks.task import Task, stage

P = ParamSpec("P")
T = TypeVar("T")


async def lane_for(task: Task) -> str:
    request = await task.request()
    types = [one.media_type for one in task.checkpoints.require("snapshot", Snapshot).sources]
    try:
        analysts = task.services.settings.analysts(request.model)
    except CitestreamError:  # When stages run apart, only that lane's workers know the models.
        return "understand-model"
    consults = needs_model(request, types, analysts) or is_described(request, types, analysts)
    return "understand-model" if consults else "understand"


@stage("understand")
async def understand(task: Task) -> None:
    if await lane_for(task) == "understand-model":
        return await task.forward("understand-model")

    async def locally() -> bytes:
        request = await task.request()
        analysts = task.services.settings.analysts(request.model)
        call = partial(jobs.analyze_locally, request, await task.sources(task.context), analysts)
        return await task.services.pools.analysis.run(call, task.ticket.replay)

    return await _conclude(task, locally)


@stage("understand")
async def understand_with_model(task: Task) -> None:
    async def in_turn() -> bytes:
        services = task.services
        analysts = services.settings.analysts((await task.request()).model)
        endpoint = analysts.text or analysts.vision
        # Each model has its own queue, so one that is down holds up no other.
        turn = services.task_slots(endpoint).hold(task.ticket.replay) if endpoint else nullcontext()
        async with turn:
            if services.draining.is_set():
                raise Busy
            return await _consult(task, analysts)

    await _conclude(task, in_turn)


async def _consult(task: Task, analysts: Analysts) -> bytes:
    request, sources = await task.request(), await task.sources(task.context)
    # Unlike all other evidence, this is held by the worker itself, which must not run out.
    if sum(len(one.decoded) for one in sources) > task.services.settings.max_context_bytes:
        raise CitestreamError(
            "limit_exceeded",
            "The sources hold more evidence than is put to a model in one task. "
            "Split them, or raise CITESTREAM_MAX_CONTEXT_BYTES.",
        )
    # No call is paid for on a snapshot that delivery would refuse.
    async with task.services.blobs.files(task.media_refs(sources)):
        documents = [source.unpack() for source in sources]
    if is_described(request, [document.media_type for document in documents], analysts):
        look = partial(describe, request, documents, analysts, TaskRuntime(task))
        await task.work.blob_step("descriptions", look)
    analyzed = await analyze(request, documents, analysts, TaskRuntime(task))
    for usage in analyzed.usage:
        TOKENS.labels(usage.model, "prompt").inc(usage.prompt_tokens)
        TOKENS.labels(usage.model, "completion").inc(usage.completion_tokens)
    return analyzed.to_bytes()


async def _conclude(task: Task, analyst: Callable[[], Awaitable[bytes]]) -> None:
    if "analysis" not in task.checkpoints:
        await task.work.blob_step("analysis", analyst)
    if task.ticket.stop_after:
        return await task.end("paused")
    return await task.forward("deliver")


@dataclass(frozen=True)
class TaskRuntime:
    """The analyst's `AnalysisRuntime`, on the runner."""

    task: Task

    async def call(
        self, name: str, endpoint: Endpoint, send: Callable[[], Awaitable[bytes]]
    ) -> bytes:
        work = self.task.work

        async def in_turn() -> bytes:
            async with work.services.model_slots(endpoint).hold(self.task.ticket.replay):
                return await send()

        work.total += 1
        answer = await work.blob_step(f"call/{name}", in_turn)
        work.done += 1
        return answer

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(work, *args, **kwargs)
        return await self.task.services.pools.analysis.run(call, self.task.ticket.replay)

    async def pixels(self, document: Document, picture: Picture) -> bytes:
        folder = source_folder(self.task.ticket.tenant, document.sha256)
        return await self.task.services.blobs.get(f"{folder}/{picture.sha256}")

    async def original(self, document: Document) -> bytes:
        ref = original_ref(self.task.ticket.tenant, document.sha256)
        return await self.task.services.blobs.get(ref)
