"""The steps that the checkpoint log records, and the value that each holds.

These names are stored, so they never change.
"""

from typing import Generic, Self, TypeVar

from .attempts import Attempt, Kept, Result
from .base import Model
from .checkpoints import Binding, Ended, Mark, Material, Snapshot, Stored
from .commands import Purge
from .memory import Forgetting, Remains

M = TypeVar("M", bound=Model, covariant=True)


class Step(str, Generic[M]):
    """A step's name. `READ / "nda"` names one step of a family."""

    shape: type[M]

    def __new__(cls, name: str, shape: type[M]) -> Self:
        step = super().__new__(cls, name)
        step.shape = shape
        return step

    def __truediv__(self, part: str | int) -> "Step[M]":
        return Step(f"{self}/{part}", self.shape)


# A task, from stage to stage.
INPUT = Step("input", Binding)
SNAPSHOT = Step("snapshot", Snapshot)
READ = Step("read", Stored)
"""By source, and under that by slow piece."""
GATHERED = Step("gathered", Stored)
"""What a question to a scope reads."""
MATERIAL = Step("material", Material)
CALL = Step("call", Stored)
"""By the hash of a model call."""
CHECK = Step("check", Stored)
"""By the hash of the statements that a local model checked."""
DESCRIPTIONS = Step("descriptions", Stored)
ANALYSIS = Step("analysis", Stored)
REPORT = Step("report", Stored)

# What happens to a run. Each is a family, by run.
END = Step("end", Ended)
RESUMED = Step("resumed", Mark)
"""The run took up a task that had ended short."""
TRY = Step("try", Mark)
CANCEL = Step("cancel", Mark)
PINNED = Step("pinned", Mark)

# Forgetting. REPLAY and OPERATION lead from a task to what may hold its words.
FORGOTTEN = Step("forgotten", Forgetting)
ERASED = Step("erased", Mark)
"""A hard forget that came after a plain one, or during expiry."""
REMAINS = Step("remains", Remains)
REPLAY = Step("replay", Mark)
OPERATION = Step("operation", Mark)
PURGE = Step("due", Purge)
UPGRADED = Step("upgraded", Mark)

# An operation. ATTEMPT, RESULT and UNKNOWN are families, by the attempt's number.
ORDER = Step("input", Kept)
PLAN = Step("plan", Kept)
ATTEMPT = Step("attempt", Attempt)
RESULT = Step("result", Result)
UNKNOWN = Step("unknown", Mark)
RECEIPT = Step("report", Kept)
OPERATION_END = Step("end", Kept)
