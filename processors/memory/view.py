"""One scope's view of an index: its evidence, with citations, and its episodes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...schemas.commands import PAGE
from ...schemas.evidence import Block, Document
from ...schemas.memory import (
    Asset,
    AssetSummary,
    Cited,
    Episode,
    EpisodeSummary,
    Observed,
    Side,
    Support,
)
from ..analysis.citing import cite
from ..paging import spooled
from .entries import asset_of, moment, task_of, weight_of
from .index import Index, beside, under
from .turns import FIRST_PERSON

#: Below this, evidence is shown as uncertain and supports no answer.
CONFIDENT = 0.6
#: A source with more observations is a whole document or transcript, and no single turn.
TURN_SIZE = 3

BARE = Document(id="", name="", sha256="", media_type="", decoder="", blocks=[])


@dataclass(frozen=True)
class Memory:
    """Made anew for each command."""

    index: Index
    owner: str
    sources_uri: str = ""
    """Where the tenant's sources lie."""
    damaged: frozenset[str] = frozenset()
    """The hashes of the assets and pictures that failed their checksum."""
    _assets: dict[str, tuple[Asset | None, bool]] = field(default_factory=dict)
    _observations: dict[str, Observed | None] = field(default_factory=dict)

    def asset(self, path: str) -> Asset | None:
        """The live asset that `path` is, or lies under."""
        return self._asset(asset_of(path))[0]

    def observation(self, path: str) -> Observed | None:
        """A live observation whose bytes are not known to be damaged."""
        if path not in self._observations:
            self._observations[path] = self.index.get(Observed, self.owner, path)
        found, asset = self._observations[path], self.asset(path)
        if found and asset and not self.damaged & {asset.sha256, found.picture}:
            return found
        return None

    def observations(self, path: str) -> Sequence[Observed]:
        """The live observations that `path` is or holds, in the order they came."""
        found = spooled(self.index.each(Observed, self.rows(path)), weight_of)
        return found or list(filter(None, [self.observation(path)]))

    def rows(self, path: str) -> list[int]:
        """Where the index has the live observations under `path`, in the order they came."""
        sql = "SELECT row FROM records WHERE owner = ? AND type = 'observation' "
        sql += "AND id BETWEEN ? AND ? AND +state = 0"
        return sorted(row for (row,) in self.index.query(sql, self.owner, *under(path)))

    def neighbours(self, path: str) -> list[tuple[Side, Observed]]:
        """The current turns before and after an observation, if it is a turn itself."""
        sql = f"SELECT {beside('id', 1)} FROM records r WHERE key = ?"
        [(before, after)] = self.index.query(sql, f"{self.owner}/observation/{path}")
        paths: dict[Side, str] = {"before": before, "after": after}
        return [
            (side, found)
            for side, listed in paths.items()
            for one in json.loads(listed)
            if asset_of(one) not in self._retired and (found := self.observation(one))
        ]

    def is_turn(self, path: str) -> bool:
        """Whether `path` is, or lies under, a turn that was remembered by itself."""
        return any(thread is not None for thread in self._short_threads(path)[:1])

    def is_said(self, observed: Observed) -> bool:
        """Whether it is such a turn, or else a short note in the first person."""
        is_own = observed.block.table is None and FIRST_PERSON.search(observed.block.text)
        return bool(self._short_threads(observed.id)) if is_own else self.is_turn(observed.id)

    def _short_threads(self, path: str) -> list[str | None]:
        """The thread of each observation of a short text. Nothing for a long one, or a file."""
        if (asset := self.asset(path)) is None or asset.is_file:
            return []
        sql = "SELECT thread FROM records WHERE owner = ? AND type = 'observation' "
        sql += "AND id BETWEEN ? AND ? AND +state = 0 LIMIT ?"
        found = self.index.query(sql, self.owner, *under(asset.id), TURN_SIZE + 1)
        return [thread for (thread,) in found] if len(found) <= TURN_SIZE else []

    @cached_property
    def _retired(self) -> dict[str, str]:
        return self.index.live(self.owner).retired

    def assets(self, task: str) -> list[Asset]:
        where = "owner = ? AND type = 'asset' AND id BETWEEN ? AND ? AND +state = 0 ORDER BY id"
        return self.index.entries(Asset, where, self.owner, *under(task))

    def cite(self, observed: Observed, start: int = 0, end: int | None = None) -> Cited:
        citation = self.cite_block(observed.id, observed.block, start, end)
        if observed.picture is None:
            return citation
        # A description is no block of its source: what it rests on is the pixels.
        return citation.model_copy(update={"block": None, "sha256": observed.picture})

    def cite_support(self, support: Support) -> Cited | None:
        observed = self.observation(support.observation_id)
        return observed and self.cite(observed, support.start, support.end)

    def cite_block(self, path: str, block: Block, start: int = 0, end: int | None = None) -> Cited:
        asset, has_bytes = self._asset(asset_of(path))
        assert asset
        lineage = self._lineage(asset, block)
        document = BARE.model_copy(update={"id": asset.id.partition("/")[2], "blocks": lineage})
        citation = cite(document, lineage[-1], start, end)
        fields: dict[str, Any] = vars(citation) | {"block": block.index}
        return Cited(
            **fields,
            observation_id=path,
            task_id=task_of(path),
            name=asset.name,
            asset_sha256=asset.sha256,
            asset_uri=f"{self.sources_uri}/{asset.sha256}/{asset.sha256}" if has_bytes else None,
        )

    def cite_headers(self, row: Observed) -> list[Cited]:
        paths = (f"{asset_of(row.id)}/{index}" for index in row.headers or ())
        return [self.cite(header) for header in map(self.observation, paths) if header]

    def episodes(self, task: str | None = None, offset: int = 0) -> list[EpisodeSummary]:
        if task:
            found = list(filter(None, [self.index.get(Episode, self.owner, task)]))
        else:
            where = "owner = ? AND type = 'episode' AND state = 0 ORDER BY received, id"
            found = self.index.entries(Episode, f"{where} LIMIT ?, ?", self.owner, offset, PAGE)
        return [
            EpisodeSummary(
                task_id=episode.id,
                at=moment(episode.received_ms),
                origin=episode.origin,
                agent=episode.scope.agent,
                session=episode.scope.session,
                assets=[self._summary(asset) for asset in self.assets(episode.id)],
            )
            for episode in found
        ]

    def _lineage(self, asset: Asset, block: Block) -> list[Block]:
        """A block under what it stands under, numbered as a document of their own.

        They are looked up and not stored with it, so that a heading can be forgotten.
        """
        if block.parent is None:
            return [block]
        blocks = [block]
        while (parent := blocks[0].parent) is not None and parent < blocks[0].index:
            if (above := self.observation(f"{asset.id}/{parent}")) is None:
                break
            blocks.insert(0, above.block)
        return [
            one.model_copy(update={"index": n, "parent": n - 1 if n else None})
            for n, one in enumerate(blocks)
        ]

    def _summary(self, asset: Asset) -> AssetSummary:
        count = self.index.count(self.owner, "observation", asset.id)
        return AssetSummary(
            id=asset.id,
            name=asset.name,
            sha256=asset.sha256,
            status="partial" if not asset.final else "observed" if count else "pending",
            observations=count,
            error=asset.error,
            replaced_by=self._retired.get(asset.id),
        )

    def _asset(self, path: str) -> tuple[Asset | None, bool]:
        if path not in self._assets:
            found = self.index.get(Asset, self.owner, path)
            self._assets[path] = found, not self.index.has_lost_bytes(self.owner, path)
        return self._assets[path]
