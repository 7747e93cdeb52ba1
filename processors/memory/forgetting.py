"""What a forget covers, and what is still owed once its marks are in the index."""

from collections import defaultdict
from dataclasses import dataclass, field

from ...schemas.commands import Forget
from ...schemas.errors import CitestreamError
from ...schemas.memory import Asset, Entry, Erasure, Forgotten, Revision, key_of
from ..language.tokens import terms
from . import claims, partials
from .entries import task_of
from .index import Index, State, under
from .view import Memory

#: Records that are dealt with in one go.
_BATCH = 2000


@dataclass
class Debts:
    """In this order: erase, write, tombstone. So after a crash the index still names the rest."""

    erase: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """By tenant and task, the hashes of the assets that memory still needs."""
    write: list[Entry] = field(default_factory=list)
    tombstone: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.write or self.tombstone)

    @property
    def is_erasure(self) -> bool:
        """False if it only drops partials."""
        keys = [*self.tombstone, *map(key_of, self.write)]
        return bool(self.erase) or any(key.split("/")[3] == "claim" for key in keys)


def marks(memory: Memory, command: Forget, at: int, admitted: bool) -> list[Forgotten]:
    """`admitted`: the log has the task in this scope, though its episode may not be here yet."""
    assert command.scope
    mark = Forgotten(tenant=command.tenant, scope=command.scope, id="", hard=command.hard)
    if command.all:
        return [mark.model_copy(update={"until_ms": at})]
    paths = [command.task_id] if command.task_id and admitted else _targets(memory, command)
    if command.hard:
        paths += [extra for path in paths for extra in _drafts(memory, path)]
    return [mark.model_copy(update={"id": path}) for path in dict.fromkeys(paths)]


def census(memory: Memory) -> tuple[int, int, int]:
    """The live episodes, observations and claims."""
    valid = sum(claims.status(memory, one) != "invalidated" for one in claims.histories(memory))
    count = memory.index.count
    return count(memory.owner, "episode"), count(memory.owner, "observation"), valid


def erasure(hard: bool, before: tuple[int, ...], after: tuple[int, ...]) -> Erasure:
    tasks, observations, lost = (max(a - b, 0) for a, b in zip(before, after, strict=True))
    return Erasure(hard=hard, tasks=tasks, observations=observations, claims=lost)


def debts(index: Index) -> Debts:
    """Only for an index that has caught up, where a missing observation was forgotten."""
    owed = Debts()
    sql = "SELECT key, owner, id, state FROM records WHERE state > 1 LIMIT ?"
    tasks: defaultdict[str, set[str]] = defaultdict(set)
    for key, owner, path, state in index.query(sql, _BATCH):
        owed.tombstone.append(key)
        if state == State.DOOMED:
            tasks[owner].add(task_of(path))
    for owner, names in tasks.items():
        for name in names:
            owed.erase[owner.partition("/")[0], name] = _still_needed(index, owner, name)

    # Each stays on its list until a look finds nothing owed.
    for owner in list(index.talking):
        if not (dropped := partials.sort_out(Memory(index, owner))[1]):
            index.talking.discard(owner)
        for one in dropped:
            owed.write.append(Forgotten(tenant=one.tenant, scope=one.scope, id=one.id, hard=False))
    for owner, name in list(index.shaken):
        memory, before = Memory(index, owner), (len(owed.write), len(owed.tombstone))
        for history in claims.histories(memory, [name] if name else None):
            _strike(memory, history, owed)
        if (len(owed.write), len(owed.tombstone)) == before:
            index.shaken.discard((owner, name))
    return owed


def _targets(memory: Memory, command: Forget) -> list[str]:
    path = command.observation or command.source or command.task_id or ""
    query = memory.index.query
    if command.source and "/" not in path:
        sql = "SELECT id FROM records WHERE owner = ? AND type = 'asset' AND "
        found = [
            n for (n,) in query(sql + "json_extract(body, '$.sha256') = ?", memory.owner, path)
        ]
    else:
        kind = "observation" if command.observation else "asset" if command.source else "episode"
        known = query(
            "SELECT 1 FROM records WHERE owner = ? AND type IN (?, 'forgotten') AND id = ?",
            memory.owner,
            kind,
            path,
        )
        found = [path] if known else []
    if not found:
        raise CitestreamError(
            "evidence_not_found", f"This scope has no {path}. `citestream episodes` lists its ids."
        )
    return found


def _drafts(memory: Memory, path: str) -> list[str]:
    """The dropped partials of the session that `path` was said in, which hold its words too."""
    where = "owner = ? AND type = 'asset' AND id BETWEEN ? AND ?"
    assets = memory.index.entries(Asset, where, memory.owner, *under(task_of(path)))
    if not assets:
        return []
    where = f"{partials.SESSION} AND state = 1 AND NOT json_extract(body, '$.final')"
    scope = assets[0].scope
    found = memory.index.entries(Asset, where, memory.owner, scope.agent, scope.session)
    return [one.id for one in found]


def _still_needed(index: Index, owner: str, task: str) -> set[str]:
    where = "owner = ? AND type = 'asset' AND id BETWEEN ? AND ? AND +state < 3"
    assets = index.entries(Asset, where, owner, *under(task))
    return {one.sha256 for one in assets if not index.has_lost_bytes(owner, one.id)}


def _strike(memory: Memory, history: claims.History, owed: Debts) -> None:
    """Blank the versions that rested on erased evidence. Dropping one would revive the last."""
    lost = [one for one in history if _is_lost(memory, one)]
    if len(lost) == len(history):
        owed.tombstone += map(key_of, history)
        return
    blank = {"statement": "", "reason": None, "subject": None}
    owed.write += (one.model_copy(update=blank) for one in lost if one.statement)


def _is_lost(memory: Memory, revision: Revision) -> bool:
    states = claims.states(memory, revision)
    if State.DOOMED not in states:
        return False
    if State.LIVE not in states or not revision.statement:
        return True
    left = filter(None, (memory.observation(one.observation_id) for one in revision.support))
    said = {term for one in left for term in terms(f"{one.block.speaker or ''} {one.block.text}")}
    return revision.drawn and not said.issuperset(terms(revision.statement))
