"""What controllers produce to `operations`, and what they get back on `receipts`."""

import hashlib
import json
import math
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, PositiveInt, StrictBool, model_validator
from pydantic.json_schema import SkipJsonSchema

from .base import Event, Id, Input, Model, Sparse
from .outcome import Artifact, Failure


def is_storable(value: JsonValue, depth: int = 50) -> bool:
    """Whether a value survives being nested in a receipt, written as JSON and read back."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(is_storable(item, depth - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def _storable(values: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if not is_storable(values):
        raise ValueError("holds NaN or infinity, or is nested over 50 deep")
    return values


Arguments = Annotated[dict[str, JsonValue], AfterValidator(_storable)]

#: Who says that a call took effect: the tool's own reply, the receiver when asked, or a person.
Witness = Literal["tool", "lookup", "person"]

ReceiptStatus = Literal["completed", "paused", "cancelled", "failed", "rejected", "unknown"]


class Call(Input):
    tool: Id
    arguments: Arguments = {}


class Order(Input):
    """A record on the `operations` topic."""

    schema_version: Literal[1] = 1
    id: Id
    tenant: Id = "default"
    proof: SkipJsonSchema[str | None] = Field(default=None, exclude=True)
    """Records stored by 0.1.0 may hold one. It is ignored."""

    def canonical(self, *without: str) -> bytes:
        """Defaults are left out, so that a new field changes no old fingerprint."""
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={*without})
        return json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()


class Operation(Order):
    """One call of one tool: stated in `call`, or planned by a model from `instruction`."""

    tools: list[Id]
    """The tools that this operation may use."""
    authorized: StrictBool = False
    """Needed for any call that has effects."""
    pinned: Arguments = {}
    """Arguments that nothing may change. Each applies to every permitted tool that takes it."""
    call: Sparse[Call] = None
    instruction: Sparse[Annotated[str, Field(pattern=r"\S")]] = None
    task: Sparse[Id] = None
    """A completed task. Its analysis is the model's context, and its id names the workspace."""
    model: Sparse[Annotated[str, Field(max_length=200)]] = None
    """The name of a configured model. Never a URL."""
    metadata: Sparse[Arguments] = None
    """Echoed back in the receipt."""
    stop_after: Sparse[Literal["plan"]] = None
    """Pause with the plan in the receipt. The same operation without this carries it out."""

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if (self.call is None) == (self.instruction is None):
            raise ValueError("give either `call` or `instruction`")
        return self

    def fingerprint(self) -> str:
        return "v1:" + hashlib.sha256(self.canonical("stop_after")).hexdigest()


class Resolution(Order):
    """A person's decision on an operation whose receipt is `unknown`."""

    resolve: Literal["done", "retry", "abandon"]
    attempt: PositiveInt
    """The receipt's `attempts`, so that this decision cannot settle a later attempt too."""
    note: Sparse[Annotated[str, Field(max_length=2000)]] = None


class Cancellation(Order):
    """Stops an operation for good, even one that has not arrived yet."""

    cancel: Literal[True]


class Plan(Model):
    """A call that passed every check."""

    call: Call
    planner: str = "controller"
    """`controller`, or the model's name."""
    effects: list[str] = []


class Receipt(Event):
    """How a run ended. A `completed` receipt supersedes the operation's others, in any order."""

    tenant: str
    operation_id: str
    run: str
    """The partition and offset of the record that this receipt was first written for."""
    fingerprint: str | None = None
    status: ReceiptStatus
    created_at: datetime
    plan: Plan | None = None
    key: str | None = None
    """What the receiver knows the operation by: its idempotency key."""
    attempts: int = 0
    confirmed_by: Witness | None = None
    result: JsonValue = None
    artifacts: list[Artifact] = []
    receipt_ref: Sparse[Artifact] = None
    """The whole receipt, where `plan`, `result` and `metadata` were too big for the broker."""
    error: Failure | None = None
    note: Sparse[str] = None
    """What the person who resolved the operation wrote."""
    metadata: Sparse[dict[str, JsonValue]] = None
