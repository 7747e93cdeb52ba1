"""Run the analyst that needs no language model, in another process."""

from functools import partial

from ...processors import jobs
from ...processors.analysis.mode import mode_named
from ...schemas import steps
from .. import topics
from ..runtime.lanes import Pace
from ..tasks.evidence import task_evidence
from ..tasks.routing import analyst_topic, deliver_or_pause
from ..tasks.stages import task_agent
from ..tasks.task import Task, is_brief


@task_agent(
    "understand",
    reads=topics.UNDERSTAND,
    writes=[topics.DELIVER, topics.UNDERSTAND_MODEL],
    pace=lambda settings: Pace(longest_step=settings.slow_timeout),
)
async def understand(task: Task) -> None:
    # The worker that saved it may not have known that our default analyst is a model.
    if await analyst_topic(task) == topics.UNDERSTAND_MODEL:
        return await task.forward(topics.UNDERSTAND_MODEL)

    async def analyze() -> bytes:
        request, settings = await task.request(), task.services.settings
        analysts, most = settings.analysts(request.model), settings.max_context_bytes
        async with task_evidence(task) as sources:
            call = partial(jobs.analyze_locally, request, sources, analysts, most)
            brief = is_brief(request) and mode_named(request.mode).evidence_only
            return await task.services.pools.analysis.run(call, is_brief=brief)

    if steps.ANALYSIS not in task.checkpoints:
        await task.work.blob_step(steps.ANALYSIS, analyze)
    return await deliver_or_pause(task)
