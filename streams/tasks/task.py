"""A task in a stage's hands, and what every stage does around its own work."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from ...processors.jobs import Packed, picture_hashes
from ...schemas.checkpoints import Binding, Ended, Material, Ref, Snapshot, Stored, Ticket
from ...schemas.errors import CitestreamError, explain
from ...schemas.outcome import Failure, Outcome, Status
from ...schemas.request import Request
from ..retention.erase import erase
from ..runtime.blobs.store import sha256, source_folder
from ..runtime.lanes import Delivery, Handler, dead_letter
from ..runtime.runner import Interrupted, Work, claim
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from ..runtime.telemetry import OUTCOMES, log

#: Larger evidence is read from the blob store each time.
_CONTEXT_BYTES = 8 * 2**20


class Refused(CitestreamError):
    """An error that rejects this run, and says nothing about the task that holds the id."""


@dataclass
class Task:
    work: Work
    ticket: Ticket
    _request: Request | None = None

    @property
    def services(self) -> Services:
        return self.work.services

    @property
    def checkpoints(self) -> Checkpoints:
        return self.work.checkpoints

    async def request(self) -> Request:
        if self._request is None:
            ref = self.checkpoints.require("input", Binding).request
            self._request = Request.model_validate_json(await self.services.blobs.get_cached(ref))
        return self._request

    async def sources(self, load: Callable[[Ref], Awaitable[bytes]]) -> list[Packed]:
        """The evidence of each source, loaded by `context` or straight from the blob store."""
        sources = (await self.request()).sources
        originals = self.checkpoints.require("snapshot", Snapshot).sources
        refs = self.checkpoints.require("material", Material).sources
        return [
            Packed(source.id, source.label, original.sha256, await load(ref))
            for source, original, ref in zip(sources, originals, refs, strict=True)
        ]

    async def context(self, ref: Ref) -> bytes:
        """Evidence from Redis, or from the blob store if it expired there."""
        cache, seconds = self.services.cache, self.services.settings.context_seconds
        key = cache.key("context", ref)
        data = await cache.run("GETEX", key, "EX", seconds)
        if data is None or not ref.endswith(sha256(data)):
            data = await self.services.blobs.get_cached(ref)
            if len(data) <= _CONTEXT_BYTES:
                await cache.offer(key, data, seconds * 1000)
        return data

    def media_refs(self, sources: list[Packed]) -> list[Ref]:
        """The originals and pictures that the evidence rests on."""
        originals = self.checkpoints.require("snapshot", Snapshot).sources
        refs: list[Ref] = []
        for source, original in zip(sources, originals, strict=True):
            digests = [source.sha256]
            if original.media_type.startswith(("image/", "video/")):
                digests += picture_hashes(source)
            refs += (f"{source_folder(self.ticket.tenant, source.sha256)}/{one}" for one in digests)
        return refs

    async def forward(self, lane: str, material: Material | None = None) -> None:
        ticket = self.ticket.model_copy(update={"material": material})
        owner = self.work.subject.owner
        await self.services.kafka.send(f"lane.{lane}", owner, owner, ticket.to_bytes())

    def is_stopped(self, found: Checkpoints) -> bool:
        cancelled = "report" not in found and found.cancelled_since(self.ticket.at)
        return cancelled or "forgotten" in found

    async def outcome(self, status: Status, error: Failure | None = None) -> Outcome:
        """An outcome with all that the request tells."""
        binding = self.checkpoints.get("input", Binding)
        outcome = bare_outcome(self.ticket, status, error)
        try:
            request = await self.request() if binding or self._request else None
        except CitestreamError:  # Its blob is damaged, which is what this outcome reports.
            request = None
        if request is None:
            return outcome
        return outcome.model_copy(
            update={
                "mode": request.mode,
                "fingerprint": request.fingerprint(),
                "metadata": request.metadata,
                "replay_of": binding.replay_of if binding else None,
            }
        )

    async def end(self, status: Status, error: CitestreamError | None = None) -> None:
        """End this run short of completion. The first end to be recorded is the one published."""

        async def record() -> Ended:
            outcome = await self.outcome(status, error and failure(error, self.work.stage))
            ref = await self.services.blobs.put(self.work.subject.folder, outcome.to_bytes())
            ended(outcome)
            return Ended(status=status, outcome=ref)

        stored = await self.work.step(f"end/{self.ticket.run}", Ended, record)
        await publish(self.services, self.ticket, await self.services.blobs.get(stored.outcome))

    async def publish_completed(self, outcome: bytes | None = None) -> None:
        ref = self.checkpoints.require("report", Stored).ref
        outcome = outcome or await self.services.blobs.get(ref)
        await publish(self.services, self.ticket, outcome, completed=True)


def subject_of(ticket: Ticket) -> Subject:
    return Subject("task", ticket.tenant, ticket.id)


def failure(error: CitestreamError, stage: str) -> Failure:
    return Failure(code=error.code, message=error.message[:4000], stage=stage)


def bare_outcome(ticket: Ticket, status: Status, error: Failure | None) -> Outcome:
    return Outcome(
        tenant=ticket.tenant,
        task_id=ticket.id,
        run=ticket.run,
        status=status,
        created_at=datetime.now(UTC),
        error=error,
    )


def ended(outcome: Outcome) -> None:
    code = outcome.error.code if outcome.error else ""
    OUTCOMES.labels(outcome.status, code).inc()
    log.info(outcome.status, tenant=outcome.tenant, task=outcome.task_id, code=code or None)


async def publish(
    services: Services, ticket: Ticket, outcome: bytes, completed: bool = False
) -> None:
    """The `run` header names the run that is answered: a completed outcome answers many."""
    owner = subject_of(ticket).owner
    key = owner if completed else f"{owner}/{ticket.run}"
    await services.kafka.send("analyses", owner, key, outcome, run=ticket.run)


async def turn_away(
    services: Services, ticket: Ticket, status: Status, error: CitestreamError, stage: str
) -> None:
    """Answer a run that has nowhere to store its outcome. Every copy is still the same."""
    outcome = bare_outcome(ticket, status, failure(error, stage)).model_copy(
        update={"created_at": datetime.fromtimestamp(ticket.at / 1000, UTC)}
    )
    ended(outcome)
    await publish(services, ticket, outcome.to_bytes())


async def run_stage(
    services: Services,
    ticket: Ticket,
    stage: str,
    body: Callable[[Task], Awaitable[None]],
    request: Request | None = None,
) -> None:
    """Run `body` so that, whatever happens in it, the task is passed on or gets an outcome."""
    async with claim(services, subject_of(ticket), ticket.run, stage) as work:
        task = Task(work, ticket, request)
        if "forgotten" not in work.checkpoints:
            try:
                await _carry_out(task, body)
            except CitestreamError as error:  # A stored outcome is damaged.
                await turn_away(services, ticket, "failed", error, stage)
            # Whatever this stage wrote while the task was being forgotten has to go too.
            await work.refresh()
        if "forgotten" in work.checkpoints:
            await erase(services, work.subject)
            error = CitestreamError("forgotten", "This task was forgotten. Use a new id.")
            await turn_away(services, ticket, "rejected", error, stage)


async def _carry_out(task: Task, body: Callable[[Task], Awaitable[None]]) -> None:
    work = task.work
    if earlier := work.checkpoints.get(f"end/{work.run}", Ended):
        return await task.end(earlier.status)
    try:
        if work.stage == "restore":  # It must bind the id even for a run that is cancelled.
            return await work.attempt(work.stage, lambda: body(task))
        async with work.unless(task.is_stopped):
            return await work.attempt(work.stage, lambda: body(task))
    except Interrupted:
        status, error = "cancelled", None
    except CitestreamError as caught:
        status, error = "rejected" if isinstance(caught, Refused) else "failed", caught
    await work.refresh()
    if "forgotten" not in work.checkpoints:
        await task.end(status, error)
    return None


def stage(name: str) -> Callable[[Callable[[Task], Awaitable[None]]], Handler]:
    """Make a function on a task into the handler of a lane of tickets."""

    def decorate(body: Callable[[Task], Awaitable[None]]) -> Handler:
        async def handle(services: Services, delivery: Delivery) -> None:
            try:
                ticket = Ticket.model_validate_json(delivery.value)
            except ValidationError as error:
                return await dead_letter(services, delivery, name, "invalid_ticket", explain(error))
            return await run_stage(services, ticket, name, body)

        return handle

    return decorate
