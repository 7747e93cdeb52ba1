"""Carrying out a forget: in a scope's index, and on the tasks and uploads that lie outside it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ...processors.memory import forgetting
from ...processors.memory.entries import task_of
from ...processors.memory.view import Memory
from ...schemas import steps
from ...schemas.commands import Forget
from ...schemas.errors import CitestreamError
from ...schemas.memory import Erasure, owner_of
from ...schemas.request import Scope
from ..retention.erase import forget
from ..retention.history import first_sent
from ..retention.purge import answer_when_purged, request_purge
from ..retention.queued import mark_queued
from ..retention.remains import scope_of
from ..retention.remnants import holders_of, remnants
from ..retention.sources import release
from ..retention.turns import for_each
from ..runtime.blobs.failures import NotDeleted
from ..runtime.blobs.layout import refused_upload, source_folder
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from .ingest import record
from .partition_index import PartitionIndex


@dataclass
class ForgetRun:
    services: Services
    partition: PartitionIndex
    command: Forget
    at: int
    """When the command reached Kafka."""
    _erased: set[str] = field(default_factory=set[str])
    """The owners of the scopes that have lost text."""

    async def run(self) -> Erasure:
        try:
            result = await self._forget()
        except NotDeleted as error:
            await request_purge(self.services, self._erased)
            message = f"{error.message} Nothing serves it now. Allow that, and forget it again."
            raise CitestreamError(error.code, message) from None
        if self.command.hard:
            return await answer_when_purged(self.services, self.command.id, result, self._erased)
        if self._erased:
            await request_purge(self.services, self._erased)
        return result

    async def _forget(self) -> Erasure:
        services, command, tenant = self.services, self.command, self.command.tenant
        if not (command.hard or command.scope or command.operation_id):
            await self._refuse_plain()
        if await self._names_a_later_task():
            raise self._not_found()
        if command.hard:
            await mark_queued(services, tenant)
        fate = "erased" if command.hard else "withheld"
        inside, outside = await self._named_in_log()
        uploads = await self._uploads() if command.hard else {}
        covered, (observations, claims) = await self._mark(inside)
        if not (covered.marks or outside or uploads):
            raise self._not_found()

        # The index may not have heard yet of a task that the log has.
        whole = {mark.id for mark in covered.marks} & inside
        ended = [*outside, *(Subject("task", tenant, name) for name in whole)]
        await for_each(ended, lambda subject: forget(services, subject, fate, at=self.at))
        await self._settle()
        for digest, notes in uploads.items():
            await release(services, tenant, digest)
            await for_each(notes, services.blobs.delete)

        subjects = {*outside, *(Subject("task", tenant, name) for name in covered.tasks)}
        tasks = sum(subject.kind == "task" for subject in subjects)
        result = Erasure(hard=command.hard, tasks=tasks, observations=observations, claims=claims)
        if not command.hard:
            return result
        named = {*covered.digests, *uploads, *filter(None, [command.digest])}
        return result.leaving(*await remnants(services, tenant, subjects, named))

    def _owner(self, scope: Scope | None) -> str | None:
        return scope and owner_of(self.command.tenant, scope)

    async def _names_a_later_task(self) -> bool:
        """Delivered again later, it takes no task that has been given the id since."""
        command = self.command
        if command.digest or command.operation_id or not command.target:
            return False
        task = Subject("task", command.tenant, task_of(command.target))
        return (first_sent(await self.services.log.read(task)) or 0) > self.at

    async def _named_in_log(self) -> tuple[set[str], list[Subject]]:
        """The ids of the scope's own tasks that the command names, and what has no scope."""
        services, command, tenant = self.services, self.command, self.command.tenant
        tasks: dict[str, Scope | None] = {}
        if command.operation_id:
            subject = Subject("operation", tenant, command.operation_id)
            return set(), [subject] if (await services.log.read(subject)).records else []
        if command.digest:
            # Delivered again later, it still takes nothing that came after it.
            tasks = await holders_of(services, tenant, command.digest, until=self.at)
        elif command.task_id:
            found = await services.log.read(Subject("task", tenant, command.task_id))
            scope = await scope_of(services, found)
            known = steps.INPUT in found or steps.FORGOTTEN in found or found.under(steps.OPERATION)
            if known and (scope or not command.scope):
                tasks = {command.task_id: scope}
        owner = self._owner(command.scope)
        inside = {name for name, scope in tasks.items() if scope and self._owner(scope) == owner}
        return inside, [Subject("task", tenant, name) for name, scope in tasks.items() if not scope]

    async def _uploads(self) -> dict[str, list[str]]:
        """The hashes of the bytes that it covers and no task may have taken, with their notes."""
        blobs, command, tenant = self.services.blobs, self.command, self.command.tenant
        if digest := command.digest:
            notes = await blobs.glob(refused_upload(tenant, digest, None, None))
            held = await holders_of(self.services, tenant, digest)
            unused = not held and await blobs.written(source_folder(tenant, digest))
            return {digest: notes} if notes or unused else {}
        found: dict[str, list[str]] = {}
        if command.all or command.task_id:
            # A request that was refused for its id need not have had that task's scope.
            owner = self._owner(command.scope) if command.all else None
            pattern = refused_upload(tenant, "*", command.task_id, owner)
            for note in await blobs.glob(pattern):
                found.setdefault(note.rpartition("/")[2].partition(".")[0], []).append(note)
        return found

    async def _mark(self, inside: Collection[str]) -> tuple[forgetting.Covered, tuple[int, int]]:
        """End the recall. Returns what that covers, and the observations and claims it took."""
        command, partition = self.command, self.partition
        if (owner := self._owner(command.scope)) is None:
            return forgetting.Covered([], set(), set()), (0, 0)

        async def census() -> tuple[int, int]:
            return await partition.ask(lambda i: forgetting.census(Memory(i, owner), command.hard))

        self._erased |= await partition.settle()
        async with partition.changing:
            covered = await partition.ask(
                lambda index: forgetting.covered(Memory(index, owner), command, self.at, inside)
            )
            before = await census()
            await record(self.services, covered.marks)
            after = await census()
        if command.hard and covered.marks:
            self._erased.add(owner)
        return covered, (max(before[0] - after[0], 0), max(before[1] - after[1], 0))

    async def _settle(self) -> None:
        if owner := self._owner(self.command.scope):
            self._erased |= await self.partition.settle(again=self.command.hard)
            for (whose, _), refusal in self.partition.refused.items():
                if self.command.hard and whose == owner:
                    raise refusal

    async def _refuse_plain(self) -> None:
        if self.command.digest or (await self._named_in_log())[1]:
            raise CitestreamError(
                "not_remembered",
                f"No scope is given or known for {self.command.target}, so nothing recalls it. "
                "A hard forget erases it.",
            )

    def _not_found(self) -> CitestreamError:
        command, tenant, target = self.command, self.command.tenant, self.command.target
        if command.operation_id:
            return CitestreamError(
                "operation_not_found", f"Tenant {tenant} has no operation {target}."
            )
        if command.scope:
            message = f"This scope has no {target}. `citestream episodes` lists its ids."
            return CitestreamError("evidence_not_found", message)
        if command.digest:
            message = f"Outside its scopes, tenant {tenant} has no {target}. Name the user."
            return CitestreamError("evidence_not_found", message)
        return CitestreamError("task_not_found", f"Tenant {tenant} has no task {target}.")
