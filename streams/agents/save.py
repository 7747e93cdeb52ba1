"""Record the evidence, publish it, and remember it if the task has a scope."""

from ...processors.concurrency import gather_or_cancel
from ...schemas import steps
from ...schemas.checkpoints import Material
from .. import topics
from ..recall.ingest import remember_evidence
from ..runtime.lanes import Pace
from ..runtime.runner import Interrupted
from ..tasks.evidence import check_taken, publish_evidence, task_evidence
from ..tasks.routing import analyst_topic
from ..tasks.stages import task_agent
from ..tasks.task import Task


@task_agent(
    "save",
    reads=topics.SAVE,
    writes=[
        topics.UNDERSTAND,
        topics.UNDERSTAND_MODEL,
        topics.EVIDENCE,
        topics.MEDIA,
        topics.OBSERVATIONS,
    ],
    pace=lambda settings: Pace(longest_step=settings.parse_timeout),
)
async def save(task: Task) -> None:
    async def parsed() -> Material:
        assert task.ticket.material
        return task.ticket.material

    await task.work.step(steps.MATERIAL, parsed)
    # An eraser that came before this checkpoint does not know what would be published.
    if task.work.is_forgotten:
        raise Interrupted

    async with task_evidence(task) as sources:
        size = sum(source.size for source in sources)
        check_taken(await task.request(), size, task.services.settings)
        pairs = zip(sources, task.checkpoints[steps.SNAPSHOT].sources, strict=True)
        await gather_or_cancel(publish_evidence(task, *pair) for pair in pairs)
        await remember_evidence(task, sources)

    if task.ticket.stop_after == "material":
        return await task.end("paused")
    return await task.forward(await analyst_topic(task))
