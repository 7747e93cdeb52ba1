"""Which agent a task goes to next."""

from ...processors.analysis import needs_model
from ...processors.memory.describing import is_described
from ...schemas import steps
from ...schemas.checkpoints import Mark, Ticket
from ...schemas.errors import CitestreamError
from .. import topics
from ..runtime.runner import Interrupted
from ..topics import Topic
from .scoped import forward_to_scope
from .task import Task


async def resume(task: Task) -> None:
    """Send a run to the first stage that the task has not finished."""
    done = task.checkpoints
    if steps.REPORT in done:
        await task.publish_completed()
        return
    if task.is_stopped(done):
        raise Interrupted
    if done.last_end():
        await task.work.commit(steps.RESUMED / task.work.run.id, Mark())
    if steps.ANALYSIS in done:
        await deliver_or_pause(task)
    elif (await task.request()).asks_scope:
        await forward_to_scope(task)
    elif steps.MATERIAL in done:
        # An earlier run may have been stopped between recording the evidence and publishing it.
        await task.forward(topics.SAVE)
    else:
        await task.forward(topics.PARSE)


async def analyst_topic(task: Task) -> Topic[Ticket]:
    request = await task.request()
    types = [one.media_type for one in task.checkpoints[steps.SNAPSHOT].sources]
    try:
        analysts = task.services.settings.analysts(request.model)
    except CitestreamError:  # When stages run apart, only that lane's workers know the models.
        return topics.UNDERSTAND_MODEL
    consults = needs_model(request, types, analysts) or is_described(request, types, analysts)
    return topics.UNDERSTAND_MODEL if consults else topics.UNDERSTAND


async def deliver_or_pause(task: Task) -> None:
    if task.ticket.stop_after:
        await task.end("paused")
    else:
        await task.forward(topics.DELIVER)
