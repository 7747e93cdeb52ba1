"""Whether what was recalled answers the query. Only a decision that `ask` makes can say yes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from ...schemas.errors import CitestreamError
from ...schemas.memory import Coverage, Recollection
from ..language.tokens import UNSPACED, is_english
from . import deciding, grounds
from .passages import Asking, Passage
from .query import Query
from .query_terms import as_question, asked, held
from .recalling import citations
from .rendering import markdown
from .search import Hit
from .view import Memory


@dataclass(frozen=True)
class Grounds:
    """What is read for a query, by its ids. It needs no index, so it can be judged elsewhere."""

    query: str
    said: dict[Passage, str]
    written: dict[Passage, grounds.Extract]

    @classmethod
    def of(cls, memory: Memory, query: Query, hits: list[Hit]) -> Self:
        said: dict[Passage, str] = {}
        for one in grounds.turns(memory, query, hits):
            said.setdefault(one.passage, one.statement.observed.id)
        written = {one.passage: one for one in grounds.extracts(memory, query, hits)}
        return cls(query.text, said, written)


def answering(read: Grounds) -> str | None:
    """The id of something that answers."""
    try:
        return next(_answers(read), None)
    except CitestreamError:  # Without its models nothing can be vouched for, but recall goes on.
        return None


def judged(found: Recollection, query: str, answer: str | None) -> Recollection:
    """With its `coverage`, and the Markdown that states it. `answer` is from `answering`."""
    found = found.model_copy(update={"coverage": _coverage(found, query, answer)})
    return found.model_copy(update={"markdown": markdown(found)})


def _coverage(found: Recollection, query: str, answer: str | None) -> Coverage:
    """`supported` takes an answer that fitted the budget, and no conflict.

    What outdates or corrects an answer is recalled before it, and is what `ask` gives.
    """
    if any(claim.conflicts_with for claim in found.claims):
        return "partial"
    claims = {Passage(f"{c.subject}: " * bool(c.subject) + c.statement): c.id for c in found.claims}
    is_shown = any(one.observation_id == answer for one in citations(found))
    if is_shown or answering(Grounds(query, claims, {})):
        return "supported"
    wanted = asked(query)
    heard = any(not wanted.isdisjoint(held(one.citation.quote)) for one in found.partials)
    return "partial" if found.claims or found.observations or heard or found.omitted else "none"


def _answers(read: Grounds) -> Iterator[str]:
    question, said, written = as_question(read.query), read.said, read.written
    every = said | {passage: one.id for passage, one in written.items()}
    if not is_english(" ".join([question, *(one.text for one in every)])):
        # The models read English only, so elsewhere the words have to do, as they do for `ask`.
        yield from (name for one, name in every.items() if _holds_most(asked(read.query), one))
        return
    if reply := deciding.decided(question, list(said)):
        yield said[reply.passage]
    for one in deciding.promising(Asking(question, []), written):
        if deciding.as_document(question, written[one.passage].blocks):
            yield written[one.passage].id


def _holds_most(wanted: set[str], passage: Passage) -> bool:
    # Where words are not spaced, some pairs of characters straddle two words, and match nothing.
    needed = sum(0.4 if re.match(f"[{UNSPACED}]", term) else 0.51 for term in wanted)
    shared = wanted.intersection(held(f"{passage.speaker or ''} {passage.text}"))
    return not passage.only_asks and len(shared) >= needed > 0
