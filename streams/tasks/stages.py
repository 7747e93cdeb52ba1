"""What every stage of a task does around its own work."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from pydantic import ValidationError

from ...schemas import steps
from ...schemas.checkpoints import Ticket
from ...schemas.errors import CitestreamError, explain
from ...schemas.request import Request
from ..runtime.deliveries import Delivery, dead_letter
from ..runtime.lanes import Agent, Pace, agent, usual_pace
from ..runtime.lifecycle import carry_through
from ..runtime.runner import Interrupted, claim
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..settings import Settings
from ..topics import AnyTopic, Topic
from .task import Task

Body = Callable[[Task], Awaitable[None]]


def task_agent(
    stage: str,
    *,
    reads: Topic[Ticket],
    writes: Sequence[AnyTopic],
    pace: Callable[[Settings], Pace] = usual_pace,
) -> Callable[[Body], Agent]:
    """Declare a function on a task as the agent of a topic of tickets."""
    declare = agent(stage, reads=reads, writes=writes, pace=pace)
    return lambda body: declare(partial(handle_ticket, stage, body))


async def run_stage(
    services: Services, ticket: Ticket, stage: str, body: Body, request: Request | None = None
) -> None:
    """Run `body` so that, whatever happens in it, the task is passed on or gets an outcome."""
    async with claim(services, subject_of(ticket), ticket.as_run(), stage, ticket.position) as work:
        task = Task(work, ticket, request)
        await carry_through(task, lambda: work.attempt(stage, lambda: body(task)))


def subject_of(ticket: Ticket) -> Subject:
    return Subject("task", ticket.tenant, ticket.id)


async def handle_ticket(stage: str, body: Body, services: Services, delivery: Delivery) -> None:
    try:
        ticket = Ticket.model_validate_json(delivery.value)
    except ValidationError as invalid:
        return await _fail_unread(stage, services, delivery, explain(invalid))

    async def unless_stopped(task: Task) -> None:
        if task.work.is_forgotten:  # A try may have failed because its checkpoints were erased.
            raise Interrupted
        binding = task.checkpoints.get(steps.INPUT)
        if binding is None or ticket.bound not in (None, binding.at):
            await task.reject_gone()
            return
        async with task.work.unless(task.is_stopped):
            await body(task)

    return await run_stage(services, ticket, stage, unless_stopped)


async def _fail_unread(stage: str, services: Services, delivery: Delivery, fault: str) -> None:
    """Keep the record as a dead letter, and give the task that its key names an outcome."""
    error = CitestreamError(
        "invalid_ticket",
        f"A worker could not read what the stage before it handed on ({fault}). "
        "Bring all workers to one version, and send the request again.",
    )
    await dead_letter(services, delivery, stage, error)
    tenant, _, name = (delivery.key or b"").decode(errors="replace").partition("/")
    found = await services.log.read(Subject("task", tenant, name))
    if (binding := found.get(steps.INPUT)) is None:
        return
    run, at = delivery.headers.get("run"), delivery.headers.get("at", b"")
    ticket = Ticket(tenant=tenant, id=name, run=binding.run, at=binding.at)
    if run and at.isdigit():
        ticket = ticket.model_copy(update={"run": run.decode(errors="replace"), "at": int(at)})

    async def fail(task: Task) -> None:
        if steps.REPORT not in task.checkpoints:
            raise error
        await task.publish_completed()

    await run_stage(services, ticket, stage, fail)
