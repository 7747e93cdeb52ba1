"""Carrying out a memory command on its scope's index."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn, ParamSpec, TypeVar

from ...processors.analysis.modes import ingest
from ...processors.memory import claims, coverage, recalling
from ...processors.memory.entries import moment
from ...processors.memory.query import Query
from ...processors.memory.search import search
from ...processors.memory.view import Memory
from ...schemas import steps
from ...schemas.commands import (
    Consolidate,
    Correct,
    Decide,
    Forget,
    ListClaims,
    ListEpisodes,
    Propose,
    Recall,
    ScopeCommand,
)
from ...schemas.config import Endpoint
from ...schemas.errors import CitestreamError
from ...schemas.memory import Cited, Claim, Consolidated, Recollection, owner_of
from ...schemas.outcome import Outcome
from ...schemas.request import Request, Source
from .. import topics
from ..runtime.blobs.checksums import sha256
from ..runtime.blobs.layout import original_ref
from ..runtime.retry import OutageRetry
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from .assets import damaged, damaged_refs
from .forgetting import ForgetRun
from .ingest import record
from .partition_index import PartitionIndex
from .queries import begun, embedded_query, promptly

P = ParamSpec("P")
T = TypeVar("T")

#: Someone is waiting for the reply, so a model that is away is waited for only this long.
_MODEL_WAIT = 30

_DAMAGED = "Some evidence was left out, because its stored file is missing or was altered."


@dataclass
class CommandRun:
    services: Services
    partition: PartitionIndex
    command: ScopeCommand
    at: int
    """When the command reached Kafka."""
    _damaged: set[str] = field(default_factory=set[str])

    async def run(self) -> object:
        match command := self.command:
            case Recall():
                return await self._recall(command)
            case ListEpisodes():
                return await self._ask(lambda m: m.episodes(command.task_id, command.offset))
            case ListClaims():
                return await self._checked(lambda m: claims.listed(m, command), _cited)
            case Propose():
                return await self._propose(command)
            case Decide() | Correct():
                return await self._revise(command)
            case Consolidate():
                return await self._consolidate(command)
            case Forget():
                return await ForgetRun(self.services, self.partition, command, self.at).run()

    async def _ask(self, question: Callable[[Memory], T]) -> T:
        tenant, scope = self.command.tenant, self.command.scope
        assert scope
        fields = owner_of(tenant, scope), self.services.blobs.uri(f"{tenant}/sources")
        return await self.partition.ask(
            lambda index: question(Memory(index, *fields, frozenset(self._damaged)))
        )

    async def _checked(
        self, question: Callable[[Memory], T], cited: Callable[[T], Iterable[Cited]]
    ) -> T:
        """An answer that cites nothing whose bytes fail their checksum."""
        while True:
            found = await self._ask(question)
            failed = await damaged(self.services.blobs, self.command.tenant, cited(found))
            if failed <= self._damaged:
                return found
            self._damaged |= failed

    async def _recall(self, command: Recall) -> Recollection:
        vector, notes = await embedded_query(command.query)
        query = Query.of(command.query, vector)

        def recall(memory: Memory) -> tuple[Recollection, Future[str | None]]:
            hits = search(memory.index, memory.owner, query)
            # The models read the best hits while all of them are quoted and their files checked.
            answer = begun(coverage.answering, coverage.Grounds.of(memory, query, hits))
            limitations = [*notes, _DAMAGED] if memory.damaged else notes
            return recalling.recall(memory, command, query, hits, limitations), answer

        found, answer = await self._checked(recall, lambda pair: recalling.citations(pair[0]))
        return await promptly(coverage.judged, found, query.text, await asyncio.wrap_future(answer))

    async def _claims(self, ids: list[str]) -> list[Claim]:
        return await self._checked(
            lambda m: [claims.shown(m, one) for one in claims.histories(m, ids)], _cited
        )

    async def _claim(self, name: str) -> Claim:
        for claim in await self._claims([name]):
            return claim
        raise CitestreamError("claim_not_found", f"Claim {name} was forgotten meanwhile.")

    async def _propose(self, command: Propose) -> Claim:
        revision = await self._ask(lambda m: claims.proposed(m, command, moment(self.at)))
        await record(self.services, [revision])
        return await self._claim(revision.id)

    async def _revise(self, command: Decide | Correct) -> Claim:
        evidence, first, at = None, None, moment(self.at)
        if isinstance(command, Correct):
            first = await self._ask(partial(claims.first_version, command=command, at=at))
            evidence = await self._remember(command)
        async with self.partition.changing:
            if first:
                command = command.model_copy(update={"claim_id": first.id})
                if not await self._ask(lambda memory: claims.histories(memory, [first.id])):
                    await record(self.services, [first])
            if revision := await self._ask(lambda m: claims.revised(m, command, at, evidence)):
                await record(self.services, [revision])
        return await self._claim(command.claim_id)

    async def _remember(self, command: Correct) -> str:
        """Send a correction through the pipeline, so that the new version has a real citation."""
        services = self.services
        request = Request(
            id=f"correction-{sha256(command.id.encode())[:16]}",
            tenant=command.tenant,
            mode=ingest.NAME,
            model="extractive",
            sources=[Source(id="text", name="correction", text=command.statement)],
            scope=command.scope,
            origin=command.origin,
        )
        subject = Subject("task", request.tenant, request.id)
        await services.kafka.send(topics.REQUESTS, subject.owner, subject.owner, request)
        while steps.REPORT not in (found := await services.log.read(subject)):
            if steps.FORGOTTEN in found:
                raise CitestreamError("forgotten", "The correction was forgotten meanwhile.")
            for end in found.under(steps.END).values():
                data = await services.blobs.get(end.outcome)
                error = Outcome.model_validate_json(data).error
                raise CitestreamError(
                    *((error.code, error.message) if error else ("cancelled", "It was cancelled."))
                )
            await asyncio.sleep(0.02)
        return request.id

    async def _consolidate(self, command: Consolidate) -> Consolidated:
        # Slow to load, and a stack may be started for one recall.
        from ...processors.memory.consolidating import consolidate, material

        services = self.services
        if (endpoint := services.settings.analysts(command.model).text) is None:
            raise CitestreamError(
                "model_required",
                "Consolidating needs a model. Set CITESTREAM_MODEL_URL and CITESTREAM_MODEL.",
            )
        room = services.settings.max_context_bytes
        found = await self._ask(lambda memory: material(memory, command, room))
        refs = sorted({original_ref(command.tenant, asset.sha256) for asset, _ in found})
        failed = await damaged_refs(services.blobs, refs)
        found = [pair for pair in found if pair[0].sha256 not in failed]
        revisions, rejected = await consolidate(
            command, found, endpoint, _UncheckpointedRuntime(services), moment(self.at)
        )
        ids = [one.id for one in revisions]
        async with self.partition.changing:
            known = {one[0].id for one in await self._ask(lambda m: claims.histories(m, ids))}
            await record(services, [one for one in revisions if one.id not in known])
        return Consolidated(claims=await self._claims(ids), rejected=rejected)


def _cited(found: list[Claim]) -> list[Cited]:
    return [citation for claim in found for citation in claim.citations]


@dataclass(frozen=True)
class _UncheckpointedRuntime:
    """Keeps no answer: one that quoted several tasks could not be forgotten with any of them."""

    services: Services

    async def call(
        self, name: str, endpoint: Endpoint, send: Callable[[], Awaitable[bytes]]
    ) -> bytes:
        async with self.services.model_slots(endpoint).hold():
            return await OutageRetry(_MODEL_WAIT)(send)

    async def keep(self, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        return await make()

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.services.pools.analysis.run(partial(work, *args, **kwargs))

    async def pixels(self, *_: Any, **__: Any) -> NoReturn:
        raise AssertionError("consolidation reads text only")

    original = pixels
