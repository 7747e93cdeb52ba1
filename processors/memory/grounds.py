"""The few best hits that may answer a question, as `ask` and `coverage` both read them."""

from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.evidence import Block
from ...schemas.memory import Observed
from . import moments
from .changes import is_past
from .currency import Statement, may_overrule
from .entries import asset_of
from .passages import Passage
from .query import Query
from .quoting import best_span
from .search import Hit
from .view import CONFIDENT, Memory

#: So many hits are looked at, each cut to about so many characters.
_HITS, _LENGTH = 6, 240


class Turn(NamedTuple):
    """Or a note in the first person."""

    statement: Statement
    before: Observed | None
    yields_to: tuple[Statement, ...] = ()
    """The later ones that may have taken its place."""

    @property
    def passage(self) -> Passage:
        observed, span = self.statement.observed, self.statement.span
        later = (one.text for one in self.yields_to)
        return Passage.of(observed.block, span, self.before and self.before.block, later)


class Extract(NamedTuple):
    """Of a document."""

    id: str
    passage: Passage
    blocks: list[Block]
    """It, after its heading or header rows, and with what was seen or said meanwhile."""


def turns(memory: Memory, query: Query, hits: list[Hit]) -> list[Turn]:
    found: dict[str, Turn] = {}
    for observed in (one for one in _sure(memory, hits) if memory.is_said(one)):
        beside = dict(memory.neighbours(observed.id))
        pairs = [(observed, beside.get("before"))]
        # A turn that asks may have been found for its reply's sake.
        if observed.block.text.endswith("?") and "after" in beside:
            pairs.append((beside["after"], observed))
        for one, before in pairs:
            if one.block.confidence >= CONFIDENT:
                span = best_span(one.block, query.terms, _LENGTH)
                found.setdefault(one.id, Turn(Statement(one, span), before))
    said = [] if is_past(query.text) else [one.statement for one in found.values()]

    def later(turn: Turn) -> tuple[Statement, ...]:
        return tuple(o for o in said if may_overrule(memory, o.observed, turn.statement.observed))

    return [one._replace(yields_to=later(one)) for one in found.values()]


def extracts(memory: Memory, query: Query, hits: list[Hit]) -> Iterator[Extract]:
    def cut(block: Block) -> Block:
        if block.table is not None:
            return block
        text = block.text[slice(*best_span(block, query.terms, _LENGTH))]
        return block.model_copy(update={"text": text, "words": None})

    for observed in (one for one in _sure(memory, hits) if not memory.is_said(one)):
        places = {observed.block.parent, *(observed.headers or ())} - {None}
        above = (memory.observation(f"{asset_of(observed.id)}/{n}") for n in places)
        parts = [*sorted(filter(None, above), key=lambda one: one.block.index), observed]
        parts += (o for o in moments.company(memory, observed) if o.block.confidence >= CONFIDENT)
        blocks = [
            cut(one.block).model_copy(update={"index": n, "parent": None})
            for n, one in enumerate(parts)
        ]
        yield Extract(observed.id, Passage(" ".join(one.text for one in blocks)), blocks)


def _sure(memory: Memory, hits: list[Hit]) -> Iterator[Observed]:
    found = (memory.observation(hit.id) for hit in hits[:_HITS])
    return (one for one in found if one and one.block.confidence >= CONFIDENT)
