"""What a task with a scope adds to its stages: an episode, its observations, pending claims."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from ...processors.analysis.mode import mode_named
from ...processors.concurrency import gather_or_cancel
from ...processors.jobs import Packed
from ...processors.memory import entries
from ...processors.paging import pages
from ...schemas import steps
from ...schemas.analysis import Analyzed
from ...schemas.errors import CitestreamError, Outage, RetryableError
from ...schemas.memory import Entry, Episode, Observed, Partial, key_of
from ...schemas.outcome import Report
from ...schemas.request import Source
from .. import topics
from ..runtime.batching import Batcher
from ..runtime.deliveries import failure
from ..runtime.runner import on_progress
from ..runtime.services import Services
from ..tasks.task import Task

P = ParamSpec("P")
T = TypeVar("T")

#: A source with more blocks is found by its words alone, so that a huge table is quick to take in.
_MOST_EMBEDDED = 5000
#: A long source takes turns with the others after this many.
_TURN = 32
#: Less evidence is quicker to work on here than to hand to a thread.
_INLINE_BYTES = 2**12

#: Of its own, so that embedding never holds up the blob store's threads.
_THREADS = ThreadPoolExecutor(2, "remember")


async def record(services: Services, records: Sequence[Entry]) -> None:
    for start in range(0, len(records), 1000):
        await gather_or_cancel(
            services.kafka.send(topics.OBSERVATIONS, one.owner, key_of(one), one)
            for one in records[start : start + 1000]
        )


async def open_episode(task: Task) -> None:
    if episode := await _episode(task):
        sent = entries.replaced(episode, (await task.request()).sources, read=False)
        await record(task.services, [episode, *sent])


@asynccontextmanager
async def keeping_unread(task: Task) -> AsyncGenerator[None]:
    """If the sources cannot be decoded, their scope still keeps them, as pending assets."""
    try:
        yield
    except (Outage, RetryableError):
        raise
    except CitestreamError as error:
        snapshot = task.checkpoints.get(steps.SNAPSHOT)
        if snapshot and (episode := await _episode(task)):
            request = await task.request()
            shared = {"error": failure(error, task.work.stage), "metadata": request.metadata}
            assets = [
                entries.asset_for(episode, source, **shared, **kept.model_dump(by_alias=False))
                for source, kept in zip(request.sources, snapshot.sources, strict=True)
            ]
            await record(task.services, assets)
        raise


async def remember_evidence(task: Task, sources: list[Packed]) -> None:
    if (episode := await _episode(task)) is None:
        return
    request, refs = await task.request(), task.checkpoints[steps.MATERIAL].sources
    for source, packed, ref in zip(request.sources, sources, refs, strict=True):
        found = {"evidence": ref, "metadata": request.metadata}
        await _remember(task.services, episode, source, packed, **found)


async def _remember(
    services: Services, episode: Episode, source: Source, packed: Packed, **found: object
) -> None:
    """A page at a time. The version that it replaces is retired last."""

    async def run(work: Callable[[], T]) -> T:
        return work() if packed.size < _INLINE_BYTES else await _aside(work)

    document = await run(lambda: packed.unpack(lazily=True))
    asset, content = await run(lambda: entries.captured(episode, source, document, **found))
    if isinstance(content, Partial):
        await record(services, [asset, content])
        return
    unsent, rest = [asset], pages(content, entries.weight_of)
    while page := await run(lambda: next(rest, None)):
        page = await _embedded(page) if len(document.blocks) <= _MOST_EMBEDDED else page
        await record(services, [*unsent, *page])
        unsent = []
        on_progress.get()()
    await record(services, [*unsent, *entries.replaced(episode, [source], True)])


async def remember_findings(task: Task, report: Report) -> None:
    if (episode := await _episode(task)) is None or report.analysis is None:
        return
    if (request := await task.request()).asks_scope:  # Its sources are remembered already.
        return
    analyst, analysis = report.analyst or "", report.analysis
    if steps.DESCRIPTIONS in task.checkpoints:
        described = Analyzed.model_validate_json(await task.work.stored(steps.DESCRIPTIONS))
        analyst, analysis = described.analyst, described.analysis
    live = {source.id for source in request.sources if not source.final}
    findings = [f for f in analysis.findings if not live & {c.source_id for c in (f, *f.also)}]
    pairs = list(entries.concluded(episode, findings, analyst))
    # A claim whose observations are missing counts as forgotten, so they go first.
    await record(task.services, await _embedded([one for seen, _ in pairs for one in seen]))
    if not mode_named(request.mode).evidence_only:
        await record(task.services, [claim for _, claim in pairs])


async def _episode(task: Task) -> Episode | None:
    """None without a scope, and for a replay, whose original is remembered already."""
    request, binding = await task.request(), task.checkpoints[steps.INPUT]
    if request.scope is None or binding.replay_of:
        return None
    return entries.episode_of(request, request.id, binding.at)


async def _embedded(observations: list[Observed]) -> list[Observed]:
    if len(observations) == 1:
        return [await _embed_together(observations[0])]
    done: list[Observed] = []
    for start in range(0, len(observations), _TURN):
        done += await _aside(entries.embedded, observations[start : start + _TURN])
        on_progress.get()()
    return done


async def _aside(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.wrap_future(_THREADS.submit(work, *args, **kwargs))


#: The turns of many tasks share one trip to a thread.
_embed_together = Batcher[Observed, Observed](partial(_aside, entries.embedded))
