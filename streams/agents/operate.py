"""Bind an operation's id, plan one call, make it once, and publish the receipt."""

from pydantic import JsonValue

from ...processors.operations.registry import load_tools
from ...schemas import steps
from ...schemas.base import Model
from ...schemas.checkpoints import Mark
from ...schemas.operations import Cancellation, Operation, Order, Resolution
from .. import topics
from ..operations import receipts
from ..operations.attempts import is_cancelled
from ..operations.operation import OperationRun
from ..runtime.deliveries import Delivery, Invalid, read
from ..runtime.lanes import Agent, Lane, Pace
from ..runtime.lifecycle import carry_through
from ..runtime.runner import claim
from ..runtime.state.checkpoint_log import Subject


class _Operator:
    def __init__(self, lane: Lane) -> None:
        self._services = lane.services
        self._tools = load_tools(lane.services.settings.tools)

    async def __call__(self, delivery: Delivery) -> None:
        services = self._services
        order = await read(services, delivery, "operate", _parse, "invalid_operation")
        if order is None:
            return
        if isinstance(order, Invalid):
            subject = Subject("operation", order.address.tenant, order.address.id)
            await receipts.turn_away(services, subject, delivery.run, "rejected", order.error)
            return
        subject = Subject("operation", order.tenant, order.id)
        # A cancel does not wait for the lease: the holder must hear of it.
        if isinstance(order, Cancellation) and not is_cancelled(await services.log.read(subject)):
            await services.log.commit(subject, steps.CANCEL, Mark())
        async with claim(services, subject, delivery.run, "operate") as work:
            running = OperationRun(work, order, self._tools.get(order.tenant, {}))
            await carry_through(running, running.carry_out)


operate = Agent(
    "operate",
    reads=topics.OPERATIONS,
    writes=[topics.RECEIPTS],
    start=_Operator,
    # Most of an operation is waiting, and one for a slow receiver must not hold up the rest.
    pace=lambda settings: Pace(256, settings.slow_timeout),
)


class _Kind(Model):
    resolve: JsonValue = None
    cancel: JsonValue = None


def _parse(value: bytes) -> Order:
    kind = _Kind.model_validate_json(value)
    shape = Resolution if kind.resolve else Cancellation if kind.cancel else Operation
    return shape.model_validate_json(value)
