"""Put questions to a language model: over the likeliest passages first, and then over all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ....schemas.analysis import Citation
from ....schemas.base import Model
from ....schemas.errors import CitestreamError
from ....schemas.request import Question
from ...concurrency import gather_or_cancel
from ...stored import skim
from ..narrowing import picked
from ..prompting.session import Session
from ..prompting.shapes import Calculation, CitableGroup
from ..prompting.source_lines import passages_of
from .question import is_question
from .shortlist import LONG, shortlisted, shortlists

MOST = 5
_VALUE = (
    "A finding's `value` is the short answer as the text writes it, such as a name, date, amount "
    "or period, or else yes or no. It is null if there is none."
)
ONE = f"""\
Answer the instruction from the text alone. If it is a statement, say whether the text bears it \
out. Give at most {MOST} findings, the one that answers most directly first; include exceptions \
and anything that contradicts it. If the text does not bear on the instruction, give no findings. \
{_VALUE}"""
SEVERAL = f"""\
Answer each numbered question from the text alone, with one finding that has its number. Give no \
finding for a question that the text does not answer. {_VALUE}"""
SHORTLISTED = (
    "The model found an answer in the passages that best match its question, and did not read "
    "the rest for it."
)
_PER_CALL = 8


class Point(Calculation):
    value: str | None = None

    def short(self) -> str | None:
        """The value, if it is yes or no, a formula's result, or in the words that it cites."""
        value = " ".join((self.value or "").split())
        if value.lower() in ("yes", "no"):
            return value.lower()
        quoted = " ".join(" ".join(citation.quote for citation in self.citations).split())
        return value if value and (self.arithmetic() or value in quoted) else None


class NumberedPoint(Point):
    question: int


class OneAnswer(Model):
    findings: list[Point]
    answer: str
    """One to three sentences, saying nothing that the findings do not. Empty without findings."""


class SeveralAnswers(Model):
    findings: list[NumberedPoint]


@dataclass
class Consulted:
    """What a model made of one question."""

    points: list[Point] = field(default_factory=list[Point])
    answer: str | None = None
    was_rejected: bool = False
    read: float = 1.0
    """The share of the sources' text that it was shown."""


class _Shortlist(NamedTuple):
    passages: list[CitableGroup]
    size: int
    """In characters."""


async def consult_one(session: Session) -> Consulted:
    size, [first] = await _prepare(session, [session.request.instruction or ""])
    likely = await _shortlist(session, first)
    parts = await session.ask(ONE, OneAnswer, likely.passages) if first else []
    is_found = any(part.answer.findings for part in parts)
    read = _note_share(session, likely, size) if is_found else 1.0
    parts += [] if is_found else await session.ask(ONE, OneAnswer)
    answering = [part.answer for part in parts if part.answer.findings]
    if not answering:
        return Consulted(was_rejected=any(part.rejected for part in parts))
    whole, points = len(answering) == 1, [point for one in answering for point in one.findings]
    points = await session.best(points, MOST, "the answer to the instruction", rank=not whole)
    findings, draft = [point.finding() for point in points], answering[0].answer if whole else None
    answer = await session.summarize(findings, draft, "Answer the instruction.")
    result = Consulted(points, answer, read=read)
    await _check_values(session, [session.request.instruction or ""], [result])
    return result


async def consult_several(session: Session, questions: Sequence[Question]) -> list[Consulted]:
    size, firsts = await _prepare(session, [question.text for question in questions])
    results = [Consulted() for _ in questions]

    async def ask(numbers: Sequence[int], first: Sequence[Citation] = ()) -> None:
        shown = await _shortlist(session, first) if first else None
        listed = "".join(f"\n{n + 1}. {_worded(questions[n])}" for n in numbers)
        parts = await session.ask(SEVERAL + listed, SeveralAnswers, shown and shown.passages)
        for n in numbers:
            points = [p for part in parts for p in part.answer.findings if p.question == n + 1]
            rejected = [p for part in parts for p in part.rejected if isinstance(p, NumberedPoint)]
            results[n].was_rejected |= any(point.question == n + 1 for point in rejected)
            if points:
                [best] = await session.best(points, 1, f"the answer to: {questions[n].text}")
                read = _note_share(session, shown, size) if shown else 1.0
                results[n] = Consulted([best], best.statement, read=read)

    await gather_or_cancel(
        ask(batch, [cited for n in batch for cited in firsts[n]])
        for batch in _batches([n for n, first in enumerate(firsts) if first])
    )
    left = [n for n, result in enumerate(results) if not result.points]
    await gather_or_cancel(ask(batch) for batch in _batches(left))
    await _check_values(session, [question.text for question in questions], results)
    return results


async def _check_values(
    session: Session, asked: Sequence[str], results: Sequence[Consulted]
) -> None:
    """Takes out each short answer that its points do not give."""
    offered = [
        (result, (question, value, [point.finding() for point in result.points]))
        for question, result in zip(asked, results, strict=True)
        if result.points and (value := result.points[0].short())
    ]
    holding = await session.answering([reply for _, reply in offered])
    for (result, _), holds in zip(offered, holding, strict=True):
        if not holds:
            result.points[0] = result.points[0].model_copy(update={"value": None})


async def _prepare(session: Session, texts: Sequence[str]) -> tuple[int, list[list[Citation]]]:
    """The sources' characters, and for each question the blocks to read first, if they are many."""
    size = sum(len(block.text) for one in session.documents for block in skim(one.blocks))
    if size > LONG and any(map(is_question, texts)) and not any(session.sights.values()):
        try:
            work = partial(shortlists, questions=texts)
            return size, await session.locally(work, partial(shortlisted, questions=texts))
        except CitestreamError as error:
            # Where the likeliest passages are too many to hold, all are read.
            if error.code != "limit_exceeded":
                raise
    return size, [[] for _ in texts]


async def _shortlist(session: Session, cited: Sequence[Citation]) -> _Shortlist:
    passages: list[CitableGroup] = []
    size = 0
    for document in session.documents:
        own = picked(document, (one.block or 0 for one in cited if one.source_id == document.id))
        passages += await passages_of(document, [*own.values()], session.runtime)
        size += sum(len(block.text) for block in own.values())
    return _Shortlist(passages, size)


def _worded(question: Question) -> str:
    text = " ".join(question.text.split())
    return f"{text} (type of answer: {question.type})" if question.type else text


def _batches(numbers: list[int]) -> list[list[int]]:
    return [numbers[start : start + _PER_CALL] for start in range(0, len(numbers), _PER_CALL)]


def _note_share(session: Session, shown: _Shortlist, whole: int) -> float:
    if shown.size == whole:
        return 1.0
    session.limitations.add(SHORTLISTED)
    return max(0.001, round(shown.size / whole, 3))
