"""What a mode works with when it has a model: ask, pick the best, and summarise."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from ....schemas.analysis import Check, Finding, Rejected, Usage
from ....schemas.base import Model
from ....schemas.config import Analysts, Endpoint
from ....schemas.evidence import Document
from ....schemas.request import Request
from ...language.sentences import split
from ...language.statements import affirmed, answered
from ...language.tokens import words
from ..citing import cited_by
from ..narrowing import Bearing
from ..runtime import AnalysisRuntime
from ..verification.derived import unrounded
from ..verification.meaning import Case, Weight, covering, topic
from ..verification.support import SupportChecker
from .asking import Asking, Draft, listed_claims
from .calls import ModelReply, call, name_of
from .examining import FAULTS, Examined, Examiner, Fate, Labels, Vet, fate_of, weigh
from .judging import Judgement, judge
from .prompts import Prompt, tokens
from .shapes import A, Assertion, CitableGroup, Clip, Part, Sight
from .source_lines import everything, sights, stretches

__all__ = ["Session"]

C = TypeVar("C", bound=Assertion)
T = TypeVar("T")

SIFTED = (
    "The sources were too long to hold at once. They were read whole, a stretch at a time, and "
    "the passages that stood out were then analysed together."
)
#: So many stretches make up what may be held: their sentences and prompts take room too.
_STRETCHES = 8
#: Tokens. No server cuts a prompt this small.
SURELY_FITS = 2000
_RULED: dict[str, Fate] = {
    "supported": "confirmed",
    "contradicted": "rejected",
    "unclear": "unconfirmed",
}
_POLAR = "yes", "no"
_YES_OR_NO = re.compile(r"(yes|no)\b(?:[,.:;!]| [-–—]|$)\s*", re.IGNORECASE)


class TooLong(Protocol):
    """What is needed of `oversized.Oversized`, which itself needs the modes."""

    @property
    def room(self) -> int: ...

    def run(
        self, work: Callable[[list[Document]], T], bearing: Bearing | None
    ) -> tuple[T, bool]: ...


class Picks(Model):
    numbers: list[int]


class Summary(Model):
    summary: str


class Session:
    def __init__(
        self,
        request: Request,
        documents: list[Document],
        analysts: Analysts,
        runtime: AnalysisRuntime,
        looks_at: tuple[str, ...] = (),
        oversized: TooLong | None = None,
    ) -> None:
        self.request = request
        self.documents = documents
        """Their blocks may be in a file. Send them to another process only through `locally`."""
        self.analysts = analysts
        self.runtime = runtime
        self.sights = sights(request, documents, looks_at)
        """The pictures that the model is to look at, by source."""
        self.checker = SupportChecker(
            documents, request.instruction, request.rules, request.questions
        )
        self.examined: list[Examined] = []
        """Every claim that a model made, with how it stands."""
        self.rejected: list[Rejected] = []
        self.limitations: set[str] = set()
        self.seen: set[str] = set()
        """The sources whose pictures a model was shown."""
        self.was_instructed = False
        """Whether a model was given the request's instruction."""
        self._replies: dict[str, ModelReply] = {}
        self._oversized = oversized
        self._reading = asyncio.Lock()
        self._everything: list[CitableGroup] | None = None

    async def locally(
        self, work: Callable[[list[Document]], T], bearing: Bearing | None = None
    ) -> T:
        """Run `work` in another process. Of sources that are too long, it gets what `bearing`
        cites, or else what the mode's `sift` keeps."""
        if self._oversized is None:
            return await self.runtime.compute(work, self.documents)
        result, was_sifted = await self.runtime.compute(self._oversized.run, work, bearing)
        if was_sifted:
            self.limitations.add(SIFTED)
        return result

    async def ask(
        self,
        task: str,
        shape: type[A],
        passages: Sequence[CitableGroup] | None = None,
        vet: Vet | None = None,
        labels: Labels | None = None,
    ) -> list[Part[A]]:
        """Put `task` to the model over all the passages, or else all the sources.

        Each passage is in exactly one part. `vet` stands in for the usual check of values.
        """
        if passages is None and self._oversized:
            # One stretch has calls enough for any model, so other tasks of this session wait.
            async with self._reading:
                asked = (self.ask(task, shape, one, vet, labels) async for one in self.stretches())
                return [part async for parts in asked for part in await parts]
        if passages is None:
            passages = await self._held()
        visual = any(isinstance(line, Sight | Clip) for passage in passages for line in passage)
        examine = Examiner(self.checker, self.runtime, vet, labels).examine
        context, instruction = self.checker.context, self.request.instruction
        self.was_instructed = True
        asking = Asking(task, instruction, shape, context, examine, self._call)
        drafts = await asking.in_parts(passages, self._endpoint(visual).context)
        doubts = [one for d in drafts for _, one in d.claims if one.fate == "doubtful"]
        judgements = iter(await self.judge([one.case for one in doubts if one.case]))
        return [self._part(draft, judgements) for draft in drafts]

    async def stretches(self) -> AsyncIterator[list[CitableGroup]]:
        """The passages of all the sources, as many at a time as may be held."""
        if self._oversized is None:
            yield await self._held()
            return
        size = self._oversized.room // _STRETCHES
        async for passages in stretches(self.documents, self.sights, self.runtime, size):
            yield passages

    async def _held(self) -> list[CitableGroup]:
        async with self._reading:
            if self._everything is None:
                self._everything = await everything(self.documents, self.sights, self.runtime)
            return self._everything

    async def weigh(self, cases: Sequence[Case]) -> list[Weight]:
        return await weigh(cases, self.runtime)

    async def judge(self, cases: Sequence[Case]) -> list[Judgement]:
        return await judge(cases, self._call, self._endpoint(visual=False).context)

    def _part(self, draft: Draft[A], judgements: Iterator[Judgement]) -> Part[A]:
        kept: dict[str, list[Assertion]] = {field: [] for field in listed_claims(draft.answer)}
        removed: list[Assertion] = []
        for field, one in draft.claims:
            one = _judged(one, next(judgements)) if one.fate == "doubtful" else one
            self.examined.append(one)
            (kept[field] if one.stands else removed).append(one.claim)
            if one.fate == "rejected":
                self.rejected.append(Rejected(statement=one.claim.said(), reason=one.fault or ""))
        return Part(draft.length, draft.answer.model_copy(update=kept), removed)

    async def best(
        self, claims: Sequence[C], limit: int, purpose: str, rank: bool = False
    ) -> list[C]:
        """The claims that best serve `purpose`, best first, chosen in rounds if they are many."""
        task = (
            f"The numbered statements were drawn from a longer text. List the numbers of at most "
            f"{limit} that best give {purpose}, best first. Leave out repeats."
        )
        pool = list(claims)
        while len(pool) > (1 if rank else limit):
            lines = [[f"[{n}] {claim.statement[:1000]}"] for n, claim in enumerate(pool, 1)]
            parts = await self.ask(task, Picks, lines)
            kept: list[C] = []
            first = 1
            for part in parts:
                own = range(first, first := first + part.length)
                picks = [n for n in dict.fromkeys(part.answer.numbers) if n in own] or own
                most = limit if len(parts) == 1 else min(limit, -(-len(own) // 2))
                kept += [pool[n - 1] for n in picks[:most]]
            if len(parts) == 1 or len(kept) == len(pool):
                return kept[:limit]
            pool = kept
        return pool

    async def summarize(
        self,
        findings: Sequence[Finding],
        draft: str | None = None,
        purpose: str = "Summarise them in at most four sentences.",
    ) -> str:
        """A text that the findings support: `draft`, else a new one, else their own first words."""
        if not findings:
            return ""
        if draft and draft.strip() and not await self._fault(draft.strip(), findings):
            return draft.strip()
        task = f"The statements below are the checked findings on a longer text. {purpose}"
        texts = [found.statement for found in findings]
        while True:
            parts = await self.ask(task, Summary, [[f"- {text[:2000]}"] for text in texts])
            shorter = [part.answer.summary.strip() for part in parts]
            if len(shorter) == 1 or len(shorter) >= len(texts):
                break
            texts = shorter
        summary = " ".join(shorter).strip()
        if reason := await self._fault(summary, findings):
            self.rejected.append(Rejected(statement=summary, reason=reason))
        elif summary:
            return summary
        return "; ".join(found.statement.rstrip(".") for found in findings[:3]) + "."

    async def fitting(self, labels: Sequence[tuple[str, Sequence[Finding]]]) -> list[bool]:
        """Whether each label, such as a subject, names what its findings are about."""
        fits: dict[int, bool] = {}
        cases: dict[int, Case] = {}
        for n, (label, findings) in enumerate(labels):
            cited = [citation for found in findings for citation in cited_by(found)]
            stated = [found.statement for found in findings]
            is_given = cited and words(label) not in ([], ["unspecified"])
            if not is_given or self.checker.lacking_in_summary(label, findings):
                fits[n] = False
            elif _cite_a_picture(findings) or _holds(label, stated + self.checker.evidence(cited)):
                fits[n] = True
            else:
                above = (text for c in cited for text in self.checker.context.words_above(c))
                cases[n] = topic(label, [*dict.fromkeys(above), *stated])
        weights = dict(zip(cases, await self.weigh([*cases.values()]), strict=True))
        # The fitted score distrusts new words, which is what a good label is made of.
        fits |= {n: weight.follows for n, weight in weights.items()}
        fits |= await self._agreed({n: cases[n] for n in cases if weights[n].verdict == "unread"})
        return [fits[n] for n in range(len(labels))]

    async def answering(self, replies: Sequence[tuple[str, str, Sequence[Finding]]]) -> list[bool]:
        """Whether each short value, such as "yes", is what its findings answer to its question."""
        holds = {n: True for n, (*_, findings) in enumerate(replies) if _cite_a_picture(findings)}
        cases = {
            n: Case(
                affirmed(question) if value in _POLAR else answered(question, value),
                [found.statement for found in findings],
            )
            for n, (question, value, findings) in enumerate(replies)
            if n not in holds
        }
        doubts: dict[int, Case] = {}
        for n, weight in zip(cases, await self.weigh([*cases.values()]), strict=True):
            (question, value, _), stated = replies[n], cases[n].passages
            if weight.verdict in ("supported", "contradicted"):
                holds[n] = (weight.verdict == "supported") != (value == "no")
            elif value not in _POLAR and _holds(value, stated):
                holds[n] = True
            else:
                doubts[n] = Case(f"The answer to “{question}” is: {value}", stated)
        holds |= await self._agreed(doubts)
        return [holds[n] for n in range(len(replies))]

    async def _agreed(self, cases: Mapping[int, Case]) -> dict[int, bool]:
        judgements = await self.judge([*cases.values()])
        return {n: one.verdict == "supported" for n, one in zip(cases, judgements, strict=True)}

    async def _fault(self, summary: str, findings: Sequence[Finding]) -> str | None:
        """Why the findings do not bear a summary out, if they do not."""
        if missing := self.checker.lacking_in_summary(summary, findings):
            return f"Not in the findings: {'; '.join(missing)}."
        if _cite_a_picture(findings):
            return None
        stated = [found.statement for found in findings]
        question = self.request.instruction
        reply = _YES_OR_NO.match(summary) if question else None
        replies = [(question, reply[1].lower(), findings)] if question and reply else []
        if not all(await self.answering(replies)):
            return "The findings do not give that answer."
        rest = summary[reply.end() :] if reply else summary
        sentences = [rest[start:end] for start, end in split(rest)]
        new = [text for text in sentences if not any(_is_sentence_of(text, s) for s in stated)]
        cases = [
            Case(unrounded(text, stated), [stated[n] for n in sorted(covering(text, stated))])
            for text in new
        ]
        fates = list(map(fate_of, await self.weigh(cases)))
        doubts = [c for c, fate in zip(cases, fates, strict=True) if fate == "doubtful"]
        if {"confirmed", "doubtful"}.issuperset(fates) and all(
            judgement.verdict == "supported" for judgement in await self.judge(doubts)
        ):
            return None
        return "The findings do not bear it out."

    async def _call(self, prompt: Prompt, *, divisible: bool, once: bool = False) -> ModelReply:
        endpoint = self._endpoint(prompt.is_visual)
        reply = await call(self.runtime, endpoint, prompt, divisible=divisible, once=once)
        self._replies[name_of(prompt)] = reply
        self.seen |= {part.document.id for part in prompt.content if not isinstance(part, str)}
        if reply.answer and not reply.prompt_tokens and tokens(prompt.text) > SURELY_FITS:
            self.limitations.add(
                f"The server of {reply.model} counts no tokens, so it could not be confirmed "
                "that the model read each prompt whole."
            )
        return reply

    def usage(self) -> list[Usage]:
        by_model: dict[str, list[ModelReply]] = {}
        for reply in self._replies.values():
            by_model.setdefault(reply.model, []).append(reply)
        return [
            Usage(
                model=model,
                calls=len(replies),
                prompt_tokens=sum(reply.prompt_tokens for reply in replies),
                completion_tokens=sum(reply.completion_tokens for reply in replies),
            )
            for model, replies in sorted(by_model.items())
        ]

    def _endpoint(self, visual: bool) -> Endpoint:
        endpoint = self.analysts.vision if visual else self.analysts.text or self.analysts.vision
        assert endpoint, "`analyze` starts no session without the models it needs"
        return endpoint


def _judged(one: Examined, judgement: Judgement) -> Examined:
    check = (one.check or Check()).model_copy(update={"judge": judgement.judge})
    fault = FAULTS.get(judgement.verdict)
    return replace(one, fate=_RULED[judgement.verdict], fault=fault, check=check)


def _is_sentence_of(sentence: str, text: str) -> bool:
    return any(sentence == text[start:end] for start, end in split(text))


def _cite_a_picture(findings: Sequence[Finding]) -> bool:
    return any(citation.sha256 for found in findings for citation in cited_by(found))


def _holds(phrase: str, texts: Sequence[str]) -> bool:
    wanted = f" {' '.join(words(phrase))} "
    return any(wanted in f" {' '.join(words(text))} " for text in texts)
