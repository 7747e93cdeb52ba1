"""An operation in a worker's hands: from its order to its receipt."""

from datetime import UTC, datetime

from ...processors.operations.registry import Toolbox
from ...processors.operations.rules import key_of
from ...schemas import steps
from ...schemas.attempts import Detail, Kept
from ...schemas.errors import CitestreamError
from ...schemas.operations import Operation, Order, Plan, Receipt, ReceiptStatus, Resolution
from ...schemas.steps import Step
from ..retention.erase import erase
from ..runtime.lifecycle import Refused, forgotten
from ..runtime.runner import Interrupted, Work
from . import receipts
from .attempts import Action, Unknown, attempts, nothing_to_resolve
from .folder import Folder
from .planning import link_to_task, make_plan


class OperationRun:
    ends = steps.OPERATION_END

    def __init__(self, work: Work, order: Order, tools: Toolbox) -> None:
        self.work = work
        self._order = order
        self._tools = tools
        self._folder = Folder(work)
        # As far as this run has come. Its receipt tells of these.
        self._operation: Operation | None = None
        self._plan: Plan | None = None
        self._detail = Detail()

    async def carry_out(self) -> None:
        work, order, folder = self.work, self._order, self._folder
        if isinstance(order, Operation) and not await self._bind(order):
            message = f"The id {order.id} belongs to another operation. Use a new id."
            return await self.turn_away("rejected", Refused("id_conflict", message))
        if steps.RECEIPT in work.checkpoints:
            return await self._publish(steps.RECEIPT)
        if isinstance(order, Resolution) and steps.PLAN not in work.checkpoints:
            raise nothing_to_resolve()
        if steps.ORDER not in work.checkpoints:  # A cancel that came first.
            raise Interrupted

        operation = self._operation = await folder.load(steps.ORDER, Operation)
        if operation.task and steps.PLAN not in work.checkpoints:
            await link_to_task(work, operation)
        self._plan = await folder.step(
            steps.PLAN, Plan, lambda: make_plan(work, self._tools, operation)
        )
        action = Action(work, folder, operation, self._plan.call, self._tools)
        if isinstance(order, Resolution):
            await action.resolve(order)
        paused = isinstance(order, Operation) and order.stop_after is not None
        if (detail := await action.carry_out(paused)) is None:
            return await self.end("paused")
        for artifact in detail.artifacts:  # A receipt names only evidence that matches its hash.
            await folder.get(artifact.sha256)
        self._detail = detail
        return await self._conclude(steps.RECEIPT, "completed")

    async def stored_end(self, step: Step[Kept]) -> bytes:
        return await self._folder.get(self.work.checkpoints[step].sha256)

    async def end(self, status: ReceiptStatus, error: CitestreamError | None = None) -> None:
        step = self.ends / self.work.run.id
        if step in self.work.checkpoints and steps.RECEIPT in self.work.checkpoints:
            step = steps.RECEIPT  # A later run completed it.
        await self._conclude(step, "unknown" if isinstance(error, Unknown) else status, error)

    async def turn_away(self, status: ReceiptStatus, error: CitestreamError) -> None:
        work = self.work
        await receipts.turn_away(work.services, work.subject, work.run, status, error)

    async def reject_gone(self) -> None:
        await self.turn_away("rejected", forgotten(self.work))

    async def erase(self) -> None:
        await erase(self.work.services, self.work.subject)

    async def _bind(self, operation: Operation) -> bool:
        async def given() -> Operation:
            return operation

        bound = await self._folder.step(steps.ORDER, Operation, given)
        return bound.fingerprint() == operation.fingerprint()

    async def _conclude(
        self, step: Step[Kept], status: ReceiptStatus, error: CitestreamError | None = None
    ) -> None:
        await self._folder.keep(step, lambda: self._fitted(self._receipt(status, error)))
        await self._publish(step)

    async def _publish(self, step: Step[Kept]) -> None:
        if not self.work.is_forgotten:
            receipt = await self._folder.load(step, Receipt)
            await receipts.publish(self.work.services, self.work.run, receipt)

    def _receipt(self, status: ReceiptStatus, error: CitestreamError | None) -> Receipt:
        work, order, operation, detail = self.work, self._order, self._operation, self._detail
        receipt = receipts.bare(work.subject, work.run, status, error, datetime.now(UTC))
        if operation is None:
            return receipt
        return receipt.model_copy(
            update={
                "fingerprint": operation.fingerprint(),
                "plan": self._plan,
                "key": key_of(operation),
                "attempts": attempts(work.checkpoints),
                "confirmed_by": detail.witness,
                "result": detail.result,
                "artifacts": detail.artifacts,
                "metadata": operation.metadata,
                "note": order.note if isinstance(order, Resolution) else detail.note,
            }
        )

    async def _fitted(self, receipt: Receipt) -> Receipt:
        """A receipt that is too big for the broker gives way to a reference to it."""
        data = receipt.to_bytes()
        if len(data) <= self.work.services.settings.max_event_bytes:
            return receipt
        await self._folder.put(data)
        whole = self._folder.artifact("receipt.json", data)
        return receipt.model_copy(
            update={"plan": None, "result": None, "metadata": None, "receipt_ref": whole}
        )
