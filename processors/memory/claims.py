"""Claims: a history of versions, which counts as known only while approved and supported."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby, islice

from ...schemas.commands import PAGE, Correct, Decide, ListClaims, Propose
from ...schemas.errors import CitestreamError
from ...schemas.memory import Change, Claim, ClaimStatus, Revision, Support, Version
from ..language.sentences import Span
from ..language.tokens import bm25, terms
from .conflicts import conflict
from .entries import claim_id, task_of
from .index import State
from .query_terms import asked, held
from .quoting import best_span
from .view import Memory

History = list[Revision]

_STATUS: dict[Change, ClaimStatus] = {
    "proposed": "pending",
    "approved": "approved",
    "corrected": "approved",
    "rejected": "rejected",
}
#: Of a whole task or source, a claim rests on this many observations that match it best.
_BEST = 3
#: Rivals are sought among this many claims that share most terms with a claim.
_RIVALS = 50


def histories(memory: Memory, ids: Iterable[str] | None = None) -> list[History]:
    """Each claim's versions, the oldest claim first, with none that tells what was forgotten."""
    return [
        [blanked(one) if is_lost(memory, one, State.HIDDEN) else one for one in history]
        for history in stored(memory, ids)
    ]


def stored(memory: Memory, ids: Iterable[str] | None = None) -> list[History]:
    where, values = "owner = ? AND type = 'claim'", [memory.owner]
    if ids is not None:
        where += " AND id IN (SELECT value FROM json_each(?))"
        values.append(json.dumps(list(ids)))
    found = memory.index.entries(Revision, where, *values)
    found.sort(key=lambda one: (one.id, one.version, one.at, one.cause))
    grouped = [list(group) for _, group in groupby(found, lambda one: one.id)]
    return sorted(grouped, key=lambda history: history[0].at)


def history_of(memory: Memory, name: str) -> History:
    for history in histories(memory, [name]):
        return history
    raise CitestreamError("claim_not_found", f"This scope has no claim {name}.")


def states(memory: Memory, revision: Revision) -> set[State]:
    """Those of what it rests on."""
    paths = (one.observation_id for one in revision.support)
    return {memory.index.state(memory.owner, "observation", path) for path in paths}


def is_lost(memory: Memory, revision: Revision, gone: State) -> bool:
    """Whether a version goes with those of its observations that have come to the state `gone`."""
    found = states(memory, revision)
    if all(state < gone for state in found):
        return False
    if State.LIVE not in found or not revision.statement:
        return True
    left = filter(None, (memory.observation(one.observation_id) for one in revision.support))
    said = {term for one in left for term in terms(f"{one.block.speaker or ''} {one.block.text}")}
    return revision.drawn and not said.issuperset(terms(revision.statement))


def blanked(revision: Revision) -> Revision:
    return revision.model_copy(update={"statement": "", "reason": None, "subject": None})


def status(history: History) -> ClaimStatus:
    return _STATUS[history[-1].change] if history[-1].statement else "invalidated"


def overruled(memory: Memory, history: History) -> dict[str, Span]:
    """By observation, the sentence that an earlier version rested on and the latest does not."""
    kept = {one.observation_id for one in history[-1].support}
    return {
        observed.id: best_span(observed.block, set(held(revision.statement)), 0)
        for revision in history
        for one in revision.support
        if one.observation_id not in kept and (observed := memory.observation(one.observation_id))
    }


def matching(memory: Memory, wanted: Iterable[str], most: int) -> list[History]:
    """The claims that hold most of some terms, in any version."""
    sql = "SELECT 1 FROM records WHERE owner = ? AND type = 'claim' LIMIT 1"
    if not memory.index.query(sql, memory.owner):  # Most scopes have none, so spare the look-ups.
        return []
    rows = Counter[int]()
    for term in sorted(wanted):
        rows.update(memory.index.holders(memory.owner, "claim", term).tolist())
    best = sorted(rows, key=lambda row: (-rows[row], -row))[:most]
    sql = "SELECT id FROM records WHERE row IN (SELECT value FROM json_each(?))"
    return histories(memory, {name for (name,) in memory.index.query(sql, json.dumps(best))})


def rivals(memory: Memory, claim: Revision, among: set[ClaimStatus]) -> list[History]:
    said = claim.subject, claim.statement
    return [
        other
        for other in matching(memory, set(terms(claim.subject or claim.statement)), _RIVALS)
        if other[-1].id != claim.id
        and conflict(said, (other[-1].subject, other[-1].statement))
        and status(other) in among
    ]


def shown(memory: Memory, history: History, among: set[ClaimStatus] | None = None) -> Claim:
    """A claim as users see it. Its conflicts are with those whose status is `among`."""
    latest, state = history[-1], status(history)
    among = among or {"pending", "approved"}
    observed = filter(None, (memory.observation(one.observation_id) for one in latest.support))
    others = rivals(memory, latest, among) if state in among else []
    return Claim(
        id=latest.id,
        status=state,
        statement=latest.statement,
        subject=latest.subject,
        confidence=min(
            latest.confidence, max((one.block.confidence for one in observed), default=0.0)
        ),
        citations=list(filter(None, map(memory.cite_support, latest.support))),
        conflicts_with=[other[-1].id for other in others],
        history=[Version.model_validate(one, from_attributes=True) for one in history],
    )


def listed(memory: Memory, command: ListClaims) -> list[Claim]:
    found = (one for one in histories(memory) if command.status in (None, status(one)))
    return [shown(memory, one) for one in islice(found, command.offset, command.offset + PAGE)]


def proposed(memory: Memory, command: Propose, at: datetime) -> Revision:
    found = [one for path in command.evidence for one in supports(memory, path, command.statement)]
    return Revision(
        tenant=command.tenant,
        scope=command.scope,
        id=claim_id(command.id),
        version=1,
        change="proposed",
        statement=command.statement,
        by=command.by or command.scope.agent or command.scope.user,
        at=at,
        cause=command.id,
        subject=command.subject,
        confidence=command.confidence,
        support=list(dict.fromkeys(found)),
    )


def first_version(memory: Memory, command: Correct, at: datetime) -> Revision | None:
    """None if a correction names a claim; else a claim of the sentence that it overrules."""
    name = command.claim_id
    if histories(memory, [name]):
        return None
    if not (memory.rows(name) or memory.observation(name)):
        message = f"This scope has no claim {name}, and no observation under that id."
        raise CitestreamError("claim_not_found", message)
    support = next(supports(memory, name, command.statement))
    [observed] = memory.observations(support.observation_id)
    start, end = best_span(observed.block, asked(command.statement), 0)
    return Revision(
        tenant=command.tenant,
        scope=command.scope,
        # Correcting the same sentence again adds to the same claim.
        id=claim_id(observed.id, start),
        version=1,
        change="proposed",
        statement=observed.block.text[start:end],
        by=command.by or command.scope.agent or command.scope.user,
        at=at,
        cause=task_of(observed.id),
        support=[Support(observation_id=observed.id, start=start, end=end)],
    )


def supports(memory: Memory, path: str, statement: str) -> Iterator[Support]:
    found = memory.observations(path)
    if not found:
        raise CitestreamError(
            "evidence_not_found",
            f"This scope has no live observation under {path}. A partial supports no claim.",
        )
    wanted = asked(statement)
    scores = bm25(wanted, [terms(one.block.text) for one in found])
    for place, n in enumerate(sorted(range(len(found)), key=lambda n: -scores[n])[:_BEST]):
        if place == 0 or scores[n] > max(scores) / 2:
            start, end = best_span(found[n].block, wanted)
            yield Support(observation_id=found[n].id, start=start, end=end)


def revised(
    memory: Memory, command: Decide | Correct, at: datetime, evidence: str | None
) -> Revision | None:
    """The next version, or None if the command has made it. `evidence` is a correction's task."""
    history = history_of(memory, command.claim_id)
    if any(one.cause == command.id for one in history):
        return None
    changes: dict[str, object] = {
        "scope": command.scope,
        "version": history[-1].version + 1,
        "by": command.by or command.scope.agent or command.scope.user,
        "reason": command.reason,
        "at": at,
        "cause": command.id,
    }
    if isinstance(command, Correct):
        changes |= {"change": "corrected", "statement": command.statement, "confidence": 1.0}
        changes["drawn"] = False
        changes["support"] = list(supports(memory, evidence or "", command.statement))
    elif command.type == "reject":
        changes["change"] = "rejected"
    elif status(history) == "invalidated":
        raise CitestreamError(
            "claim_invalidated",
            f"What claim {command.claim_id} rested on was forgotten. Correct it, or propose anew.",
        )
    else:
        changes["change"] = "approved"
    return history[-1].model_copy(update=changes)
