"""An answer that one of the ways of answering puts forward."""

from dataclasses import dataclass
from typing import Literal

from ....schemas.analysis import Finding

#: A source's id, and a block's index in it.
Place = tuple[str, int]


@dataclass(frozen=True)
class Answer:
    finding: Finding
    """The sentence, clause or cells that answer. For a computed value it has the `formula`."""
    confidence: float | None
    """The probability that it is right. None where it was only ranked first."""
    value: str | None = None
    """The short answer, where there is one."""
    threshold: float = 0.55
    """The least confidence, before it is calibrated, at which it is given."""
    way: Literal["clause", "table", "prose"] = "prose"

    @property
    def is_given(self) -> bool:
        return (self.confidence or 0) >= self.threshold

    @property
    def is_plausible(self) -> bool:
        """Whether it deserves a place among the closest passages, though it may not be given."""
        return self.confidence is None or self.confidence > 0.15
