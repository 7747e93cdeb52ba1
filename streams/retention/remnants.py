"""Looking for what an erasure has left, so that its answer can name that and say why."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from ...schemas import steps
from ...schemas.memory import Remnant
from ...schemas.request import Scope
from .. import topics
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from .erase import operations_of, replays_of
from .remains import scope_of
from .sources import FOR_MEMORY, users_of
from .turns import for_each

#: So that an answer fits in a record, and on a screen.
_MOST_NAMED = 10


async def holders_of(
    services: Services, tenant: str, digest: str, until: float = math.inf
) -> dict[str, Scope | None]:
    """The tasks that use some bytes and reached Kafka by `until`, with their scopes.

    A replay counts as its original.
    """

    async def holder(user: str) -> tuple[str, Scope | None] | None:
        name = user.removesuffix(FOR_MEMORY)
        found = await services.log.read(Subject("task", tenant, name))
        if (binding := found.get(steps.INPUT)) and binding.replay_of:
            return await holder(binding.replay_of)
        return None if binding and binding.at > until else (name, await scope_of(services, found))

    users = sorted(await users_of(services, tenant, digest))
    return dict(filter(None, await for_each(users, holder)))


async def remnants(
    services: Services, tenant: str, erased: Iterable[Subject], named: Collection[str]
) -> list[Remnant]:
    """What is left of tasks and operations, and of the sources whose hashes are `named`."""
    digests, effects, by_path = set(named), set[str](), set[str]()

    async def look(subject: Subject) -> None:
        found = await services.log.read(subject)
        if any(not one.repeatable for one in found.under(steps.ATTEMPT).values()):
            effects.add(subject.id)
        remains = found.under(steps.REMAINS).values()
        if any(had.named_paths and not had.replay_of for had in remains):
            by_path.add(subject.id)
        for digest in {one for had in remains for one in had.digests}:
            # One that has this marker is another source of the task, and is still remembered.
            if (users := await users_of(services, tenant, digest)) and (
                subject.id + FOR_MEMORY not in users
            ):
                digests.add(digest)
        for one in [*await replays_of(services, subject, found), *operations_of(subject, found)]:
            await look(one)

    await for_each(erased, look)
    left = await _shared(services, tenant, digests)
    if effects:
        message = (
            f"What these operations did is not undone: {_some(effects)}. "
            "Files that they wrote in a tool's workspace, and what they sent, are yours to delete."
        )
        left.append(Remnant(code="operation_effects", message=message))
    if by_path:
        message = (
            f"These tasks named files under CITESTREAM_SOURCES: {_some(by_path)}. "
            "Citestream only reads there, so the files are yours to delete."
        )
        left.append(Remnant(code="source_files", message=message))
    left += old_versions(services)
    if await _has_dead_letters(services):
        message = (
            "The topic dead-letters holds records that named no task, so there is no telling "
            "whose they are. They go after CITESTREAM_TRIM_AFTER_SECONDS."
        )
        left.append(Remnant(code="dead_letters", message=message))
    return left


def old_versions(services: Services) -> list[Remnant]:
    if services.blobs.uri("").startswith(("file:", "s3:")):
        return []
    message = (
        "The blob store is neither a folder nor S3, so only current files were deleted. "
        "Any old versions or deleted files that it keeps are yours to delete."
    )
    return [Remnant(code="old_versions", message=message)]


async def _shared(services: Services, tenant: str, digests: set[str]) -> list[Remnant]:
    places: defaultdict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))

    async def look(digest: str) -> None:
        for task, scope in (await holders_of(services, tenant, digest)).items():
            place = f"{scope.user}'s namespace {scope.namespace}" if scope else "no scope"
            places[place][0].add(digest)
            places[place][1].add(task)

    await for_each(digests, look)
    messages = [
        f"The bytes with the SHA-256 {_some(files)} stay for tasks in {place}: {_some(tasks)}."
        for place, (files, tasks) in sorted(places.items())
    ]
    if (more := len(messages) - _MOST_NAMED) > 0:
        messages[_MOST_NAMED:] = [f"Some of the bytes stay for tasks in {more} more namespaces."]
    return [Remnant(code="shared_bytes", message=message) for message in messages]


async def _has_dead_letters(services: Services) -> bool:
    for partition in range(await services.kafka.partitions(topics.DEAD_LETTERS)):
        async for records in services.kafka.scan(topics.DEAD_LETTERS, partition):
            if any(record.value for record in records):
                return True
    return False


def _some(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(sorted(names)[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
