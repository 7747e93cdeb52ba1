"""Publishing how a run of an operation ended."""

from datetime import datetime

from ...schemas.checkpoints import Run
from ...schemas.errors import CitestreamError
from ...schemas.operations import Receipt, ReceiptStatus
from .. import topics
from ..runtime.deliveries import failure
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.telemetry import log


def bare(
    subject: Subject, run: Run, status: ReceiptStatus, error: CitestreamError | None, at: datetime
) -> Receipt:
    return Receipt(
        tenant=subject.tenant,
        operation_id=subject.id,
        run=run.name,
        status=status,
        created_at=at,
        error=error and failure(error, "operate"),
    )


async def publish(services: Services, run: Run, receipt: Receipt) -> None:
    owner = f"{receipt.tenant}/{receipt.operation_id}"
    key = owner if receipt.status == "completed" else f"{owner}/{run.name}"
    await services.kafka.send(topics.RECEIPTS, owner, key, receipt, run=run.name)
    log.info(
        "receipt",
        tenant=receipt.tenant,
        operation=receipt.operation_id,
        status=receipt.status,
        code=receipt.error and receipt.error.code,
    )


async def turn_away(
    services: Services, subject: Subject, run: Run, status: ReceiptStatus, error: CitestreamError
) -> None:
    """Nothing is stored, so every copy is made from the record alone."""
    await publish(services, run, bare(subject, run, status, error, run.began))
