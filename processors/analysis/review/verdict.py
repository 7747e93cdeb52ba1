"""What a review says of one rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..extractive.excerpts import Excerpt

RuleResult = Literal["passed", "missing", "violation", "needs-review"]


@dataclass(frozen=True)
class RuleVerdict:
    result: RuleResult
    explanation: str
    evidence: Sequence[Excerpt] = ()
