"""operate: bind the id, plan one call, make it once, publish the receipt."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from datetime import UTC, datetime
from functools import cached_property

from pydantic import JsonValue, ValidationError

from ...processors.operations.planning import offered, propose
from ...processors.operations.registry import Toolbox, load_tools
from ...processors.operations.rules import approve, key_of, permitted
from ...schemas.analysis import Analysis
from ...schemas.attempts import Detail, Kept
from ...schemas.base import Id, Model
from ...schemas.checkpoints import Mark, Stored
from ...schemas.errors import CitestreamError, explain
from ...schemas.operations import (
    Cancellation,
    Operation,
    Order,
    Plan,
    Receipt,
    ReceiptStatus,
    Resolution,
)
from ...schemas.outcome import Outcome, Report
from ...schemas.tools import AnyTool
from ..operations.attempt_guard import AttemptGuard
from ..operations.attempts import (
    Action,
    Folder,
    Unknown,
    attempts,
    is_cancelled,
    nothing_to_resolve,
    refusing,
)
from ..runtime.lanes import Delivery, dead_letter
from ..runtime.proof import is_proven
from ..runtime.runner import Interrupted, Work, claim
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.telemetry import log
from ..settings import Settings
from ..tasks.task import Refused, failure

STAGE = "operate"


class _Named(Model):
    """As much of a record as it takes to tell its kind and to answer it."""

    id: Id
    tenant: Id = "default"
    resolve: JsonValue = None
    cancel: JsonValue = None


class Operator:
    """A worker's tools, and its limit on those that each take a process or a thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        room = max(settings.processes, 2)
        self._turns = {
            kind: asyncio.Semaphore(room) for kind in ("sql", "code", "browser", "desktop")
        }

    @cached_property
    def _tools(self) -> dict[str, dict[str, AnyTool]]:
        return load_tools(self._settings.tools)

    def _turn(self, tool: AnyTool) -> AbstractAsyncContextManager[object]:
        return self._turns.get(tool.kind) or nullcontext()

    async def __call__(self, services: Services, delivery: Delivery) -> None:
        value = delivery.value.removeprefix(BOM_UTF8)
        try:
            named = _Named.model_validate_json(value)
        except ValidationError as error:
            return await dead_letter(services, delivery, STAGE, "invalid_operation", explain(error))
        subject = Subject("operation", named.tenant, named.id)
        tools = self._tools.get(named.tenant, {})
        try:
            order = _admit(services.settings, tools, named, value)
            # A cancel does not wait for the lease: the holder must hear of it.
            if isinstance(order, Cancellation):
                await AttemptGuard(services, subject).cancel()
                if not is_cancelled(await services.log.read(subject)):
                    await services.log.commit(subject, "cancel", Mark())
            async with (
                claim(services, subject, delivery.run, STAGE) as work,
                _unless_forgotten(work),
            ):
                receipt = await self._answer(Folder(work), tools, order)
        except CitestreamError as error:
            # Nothing is stored for these, so every copy is made from the record alone.
            at = datetime.fromtimestamp(delivery.at / 1000, UTC)
            receipt = _bare(subject, delivery.run, _status(error), at, error)
        key = subject.owner if receipt.status == "completed" else f"{subject.owner}/{delivery.run}"
        data = receipt.to_bytes()
        await services.kafka.send("receipts", subject.owner, key, data, run=delivery.run)
        code = receipt.error and receipt.error.code
        log.info(
            "receipt", tenant=named.tenant, operation=named.id, status=receipt.status, code=code
        )
        return None

    async def _answer(self, folder: Folder, tools: Toolbox, order: Order) -> Receipt:
        work = folder.work
        if isinstance(order, Operation):
            await _bind(folder, order)
        # A run that has ended stays ended, so that replaying the topic resumes nothing.
        step = next((s for s in ("report", f"end/{work.run}") if s in work.checkpoints), None)
        if step is None:
            receipt = await _fitted(folder, await self._run(folder, tools, order))
            step = "report" if receipt.status == "completed" else f"end/{work.run}"
            await work.commit(step, Kept(sha256=await folder.put(receipt.to_bytes())))
        return await folder.load(step, Receipt)

    async def _run(self, folder: Folder, tools: Toolbox, order: Order) -> Receipt:
        work = folder.work
        if isinstance(order, Resolution) and "plan" not in work.checkpoints:
            error = nothing_to_resolve()
            return _bare(work.subject, work.run, "rejected", datetime.now(UTC), error)
        if "input" not in work.checkpoints:
            return _bare(work.subject, work.run, "cancelled", datetime.now(UTC))
        operation = await folder.load("input", Operation)
        plan = detail = error = None
        try:
            if operation.task and "plan" not in work.checkpoints:
                await _link(work.services, operation)
            plan = await folder.step("plan", Plan, lambda: _plan(work, tools, operation))
            action = Action(work, folder, operation, plan.call, tools, self._turn)
            if isinstance(order, Resolution):
                await action.resolve(order)
            paused = isinstance(order, Operation) and order.stop_after is not None
            detail = await action.carry_out(paused)
            status = "completed" if detail else "paused"
        except Interrupted:
            status = "cancelled"
        except CitestreamError as caught:
            status, error = _status(caught), caught
        detail = detail or Detail()
        for artifact in detail.artifacts:  # A receipt names only evidence that matches its hash.
            await folder.get(artifact.sha256)
        return _bare(work.subject, work.run, status, datetime.now(UTC), error).model_copy(
            update={
                "fingerprint": operation.fingerprint(),
                "plan": plan,
                "key": key_of(operation),
                "attempts": attempts(work.checkpoints),
                "confirmed_by": detail.witness,
                "result": detail.result,
                "artifacts": detail.artifacts,
                "metadata": operation.metadata,
                "note": order.note if isinstance(order, Resolution) else detail.note,
            }
        )


def _admit(settings: Settings, tools: Toolbox, named: _Named, value: bytes) -> Order:
    shape = Resolution if named.resolve else Cancellation if named.cancel else Operation
    try:
        order = shape.model_validate_json(value)
    except ValidationError as error:
        raise Refused("invalid_operation", explain(error)) from None
    if is_proven(settings, order):
        return order
    if isinstance(order, Operation):
        with refusing():
            permitted(order, tools)
    raise Refused(
        "proof_required",
        "Any local user can reach the embedded broker, so a record must prove access to "
        "CITESTREAM_HOME. Send it with `citestream operate`, or sign it with "
        "`citestream operate sign`.",
    )


@asynccontextmanager
async def _unless_forgotten(work: Work) -> AsyncGenerator[None]:
    async def check() -> None:
        if "forgotten" in work.checkpoints:
            await work.services.blobs.delete(work.subject.folder)
            raise Refused("forgotten", "This operation was forgotten with its task.")

    await check()
    try:
        yield
    except CitestreamError:
        await work.refresh()
        await check()
        raise
    # Whatever was written while the operation was being forgotten has to go too.
    await work.refresh()
    await check()


async def _bind(folder: Folder, operation: Operation) -> None:
    async def given() -> Operation:
        return operation.model_copy(update={"proof": None})

    if (await folder.step("input", Operation, given)).fingerprint() != operation.fingerprint():
        raise Refused(
            "id_conflict", f"The id {operation.id} belongs to another operation. Use a new id."
        )


async def _plan(work: Work, tools: Toolbox, operation: Operation) -> Plan:
    services = work.services
    async with work.unless(is_cancelled):
        with refusing():
            if operation.call:
                return approve(operation, tools, operation.call)
            choices = offered(operation, tools)
        if (endpoint := services.settings.analysts(operation.model).text) is None:
            raise CitestreamError(
                "model_required", "An `instruction` needs a model. Name one, or state the `call`."
            )
        context = await _analysis(services, operation) if operation.task else None
        async with services.model_slots(endpoint).hold():
            call = await propose(endpoint, operation, choices, context)
        with refusing():
            return approve(operation, tools, call, endpoint.model)


def _task(operation: Operation) -> Subject:
    return Subject("task", operation.tenant, operation.task or "")


async def _link(services: Services, operation: Operation) -> None:
    """Tell the task of an operation that may hold its words, so that forgetting finds them."""
    task, step = _task(operation), f"operation/{operation.id}"
    found = await services.log.read(task)
    if "input" in found and step not in found:
        await services.log.commit(task, step, Mark())


async def _analysis(services: Services, operation: Operation) -> Analysis | None:
    task = _task(operation)
    found = await services.log.read(task)
    linked = f"operation/{operation.id}" in found
    if "forgotten" in found or not linked or (stored := found.get("report", Stored)) is None:
        raise CitestreamError(
            "task_not_found",
            f"Tenant {task.tenant} has no completed task {task.id}. "
            "If it is still running, send the operation again when it has completed.",
        )
    outcome = Outcome.model_validate_json(await services.blobs.get(stored.ref))
    if whole := outcome.analysis_ref:
        data = await services.blobs.get(f"{task.folder}/report/{whole.file}", whole.sha256)
        return Report.model_validate_json(data).analysis
    return outcome.analysis


async def _fitted(folder: Folder, receipt: Receipt) -> Receipt:
    """A receipt that is too big for the broker gives way to a reference to it."""
    data = receipt.to_bytes()
    if len(data) <= folder.work.services.settings.max_event_bytes:
        return receipt
    await folder.put(data)
    whole = folder.artifact("receipt.json", data)
    return receipt.model_copy(
        update={"plan": None, "result": None, "metadata": None, "receipt_ref": whole}
    )


def _status(error: CitestreamError) -> ReceiptStatus:
    if isinstance(error, Unknown):
        return "unknown"
    return "rejected" if isinstance(error, Refused) else "failed"


def _bare(
    subject: Subject,
    run: str,
    status: ReceiptStatus,
    at: datetime,
    error: CitestreamError | None = None,
) -> Receipt:
    return Receipt(
        tenant=subject.tenant,
        operation_id=subject.id,
        run=run,
        status=status,
        created_at=at,
        error=error and failure(error, STAGE),
    )
