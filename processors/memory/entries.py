"""From a task's evidence and findings to the records of its scope."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ...schemas.analysis import Citation, Finding
from ...schemas.evidence import Block, Document
from ...schemas.memory import (
    Asset,
    Captured,
    Consulted,
    Episode,
    Observed,
    Partial,
    Replaced,
    Revision,
    Support,
)
from ...schemas.request import Request, Source
from ..analysis.citing import cited_by
from ..inference.embedding import embed
from ..stored import weight
from ..structure import Structure

#: Of a partial, the latest words are kept.
_PARTIAL_CHARACTERS = 2000
_PATHS = 1000


def moment(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)


def task_of(path: str) -> str:
    return path.partition("/")[0]


def asset_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def claim_id(*decisive: object) -> str:
    return "c-" + hashlib.sha256(repr(decisive).encode()).hexdigest()[:12]


def episode_of(request: Request, task: str, received_ms: int) -> Episode:
    assert request.scope
    return Episode(
        tenant=request.tenant,
        scope=request.scope,
        id=task,
        origin=request.origin,
        received_ms=received_ms,
        final=any(source.final for source in request.sources),
    )


def consulted(episode: Episode, paths: list[str]) -> Iterator[Consulted]:
    """In parts that fit a record. A second try that chose otherwise overwrites none of them."""
    for start in range(0, len(paths), _PATHS):
        part = paths[start : start + _PATHS]
        name = hashlib.sha256(repr(part).encode()).hexdigest()[:16]
        yield Consulted(**_within(episode, name), paths=part)


def asset_for(episode: Episode, source: Source, **found: Any) -> Asset:
    """`found`: the fields that only its bytes, or its task, can tell."""
    at = source.captured_at
    return Asset(
        **_within(episode, source.id),
        name=source.label,
        captured_at=at and at.replace(tzinfo=at.tzinfo or UTC),
        final=source.final,
        **found,
    )


def replaced(episode: Episode, sources: Iterable[Source], read: bool) -> list[Replaced]:
    mark = partial(Replaced, tenant=episode.tenant, scope=episode.scope, read=read)
    return [
        mark(id=one.replaces, by=f"{episode.id}/{one.id}")
        for one in sources
        if one.replaces and one.final
    ]


def captured(
    episode: Episode, source: Source, document: Document, **found: Any
) -> tuple[Asset, Iterator[Observed] | Partial]:
    found |= {name: getattr(document, name) for name in ("sha256", "media_type", "pictures")}
    asset = asset_for(episode, source, **found)
    if not source.final:
        latest = document.blocks[-_PARTIAL_CHARACTERS:]
        text = "\n".join(block.text for block in latest)[-_PARTIAL_CHARACTERS:]
        return asset, Partial(**_within(episode, source.id), text=text)
    structure = Structure(document.blocks)

    def observed(block: Block) -> Observed:
        headers = [] if block.header else [row.index for row in structure.header_rows(block)]
        return Observed(
            **_within(asset, block.index),
            block=block,
            headers=headers or None,
            captured_ms=asset.captured_at and asset.at_ms,
        )

    return asset, (observed(block) for block in document.blocks if block.text.strip())


def weight_of(observed: Observed) -> int:
    return weight(observed.block)


def embedded(observations: Iterable[Observed]) -> list[Observed]:
    return [one.model_copy(update={"vector": embed(one.block.text)}) for one in observations]


def concluded(
    episode: Episode, findings: Sequence[Finding], analyst: str
) -> Iterator[tuple[list[Observed], Revision]]:
    """Each finding as a pending claim, and as a description of each picture that it cites."""
    for number, found in enumerate(findings):
        if found.support == "unconfirmed":
            continue
        described: list[Observed] = []
        support: list[Support] = []
        for place, cited in enumerate(cited_by(found)):
            if cited.block is None:
                name = f"{cited.source_id}/d{number}-{place}"
                block = _description(found.statement, cited, analyst)
                described.append(
                    Observed(**_within(episode, name), block=block, picture=cited.sha256)
                )
                support.append(Support(observation_id=described[-1].id))
            else:
                path = f"{episode.id}/{cited.source_id}/{cited.block}"
                support.append(Support(observation_id=path, start=cited.start or 0, end=cited.end))
        claim = Revision(
            tenant=episode.tenant,
            scope=episode.scope,
            id=claim_id(episode.id, number),
            version=1,
            change="proposed",
            statement=found.statement,
            by=analyst,
            at=moment(episode.received_ms),
            cause=episode.id,
            support=support,
            drawn=True,
        )
        yield described, claim


def _description(text: str, cited: Citation, model: str) -> Block:
    return Block(
        location=cited.location,
        text=text,
        kind="description",
        producer=model,
        confidence=0.0,
        start_ms=cited.start_ms,
    )


def _within(parent: Captured, name: str | int) -> dict[str, Any]:
    fields = {field: getattr(parent, field) for field in Captured.model_fields}
    return fields | {"id": f"{parent.id}/{name}"}
