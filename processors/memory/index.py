"""One partition of `observations` in SQLite, with FTS5.

What it answers depends only on the last record of each key and their order, which compaction
keeps. So a rebuilt index answers as the old one did.
"""

import base64
import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ...schemas.base import Model
from ...schemas.memory import (
    Captured,
    Entry,
    Episode,
    Forgotten,
    Observed,
    Partial,
    Replaced,
    key_of,
)
from ..inference.embedding import DIMENSIONS, has_meaning
from . import turns
from .changes import may_announce
from .query_terms import held

M = TypeVar("M", bound=Model)

#: Part of an index file's name. Raise it when the tables or the terms change.
FORMAT = 5

#: Terms that no word can be: of what may announce a change, and of English with no embedding.
CHANGE, UNEMBEDDED = "~change", "~unembedded"

#: A term in this share of a scope, such as a speaker's name, is kept in memory once asked for.
_COMMON = 0.04
_ROWS_AT_ONCE = 50_000

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA journal_mode = TRUNCATE;
PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS position (one INTEGER PRIMARY KEY, next INTEGER);
CREATE TABLE IF NOT EXISTS records (
    row INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, owner TEXT, type TEXT, id TEXT,
    state INTEGER, received INTEGER, terms TEXT, signs BLOB, vector BLOB, body TEXT,
    at INTEGER, size INTEGER, wording INTEGER, speaker TEXT, traits INTEGER, thread TEXT, place TEXT
);
CREATE INDEX IF NOT EXISTS by_id ON records (owner, type, id, state);
CREATE INDEX IF NOT EXISTS by_state ON records (owner, type, state, row, id, at, signs);
CREATE INDEX IF NOT EXISTS by_thread ON records (owner, thread, place)
    WHERE thread IS NOT NULL AND state = 0;
CREATE INDEX IF NOT EXISTS owed ON records (state) WHERE state > 1;
CREATE INDEX IF NOT EXISTS by_session ON records (
    owner, type, json_extract(body, '$.scope.agent'), json_extract(body, '$.scope.session'),
    received, id
) WHERE type = 'asset';
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (tokens, content = '', detail = none);
"""

_NEIGHBOURS = (
    "(SELECT json_group_array({0}) FROM (SELECT {0} FROM records WHERE owner = r.owner AND "
    "thread = r.thread AND state = 0 AND thread IS NOT NULL AND place {2} r.place "
    "ORDER BY place {3} LIMIT {1}))"
)

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)
_CAPTURED = "type IN ('episode', 'asset', 'observation', 'partial', 'consulted')"


class State(IntEnum):
    LIVE = 0
    HIDDEN = 1
    SPENT = 2
    """Expired, or a partial that is no longer wanted, and has yet to be tombstoned."""
    DOOMED = 3
    """Under a hard forget: its task has yet to be erased, and it to be tombstoned."""


@dataclass
class Live:
    """A scope's live observations in the order they came, and their embeddings' signs."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    signs: np.ndarray = field(default_factory=lambda: np.zeros((DIMENSIONS // 64, 0), np.uint64))
    at: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    assets: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each, the number that `numbers` gives its asset's id."""
    numbers: dict[str, int] = field(default_factory=dict[str, int])
    retired: dict[str, str] = field(default_factory=dict[str, str])
    """The assets that a later version has replaced, each with that version's id."""
    common: dict[str, np.ndarray] = field(default_factory=dict[str, np.ndarray])
    """For terms that are slow to look up, which observations held them when last asked."""

    def within(self, assets: Iterable[str]) -> np.ndarray:
        """For each observation, whether it is of one of these assets."""
        chosen = np.zeros(len(self.numbers), bool)
        chosen[[self.numbers[one] for one in assets if one in self.numbers]] = True
        return chosen[self.assets] if chosen.any() else np.zeros(len(self.rows), bool)


def under(path: str) -> tuple[str, str]:
    """The bounds of the ids that lie under `path`."""
    return f"{path}/", f"{path}0"


def beside(column: str, most: int) -> str:
    """SQL for two JSON lists: a column of the turns before the record `r`, and of those after it.

    Each begins with the nearest.
    """
    sides = ("<", "DESC"), (">", "ASC")
    return ", ".join(_NEIGHBOURS.format(column, most, *side) for side in sides)


def resting_on(path: str) -> str:
    """The term by which claims are found from their evidence."""
    return f"@{path}"


class Index:
    """For one thread. Several processes may share its file."""

    def __init__(self, file: str = "") -> None:
        """With no `file`, SQLite uses one that has no name, and is gone with the process."""
        self._db = sqlite3.connect(file, isolation_level=None, timeout=60)
        self._db.executescript(_SCHEMA)
        self._live: dict[str, Live] = {}
        self._version = None
        owners = [owner for (owner,) in self.query("SELECT DISTINCT owner FROM records")]
        self.talking: set[str] = set(owners)
        """The scopes that may have partials to drop."""
        self.hiding: set[str] = set(owners)
        """The scopes that may have tasks to withhold."""
        self.expiring: set[str] = set(owners)
        """The scopes that may have marks of expiry."""
        self.shaken: set[tuple[str, str | None]] = {(owner, None) for owner in owners}
        """The claims, by scope and id, that may rest on erased evidence. None stands for all."""
        self.answered: set[tuple[str, str | None]] = set(self.shaken)
        """In the same way, the records of questions that may have read what is forgotten."""

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def position(self) -> int:
        return self.query("SELECT coalesce(max(next), 0) FROM position")[0][0]

    def apply(self, records: Iterable[tuple[int, str, bytes | None]], end: int) -> None:
        """Take in records as offset, key and value, up to the offset `end`."""
        with self._db:
            self.query("BEGIN IMMEDIATE")
            start = self.position()
            for offset, key, value in records:
                if offset >= start:
                    self._delete(key)
                    if entry := _parse(key, value):
                        self._insert(key, entry)
            self.query("REPLACE INTO position VALUES (1, ?)", max(start, end))

    def scrub(self) -> None:
        """FTS5 keeps what was deleted until its segments are merged."""
        self.query("INSERT INTO words (words) VALUES ('optimize')")

    def entries(self, shape: type[M], where: str, *values: object) -> list[M]:
        found = self.query(f"SELECT body FROM records WHERE {where}", *values)
        return [shape.model_validate_json(body) for (body,) in found]

    def each(self, shape: type[M], rows: list[int]) -> Iterator[M]:
        """The records in these rows, one at a time, in the order they came."""
        sql = "SELECT body FROM records WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row"
        for (body,) in self._db.execute(sql, [json.dumps(rows)]):
            yield shape.model_validate_json(body)

    def get(self, shape: type[M], owner: str, path: str) -> M | None:
        """A live episode, asset or observation."""
        kind = shape.model_fields["type"].default
        found = self.entries(shape, "key = ? AND state = 0", f"{owner}/{kind}/{path}")
        return found[0] if found else None

    def count(self, owner: str, kind: str, path: str | None = None) -> int:
        """How many live records of a type the scope has, or has under `path`."""
        sql = "SELECT count(*) FROM records WHERE owner = ? AND type = ?"
        if path is None:
            return self.query(f"{sql} AND state = 0", owner, kind)[0][0]
        sql += " AND id BETWEEN ? AND ? AND +state = 0"
        return self.query(sql, owner, kind, *under(path))[0][0]

    def has_lost_bytes(self, owner: str, asset: str) -> bool:
        """Whether one of the asset's observations was forgotten for good: its bytes held it too."""
        return any(mark.hard for mark in self.marks_under(owner, asset))

    def marks_under(self, owner: str, path: str) -> list[Forgotten]:
        where = "owner = ? AND type = 'forgotten' AND id BETWEEN ? AND ?"
        return self.entries(Forgotten, where, owner, *under(path))

    def state(self, owner: str, kind: str, path: str) -> State:
        """What is no longer in the index was forgotten for good."""
        found = self.query("SELECT state FROM records WHERE key = ?", f"{owner}/{kind}/{path}")
        return State(found[0][0]) if found else State.DOOMED

    def holders(self, owner: str, kind: str, term: str, after: int = 0) -> np.ndarray:
        """The rows of the live observations or assets, or of the claims, that hold a term."""
        sql = "SELECT group_concat(rowid) FROM words WHERE words MATCH ? AND rowid > ?"
        [(rows,)] = self.query(sql, _tokens(owner, kind, [term]), after)
        return np.fromstring(rows or "", np.int64, sep=",")

    def holding(self, owner: str, term: str) -> np.ndarray:
        """For each live observation, whether it holds a term."""
        live = self.live(owner)
        mask, after = np.zeros(len(live.rows), bool), 0
        if (known := live.common.get(term)) is not None:
            mask[: len(known)], after = known, int(live.rows[len(known) - 1])
        mask[live.rows.searchsorted(self.holders(owner, "observation", term, after))] = True
        if np.count_nonzero(mask) > len(mask) * _COMMON:
            live.common[term] = mask
        return mask

    def is_held(self, owner: str, term: str) -> bool:
        sql = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
        return bool(self.query(sql, _tokens(owner, "observation", [term])))

    def live(self, owner: str) -> Live:
        """Kept in memory and only added to, until something in the scope is removed."""
        if (version := self.query("PRAGMA data_version")) != self._version:
            self._live, self._version = {}, version
        known = self._live.pop(owner, None) or Live(retired=self._retired(owner))
        cursor = self._db.execute(
            "SELECT row, id, at, signs FROM records WHERE owner = ? AND type = 'observation' "
            "AND state = 0 AND row > ? ORDER BY row",
            (owner, int(known.rows[-1]) if len(known.rows) else 0),
        )
        while new := cursor.fetchmany(_ROWS_AT_ONCE):
            signs = np.frombuffer(b"".join(signs for *_, signs in new), np.uint64)
            known.rows = np.concatenate([known.rows, [row for row, *_ in new]])
            known.at = np.concatenate([known.at, [at for *_, at, _ in new]])
            assets = (path.rpartition("/")[0] for _, path, *_ in new)
            numbers = [known.numbers.setdefault(one, len(known.numbers)) for one in assets]
            known.assets = np.concatenate([known.assets, numbers])
            known.signs = np.hstack([known.signs, signs.reshape(len(new), -1).T])
        self._live[owner] = known
        if len(self._live) > 256:
            del self._live[next(iter(self._live))]
        return known

    def _retired(self, owner: str) -> dict[str, str]:
        marks = self.entries(Replaced, "owner = ? AND type = 'replaced' ORDER BY key", owner)
        retired = {mark.id: mark.by for mark in marks if mark.read}
        # A version that could not be read passes on what it was to replace.
        while more := {m.id: m.by for m in marks if m.by in retired and m.id not in retired}:
            retired |= more
        return retired

    def _insert(self, key: str, entry: Entry) -> None:
        owner, received, state = entry.owner, None, State.LIVE
        if isinstance(entry, Captured):
            received, state = entry.received_ms, self._state(entry)
        found: list[str] = []
        vector, noted = b"", (None,) * 7
        if entry.type == "claim":
            found = held(f"{entry.statement} {entry.subject or ''}")
            found += (resting_on(one.observation_id) for one in entry.support)
        elif entry.type == "asset" and state == State.LIVE and entry.is_file:
            found = held(entry.name.rpartition(".")[0].replace("_", " "))
        elif entry.type == "observation" and state == State.LIVE:
            found, noted = _terms_and_notes(entry)
            vector = base64.b64decode(entry.vector or "")
        signs = np.packbits(np.frombuffer(vector or bytes(DIMENSIONS), np.int8) > 0).tobytes()
        body = entry.model_dump_json(exclude={"vector"})
        values = key, owner, entry.type, entry.id, state, received, " ".join(found), signs, vector
        sql = f"INSERT INTO records VALUES (NULL{', ?' * 17})"
        row = self._db.execute(sql, (*values, body, *noted)).lastrowid
        if found:
            tokens = _tokens(owner, entry.type, found)
            self.query("INSERT INTO words (rowid, tokens) VALUES (?, ?)", row, tokens)
        if entry.type in ("asset", "partial"):
            self.talking.add(owner)
        elif entry.type == "claim":
            self.shaken.add((owner, entry.id))
        elif entry.type == "consulted":
            self.answered.add((owner, entry.id))
        elif entry.type == "replaced":
            self._live.pop(owner, None)
        elif entry.type == "forgotten":
            self._hide(entry)

    def _state(self, entry: Captured) -> State:
        parts = entry.id.split("/")
        paths = ["/".join(parts[:length]) for length in range(len(parts) + 1)]
        marks = self.entries(
            Forgotten,
            "owner = ? AND type = 'forgotten' AND id IN (SELECT value FROM json_each(?))",
            entry.owner,
            json.dumps(paths),
        )
        over = [mark for mark in marks if mark.id or entry.received_ms <= (mark.until_ms or 0)]
        if any(mark.hard for mark in over):
            return State.DOOMED
        if any(mark.cause == "expired" for mark in over):
            return State.SPENT
        if over and isinstance(entry, Episode):
            self.hiding.add(entry.owner)
        if not over:
            return State.HIDDEN if isinstance(entry, Episode) and not entry.final else State.LIVE
        return State.SPENT if isinstance(entry, Partial) else State.HIDDEN

    def _hide(self, mark: Forgotten) -> None:
        covered: list[tuple[str, Sequence[object]]] = [("received <= ?", [mark.until_ms])]
        if mark.id:
            covered = [("id = ?", [mark.id]), ("id BETWEEN ? AND ?", under(mark.id))]
        expired = mark.cause == "expired"
        state = 3 if mark.hard else 2 if expired else "iif(type = 'partial', 2, 1)"
        for condition, values in covered:
            where = f"owner = ? AND {_CAPTURED} AND {condition}"
            self._unlist(where, mark.owner, *values)
            change = f"SET state = max(state, {state}), terms = '', vector = x''"
            self.query(f"UPDATE records {change} WHERE {where}", mark.owner, *values)
        if mark.hard or expired:
            self.shaken.add((mark.owner, None))
        if mark.cause != "dropped":
            self.answered.add((mark.owner, None))
        if expired:
            self.expiring.add(mark.owner)
        elif mark.cause != "dropped":
            self.hiding.add(mark.owner)

    def _delete(self, key: str) -> None:
        self._unlist("key = ?", key)
        self.query("DELETE FROM records WHERE key = ?", key)

    def _unlist(self, where: str, *values: object) -> None:
        sql = f"SELECT row, owner, type, terms FROM records WHERE {where}"
        for row, owner, kind, found in self._db.execute(sql, values):
            if kind in ("observation", "replaced"):
                self._live.pop(owner, None)
            if found:
                tokens = _tokens(owner, kind, found.split())
                sql = "INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)"
                self.query(sql, row, tokens)


def _terms_and_notes(observed: Observed) -> tuple[list[str], tuple[object, ...]]:
    """What it is found by, and its columns from `at` on."""
    block, thread = observed.block, turns.thread(observed)
    speaker, said = turns.spoken(block) if thread is not None else (None, block.text)
    found = held(f"{block.speaker or ''} {block.text}")
    if block.table is None and may_announce(said):
        found.append(CHANGE)
    if observed.vector is None and has_meaning(said):
        found.append(UNEMBEDDED)
    talk = (None,) * 4
    if thread is not None:
        talk = " ".join(held(speaker or "")), turns.traits(said), thread, turns.place(observed)
    return found, (observed.at_ms, max(len(found), 1), turns.wording(observed), *talk)


def _parse(key: str, value: bytes | None) -> Entry | None:
    """A record that is not ours, or lies under another's key, counts as nothing."""
    try:
        entry = _ENTRY.validate_json(value) if value else None
    except ValidationError:
        return None
    return entry if entry and key_of(entry) == key else None


def _tokens(owner: str, kind: str, found: Iterable[str]) -> str:
    """Hashed with their scope, so that a search can neither see nor be slowed by another's."""
    salted = (f"{owner}/{kind}/{term}".encode() for term in dict.fromkeys(found))
    return " ".join(hashlib.blake2b(term, digest_size=8).hexdigest() for term in salted)
