"""Which later statement, if any, has taken the place of an earlier one."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ...schemas.memory import Observed
from ..inference.embedding import embed
from ..language.sentences import Span, split
from ..language.tokens import is_english
from . import conflicts, turns
from .changes import ENDING, may_announce
from .index import CHANGE
from .query import Query, cosines, decoded
from .query_terms import held
from .quoting import best_span
from .search import Hit, agreement, top
from .view import Memory

#: This many of the best hits are checked.
CHECKED = 3
#: For each, so many announcements are looked at, and so many of those read by the model.
_LOOKED_AT, _READ = 30, 3
#: The least cosine with the earlier statement: of a whole turn, of a sentence that ends something,
#: and of one that may only add something.
_NEAR, _ENDS, _BEGINS = 0.15, 0.22, 0.4
_SURE = 0.9
#: The cosine at which a sentence that shares no word with the query is about it.
_ON_SUBJECT = 0.35
_LONGEST_CHAIN = 5
#: What happened stays true, whatever happens later.
_PAST = re.compile(r"\b(?:did|was|were|had|used to|before|previously|ever|first)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    observed: Observed
    span: Span

    @cached_property
    def text(self) -> str:
        """Without a speaker's label, which would make any two of theirs seem alike."""
        block, (start, end) = self.observed.block, self.span
        label = len(block.text.rstrip()) - len(turns.spoken(block)[1].rstrip())
        return block.text[max(start, label) : end]


def chains(memory: Memory, query: Query, hits: list[Hit]) -> Iterator[list[Statement]]:
    """For each of the best hits that may be outdated: it, and then each that replaced the last."""
    if _PAST.search(query.text):
        return
    best = list(filter(None, (memory.observation(hit.id) for hit in hits[: 3 * CHECKED])))
    for observed in best[:CHECKED]:
        subject = query.terms.difference(held(turns.spoken(observed.block)[0] or ""))
        chain = [Statement(observed, best_span(observed.block, subject, 0))]
        if not _bears_on(chain[0].text, subject, query):
            continue
        while len(chain) < _LONGEST_CHAIN and (later := _later(memory, chain[-1], best)):
            chain.append(later)
        if chain[1:]:
            yield chain


def _bears_on(text: str, subject: set[str], query: Query) -> bool:
    return not subject.isdisjoint(held(text)) or _cosines(query.vector, [text])[0] >= _ON_SUBJECT


def _states_something(text: str) -> bool:
    """The model would find "Wow!" easy to deny."""
    least = 1 if turns.FIRST_PERSON.search(text) else 2
    return len(held(text)) >= least and not text.endswith("?")


def _cosines(wanted: np.ndarray | None, texts: list[str]) -> np.ndarray:
    vectors = [None if wanted is None else decoded(embed(text)) for text in texts]
    return cosines(wanted, [b"" if one is None else one.tobytes() for one in vectors])


def _later(memory: Memory, earlier: Statement, hits: list[Observed]) -> Statement | None:
    text = earlier.text
    if not _is_note(memory, earlier.observed) or not _states_something(text) or _PAST.search(text):
        return None

    def statements(others: Iterable[Observed]) -> Iterator[Statement]:
        found = (
            Statement(other, span)
            for other in others
            if _may_overrule(memory, other, earlier.observed)
            for span in split(other.block.text, other.block.kind)
        )
        return (one for one in found if _states_something(one.text))

    found = [one for one in statements(hits) if conflicts.disagree(text, one.text)]
    if is_english(text):
        found += _announced(earlier, statements(_announcements(memory, earlier.observed)))
    return max(found, key=lambda one: turns.place(one.observed), default=None)


def _announcements(memory: Memory, earlier: Observed) -> Iterable[Observed]:
    """The later observations that speak of a change and are nearest in meaning."""
    index, live = memory.index, memory.index.live(memory.owner)
    sql = "SELECT vector FROM records WHERE key = ?"
    [(own,)] = index.query(sql, f"{memory.owner}/observation/{earlier.id}")
    if not own:
        return []
    wanted = np.frombuffer(own, np.int8)
    places = np.flatnonzero(index.holding(memory.owner, CHANGE) & ~live.within(live.retired))
    rows = live.rows[places[top(agreement(live, wanted, places), _LOOKED_AT)]]
    found = index.query(
        "SELECT id, vector FROM records WHERE row IN (SELECT value FROM json_each(?)) AND at >= ?",
        json.dumps(rows.tolist()),
        earlier.at_ms,
    )
    near = cosines(wanted, [vector for _, vector in found])
    ids = [found[n][0] for n in np.argsort(-near, kind="stable") if near[n] >= _NEAR]
    return filter(None, map(memory.observation, ids))


def _announced(earlier: Statement, others: Iterable[Statement]) -> list[Statement]:
    told = list(islice((one for one in others if may_announce(one.text)), _READ))
    near = _cosines(decoded(embed(earlier.text)) if told else None, [one.text for one in told])
    return [
        one
        for one, cosine in zip(told, near, strict=True)
        if cosine >= (_ENDS if ENDING.search(one.text) else _BEGINS)
        and not conflicts.name_other_things(earlier.text, one.text)
        and conflicts.denial(one.text, earlier.text) >= _SURE
    ]


def _may_overrule(memory: Memory, later: Observed, earlier: Observed) -> bool:
    """People speak for themselves, and what came from outside never overrules the user."""
    # Where only one has a label, that is more likely "Update:" than a name.
    speakers = {turns.spoken(one.block)[0] for one in (later, earlier)} - {None}
    return (
        turns.place(later) > turns.place(earlier)
        and later.origin in (earlier.origin, "user")
        and len(speakers) < 2
        and later.block.speaker == earlier.block.speaker
        and _is_note(memory, later)
    )


def _is_note(memory: Memory, observed: Observed) -> bool:
    """Something said or jotted down. One contract or report does not outdate another."""
    asset, block = memory.asset(observed.id), observed.block
    is_own = observed.origin == "user" and turns.FIRST_PERSON.search(block.text)
    return bool(asset and (block.speaker or is_own or not asset.is_file)) and not block.table
