"""`document-review`: a verdict on every rule. What cannot be decided is said to need review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from ....schemas.analysis import Analysis, Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...concurrency import gather_or_cancel
from ...outline import Entry, Listing, Remark, Section
from ..citing import distinct, finding
from ..extractive.excerpts import Excerpt, excerpts
from ..extractive.phrases import count
from ..extractive.ranking import ExcerptIndex
from ..mode import Mode, keeping
from ..prompting.shapes import Assertion, Part
from ..review.mechanical import Examination
from ..review.verdict import RuleResult
from ..review.written import rules_of
from ..verification.meaning import Case

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "document-review"

TASK = """\
Check the text against these rules. It may be only part of a document.
{rules}
Account for every rule. Where lines bear on it, give a verdict that cites them: `met`, `broken` or \
`unclear`. Its statement gives only what those lines say, not your reasoning. Where no line bears \
on a rule, list it under `unaddressed`. Do not guess."""

#: Characters of rules in one prompt, so that a small context keeps room for the text.
RULES_A_CALL = 1500
MOST_CITED = 20
BY_LOCAL_MODELS = (
    "Rules with no mechanical test were decided by local models, where those were sure."
)
UNREAD = "Part of the material was not read, so the rule cannot be decided."
DISPUTED = "The model's verdict and a local check disagree."
_BELIED_BY = {"passed": "contradicted", "violation": "supported"}
LABELS = {
    "violation": "Violation",
    "missing": "Missing",
    "needs-review": "Needs review",
    "passed": "Passed",
}


class Issue(Model):
    rule: str
    """The rule's id, or its words where it was written in the instruction."""
    type: Literal["missing", "violation", "needs-review"]
    explanation: str
    citations: list[Citation]


class Passed(Model):
    rule: str
    explanation: str
    citations: list[Citation]


class Data(Model):
    issues: list[Issue]
    passed: list[Passed]


class Judged(Assertion):
    rule: int
    verdict: Literal["met", "broken", "unclear"]


class Unaddressed(Model):
    rule: int
    kind: Literal["requires", "forbids"]
    """Whether the rule requires something to be in a document, or only forbids something."""


class Answer(Model):
    verdicts: list[Judged]
    unaddressed: list[Unaddressed]


@dataclass(frozen=True)
class Ruling:
    result: RuleResult
    explanation: str
    citations: list[Citation]


class Tested(Model):
    """All that is known without a model."""

    rulings: dict[str, Ruling]
    """By name, for every rule. One that needs review cites the nearest passages."""
    untested: dict[str, str]
    """The words of the rules that have no test."""
    complete: bool
    limitations: list[str] = []


def without_model(request: Request, documents: list[Document]) -> Analysis:
    tested = run_tests(request, documents)
    limitations = [BY_LOCAL_MODELS] if tested.untested else []
    if request.rules and request.instruction:
        limitations.append("The listed rules were checked. The instruction was not.")
    return _analysis(tested, {}, limitations)


def run_tests(request: Request, documents: list[Document]) -> Tested:
    outlines = [excerpts(document) for document in documents]
    everything = [excerpt for outline in outlines for excerpt in outline]
    complete = all(outlines) and not any(document.gaps for document in documents)
    examination, index = Examination(everything), ExcerptIndex(everything)
    rules = rules_of(request)
    verdicts = {name: v for name, rule in rules.items() if (v := examination.decide(rule))}
    untested = {name: rule.text for name, rule in rules.items() if name not in verdicts}
    if untested:
        from ..review.plain import PlainRules

        decide = PlainRules(everything, index).decide
        verdicts |= {name: decide(text) for name, text in untested.items()}
    rulings: dict[str, Ruling] = {}
    for name in rules:
        verdict = verdicts[name]
        evidence = verdict.evidence
        if verdict.result == "needs-review" and not evidence:
            evidence = index.closest(rules[name].text, 3)
        rulings[name] = Ruling(verdict.result, verdict.explanation, _cite(evidence[:MOST_CITED]))
    return Tested(rulings=rulings, untested=untested, complete=complete)


def _bearing(request: Request, documents: list[Document]) -> Iterator[Citation]:
    """What each test of each rule rests on. A verdict cites only that of the worst."""
    from ..review.plain import PlainRules

    everything = [excerpt for document in documents for excerpt in excerpts(document)]
    examination, index = Examination(everything), ExcerptIndex(everything)
    plain = PlainRules(everything, index)
    for rule in rules_of(request).values():
        for found in examination.bearing(rule) or [plain.bearing(rule.text)]:
            yield from _cite(found[:MOST_CITED])


async def with_model(session: "Session") -> Analysis:
    async def test() -> bytes:
        found = await session.locally(partial(run_tests, session.request))
        return found.model_copy(update={"limitations": sorted(session.limitations)}).to_bytes()

    tested = Tested.model_validate_json(await session.runtime.keep("review-tests", test))

    async def judge(names: list[str]) -> dict[str, Ruling]:
        listed = "\n".join(f"Rule {n}: {tested.untested[name]}" for n, name in enumerate(names, 1))
        parts = await session.ask(TASK.format(rules=listed), Answer)
        return {name: _ruling(n, parts, tested.rulings[name]) for n, name in enumerate(names, 1)}

    batches = await gather_or_cancel([judge(names) for names in _batches(tested.untested)])
    judged = {name: ruling for batch in batches for name, ruling in batch.items()}
    disputed = await _disputed(session, tested.untested, judged)
    return _analysis(tested, judged | disputed, tested.limitations)


async def _disputed(
    session: "Session", rules: dict[str, str], judged: dict[str, Ruling]
) -> dict[str, Ruling]:
    """A true statement can carry the wrong verdict, so each rule is held against its quotes too."""
    from ..review.provisions import statement

    cases = {
        name: Case(statement(rules[name]), session.checker.context.passages(ruling.citations, {}))
        for name, ruling in judged.items()
        if ruling.result in _BELIED_BY and ruling.citations
        if not any(citation.sha256 for citation in ruling.citations)
    }
    weights = await session.weigh([*cases.values()])
    return {
        name: Ruling(
            "needs-review", f"{DISPUTED} {judged[name].explanation}", judged[name].citations
        )
        for name, weight in zip(cases, weights, strict=True)
        if weight.verdict == _BELIED_BY[judged[name].result]
    }


def _batches(rules: dict[str, str]) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for name, text in rules.items():
        # Even a short rule takes a verdict's worth of the answer.
        size = max(len(text), RULES_A_CALL // 10)
        if size > room:
            batches.append([])
            room = RULES_A_CALL
        batches[-1].append(name)
        room -= size
    return batches


def _ruling(rule: int, parts: Sequence[Part[Answer]], local: Ruling) -> Ruling:
    claims = [[claim for claim in part.answer.verdicts if claim.rule == rule] for part in parts]
    silences = [{u.kind for u in part.answer.unaddressed if u.rule == rule} for part in parts]
    judged = [claim for own in claims for claim in own]
    verdicts = {claim.verdict for claim in judged}
    kinds = {kind for own in silences for kind in own}
    failed = any(isinstance(c, Judged) and c.rule == rule for part in parts for c in part.rejected)

    def ruled(result: RuleResult, explanation: str) -> Ruling:
        shown = sorted(judged, key=lambda claim: claim.verdict != "broken")[:3]
        cited = [citation for claim in shown for citation in claim.citations]
        said = dict.fromkeys([explanation, *(claim.statement for claim in shown)])
        fallback = local.citations if result == "needs-review" else []
        return Ruling(result, " ".join(filter(None, said)), cited or fallback)

    if {"broken", "met"} <= verdicts:
        return ruled("needs-review", "The text both meets and breaks the rule.")
    if "broken" in verdicts:
        return ruled("violation", "")
    if failed:
        return ruled("needs-review", "The model's verdict was not supported by what it cited.")
    if "unclear" in verdicts:
        return ruled("needs-review", "")
    if not all(own or silence for own, silence in zip(claims, silences, strict=True)):
        return ruled("needs-review", "The model did not check the whole text against the rule.")
    is_passed = verdicts or kinds == {"forbids"}
    opposed = ("violation", "missing") if is_passed else ("violation", "passed")
    if local.result in opposed and (is_passed or local.citations):
        return ruled("needs-review", f"{DISPUTED} {local.explanation}")
    if verdicts:
        return ruled("passed", "")
    if kinds == {"requires"}:
        return ruled("missing", "Nothing in the text provides for it.")
    if kinds == {"forbids"}:
        return ruled("passed", "The model found nothing in the text that the rule forbids.")
    return ruled("needs-review", "Nothing in the text was found to bear on the rule.")


def _cite(evidence: Sequence[Excerpt]) -> list[Citation]:
    return distinct(citation for excerpt in evidence for citation in excerpt.cite())


def _beside_a_gap(ruling: Ruling) -> Ruling:
    """What was not read may hold the missing clause, or take back the one that passed."""
    if ruling.result not in ("passed", "missing"):
        return ruling
    read = f" In what was read: {ruling.explanation}"
    return Ruling("needs-review", UNREAD + read, ruling.citations)


def _analysis(tested: Tested, judged: dict[str, Ruling], limitations: list[str]) -> Analysis:
    issues: list[Issue] = []
    passed: list[Passed] = []
    findings: list[Finding] = []
    rulings = tested.rulings | judged
    if not tested.complete:
        rulings = {name: _beside_a_gap(ruling) for name, ruling in rulings.items()}
    for name, ruling in sorted(rulings.items(), key=lambda r: [*LABELS].index(r[1].result)):
        explanation, cited = ruling.explanation, ruling.citations
        if cited:
            statement = f"{LABELS[ruling.result]} ({name.rstrip('.')}): {explanation}"
            support = "unconfirmed" if ruling.result == "needs-review" else "confirmed"
            findings.append(finding(statement, cited, support))
        if ruling.result == "passed":
            passed.append(Passed(rule=name, explanation=explanation, citations=cited))
        else:
            issues.append(
                Issue(rule=name, type=ruling.result, explanation=explanation, citations=cited)
            )
    data = Data(issues=issues, passed=passed)
    return Analysis(
        summary=_summary(data),
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )


def _tally(data: Data) -> Counter[str]:
    return Counter([issue.type for issue in data.issues] + ["passed"] * len(data.passed))


def _summary(data: Data) -> str:
    tally = _tally(data)
    words = {"violation": "violated", "needs-review": "to review"}
    results = (f"{tally[result]} {words.get(result, result)}" for result in LABELS if tally[result])
    return f"{count(tally.total(), 'rule')} checked: {', '.join(results)}."


def _totals(documents: list[Document], analysis: Analysis) -> list[int]:
    tally = _tally(Data.model_validate(analysis.data))
    return [tally.total(), *tally.values()]


def _faults(documents: list[Document], analysis: Analysis) -> list[str]:
    unread = any(document.gaps or not document.blocks for document in documents)
    data = Data.model_validate(analysis.data)
    decided = [*data.passed, *(issue for issue in data.issues if issue.type == "missing")]
    return [
        f"Rule “{ruling.rule}” is passed or called missing, though not all of the text was read."
        for ruling in decided
        if unread
    ]


def _needs(request: Request) -> str | None:
    asks = request.rules or (request.instruction or "").strip()
    return None if asks else "`rules` or an `instruction`"


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    words = {rule.id: f"{rule.text} ({rule.id})" for rule in report.rules or []}
    verdicts = [*((i, i.type) for i in data.issues), *((p, "passed") for p in data.passed)]
    entries = [
        Entry(ruling.explanation, ruling.citations, words.get(ruling.rule, ruling.rule), status)
        for ruling, status in verdicts
    ]
    yield Listing("Checklist", entries)


def _remarks(analysis: Analysis) -> list[Remark]:
    issues = Data.model_validate(analysis.data).issues
    return [Remark(i.explanation, f"Missing ({i.rule})") for i in issues if i.type == "missing"]


MODE = Mode(
    title="Review",
    data=Data,
    needs=_needs,
    takes_instruction=lambda _: True,  # Beside `rules`, its own limitation says that it did not.
    with_model=with_model,
    without_model=without_model,
    sift=keeping(_bearing),
    gives_verdicts=True,
    faults=_faults,
    totals=_totals,
    sections=_sections,
    remarks=_remarks,
)
