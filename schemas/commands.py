"""What travels on `commands` and `replays`, and the answers on `replies`."""

from typing import Annotated, Literal, Self
from uuid import uuid4

from pydantic import Field, JsonValue, StringConstraints, model_validator

from .base import Event, Id, Input, Sparse
from .outcome import Failure

Label = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$")]

#: A request's id, or a replay's: `<id>.<label>`, which may be longer.
TaskId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,199}$")]


class Command(Input):
    schema_version: Literal[1] = 1
    id: Id = Field(default_factory=lambda: uuid4().hex)
    """Names the reply."""
    tenant: Id = "default"


class Cancel(Command):
    """Stops the runs that were requested before it: of a task, or of a whole replay."""

    type: Literal["cancel"] = "cancel"
    task_id: Sparse[TaskId] = None
    label: Sparse[Label] = None
    """A replay's label, across all tenants."""

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.task_id is None) == (self.label is None):
            raise ValueError("give `taskId` or `label`")
        return self


class Replay(Command):
    """One past task to publish again, retry, or reprocess as `<taskId>.<label>`."""

    type: Literal["replay"] = "replay"
    task_id: TaskId
    action: Literal["republish", "retry", "reprocess"]
    label: Label
    model: Sparse[str] = None
    instruction: Sparse[str] = None
    reparse: bool = False


class Reply(Event):
    """The answer to a command, keyed by the command's id."""

    command_id: str
    result: JsonValue = None
    error: Failure | None = None
