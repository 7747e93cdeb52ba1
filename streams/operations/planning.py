"""Settling on an operation's one call: as stated, or as a model proposes from an analysis."""

from ...processors.analysis.mode import mode_named
from ...processors.operations.planning import offered, propose
from ...processors.operations.registry import Toolbox
from ...processors.operations.rules import approve
from ...schemas import steps
from ...schemas.analysis import Analysis
from ...schemas.checkpoints import Mark
from ...schemas.errors import CitestreamError
from ...schemas.memory import Forgetting
from ...schemas.operations import Operation, Plan
from ...schemas.outcome import Outcome, Report
from ..retention.erase import fate_of
from ..runtime.runner import Work
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from .attempts import is_cancelled, refusing


async def make_plan(work: Work, tools: Toolbox, operation: Operation) -> Plan:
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


async def link_to_task(work: Work, operation: Operation) -> None:
    """Tell the task of an operation that may hold its words, so that forgetting finds them."""
    services, task, step = work.services, _task(operation), steps.OPERATION / operation.id
    if step not in (found := await services.log.read(task)):
        found = await services.log.commit(task, step, Mark())
    if fate := fate_of(found):
        await work.commit(steps.FORGOTTEN, Forgetting(fate=fate))


async def _analysis(services: Services, operation: Operation) -> Analysis | None:
    """The analysis of the operation's task, with only the data that may be acted on."""
    task = _task(operation)
    found = await services.log.read(task)
    if steps.FORGOTTEN in found or (stored := found.get(steps.REPORT)) is None:
        raise CitestreamError(
            "task_not_found",
            f"Tenant {task.tenant} has no completed task {task.id}. "
            "If it is still running, send the operation again when it has completed.",
        )
    outcome = Outcome.model_validate_json(await services.blobs.get(stored.ref))
    analysis = outcome.analysis
    if whole := outcome.analysis_ref:
        data = await services.blobs.get(f"{task.folder}/report/{whole.file}", whole.sha256)
        analysis = Report.model_validate_json(data).analysis
    if analysis and outcome.mode:
        return analysis.model_copy(update={"data": mode_named(outcome.mode).actionable(analysis)})
    return analysis
