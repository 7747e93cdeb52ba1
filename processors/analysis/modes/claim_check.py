"""`claim-check`: whether the sources bear out statements that were written elsewhere."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from ....schemas.analysis import Analysis, Check, Citation
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...language.markers import MARKER
from ...language.sentences import split
from ...outline import Entry, Listing, Remark, Section
from ..citing import distinct, finding
from ..extractive.excerpts import Excerpt, excerpts
from ..extractive.phrases import count
from ..extractive.ranking import ExcerptIndex
from ..mode import Mode, keeping
from ..verification.derived import unrounded
from ..verification.meaning import MOST_WORDS, Case, Weight, covering, weigh
from ..verification.support import SupportChecker

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "claim-check"

ClaimVerdict = Literal["supported", "contradicted", "unsupported"]

#: Of a text that is too long to read whole, how many of the best sentences are read with a claim.
BEST = 3
UNREAD = "Without a language model, only English claims about English text can be checked."


class CheckedClaim(Model):
    text: str
    verdict: ClaimVerdict
    confidence: float | None
    """How likely the verdict is to be right. Null where a language model gave it, or nothing."""
    citations: list[Citation]
    """None for an unsupported claim."""


class Data(Model):
    claims: list[CheckedClaim]


@dataclass(frozen=True)
class Sought:
    """A claim, with the evidence that was found for it."""

    text: str
    case: Case
    citations: list[Citation]
    """The part of the evidence that speaks of it."""
    lacking: bool
    """Whether it gives an amount, a period or an owner that the evidence does not."""


def claims_in(text: str) -> list[str]:
    """A draft's sentences, less its headings and list markers. A line may be wrapped."""
    paragraphs = [""]
    for line in map(str.strip, text.splitlines()):
        marker = MARKER.match(line)
        if line.startswith("#") or not line.strip("-=*_"):
            paragraphs.append("")
        elif marker or not (line[0].islower() or len(paragraphs[-1]) > 60):
            paragraphs.append(line[marker.end() if marker else 0 :])
        else:
            paragraphs[-1] += f" {line}"
    return [whole[start:end] for whole in paragraphs for start, end in split(whole)]


def seek(request: Request, documents: list[Document]) -> list[Sought]:
    everything = [excerpt for document in documents for excerpt in excerpts(document)]
    short = sum(len(excerpt.text.split()) for excerpt in everything) <= MOST_WORDS
    index = None if short else ExcerptIndex(everything)
    checker = SupportChecker(documents, instruction=None, rules=None)
    sought: list[Sought] = []
    for claim in request.claims or ():
        read = _bearing(claim, index) if index else everything
        pieces = [[piece.cite() for piece in excerpt.pieces] for excerpt in read]
        passages = checker.context.passages([c for cited in pieces for c in cited], {})
        wordings = [" ".join(checker.context.passages(cited, {})) for cited in pieces]
        best = covering(claim, wordings, least=2)
        cited = [citation for n in best for citation in read[n].cite()]
        lacking = checker.lacking([claim], cited, firm=True)
        # A figure may stand in other words, which share no term with the claim.
        for more in pieces if lacking else ():
            if len(still := checker.lacking([claim], cited + more, firm=True)) < len(lacking):
                cited, lacking = cited + more, still
        case = Case(unrounded(" ".join(claim.split()), passages), passages)
        sought.append(Sought(claim, case, distinct(cited), bool(lacking)))
    return sought


def _bearing(claim: str, index: ExcerptIndex) -> list[Excerpt]:
    """The sentences that speak most of a claim, and those that hold the rest of its words."""
    hits = index.search(claim)
    near = list(dict.fromkeys([*(hit.excerpt for hit in hits), *index.closest(claim, 10)]))
    rest = covering(claim, [excerpt.statement for excerpt in near])
    return list(dict.fromkeys([*near[:BEST], *(near[n] for n in rest)]))


def _to_be_read(request: Request, documents: list[Document]) -> Iterator[Citation]:
    """A stretch that holds half of a claim does not support it, and so would cite nothing."""
    index = ExcerptIndex([excerpt for document in documents for excerpt in excerpts(document)])
    for claim in request.claims or ():
        for excerpt in _bearing(claim, index):
            yield from excerpt.cite()


def without_model(request: Request, documents: list[Document]) -> Analysis:
    sought = seek(request, documents)
    weights = [weigh(one.case) for one in sought]
    unread = any(weight.verdict == "unread" for weight in weights)
    checked = [(_decided(*pair), pair[1].check()) for pair in zip(sought, weights, strict=True)]
    return _analysis(checked, [UNREAD] if unread else [])


async def with_model(session: "Session") -> Analysis:
    sought = await session.locally(partial(seek, session.request))
    weights = await session.weigh([one.case for one in sought])
    checked = [(_decided(*pair), pair[1].check()) for pair in zip(sought, weights, strict=True)]
    doubts = [n for n, weight in enumerate(weights) if weight.verdict in ("doubtful", "unread")]
    judgements = await session.judge([sought[n].case for n in doubts])
    for n, (verdict, judge) in zip(doubts, judgements, strict=True):
        claim = _claim(sought[n], "unsupported" if verdict == "unclear" else verdict, None)
        checked[n] = claim, checked[n][1].model_copy(update={"judge": judge})
    return _analysis(checked, [])


def _decided(sought: Sought, weight: Weight) -> CheckedClaim:
    if weight.verdict == "unread":
        return _claim(sought, "unsupported", None)
    if weight.verdict == "contradicted":
        return _claim(sought, "contradicted", weight.against)
    if weight.score >= 0.5 and not sought.lacking:
        return _claim(sought, "supported", weight.score)
    return _claim(sought, "unsupported", max(0.5, 1 - weight.score))


def _claim(sought: Sought, verdict: ClaimVerdict, confidence: float | None) -> CheckedClaim:
    if verdict == "supported" and sought.lacking:
        verdict = "unsupported"
    return CheckedClaim(
        text=sought.text,
        verdict=verdict,
        confidence=confidence and round(confidence, 2),
        citations=[] if verdict == "unsupported" else sought.citations,
    )


def _analysis(checked: Sequence[tuple[CheckedClaim, Check]], limitations: list[str]) -> Analysis:
    data = Data(claims=[claim for claim, _ in checked])
    findings = [
        finding(_statement(claim), claim.citations, "confirmed").model_copy(update={"check": check})
        for claim, check in checked
        if claim.citations
    ]
    return Analysis(
        summary=_summary(data),
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )


def _statement(claim: CheckedClaim) -> str:
    return f"{claim.verdict.capitalize()}: {claim.text}"


def _summary(data: Data) -> str:
    tally = Counter(claim.verdict for claim in data.claims)
    results = ", ".join(f"{number} {verdict}" for verdict, number in sorted(tally.items()))
    return f"{count(len(data.claims), 'claim')} checked: {results}."


def _faults(documents: list[Document], analysis: Analysis) -> Iterator[str]:
    data, checker = Data.model_validate(analysis.data), SupportChecker(documents, None, None)
    decided = [claim for claim in data.claims if claim.verdict != "unsupported"]
    said = [analysis.summary, *(found.statement for found in analysis.findings)]
    if said != [_summary(data), *map(_statement, decided)]:
        yield "The findings differ from the verdicts."
    for claim in decided:
        if not claim.citations:
            yield f"The claim “{claim.text}” is called {claim.verdict}, but nothing is cited."
        elif claim.verdict == "supported" and checker.lacking(
            [claim.text], claim.citations, firm=True
        ):
            yield f"The figures of the claim “{claim.text}” are not in what it cites."


def _sections(_: Report, analysis: Analysis) -> Iterator[Section]:
    claims = Data.model_validate(analysis.data).claims
    entries = [
        Entry(c.text, c.citations, status=c.verdict, confidence=c.confidence) for c in claims
    ]
    yield Listing("Claims", entries, numbered=True)


def _remarks(analysis: Analysis) -> list[Remark]:
    claims = Data.model_validate(analysis.data).claims
    return [Remark(c.text, "Unsupported") for c in claims if c.verdict == "unsupported"]


MODE = Mode(
    title="Claim check",
    data=Data,
    needs=lambda request: None if request.claims else "`claims`",
    with_model=with_model,
    without_model=without_model,
    sift=keeping(_to_be_read),
    text_only=True,
    gives_verdicts=True,
    faults=_faults,
    generated=True,
    sections=_sections,
    remarks=_remarks,
)
