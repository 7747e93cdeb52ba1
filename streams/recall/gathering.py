"""The stage that gives a question to a scope its sources, in place of `parse` and `save`."""

import asyncio
from dataclasses import dataclass, replace

from ...processors.concurrency import gather_or_cancel
from ...processors.memory import entries
from ...processors.memory.choosing import Choice, choose
from ...processors.memory.currency import Statement
from ...processors.memory.grounds import Turn
from ...processors.memory.index import Index
from ...processors.memory.query import Query
from ...processors.memory.rebuilding import Rebuilt
from ...processors.memory.view import Memory
from ...schemas import steps
from ...schemas.checkpoints import Material, Original, Ref, Snapshot
from ...schemas.gathered import Gathered, Place, Said, Update
from ...schemas.memory import Asset, Consulted, Episode, owner_of
from ...schemas.request import Request, Source
from ..runtime.blobs.checksums import sha256
from ..runtime.blobs.layout import original_ref
from ..tasks.evidence import digest_of, spilled
from ..tasks.routing import analyst_topic
from ..tasks.task import Task
from .assets import damaged_refs
from .ingest import record
from .partition_index import PartitionIndex
from .queries import embedded_query

_DAMAGED = "Some sources were left out, because their stored file is missing or was altered."


@dataclass(frozen=True)
class _Chosen:
    asset: Asset
    rebuilt: Rebuilt | None
    """Set if its stored evidence holds more than may be served, or is not known."""

    @property
    def is_whole(self) -> bool:
        return self.rebuilt is None or self.rebuilt.is_whole

    @property
    def paths(self) -> list[str]:
        return self.rebuilt.paths if self.rebuilt and not self.is_whole else [self.asset.id]


async def gather(partition: PartitionIndex, task: Task) -> None:
    work = task.work
    data = await work.blob_step(steps.GATHERED, lambda: _gathered(partition, task))
    gathered = Gathered.model_validate_json(data)
    if steps.SNAPSHOT not in task.checkpoints:
        await work.commit(steps.SNAPSHOT, Snapshot(run=work.run.id, sources=gathered.originals))
    if steps.MATERIAL not in task.checkpoints:
        await work.commit(steps.MATERIAL, Material(sources=gathered.evidence))
    task = replace(task, _request=gathered)
    if task.ticket.stop_after == "material":
        return await task.end("paused")
    return await task.forward(await analyst_topic(task))


async def _gathered(partition: PartitionIndex, task: Task) -> bytes:
    request, blobs = await task.request(), task.services.blobs
    assert request.scope
    owner, question = owner_of(request.tenant, request.scope), request.instruction or ""
    vector, limitations = await embedded_query(question)
    query, damaged, lost = Query.of(question, vector), set[str](), set[str]()

    def pick(index: Index) -> tuple[Choice, list[_Chosen]]:
        memory = Memory(index, owner, damaged=frozenset(damaged))
        choice = choose(memory, query, request.within)
        return choice, [_chosen(memory, path, lost) for group in choice.groups for path in group]

    while True:
        choice, chosen = await partition.ask(pick)
        whole = [one.asset for one in chosen if one.is_whole]
        refs = {original_ref(request.tenant, one.sha256) for one in whole}
        evidence = {one.asset.evidence or "" for one in chosen if one.rebuilt is None}
        failed, missing = await asyncio.gather(
            damaged_refs(blobs, sorted(refs)), damaged_refs(blobs, sorted(evidence))
        )
        if failed <= damaged and missing <= lost:
            break
        damaged |= failed
        lost |= missing

    choice = choice.within(await _sizes(task, chosen), task.services.settings.max_context_bytes)
    kept = {path for group in choice.groups for path in group}
    chosen = [one for one in chosen if one.asset.id in kept]
    # Before any of their words are stored, so that forgetting one finds this task.
    await record(task.services, _consulted(task, request, chosen))
    stored = await gather_or_cancel(_stored(task, one) for one in chosen)
    if damaged:
        limitations.append(_DAMAGED)
    if choice.unknown:
        limitations.append(f"No source was read, since none was found for {choice.unknown}.")
    if choice.left_out:
        limitations.append(
            f"{choice.left_out} more sources may answer too, and were not read. "
            "Limit the question by time, source, session or metadata to reach them."
        )
    fields = {
        "sources": [
            Source(id=_id(one.asset.id), name=_name(one.asset), sha256=original.sha256, use="text")
            for one, (original, _) in zip(chosen, stored, strict=True)
        ],
        "within": None,
        "asked": request.fingerprint(),
        "question": choice.question,
        "originals": [original for original, _ in stored],
        "evidence": [ref for _, ref in stored],
        "groups": [list(map(_id, group)) for group in choice.groups],
        "updates": [Update(earlier=_place(a), later=_place(b)) for a, b in choice.updates],
        "said": list(map(_said, choice.said)),
        "limitations": limitations,
    }
    return Gathered.model_validate(dict(request) | fields).to_bytes()


def _chosen(memory: Memory, path: str, lost: set[str]) -> _Chosen:
    asset = memory.asset(path)
    assert asset
    is_whole = not memory.index.marks_under(memory.owner, path)
    if is_whole and asset.evidence and asset.evidence.rpartition("/")[2] not in lost:
        return _Chosen(asset, None)
    return _Chosen(asset, Rebuilt(asset, memory.observations(path), is_whole))


async def _sizes(task: Task, chosen: list[_Chosen]) -> dict[str, int]:
    """The bytes of evidence that each would bring."""

    async def size(one: _Chosen) -> int:
        if one.rebuilt:
            return one.rebuilt.size
        return await task.services.blobs.size(one.asset.evidence or "") or 0

    sizes = await gather_or_cancel(map(size, chosen))
    return {one.asset.id: size for one, size in zip(chosen, sizes, strict=True)}


def _consulted(task: Task, request: Request, chosen: list[_Chosen]) -> list[Episode | Consulted]:
    """With an episode, which a replay has none of yet."""
    paths = [path for one in chosen for path in one.paths]
    episode = entries.episode_of(request, task.ticket.id, task.checkpoints[steps.INPUT].at)
    return [episode, *entries.consulted(episode, paths)]


async def _stored(task: Task, chosen: _Chosen) -> tuple[Original, Ref]:
    """A source's bytes and evidence. Of one that is partly forgotten, the rest is a new text."""
    asset, blobs, tenant = chosen.asset, task.services.blobs, task.ticket.tenant
    digest, media_type, ref = asset.sha256, asset.media_type, asset.evidence or ""
    if (rebuilt := chosen.rebuilt) is not None:
        async with blobs.spills(task.work.subject.folder) as spills:
            if not rebuilt.is_whole:
                text = await spilled(task, rebuilt.text, spills / "text")
                digest, media_type = await digest_of(text), rebuilt.media_type
                await blobs.mark_used(tenant, digest, task.ticket.id)
                await blobs.write({original_ref(tenant, digest): text})
            decoded = await spilled(task, rebuilt.evidence, spills / "evidence")
            ref = f"{task.work.subject.folder}/{await digest_of(decoded)}"
            await blobs.write({ref: decoded})
    size = await blobs.size(original_ref(tenant, digest))
    return Original(sha256=digest, bytes=size or 0, media_type=media_type), ref


def _id(asset: str) -> str:
    """`task.source`, since a source's id has no slash and at most 128 characters."""
    name = asset.replace("/", ".")
    return name if len(name) <= 128 else f"{name[:111]}-{sha256(asset.encode())[:16]}"


def _name(asset: Asset) -> str:
    """Texts all have one name, so readers and models tell them apart by origin and time."""
    if asset.is_file:
        return asset.name
    return f"{asset.name[:200]} ({asset.origin}, {entries.moment(asset.at_ms):%Y-%m-%d %H:%M:%S})"


def _said(turn: Turn) -> Said:
    before = turn.before and Statement(turn.before, (0, len(turn.before.block.text)))
    later = list(map(_place, turn.yields_to))
    return Said(place=_place(turn.statement), before=before and _place(before), yields_to=later)


def _place(statement: Statement) -> Place:
    observed, (start, end) = statement.observed, statement.span
    source = _id(entries.asset_of(observed.id))
    return Place(source_id=source, block=observed.block.index, start=start, end=end)
