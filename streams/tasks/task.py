"""A task in a stage's hands: what its checkpoints lead to, and how it is passed on or ended."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ...processors.jobs import Packed
from ...schemas import steps
from ...schemas.checkpoints import Ended, Material, Ref, Ticket
from ...schemas.errors import CitestreamError
from ...schemas.gathered import Gathered
from ...schemas.outcome import Failure, Outcome, Status
from ...schemas.request import Request
from ...schemas.steps import Step
from ..retention.erase import erase, fate_of
from ..retention.refusals import note_refusal
from ..runtime.blobs.layout import source_folder
from ..runtime.deliveries import failure
from ..runtime.lifecycle import forgotten
from ..runtime.runner import Work
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints
from ..topics import AnyTopic, Topic
from . import outcomes

_BRIEF_CHARACTERS = 2000


def is_brief(request: Request) -> bool:
    """Whether it holds only a note or a turn, which takes a millisecond to read or to report on."""
    texts = [source.text for source in request.sources]
    return all(texts) and sum(len(text or "") for text in texts) <= _BRIEF_CHARACTERS


@dataclass
class Task:
    work: Work
    ticket: Ticket
    _request: Request | None = None
    ends = steps.END

    @property
    def services(self) -> Services:
        return self.work.services

    @property
    def checkpoints(self) -> Checkpoints:
        return self.work.checkpoints

    async def request(self) -> Request:
        if self._request is None and steps.GATHERED in self.checkpoints:
            self._request = Gathered.model_validate_json(await self.work.stored(steps.GATHERED))
        if self._request is None:
            data = await self.services.blobs.get_cached(self.checkpoints[steps.INPUT].request)
            self._request = Request.model_validate_json(data)
        return self._request

    def media_refs(self, sources: list[Packed]) -> list[Ref]:
        """The originals and pictures that the evidence rests on."""
        refs: list[Ref] = []
        for source, original in zip(sources, self.checkpoints[steps.SNAPSHOT].sources, strict=True):
            digests = [source.sha256]
            if original.media_type.startswith(("image/", "video/")):
                digests += (picture.sha256 for picture in source.without_blocks().pictures)
            refs += (f"{source_folder(self.ticket.tenant, source.sha256)}/{one}" for one in digests)
        return refs

    async def forward(self, topic: Topic[Ticket], material: Material | None = None) -> None:
        partition = await self.services.kafka.partition(topic, self.work.subject.owner)
        await self.send_ticket(topic, partition, material)

    async def send_ticket(
        self, topic: AnyTopic, partition: int, material: Material | None, **headers: str
    ) -> None:
        bound, position = self.checkpoints[steps.INPUT].at, self.checkpoints.position
        ticket = self.ticket.model_copy(
            update={"material": material, "bound": bound, "position": position}
        )
        # Key and headers name the run even to a worker that cannot read the ticket.
        headers |= {"run": ticket.run, "at": str(ticket.at)}
        send, key, data = self.services.kafka.try_send, self.work.subject.owner, ticket.to_bytes()
        await self.services.retry(lambda: send(topic, partition, key, data, **headers))

    def is_stopped(self, found: Checkpoints) -> bool:
        cancelled = steps.REPORT not in found and found.cancels(self.work.run)
        return cancelled or steps.FORGOTTEN in found

    async def outcome(self, status: Status, error: Failure | None = None) -> Outcome:
        """An outcome with all that the request tells."""
        binding = self.checkpoints.get(steps.INPUT)
        outcome = outcomes.bare(self.ticket, status, error, datetime.now(UTC))
        try:
            request = await self.request() if binding or self._request else None
        except (CitestreamError, ValueError):  # Its blob is damaged, or from a later version.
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

    async def publish_completed(self, outcome: bytes | None = None) -> None:
        outcome = outcome or await self.services.blobs.get(self.checkpoints[steps.REPORT].ref)
        await outcomes.publish(self.services, self.ticket, outcome, completed=True)

    async def stored_end(self, step: Step[Ended]) -> bytes:
        return await self.services.blobs.get(self.checkpoints[step].outcome)

    async def end(self, status: Status, error: CitestreamError | None = None) -> None:
        async def record() -> Ended:
            outcome = await self.outcome(status, error and failure(error, self.work.stage))
            ref = await self.services.blobs.put(self.work.subject.folder, outcome.to_bytes())
            outcomes.count(outcome)
            return Ended(status=status, outcome=ref)

        step = self.ends / self.work.run.id
        await self.work.step(step, record)
        await outcomes.publish(self.services, self.ticket, await self.stored_end(step))

    async def turn_away(self, status: Status, error: CitestreamError) -> None:
        await outcomes.turn_away(self.services, self.ticket, status, error, self.work.stage)

    async def reject_gone(self) -> None:
        """Any stage may be handed the run again, so the answer does not depend on which it is."""
        error = CitestreamError("expired", "The task expired after this run was sent. Resend it.")
        stage = "restore"
        if fate_of(self.checkpoints) not in (None, "expired"):
            error, mark = forgotten(self.work), self.checkpoints.get(steps.FORGOTTEN)
            is_overtaken = self.ticket.at < mark.at if mark and mark.at else self.ticket.bound
            stage = "forget" if is_overtaken else stage
        await outcomes.turn_away(self.services, self.ticket, "rejected", error, stage)

    async def erase(self) -> None:
        if self._request and self.work.stage == "restore":  # It came under a forgotten id.
            await note_refusal(self.services.blobs, self._request.to_bytes())
        await erase(self.services, self.work.subject)
