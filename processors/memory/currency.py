"""Which later statement, if any, has taken the place of an earlier one."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ...schemas.memory import Observed
from ..language.sentences import Span, split
from ..language.tokens import is_english
from . import conflicts, turns
from .changes import is_past, may_announce
from .index import CHANGE
from .outdating import NEAR, Pair, cosine
from .query import Query, cosines
from .query_terms import as_question, held
from .quoting import best_span
from .search import Hit, agreement, top
from .subjects import is_of_another
from .view import Memory

#: This many of the best hits are checked.
CHECKED = 3
#: For each, so many announcements are looked at, and so many of those read by the model.
_LOOKED_AT, _READ = 30, 3
#: The cosine at which a sentence that shares no word with the query is about it.
_ON_SUBJECT = 0.22
_LONGEST_CHAIN = 5


@dataclass(frozen=True)
class Statement:
    observed: Observed
    span: Span

    @cached_property
    def text(self) -> str:
        """Without a speaker's label, which would make any two of theirs seem alike."""
        return turns.unlabelled(self.observed.block, self.span)

    @property
    def is_whole(self) -> bool:
        return self.span == (0, len(self.observed.block.text))


def chains(memory: Memory, query: Query, hits: list[Hit]) -> Iterator[list[Statement]]:
    """For each of the best hits that may be outdated: it, and then each that replaced the last."""
    if is_past(query.text):
        return
    question = as_question(query.text)
    best = list(filter(None, (memory.observation(hit.id) for hit in hits[: 3 * CHECKED])))
    for observed in best[:CHECKED]:
        subject = query.terms.difference(held(turns.spoken(observed.block)[0] or ""))
        chain = [Statement(observed, best_span(observed.block, subject, 0))]
        if not _bears_on(chain[0].text, subject, query):
            continue
        while len(chain) < _LONGEST_CHAIN and (later := _later(memory, question, chain[-1], best)):
            chain.append(later)
        if chain[1:]:
            yield chain


def _bears_on(text: str, subject: set[str], query: Query) -> bool:
    if not subject.isdisjoint(held(text)):
        return True
    return query.vector is not None and cosine(query.text, text) >= _ON_SUBJECT


def _states_something(text: str) -> bool:
    """The model would find "Wow!" easy to deny."""
    least = 1 if turns.FIRST_PERSON.search(text) else 2
    return len(held(text)) >= least and not text.endswith("?")


def _later(
    memory: Memory, question: str, earlier: Statement, hits: list[Observed]
) -> Statement | None:
    text = earlier.text
    if not _is_note(memory, earlier.observed) or not _states_something(text) or is_past(text):
        return None

    def statements(others: Iterable[Observed]) -> Iterator[Statement]:
        found = (
            Statement(other, span)
            for other in others
            if may_overrule(memory, other, earlier.observed)
            for span in split(other.block.text, other.block.kind)
        )
        return (one for one in found if _states_something(one.text))

    own = (one for one in statements(hits) if not is_of_another(one.text, held(text)))
    found = [one for one in own if conflicts.disagree(text, one.text)]
    if is_english(f"{question} {text}"):
        told = statements(_nearest(memory, earlier.observed, CHANGE))
        others = [*islice((one for one in told if may_announce(one.text)), _READ)]
        if earlier.is_whole and turns.FIRST_PERSON.search(text):
            # One short note on oneself may undo another with no word of change.
            # Where both have one verb, as in "I like tea" and "I like coffee", `disagree` decides.
            near = (one for one in statements(_nearest(memory, earlier.observed)) if one.is_whole)
            others += (o for o in islice(near, _READ - 1) if held(o.text)[0] != held(text)[0])
        found += (one for one in others if Pair(question, text, one.text).is_change())
    return max(found, key=lambda one: turns.place(one.observed), default=None)


def _nearest(memory: Memory, earlier: Observed, term: str = "") -> Iterable[Observed]:
    """The later observations that are nearest in meaning, of those that hold a term, if any."""
    index, live = memory.index, memory.index.live(memory.owner)
    sql = "SELECT vector FROM records WHERE key = ?"
    [(own,)] = index.query(sql, f"{memory.owner}/observation/{earlier.id}")
    if not own:
        return []
    wanted = np.frombuffer(own, np.int8)
    among = (live.at >= earlier.at_ms) & ~live.within(live.retired)
    places = np.flatnonzero(among & index.holding(memory.owner, term) if term else among)
    rows = live.rows[places[top(agreement(live, wanted, places), _LOOKED_AT)]]
    found = index.query(
        "SELECT id, vector FROM records WHERE row IN (SELECT value FROM json_each(?))",
        json.dumps(rows.tolist()),
    )
    near = cosines(wanted, [vector for _, vector in found])
    ids = [found[n][0] for n in np.argsort(-near, kind="stable") if near[n] >= NEAR]
    return filter(None, map(memory.observation, ids))


def may_overrule(memory: Memory, later: Observed, earlier: Observed) -> bool:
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
