"""Which of a scope's sources a question is put to."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
from pydantic import JsonValue

from ...schemas.request import Within
from . import claims, currency, grounds, listing, parties
from .currency import Statement
from .entries import asset_of, moment, task_of
from .index import resting_on
from .query import Query
from .quoting import best_span
from .search import Hit, holders, search, word_matches
from .view import TURN_SIZE, Memory

#: How many sources are read: for a question that asks which ones, and for any other.
MOST_LISTED, MOST_READ = 100, 20
#: A source is read if its best passage has this share of the best score, or of the best match.
_CLOSE, _CLOSE_IN_WORDS = 0.6, 0.85


@dataclass(frozen=True)
class Choice:
    question: str
    """Less any names that only chose the sources."""
    groups: list[list[str]]
    """The assets' ids, best first. A document is a group; a conversation's turns are one."""
    left_out: int
    updates: list[tuple[Statement, Statement]]
    """Statements, each with the latest that has taken its place."""
    unknown: str | None = None
    """A party whose document is asked for, and was not found."""
    said: list[grounds.Turn] = field(default_factory=list[grounds.Turn])
    """The turns that may answer."""

    def within(self, sizes: dict[str, int], most: int) -> "Choice":
        """The best groups that an analyst can hold, and the best that it must read in stretches."""
        groups: list[list[str]] = []
        room, has_long = most, False
        for group in self.groups:
            if (size := sum(sizes[path] for path in group)) <= room:
                groups.append(group)
                room -= size
            elif size > most and not has_long:
                groups.append(group)
                has_long = True
        kept = {path for group in groups for path in group}
        updates = [pair for pair in self.updates if _is_among(pair, kept)]
        left_out = self.left_out + len(self.groups) - len(groups)
        said = _said_in(self.said, kept)
        return replace(self, groups=groups, left_out=left_out, updates=updates, said=said)


def choose(memory: Memory, query: Query, within: Within | None) -> Choice:
    live = memory.index.live(memory.owner)
    allowed = (_meeting(memory, within) if within else live.numbers.keys()) - live.retired.keys()
    named, names, unknown = parties.named(memory, query.text, allowed)
    if unknown:
        return Choice(query.text, [], 0, [], unknown)
    question = listing.without(names, query.text) if named else query.text
    if listing.asks_for_sources(query.text):
        ranked = _stating(memory, query, set(named) or allowed)
        chosen = _distinct(memory, ranked)
        groups = [[one] for one in chosen[:MOST_LISTED]]
        return Choice(question, groups, len(chosen[MOST_LISTED:]), [])

    hits = search(memory.index, memory.owner, query, live.within(allowed))
    said = grounds.turns(memory, query, hits)
    spoken = [one.statement.observed.id for one in said]
    hits = [hit for hit in hits if hit.score >= _CLOSE * hits[0].score]
    ranked = named or [*(asset_of(hit.id) for hit in hits), *_matching(memory, query, allowed)]
    notes = set(map(asset_of, spoken))
    documents = _distinct(memory, [o for o in ranked if not (o in notes or memory.is_turn(o))])
    around = [one.id for path in spoken for _, one in memory.neighbours(path)]
    updates = [pair for pair in _updates(memory, query, hits) if _is_among(pair, allowed)]
    groups = [[one] for one in documents[:MOST_READ]]
    taken = set(documents[:MOST_READ])
    paths = [*spoken, *around, *(one.observed.id for pair in updates for one in pair)]
    if talk := _in_order(memory, set(map(asset_of, paths)) & allowed - taken):
        groups.insert(0 if hits[0].id in spoken and not named else len(groups), talk)
    left_out = len(documents[MOST_READ:])
    return Choice(question, groups, left_out, updates, said=_said_in(said, set(talk)))


def _said_in(said: list[grounds.Turn], assets: set[str]) -> list[grounds.Turn]:
    def is_kept(one: Statement) -> bool:
        return asset_of(one.observed.id) in assets

    return [
        grounds.Turn(
            one,
            before if before and asset_of(before.id) in assets else None,
            (*filter(is_kept, later),),
        )
        for one, before, later in said
        if is_kept(one)
    ]


def _meeting(memory: Memory, within: Within) -> set[str]:
    """The assets that meet every limit."""
    fields = ("capturedAt", "scope.session", "name", "sha256", "metadata")
    columns = ", ".join(f"json_extract(body, '$.{name}')" for name in fields)
    sql = f"SELECT id, received, {columns} FROM records "
    sql += "WHERE owner = ? AND type = 'asset' AND state = 0"
    sources, wanted = set(within.sources or ()), within.metadata
    found: set[str] = set()
    for path, received, captured, session, *names, metadata in memory.index.query(
        sql, memory.owner
    ):
        at = datetime.fromisoformat(captured) if captured else moment(received)
        if (
            (within.since or at) <= at <= (within.until or at)
            and session in (within.sessions or [session])
            and not (sources and sources.isdisjoint([path, task_of(path), *names]))
            and (not wanted or _has(json.loads(metadata or "{}"), wanted))
        ):
            found.add(path)
    return found


def _has(metadata: dict[str, JsonValue], wanted: dict[str, JsonValue]) -> bool:
    """A command line has only strings, so "7" stands for 7 too."""
    return all(
        key in metadata and value in (metadata[key], json.dumps(metadata[key]))
        for key, value in wanted.items()
    )


def _best_matches(memory: Memory, query: Query, allowed: set[str]) -> dict[str, float]:
    """Each allowed asset's best match of words, best first."""
    live = memory.index.live(memory.owner)
    best = np.zeros(len(live.numbers))
    held = holders(memory.index, memory.owner, query.terms)
    np.maximum.at(best, live.assets, word_matches(live, held))
    paths = list(live.numbers)
    order = np.argsort(-best, kind="stable")
    return {paths[n]: float(best[n]) for n in order if paths[n] in allowed}


def _matching(memory: Memory, query: Query, allowed: set[str]) -> list[str]:
    """Those that match as well as the best. A search ranks too few passages to name them all."""
    best = _best_matches(memory, query, allowed)
    least = _CLOSE_IN_WORDS * max(best.values(), default=0)
    return [path for path, match in best.items() if match >= least > 0]


def _stating(memory: Memory, query: Query, allowed: set[str]) -> list[str]:
    """Those that could belong in a list: the documents that hold each name that it asks for."""
    for name in (one for one in listing.names(query.text) if not one.is_party):
        allowed = allowed & parties.holding(memory, name.text).keys()
    best = _best_matches(memory, query, allowed)
    live = memory.index.live(memory.owner)
    sizes = np.bincount(live.assets)
    # A whole document may answer in other words.
    return [path for path, match in best.items() if match or sizes[live.numbers[path]] > TURN_SIZE]


def _distinct(memory: Memory, ranked: list[str]) -> list[str]:
    """Less the assets that are damaged, and second copies of a file under the same name."""
    found: dict[tuple[str, str], str] = {}
    for asset in filter(None, map(memory.asset, dict.fromkeys(ranked))):
        if asset.sha256 not in memory.damaged:
            found.setdefault((asset.sha256, asset.name), asset.id)
    return list(found.values())


def _in_order(memory: Memory, paths: set[str]) -> list[str]:
    assets = (one for one in map(memory.asset, paths) if one and one.sha256 not in memory.damaged)
    return [one.id for one in sorted(assets, key=lambda one: (one.at_ms, one.received_ms, one.id))]


def _updates(memory: Memory, query: Query, hits: list[Hit]) -> list[tuple[Statement, Statement]]:
    """What a correction overruled comes first, since somebody approved that."""
    pairs: list[tuple[Statement, Statement]] = []
    for history in claims.matching(memory, [resting_on(hit.id) for hit in hits], MOST_READ):
        latest = memory.observation(history[-1].support[0].observation_id)
        if latest and claims.status(history) == "approved":
            later = Statement(latest, best_span(latest.block, query.terms))
            for path, span in claims.overruled(memory, history).items():
                pairs += ((Statement(one, span), later) for one in memory.observations(path))
    for *earlier, latest in currency.chains(memory, query, hits):
        pairs += ((one, latest) for one in earlier)
    return pairs


def _is_among(pair: tuple[Statement, Statement], allowed: set[str]) -> bool:
    return all(asset_of(one.observed.id) in allowed for one in pair)
