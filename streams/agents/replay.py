"""Run a past task again, from the log and the blob store alone.

A replay keeps its place in this lane until it has its outcome, so the lane's small concurrency
bounds how many replayed tasks can stand before a live request anywhere in the pipeline.
"""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Self

from pydantic import JsonValue, TypeAdapter, ValidationError

from ...processors.analysis.mode import check_request
from ...schemas import steps
from ...schemas.checkpoints import Mark, Ticket
from ...schemas.commands import Replay
from ...schemas.errors import CitestreamError, explain
from ...schemas.outcome import Outcome
from ...schemas.request import Request
from .. import topics
from ..retention.erase import erase
from ..runtime.deliveries import Delivery
from ..runtime.kafka.client import Kafka
from ..runtime.lanes import Pace, agent
from ..runtime.replies import answer
from ..runtime.runner import Interrupted, claim, on_progress
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from ..tasks.admission import bind
from ..tasks.outcomes import publish
from ..tasks.routing import resume
from ..tasks.stages import run_stage, subject_of
from ..tasks.task import Task

_REPLAY = TypeAdapter(Replay)
_LONGEST_PAUSE = 0.25


@agent(
    "restore",
    reads=topics.REPLAYS,
    writes=[
        topics.PARSE,
        topics.SAVE,
        topics.DELIVER,
        topics.MEMORY_COMMANDS,
        topics.ANALYSES,
        topics.REPLIES,
    ],
    # A replay only waits for other lanes, which may be this worker's own and stopping too.
    pace=lambda settings: Pace(settings.replay_concurrency, spare=0, drains=False),
)
async def replay(services: Services, delivery: Delivery) -> None:
    await answer(services, delivery, _REPLAY, partial(_replay, services, delivery))


async def _replay(services: Services, delivery: Delivery, order: Replay) -> JsonValue:
    subject = Subject("task", order.tenant, order.task_id)
    original = await services.log.read(subject)
    await _require(services, subject, original, delivery.at)
    task_id = f"{order.task_id}.{order.label}" if order.action == "reprocess" else order.task_id
    ticket = Ticket(
        tenant=order.tenant, id=task_id, run=f"r{delivery.run.name}", at=delivery.at, replay=True
    )

    label = await services.log.read(Subject.of_label(order.label))
    if steps.REPLAY not in label:  # So that a cancel can tell a label in use from a typo.
        label = await services.log.commit(Subject.of_label(order.label), steps.REPLAY, Mark())
    if label.cancels(ticket.as_run()):
        # A task that this order started before the cancel has to stop too.
        await _cancel(services, ticket, order)
        status = "cancelled"
    elif order.action == "republish":
        status = await _republish(services, ticket)
    else:
        answers = await _Answers.from_now(services.kafka, ticket)
        if order.action == "retry":
            await run_stage(services, ticket, "restore", resume)
        else:
            await _reprocess(services, ticket, order, subject, original)
        status = await _await_end(services, ticket, order, answers)
    return {"taskId": task_id, "status": status}


async def _require(services: Services, subject: Subject, found: Checkpoints, at: int) -> None:
    """Delivered again later, an order leaves alone a task that has been given the id since."""
    binding = found.get(steps.INPUT)
    if steps.FORGOTTEN in found:  # An earlier try may have published after the forget.
        await erase(services, subject)
    if binding is None or binding.at > at or steps.FORGOTTEN in found:
        raise _not_found(subject)


def _not_found(subject: Subject) -> CitestreamError:
    return CitestreamError("task_not_found", f"There is no task {subject.owner} to replay.")


async def _republish(services: Services, ticket: Ticket) -> str:
    subject = subject_of(ticket)
    # Expiry waits for this lease before it drops the records that an eraser needs.
    async with claim(services, subject, ticket.as_run(), "restore") as work:
        await _require(services, subject, work.checkpoints, ticket.at)
        try:
            with work.fenced():
                status = await _publish_last(services, ticket, work.checkpoints)
        except Interrupted:  # It expired while this worker stood still.
            raise _not_found(subject) from None
        await _require(services, subject, await services.log.read(subject), ticket.at)
    return status


async def _publish_last(services: Services, ticket: Ticket, found: Checkpoints) -> str:
    if report := found.get(steps.REPORT):
        await publish(services, ticket, await services.blobs.get(report.ref), completed=True)
        return "completed"
    if (last := found.last_end()) is None:
        return "running"
    run, end = last
    earlier = ticket.model_copy(update={"run": run})
    await publish(services, earlier, await services.blobs.get(end.outcome))
    return end.status


async def _reprocess(
    services: Services, ticket: Ticket, order: Replay, subject: Subject, original: Checkpoints
) -> None:
    stored = await services.blobs.get(original[steps.INPUT].request)
    changes = order.model_dump(include={"model", "instruction"}, exclude_none=True)
    try:
        request = Request.model_validate(dict(Request.model_validate_json(stored)) | changes)
    except ValidationError as error:
        raise CitestreamError("invalid_request", explain(error)) from None
    check_request(request)

    # Forgetting the original follows this record to the replay.
    if (link := steps.REPLAY / order.label) not in original:
        original = await services.log.commit(subject, link, Mark())
    await _require(services, subject, original, ticket.at)

    async def inherit(task: Task) -> None:
        await bind(task, order.task_id, order.reparse)
        snapshot, material = original.get(steps.SNAPSHOT), original.get(steps.MATERIAL)
        if request.asks_scope:  # It gathers its sources afresh.
            snapshot = material = None
        if snapshot and steps.SNAPSHOT not in task.checkpoints:
            for source in snapshot.sources:
                await services.blobs.mark_used(ticket.tenant, source.sha256, ticket.id)
            await task.work.commit(steps.SNAPSHOT, snapshot)
        if material and not order.reparse and steps.MATERIAL not in task.checkpoints:
            await task.work.commit(steps.MATERIAL, material)
        await resume(task)

    await run_stage(services, ticket, "restore", inherit, request)


@dataclass
class _Answers:
    """A run that was turned away has nothing in the log, only its outcome on `analyses`."""

    kafka: Kafka
    key: bytes
    partition: int
    position: int

    @classmethod
    async def from_now(cls, kafka: Kafka, ticket: Ticket) -> Self:
        owner = subject_of(ticket).owner
        partition = await kafka.partition(topics.ANALYSES, owner)
        end = await kafka.end(topics.ANALYSES, partition)
        return cls(kafka, f"{owner}/{ticket.run}".encode(), partition, end)

    async def status(self) -> str | None:
        end = await self.kafka.end(topics.ANALYSES, self.partition)
        while self.position < end:
            records, self.position = await self.kafka.fetch(
                topics.ANALYSES, self.partition, self.position
            )
            for record in records:
                if record.key == self.key and record.value:
                    return Outcome.model_validate_json(record.value).status
        return None


async def _await_end(services: Services, ticket: Ticket, order: Replay, answers: _Answers) -> str:
    pause = 0.005
    found = await services.log.read(subject_of(ticket))
    label = await services.log.read(Subject.of_label(order.label))
    while (end := found.get(steps.END / ticket.as_run().id)) is None:
        if steps.REPORT in found:
            return "completed"
        if steps.FORGOTTEN in found or steps.INPUT not in found:  # Or it has expired.
            return "rejected"
        if pause == _LONGEST_PAUSE and (status := await answers.status()):
            return status
        if label.cancels(ticket.as_run()):
            await _cancel(services, ticket, order)
        on_progress.get()()
        await asyncio.sleep(pause := min(pause * 1.2, _LONGEST_PAUSE))
        found = await services.log.read_to(subject_of(ticket), found.position)
        label = await services.log.read_to(Subject.of_label(order.label), label.position)
    return end.status


async def _cancel(services: Services, ticket: Ticket, order: Replay) -> None:
    found, step = await services.log.read(subject_of(ticket)), steps.CANCEL / ticket.as_run().id
    binding = found.get(steps.INPUT)
    # `<id>.<label>` may be the id of a user's own task, which is not this replay's to stop.
    ours = binding and (order.action == "retry" or binding.replay_of == order.task_id)
    if ours and step not in found and steps.REPORT not in found:
        await services.log.commit(subject_of(ticket), step, Mark(at=ticket.at))
