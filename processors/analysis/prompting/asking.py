"""Put one task to a model: in parts that fit, with every claim checked and repaired once."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic

from pydantic import create_model

from ....schemas.base import Model
from ...concurrency import gather_or_cancel
from ...inference.llm import answer_room
from ..verification.surroundings import Surroundings
from .calls import Caller, too_small
from .examining import Examined
from .prompts import Prompt, compose, inert, pack, tokens
from .shapes import A, Assertion, Citable, CitableGroup

#: Tokens of source text. A prompt with less room than this is not worth sending.
LEAST_ROOM = 150
#: How often a part is halved because its answer filled all the room there was.
MOST_HALVINGS = 3
#: Claims in one repair call. Each adds to its schema, and some servers refuse a complex one.
MOST_REPAIRS = 8

REPAIR = """\
You gave the items below, and each has a fault. Give each again under its name, corrected: cite \
the lines that do show it, or change it to what the lines say. Give null where the \
sources do not support it."""


@dataclass(frozen=True)
class Draft(Generic[A]):
    """A model's answer for one part, before the judge has heard what is in doubt."""

    length: int
    answer: A
    claims: list[tuple[str, Examined]]
    """Each with the field of `answer` that listed it."""


def listed_claims(answer: Model) -> dict[str, list[Assertion]]:
    return {
        field: value
        for field, value in answer
        if isinstance(value, list) and value and isinstance(value[0], Assertion)
    }


@dataclass(frozen=True)
class Asking(Generic[A]):
    task: str
    instruction: str | None
    shape: type[A]
    context: Surroundings
    examine: Callable[[list[Assertion]], Awaitable[list[Examined]]]
    call: Caller

    async def in_parts(self, passages: Sequence[CitableGroup], window: int) -> list[Draft[A]]:
        """The parts depend only on stored replies, so a resumed task asks for the same ones."""
        room = self._room(window)
        if room < LEAST_ROOM:
            raise too_small(f"The task alone fills a context of {window} tokens.")
        return await self._all(pack(passages, room, self.context), halvings=0)

    def _room(self, window: int) -> int:
        return window - answer_room(window) - tokens(self._compose(self.shape, []).text)

    def _compose(self, shape: type[Model], passages: Sequence[CitableGroup], *more: str) -> Prompt:
        asked = [f"Instruction: {self.instruction}"] if self.instruction else []
        return compose(self.task, shape, passages, self.context, "\n".join([*asked, *more]))

    async def _all(self, parts: list[list[CitableGroup]], halvings: int) -> list[Draft[A]]:
        answers = await gather_or_cancel(self._one(part, halvings) for part in parts)
        return [answered for some in answers for answered in some]

    async def _one(self, passages: Sequence[CitableGroup], halvings: int) -> list[Draft[A]]:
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
        return await self._all(
            pack(passages, room, self.context), halvings + (reply.overflow == "answer")
        )

    async def _checked(
        self, passages: Sequence[CitableGroup], lines: list[Citable], answer: A
    ) -> Draft[A]:
        listed = [
            (field, _cited(claim, lines))
            for field, claims in listed_claims(answer).items()
            for claim in claims
            if not claim.is_void()
        ]
        examined = await self.examine([claim for _, claim in listed])
        faulty = [n for n, one in enumerate(examined) if one.fault]
        batches = [faulty[at : at + MOST_REPAIRS] for at in range(0, len(faulty), MOST_REPAIRS)]
        mending = (self._repair(passages, lines, [examined[n] for n in some]) for some in batches)
        repairs = [repair for some in await gather_or_cancel(mending) for repair in some]
        mended = {n: repair for n, repair in zip(faulty, repairs, strict=True) if repair}
        for n, again in zip(mended, await self.examine(list(mended.values())), strict=True):
            if not again.fault:
                examined[n] = again
        fields = (field for field, _ in listed)
        return Draft(len(passages), answer, list(zip(fields, examined, strict=True)))

    async def _repair(
        self,
        passages: Sequence[CitableGroup],
        lines: list[Citable],
        faulty: list[Examined],
    ) -> list[Assertion | None]:
        """Each claim as the model corrects it."""
        shape = _repairs(*(type(one.claim) for one in faulty))

        def ask(shown: Sequence[CitableGroup], cites: Callable[[Assertion], list[int]]) -> Prompt:
            listed: list[str] = []
            for name, one in zip(shape.model_fields, faulty, strict=True):
                renumbered = one.claim.model_copy(update={"cites": cites(one.claim)})
                listed.append(f"{name}: {renumbered.model_dump_json()} {one.fault}")
            return self._compose(shape, shown, REPAIR, *map(inert, listed))

        prompt = ask(passages, lambda claim: claim.cites)
        reply = await self.call(prompt, divisible=True, once=True)
        if reply.overflow == "prompt":
            cited = {n + step for one in faulty for n in one.claim.cites for step in (-1, 0, 1)}
            near = [n for n in sorted(cited) if 0 < n <= len(lines)]
            prompt = ask(
                [[lines[n - 1]] for n in near],
                lambda claim: [near.index(n) + 1 for n in claim.cites if n in near],
            )
            reply = await self.call(prompt, divisible=True, once=True)
        if reply.answer is None:
            return [None] * len(faulty)
        repaired = shape.model_validate_json(reply.answer)
        return [claim and _cited(claim, prompt.lines) for _, claim in repaired]


def _cited(claim: Assertion, lines: list[Citable]) -> Assertion:
    cited = [lines[n - 1].cite() for n in dict.fromkeys(claim.cites) if 0 < n <= len(lines)]
    return claim.model_copy(update={"citations": cited})


@lru_cache(maxsize=64)
def _repairs(*kinds: type[Assertion]) -> type[Model]:
    fields: dict[str, Any] = {f"item{n}": (kind | None, None) for n, kind in enumerate(kinds, 1)}
    return create_model("Repairs", __base__=Model, **fields)
