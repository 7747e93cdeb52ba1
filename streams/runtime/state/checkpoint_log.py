"""The durable log: checkpoints on the compacted `memory` topic, indexed in Redis.

Compaction keeps a key's last write, so every write has a key of its own,
`kind/tenant/id/step/nonce`, and of the writes for one step the lowest offset wins.
"""

import asyncio
import secrets
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ....schemas import steps
from ....schemas.base import Model
from ....schemas.checkpoints import Ended, Run
from ....schemas.errors import Outage
from ....schemas.steps import Step
from ... import topics
from ..kafka.client import Kafka
from ..retry import OutageRetry
from .index import Entries, Index, Written, has_subject, line_of, offset_of, place_of, record_of

if TYPE_CHECKING:  # A client that never looks back does not load Redis.
    from .redis import Cache

M = TypeVar("M", bound=Model)

_RECENT = 1.0

#: How many records' values a process keeps, for when the index has let them go.
_KNOWN = 20_000
_NEIGHBOURS = 300


class Subject(NamedTuple):
    """What a checkpoint is about: a task, an operation, a replay's label."""

    kind: str
    tenant: str
    id: str

    def __str__(self) -> str:
        return "/".join(self)

    @classmethod
    def of_label(cls, label: str) -> "Subject":
        return cls("label", "-", label)

    @property
    def owner(self) -> str:
        """What its records are partitioned by."""
        return f"{self.tenant}/{self.id}"

    @property
    def folder(self) -> str:
        """Where its own blobs lie."""
        return f"{self.tenant}/{self.kind}s/{self.id}"


class Checkpoints:
    """One subject's records, in offset order, and the winner of each step."""

    def __init__(self, records: Iterable[tuple[str, bytes]], position: int = 0) -> None:
        self.records = dict(records)
        """By `step/nonce`."""
        self.position = position
        """These are all of the subject's records before this offset."""
        self._winners: dict[str, bytes] = {}
        for key, value in self.records.items():
            self._winners.setdefault(key.rpartition("/")[0], value)

    def __contains__(self, step: Step[Model]) -> bool:
        return step in self._winners

    def __getitem__(self, step: Step[M]) -> M:
        return step.shape.model_validate_json(self._winners[step])

    def get(self, step: Step[M]) -> M | None:
        return self[step] if step in self._winners else None

    def raw(self, step: Step[Model]) -> bytes | None:
        return self._winners.get(step)

    def under(self, family: Step[M]) -> dict[str, M]:
        """The steps of a family, oldest first, by what follows the family's name."""
        prefix = f"{family}/"
        parts = (name.removeprefix(prefix) for name in self._winners if name.startswith(prefix))
        return {part: self[family / part] for part in parts}

    def ends(self, family: Step[M]) -> list[tuple[str, M]]:
        """The name of each run that ended short, oldest first, and its end."""
        return [(_run_of(part), end) for part, end in self.under(family).items()]

    def cancels(self, run: Run) -> bool:
        """Whether a cancel of all runs, or of this one, reached Kafka no earlier than it did."""
        orders = self.under(steps.CANCEL).values()
        return any(order.at >= run.at and order.run in (None, run.name) for order in orders)

    def last_end(self) -> tuple[str, Ended] | None:
        """How a task stands that ended short, unless a run has resumed it since.

        A rejected run was not its own, so it does not count.
        """
        for name in reversed(self._winners):
            family, _, part = name.partition("/")
            if family == steps.RESUMED:
                break
            if family == steps.END and (end := self[steps.END / part]).status != "rejected":
                return _run_of(part), end
        return None


def _run_of(end: str) -> str:
    """The run's name, from what follows the family's in the step of its end."""
    return end.partition("/")[0]


def split_key(key: bytes) -> tuple[Subject, str]:
    """A record's subject, and its `step/nonce`."""
    kind, tenant, name, rest = key.decode().split("/", 3)
    return Subject(kind, tenant, name), rest


class CheckpointLog:
    def __init__(self, kafka: Kafka, cache: "Cache", retry: OutageRetry) -> None:
        self._kafka = kafka
        self._index = Index(cache)
        self._retry = retry
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ends: dict[int, tuple[int, float]] = {}
        """Where each partition last ended, and until when that counts as recent."""
        self._known: OrderedDict[tuple[int, bytes], tuple[str, bytes]] = OrderedDict()
        """Records that were seen lately, by their partition and place."""

    async def read(self, subject: Subject) -> Checkpoints:
        """Every record that the broker has acknowledged: a miss here can be believed."""
        partition = await self._kafka.partition(topics.CHECKPOINTS, subject.owner)
        asked, end = time.monotonic(), await self._kafka.end(topics.CHECKPOINTS, partition)
        self._ends[partition] = end, asked + _RECENT
        return await self.read_to(subject, end)

    async def read_after(self, subject: Subject, position: int) -> Checkpoints:
        """Like `read`, for one who knows how far the last writer had read. It seldom asks Kafka.

        Writers bring the index up to date themselves, so it lacks a record only if its writer died
        at that moment. Such a writer's work is handed on seconds later, when a newer end is known.
        """
        partition = await self._kafka.partition(topics.CHECKPOINTS, subject.owner)
        end, until = self._ends.get(partition, (0, 0))
        if time.monotonic() < until:
            found = await self._index.look(partition, str(subject))
            if found.position >= max(position, end):
                return await self._whole(partition, found)
        return await self.read(subject)

    async def read_to(self, subject: Subject, offset: int) -> Checkpoints:
        """At least the records before `offset`. Cheap: Kafka is asked only if the index lags."""
        partition = await self._kafka.partition(topics.CHECKPOINTS, subject.owner)
        found = await self._index.look(partition, str(subject))
        if found.position < offset:
            async with self._turns[partition]:
                found = await self._retry(lambda: self._catch_up(partition, str(subject), offset))
        return await self._whole(partition, found)

    async def commit(self, subject: Subject, step: Step[M], value: M) -> Checkpoints:
        """Write a record, and read the log up to it. An earlier write of the step may have won."""
        partition = await self._kafka.partition(topics.CHECKPOINTS, subject.owner)
        data = value.to_bytes()

        async def write() -> Written:
            # A new nonce each try: two copies of one key would let compaction reorder the rivals.
            key = f"{subject}/{step}/{secrets.token_hex(4)}"
            sent = await self._kafka.try_send(topics.CHECKPOINTS, partition, key, data)
            return Written(sent.offset, key.encode(), data)

        own = await self._retry(write)
        self._remember(partition, line_of(own))
        # Mostly the index stands just before our record, and there is nothing to fetch. Records
        # that were written together are acknowledged in their order, and reach Redis in it.
        end = own.offset + 1
        found = await self._index.advance(partition, str(subject), own.offset, end, [own])
        if found.position < end:
            return await self.read_to(subject, end)
        return await self._whole(partition, found)

    async def tombstone(self, subject: Subject, keys: Iterable[str]) -> None:
        """Reclaim the space of records, named as in `Checkpoints.records`."""
        await asyncio.gather(
            *(
                self._kafka.send(topics.CHECKPOINTS, subject.owner, f"{subject}/{key}", None)
                for key in keys
            )
        )
        await self.read(subject)

    async def _catch_up(self, partition: int, subject: str, offset: int) -> Entries:
        found = await self._index.look(partition, subject)
        while (start := found.position) < offset:
            records, end = await self._fetch(partition, start)
            found = await self._index.advance(partition, subject, start, end, records)
            if found.position < start:
                raise Outage("redis_full", "Redis lost the index while it was being rebuilt.")
        return found

    async def _whole(self, partition: int, found: Entries) -> Checkpoints:
        records: list[tuple[str, bytes]] = []
        for line in found.lines:
            if b"\t" in line:
                records.append(self._remember(partition, line))
            elif record := await self._known_or_read(partition, line):
                records.append(record)
        return Checkpoints(records, found.position)

    async def _known_or_read(self, partition: int, place: bytes) -> tuple[str, bytes] | None:
        """None for a record that was deleted since. Its neighbours are likely to be wanted next."""
        if record := self._known.get((partition, place)):
            return record
        async with self._turns[partition]:
            if (partition, place) not in self._known:
                records, _ = await self._fetch(partition, offset_of(place), _NEIGHBOURS)
                for record in records:
                    if record.value is not None:
                        self._remember(partition, line_of(record))
            return self._known.get((partition, place))

    async def _fetch(
        self, partition: int, start: int, most: int | None = None
    ) -> tuple[list[Written], int]:
        records, end = await self._kafka.fetch(topics.CHECKPOINTS, partition, start, most)
        keyed = (one for one in records if has_subject(one.key))
        return [Written(one.offset, one.key or b"", one.value) for one in keyed], end

    def _remember(self, partition: int, line: bytes) -> tuple[str, bytes]:
        if (record := self._known.get(place := (partition, place_of(line)))) is None:
            record = self._known[place] = record_of(line)
            if len(self._known) > _KNOWN:
                self._known.popitem(last=False)
        return record
