"""Sending operations and getting their receipts."""

from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from ...schemas import steps
from ...schemas.errors import CitestreamError, explain
from ...schemas.operations import Cancellation, Operation, Order, Receipt, Resolution
from .. import topics
from ..runtime.state.checkpoint_log import Subject
from .connection import Connection

T = TypeVar("T", bound=Order)


class Operations(Connection):
    async def operate(self, operation: Operation | dict[str, Any]) -> Receipt:
        """Send an operation and wait for its receipt. Sending it again repeats no effect."""
        return await self._order(as_order(Operation, operation))

    async def cancel_operation(self, operation_id: str, *, tenant: str = "default") -> Receipt:
        """Stop an operation for good. The receipt says whether that came in time."""
        fields = {"id": operation_id, "tenant": tenant, "cancel": True}
        return await self._order(as_order(Cancellation, fields))

    async def resolve(
        self,
        operation_id: str,
        decision: Literal["done", "retry", "abandon"],
        *,
        tenant: str = "default",
        note: str | None = None,
    ) -> Receipt:
        """Settle an `unknown` operation: it was `done`, or it was not, so `retry` or `abandon`."""
        latest = await self.receipt(operation_id, tenant=tenant)
        if latest is None or latest.status != "unknown":
            state = latest.status if latest else "still running"
            raise CitestreamError("nothing_to_resolve", f"{operation_id} is {state}, not unknown.")
        fields = {"id": operation_id, "tenant": tenant, "resolve": decision, "note": note}
        return await self._order(as_order(Resolution, fields | {"attempt": latest.attempts}))

    async def receipt(self, operation_id: str, *, tenant: str = "default") -> Receipt | None:
        """The completed receipt, or else the latest. None while a first run is still at work."""
        as_order(Order, {"id": operation_id, "tenant": tenant})
        subject = Subject("operation", tenant, operation_id)
        _, log = await self._open_index()
        found = await log.read(subject)
        if not found.records or steps.FORGOTTEN in found:
            message = f"Tenant {tenant} has no operation {operation_id}."
            raise CitestreamError("operation_not_found", message)
        completed = found.get(steps.RECEIPT)
        for kept in (
            [completed] if completed else reversed(found.under(steps.OPERATION_END).values())
        ):
            ref = f"{subject.folder}/{kept.sha256}"
            receipt = await self._whole_receipt(await self._blobs.get(ref))
            # A decision that was turned away says nothing about the operation.
            if not (receipt.error and receipt.error.code == "nothing_to_resolve"):
                return receipt
        return None

    async def receipt_file(self, receipt: Receipt, file: str) -> bytes:
        """One of a receipt's artifacts, checked against its hash."""
        await self.receipt(receipt.operation_id, tenant=receipt.tenant)  # It may be forgotten.
        folder = Subject("operation", receipt.tenant, receipt.operation_id).folder
        for artifact in [*receipt.artifacts, receipt.receipt_ref]:
            if artifact and artifact.file == file:
                return await self._blobs.get(f"{folder}/{artifact.sha256}")
        raise CitestreamError("artifact_not_found", f"{receipt.operation_id} has no {file}.")

    async def _order(self, order: Order) -> Receipt:
        owner = f"{order.tenant}/{order.id}"
        data = order.model_dump_json(exclude_defaults=True).encode()
        async with self._expecting(topics.RECEIPTS, owner) as records:
            sent = await self._kafka.send(topics.OPERATIONS, owner, owner, data)
            receipt = await self._answer(records, f"{sent.partition}-{sent.offset}")
        return await self._whole_receipt(receipt)

    async def _whole_receipt(self, data: bytes) -> Receipt:
        receipt = Receipt.model_validate_json(data)
        if receipt.receipt_ref is None:
            return receipt
        folder = Subject("operation", receipt.tenant, receipt.operation_id).folder
        whole = await self._blobs.get(f"{folder}/{receipt.receipt_ref.sha256}")
        return Receipt.model_validate_json(whole)


def as_order(shape: type[T], fields: object) -> T:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise CitestreamError("invalid_operation", explain(error)) from None
