"""Check what a model states against what it cites: first the values, then the meaning."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from ....schemas.analysis import Check
from ...concurrency import gather_or_cancel
from ..runtime import AnalysisRuntime
from ..verification.derived import unrounded
from ..verification.meaning import Case, Weight, weigh_all
from ..verification.support import SupportChecker
from ..verification.values import unsupported
from .shapes import Assertion, StatementForm

#: Says what is wrong with a claim whose citations are filled in, or nothing.
Vet = Callable[[Any], str | None]
#: What to call each of the sources that a claim cites, where it matters which one says a thing.
Labels = Callable[[set[str]], Mapping[str, str]]
#: `doubtful` lasts only until the judge is heard. `unchecked` is for what cites a picture.
Fate = Literal["quoted", "confirmed", "doubtful", "unconfirmed", "rejected", "unchecked"]

#: Statements in one step. More than this are shared among the worker's processes.
BATCH = 16
_DENIED = re.compile(r"(?:, not| rather than| instead of) \W?\d[\d,.]*(?: ?[\w%]+)?\.?\Z")
FAULTS = {
    "contradicted": "What it cites says otherwise.",
    "unrelated": "What it cites is about something else.",
}


@dataclass(frozen=True)
class Examined:
    claim: Assertion
    fate: Fate
    fault: str | None = None
    """What the model is asked to mend."""
    case: Case | None = None
    check: Check | None = None

    @property
    def stands(self) -> bool:
        return self.fate in ("quoted", "confirmed", "unchecked")


@dataclass(frozen=True)
class Examiner:
    checker: SupportChecker
    runtime: AnalysisRuntime
    vet: Vet | None = None
    """Stands in for the check of values."""
    labels: Labels | None = None

    async def examine(self, claims: list[Assertion]) -> list[Examined]:
        examined = [self._values(claim) for claim in claims]
        cases = {n: one.case for n, one in enumerate(examined) if one.case and not one.case.formula}
        for n, weight in zip(cases, await weigh([*cases.values()], self.runtime), strict=True):
            examined[n] = _weighed(examined[n], weight)
        return examined

    def _values(self, claim: Assertion) -> Examined:
        cited, formula = claim.citations, claim.arithmetic()
        if fault := _unfounded(claim) or (self.vet and self.vet(claim)):
            return Examined(claim, "rejected", fault)
        if any(citation.sha256 for citation in cited):
            return Examined(claim, "unchecked")
        if formula and (fault := self.checker.formula_fault(formula, cited)):
            return Examined(claim, "rejected", fault)
        values = claim.texts(), cited, claim.terms(), formula
        if missing := [] if self.vet else self.checker.lacking(*values):
            fault = f"Not in what it cites: {'; '.join(missing)}."
            if self.checker.lacking(*values, firm=True):
                return Examined(claim, "rejected", fault)
        context, meaning = self.checker.context, " ".join(claim.meaning().split())
        own = {" ".join(text.split()) for c in cited for text in (c.quote, context.spoken(c))}
        if meaning in own and not fault:
            return Examined(claim, "quoted")
        sources = {citation.source_id for citation in cited}
        labels = self.labels(sources) if self.labels else context.named_in(meaning, cited)
        passages = context.passages(cited, labels)
        if formula and self.checker.lacking(claim.texts(), cited) and not fault:
            # The entailment model cannot calculate, so only the judge can tell if the sum is apt.
            return Examined(claim, "doubtful", case=Case(meaning, passages, formula))
        if (denied := _DENIED.search(meaning)) and unsupported(denied[0], passages):
            # "Not 45 days" answers the request. No text says it, and the rest must stand alone.
            meaning = f"{meaning[: denied.start()]}."
        return Examined(claim, "doubtful", fault, Case(unrounded(meaning, passages), passages))


def _unfounded(claim: Assertion) -> str | None:
    if not claim.cites:
        return "It cites nothing."
    if len(claim.citations) < len(set(claim.cites)):
        return "It cites a line that does not exist."
    return "It states nothing." if claim.is_void() else None


def _weighed(one: Examined, weight: Weight) -> Examined:
    fate = fate_of(weight, one.claim.wording())
    fault = one.fault
    if fate == "rejected":
        fault = fault or FAULTS[weight.verdict]
    elif fault:
        # A date or count that the text does not give is never confirmed, whatever a model says.
        fate = "rejected" if weight.verdict == "unread" else "unconfirmed"
    return replace(one, fate=fate, fault=fault, check=weight.check())


def fate_of(weight: Weight, wording: StatementForm = "sentence") -> Fate:
    match weight.verdict, wording:
        case "supported", _:
            return "confirmed"
        case ("contradicted", "sentence" | "field") | ("unrelated", "sentence"):
            return "rejected"
        case "unlikely", "sentence":
            return "unconfirmed"
        case _:
            return "doubtful"


async def weigh(cases: Sequence[Case], runtime: AnalysisRuntime) -> list[Weight]:
    """In other processes, and kept, so that a resumed task reads nothing twice."""

    async def batch(some: Sequence[Case]) -> list[Weight]:
        name = hashlib.sha256(TypeAdapter(Sequence[Case]).dump_json(some)).hexdigest()[:32]
        kept = await runtime.keep(f"meaning-{name}", lambda: runtime.compute(weigh_all, some))
        return TypeAdapter(list[Weight]).validate_json(kept)

    batches = (batch(cases[at : at + BATCH]) for at in range(0, len(cases), BATCH))
    return [weight for some in await gather_or_cancel(batches) for weight in some]
