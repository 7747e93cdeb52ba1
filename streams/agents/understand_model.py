"""Run an analyst that calls a language model, with a checkpoint for every call."""

from contextlib import nullcontext
from functools import partial

from ...processors.jobs import Packed, analyze, describe_pictures
from ...processors.memory.describing import is_described
from ...schemas import steps
from ...schemas.config import Analysts
from ...schemas.errors import CitestreamError
from .. import topics
from ..runtime.lanes import Pace
from ..runtime.state.leases import Busy
from ..runtime.telemetry import TOKENS
from ..settings import Settings
from ..tasks.analysis_runtime import TaskRuntime
from ..tasks.evidence import task_evidence
from ..tasks.routing import deliver_or_pause
from ..tasks.stages import task_agent
from ..tasks.task import Task


def _pace(settings: Settings) -> Pace:
    named = settings.models.values()
    calls = settings.model_concurrency + sum(model.concurrency for model in named)
    # Room for every model's tasks at work, and for some that queue for one that is down.
    return Pace(2 * calls + 128, max([settings.model_timeout, *(one.timeout for one in named)]))


@task_agent("understand", reads=topics.UNDERSTAND_MODEL, writes=[topics.DELIVER], pace=_pace)
async def understand_model(task: Task) -> None:
    if steps.ANALYSIS not in task.checkpoints:
        await task.work.blob_step(steps.ANALYSIS, lambda: _in_turn(task))
    await deliver_or_pause(task)


async def _in_turn(task: Task) -> bytes:
    services = task.services
    analysts = services.settings.analysts((await task.request()).model)
    endpoint = analysts.text or analysts.vision
    # Each model has its own queue, so one that is down holds up no other.
    async with services.task_slots(endpoint).hold() if endpoint else nullcontext():
        if services.draining.is_set():
            raise Busy
        async with task_evidence(task) as sources:
            return await _analyze(task, sources, analysts)


async def _analyze(task: Task, sources: list[Packed], analysts: Analysts) -> bytes:
    request, settings = await task.request(), task.services.settings
    if sum(source.size for source in sources) > settings.max_model_bytes:
        raise CitestreamError(
            "limit_exceeded",
            "The sources hold more evidence than a language model is paid to read in one task "
            f"({settings.max_model_bytes:,} bytes as JSON). Split them, name the model "
            "`extractive`, or raise CITESTREAM_MAX_MODEL_BYTES.",
        )
    # No call is paid for on a snapshot that delivery would refuse.
    async with task.services.blobs.files(task.media_refs(sources)):
        pass
    runtime = TaskRuntime(task)
    types = [one.media_type for one in task.checkpoints[steps.SNAPSHOT].sources]
    if is_described(request, types, analysts):
        await task.work.blob_step(
            steps.DESCRIPTIONS, lambda: runtime.host(describe_pictures, sources, analysts)
        )
    analyst = partial(analyze, most_bytes=settings.max_context_bytes)
    analyzed = await runtime.host(analyst, sources, analysts)
    for usage in analyzed.usage:
        TOKENS.labels(usage.model, "prompt").inc(usage.prompt_tokens)
        TOKENS.labels(usage.model, "completion").inc(usage.completion_tokens)
    return analyzed.to_bytes()
