"""Put one task to a model: in parts that fit, with every claim checked and repaired once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, Generic, Protocol

from pydantic import create_model

from ....schemas.analysis import Rejected
from ....schemas.base import Model
from ...concurrency import gather_or_cancel
from .calls import ModelReply, answer_room, too_small
from .prompts import Prompt, compose, inert, pack, tokens
from .shapes import A, Assertion, Citable, CitableGroup, Part

#: Says what is wrong with a claim whose citations are filled in, or nothing.
Vet = Callable[[Any], str | None]
Answered = tuple[Part[A], list[Rejected]]

#: Tokens of source text. A prompt with less room than this is not worth sending.
LEAST_ROOM = 150
#: How often a part is halved because its answer filled all the room there was.
MOST_HALVINGS = 3
#: Claims in one repair call. Each adds to its schema, and some servers refuse a complex one.
MOST_REPAIRS = 8

REPAIR = """\
You gave the items below, and each has a fault. Give each again under its name, corrected: cite \
the lines that do hold its values, or change it to what the lines say. Give null where the \
sources do not support it."""


class Caller(Protocol):
    async def __call__(
        self, prompt: Prompt, *, divisible: bool, once: bool = False
    ) -> ModelReply: ...


@dataclass(frozen=True)
class Asking(Generic[A]):
    task: str
    instruction: str | None
    shape: type[A]
    vet: Vet
    call: Caller

    async def in_parts(self, passages: Sequence[CitableGroup], context: int) -> list[Answered[A]]:
        """The parts depend only on stored replies, so a resumed task asks for the same ones."""
        room = self._room(context)
        if room < LEAST_ROOM:
            raise too_small(f"The task alone fills a context of {context} tokens.")
        return await self._all(pack(passages, room), halvings=0)

    def _room(self, context: int) -> int:
        return context - answer_room(context) - tokens(self._compose(self.shape, []).text)

    def _compose(self, shape: type[Model], passages: Sequence[CitableGroup], *more: str) -> Prompt:
        asked = [f"Instruction: {self.instruction}"] if self.instruction else []
        return compose(self.task, shape, passages, "\n".join([*asked, *more]))

    async def _all(self, parts: list[list[CitableGroup]], halvings: int) -> list[Answered[A]]:
        answers = await gather_or_cancel(self._one(part, halvings) for part in parts)
        return [answered for some in answers for answered in some]

    async def _one(self, passages: Sequence[CitableGroup], halvings: int) -> list[Answered[A]]:
        prompt = self._compose(self.shape, passages)
        sizes = [tokens(line) for passage in passages for line in passage]
        divisible = len(sizes) > 1 and sum(sizes) > LEAST_ROOM and halvings < MOST_HALVINGS
        reply = await self.call(prompt, divisible=divisible)
        if reply.answer is not None:
            answer = self.shape.model_validate_json(reply.answer)
            return [await self._checked(passages, prompt.lines, answer)]
        # Nothing is raised on a stored reply: it would be raised again after the cause is mended.
        room = sum(sizes) * 2 // 3
        if reply.limit:
            room = min(room, max(LEAST_ROOM, self._room(reply.limit)))
        return await self._all(pack(passages, room), halvings + (reply.overflow == "answer"))

    async def _checked(
        self, passages: Sequence[CitableGroup], lines: list[Citable], answer: A
    ) -> Answered[A]:
        lists: dict[str, list[Assertion]] = {
            field: [claim for claim in value if not claim.is_void()]
            for field, value in answer
            if isinstance(value, list) and value and isinstance(value[0], Assertion)
        }
        judged = [self._judge(claim, lines) for claims in lists.values() for claim in claims]
        faulty = [n for n, (_, fault) in enumerate(judged) if fault]
        batches = [faulty[at : at + MOST_REPAIRS] for at in range(0, len(faulty), MOST_REPAIRS)]
        mending = (self._repair(passages, lines, [judged[n] for n in batch]) for batch in batches)
        for batch, repairs in zip(batches, await gather_or_cancel(mending), strict=True):
            for n, repair in zip(batch, repairs, strict=False):
                if repair and (again := self._judge(*repair))[1] is None:
                    judged[n] = again
        verdicts = iter(judged)
        kept = {
            field: [claim for claim, fault in islice(verdicts, len(claims)) if not fault]
            for field, claims in lists.items()
        }
        failed = [(claim, fault) for claim, fault in judged if fault]
        part = Part(passages, answer.model_copy(update=kept), [claim for claim, _ in failed])
        return part, [Rejected(statement=claim.said(), reason=fault) for claim, fault in failed]

    def _judge(self, claim: Assertion, lines: list[Citable]) -> tuple[Assertion, str | None]:
        numbers = list(dict.fromkeys(claim.cites))
        cited = [lines[n - 1].cite() for n in numbers if 0 < n <= len(lines)]
        claim = claim.model_copy(update={"citations": cited})
        if not numbers:
            return claim, "It cites nothing."
        if len(cited) < len(numbers):
            return claim, "It cites a line that does not exist."
        return claim, "It states nothing." if claim.is_void() else self.vet(claim)

    async def _repair(
        self,
        passages: Sequence[CitableGroup],
        lines: list[Citable],
        faulty: list[tuple[Assertion, str | None]],
    ) -> list[tuple[Assertion, list[Citable]] | None]:
        """Each claim as the model corrects it, with the lines that its numbers now refer to."""
        shape = _repairs(*(type(claim) for claim, _ in faulty))

        def ask(shown: Sequence[CitableGroup], cites: Callable[[Assertion], list[int]]) -> Prompt:
            listed: list[str] = []
            for name, (claim, fault) in zip(shape.model_fields, faulty, strict=True):
                renumbered = claim.model_copy(update={"cites": cites(claim)})
                listed.append(f"{name}: {renumbered.model_dump_json()} {fault}")
            return self._compose(shape, shown, REPAIR, *map(inert, listed))

        prompt = ask(passages, lambda claim: claim.cites)
        reply = await self.call(prompt, divisible=True, once=True)
        if reply.overflow == "prompt":
            cited = {n + step for claim, _ in faulty for n in claim.cites for step in (-1, 0, 1)}
            near = [n for n in sorted(cited) if 0 < n <= len(lines)]
            prompt = ask(
                [[lines[n - 1]] for n in near],
                lambda claim: [near.index(n) + 1 for n in claim.cites if n in near],
            )
            reply = await self.call(prompt, divisible=True, once=True)
        if reply.answer is None:
            return []
        repaired = shape.model_validate_json(reply.answer)
        return [(claim, prompt.lines) if claim else None for _, claim in repaired]


@lru_cache(maxsize=64)
def _repairs(*kinds: type[Assertion]) -> type[Model]:
    fields: dict[str, Any] = {f"item{n}": (kind | None, None) for n, kind in enumerate(kinds, 1)}
    return create_model("Repairs", __base__=Model, **fields)
