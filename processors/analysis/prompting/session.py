"""What a mode works with when it has a model: ask, pick the best, and summarise."""

from collections.abc import Sequence
from typing import TypeVar

from ....schemas.analysis import Finding, Rejected, Usage
from ....schemas.base import Model
from ....schemas.config import Analysts, Endpoint
from ....schemas.evidence import Document
from ....schemas.request import Request
from ..runtime import AnalysisRuntime
from ..verification.support import SupportChecker
from .asking import Asking, Vet
from .calls import ModelReply, call, name_of
from .prompts import Prompt, tokens
from .shapes import A, Assertion, CitableGroup, Clip, Part, Sight
from .source_lines import everything, sights

__all__ = ["Session"]

C = TypeVar("C", bound=Assertion)

#: Tokens. No server cuts a prompt this small.
SURELY_FITS = 2000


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
    ) -> None:
        self.request = request
        self.documents = documents
        self.analysts = analysts
        self.runtime = runtime
        self.sights = sights(request, documents, looks_at)
        """The pictures that the model is to look at, by source."""
        self.checker = SupportChecker(documents, request.instruction, request.rules)
        self.rejected: list[Rejected] = []
        self.limitations: set[str] = set()
        self.seen: set[str] = set()
        """The sources whose pictures a model was shown."""
        self._replies: dict[str, ModelReply] = {}

    async def ask(
        self,
        task: str,
        shape: type[A],
        passages: Sequence[CitableGroup] | None = None,
        vet: Vet | None = None,
    ) -> list[Part[A]]:
        """Put `task` to the model over all the passages, or else all the sources.

        Each passage is in exactly one part. `vet` stands in for the usual check of support.
        """
        if passages is None:
            passages = await everything(self.documents, self.sights, self.runtime)
        visual = any(isinstance(line, Sight | Clip) for passage in passages for line in passage)
        asking = Asking(task, self.request.instruction, shape, vet or self.vet, self._call)
        answered = await asking.in_parts(passages, self._endpoint(visual).context)
        self.rejected += [rejection for _, rejections in answered for rejection in rejections]
        return [part for part, _ in answered]

    def vet(self, claim: Assertion) -> str | None:
        missing = self.checker.lacking(claim.texts(), claim.citations, claim.terms())
        return f"Not in what it cites: {'; '.join(missing)}." if missing else None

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
                own = range(first, first := first + len(part.passages))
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
        if draft and draft.strip() and self.supports(draft, findings):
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
        if missing := self.checker.lacking_in_summary(summary, findings):
            reason = f"Not in the findings: {'; '.join(missing)}."
            self.rejected.append(Rejected(statement=summary, reason=reason))
        elif summary:
            return summary
        return "; ".join(found.statement.rstrip(".") for found in findings[:3]) + "."

    def supports(self, text: str, findings: Sequence[Finding]) -> bool:
        return not self.checker.lacking_in_summary(text, findings)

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
