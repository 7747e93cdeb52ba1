"""Publishing how a run of a task ended."""

from datetime import datetime

from ...schemas.checkpoints import Ticket
from ...schemas.errors import CitestreamError
from ...schemas.outcome import Failure, Outcome, Status
from .. import topics
from ..runtime.deliveries import failure
from ..runtime.services import Services
from ..runtime.telemetry import OUTCOMES, log


def bare(ticket: Ticket, status: Status, error: Failure | None, at: datetime) -> Outcome:
    return Outcome(
        tenant=ticket.tenant,
        task_id=ticket.id,
        run=ticket.run,
        status=status,
        created_at=at,
        error=error,
    )


def count(outcome: Outcome) -> None:
    code = outcome.error.code if outcome.error else ""
    OUTCOMES.labels(outcome.status, code).inc()
    log.info(outcome.status, tenant=outcome.tenant, task=outcome.task_id, code=code or None)


async def publish(
    services: Services, ticket: Ticket, outcome: bytes, completed: bool = False
) -> None:
    """The `run` header names the run that is answered: a completed outcome answers many."""
    owner = f"{ticket.tenant}/{ticket.id}"
    key = owner if completed else f"{owner}/{ticket.run}"
    await services.kafka.send(topics.ANALYSES, owner, key, outcome, run=ticket.run)


async def turn_away(
    services: Services, ticket: Ticket, status: Status, error: CitestreamError, stage: str
) -> None:
    """Answer a run that has nowhere to store its outcome. Every copy is still the same."""
    outcome = bare(ticket, status, failure(error, stage), ticket.as_run().began)
    count(outcome)
    await publish(services, ticket, outcome.to_bytes())
