"""All use of Faust's internals.

Stock Faust commits past events that are still running, acknowledges those that raised, drops
fetched ones in a rebalance and reads aborted transactions. So each lane's App gets this consumer,
which keeps a ledger of the records it has handed out and commits only up to the first unfinished
one. It needs no seeking or pausing: after a rebalance, aiokafka starts again from the commit.
"""

# pyright: reportPrivateUsage=false, reportIncompatibleMethodOverride=false

import asyncio
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from mode import Service

from ....schemas.errors import CitestreamError
from ...settings import Settings
from ..retry import OutageRetry
from .client import connection, kafka_errors, started, stop

_BATCH = 200


class LedgerConsumer(driver.Consumer):
    """Runs on the main loop, not on Faust's thread, so that ledger and position move together."""

    _kafka: AIOKafkaConsumer | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lane = cast("LaneApp", self.app)
        self._unfinished: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self._committed: dict[TopicPartition, int] = {}
        self.assigned = asyncio.Event()
        self.partitions: set[int] = set()
        """Those of the last assignment, kept through a rebalance that may change nothing."""

    def finish(self, partition: int, offset: int) -> None:
        self._unfinished[partition].pop(offset, None)

    def is_current(self, generation: int | None) -> bool:
        """False once a rebalance has begun: its records will be handed out again."""
        return generation == self.app.consumer_generation_id

    def lag(self) -> int:
        if self._kafka is None:
            return 0
        return sum(
            max((self._kafka.highwater(place) or 0) - offset, 0)
            for place, offset in self._committed.items()
            if place in self._kafka.assignment()
        )

    def held_back(self) -> list[int]:
        """The partitions on which a transaction was open at the last fetch."""
        if (kafka := self._kafka) is None:
            return []
        return [
            place.partition
            for place in kafka.assignment()
            if kafka.last_stable_offset(place) != kafka.highwater(place)
        ]

    async def on_start(self) -> None:
        settings = self._lane.citestream

        async def connect() -> AIOKafkaConsumer:
            consumer = AIOKafkaConsumer(
                **connection(settings),
                group_id=self.app.conf.id,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                session_timeout_ms=7000,
                heartbeat_interval_ms=1000,
                rebalance_timeout_ms=9000,
                # A member that is only back-pressured must not leave the group.
                max_poll_interval_ms=2**31 - 1,
                fetch_max_wait_ms=1000,
                consumer_timeout_ms=1000,
            )
            with kafka_errors(settings):
                return await started(consumer)

        self._kafka = await self._lane.retry(connect)

    async def on_stop(self) -> None:
        if self._kafka:
            await self.commit()
            await stop(self._kafka)

    async def subscribe(self, topics: Iterable[str]) -> None:
        assert self._kafka
        self._kafka.subscribe(list(topics), listener=_Listener(self))

    async def revoke(self) -> None:
        await self.commit()
        self.assigned.clear()
        self.app.consumer_generation_id += 1
        self._unfinished.clear()
        self._committed.clear()

    async def assign(self, places: Iterable[TopicPartition]) -> None:
        await self.app.topics.on_partitions_assigned({TP(*place) for place in places})
        self.partitions = {place.partition for place in places}
        self.assigned.set()

    async def commit(self, *_: Any, **__: Any) -> bool:
        """A commit that fails is made again a moment later, or its records are redone."""
        if self._kafka is None or not self.assigned.is_set():
            return False
        generation = self.app.consumer_generation_id
        with suppress(CitestreamError), kafka_errors(self._lane.citestream):
            async with asyncio.timeout(2):
                offsets: dict[TopicPartition, int] = {}
                for place in self._kafka.assignment():
                    position = await self._kafka.position(place)
                    offsets[place] = next(iter(self._unfinished[place.partition]), position)
                if generation == self.app.consumer_generation_id and offsets != self._committed:
                    await self._kafka.commit(offsets)
                    self._committed = offsets
                    return True
        return False

    async def _drain_messages(self, fetcher: Any) -> None:
        while not fetcher.should_stop:
            batch = await self._lane.retry(self._fetch)
            # Nothing is awaited between the fetch and the ledger.
            messages: list[Message] = []
            for place, records in batch.items():
                self._unfinished[place.partition].update(
                    dict.fromkeys(record.offset for record in records)
                )
                messages += [self._to_message(TP(*place), record) for record in records]
            for message in messages:
                if self.is_current(message.generation_id):
                    await self.assigned.wait()
                    await self.callback(message)

    async def _fetch(self) -> dict[TopicPartition, Any]:
        assert self._kafka
        # Also while unassigned: after a refused join, aiokafka waits until a fetch takes the error.
        with kafka_errors(self._lane.citestream):
            return await self._kafka.getmany(timeout_ms=5000, max_records=_BATCH)

    def _new_consumer_thread(self) -> Any:
        return Service()

    async def verify_all_partitions_active(self) -> None:
        """Lanes check their own progress."""


async def messages_in(stream: faust.StreamT[bytes]) -> AsyncIterator[Message]:
    """Unacknowledged, and a batch in each turn of the event loop.

    Faust gives one a turn, so a busy worker would take seconds to find a record behind a backlog.
    """
    waiting, ledger = cast(Any, stream).channel.queue, cast(LaneApp, stream.app).ledger
    async for event in cast(Any, stream).noack().events():
        yield event.message
        for _ in range(_BATCH):
            if waiting.empty():
                break
            if ledger.is_current((message := waiting.get_nowait().message).generation_id):
                yield message


class _Listener(ConsumerRebalanceListener):
    def __init__(self, consumer: LedgerConsumer) -> None:
        self._consumer = consumer

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        await self._consumer.revoke()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        await self._consumer.assign(assigned)


class _Transport(driver.Transport):
    Consumer = LedgerConsumer


class _NoTables(TableManager):
    """A table's writes cannot be awaited, so state lives in the log."""

    async def wait_until_tables_registered(self) -> None:
        pass


class _Boot(BootStrategy):
    def server(self) -> Iterable[Any]:
        app = cast(faust.App, self.app)
        return [app.consumer, app.agents, app.topics, app._fetcher]


class LaneApp(faust.App):
    """One consumer group: no web server, producer, tables or topics of Faust's own."""

    BootStrategy = _Boot

    def __init__(self, group: str, settings: Settings, retry: OutageRetry) -> None:
        self.citestream = settings
        self.retry = retry
        super().__init__(
            group,
            broker="kafka://",
            datadir=tempfile.gettempdir(),
            loop=asyncio.get_running_loop(),
            TableManager=_NoTables,
            value_serializer="raw",
            broker_commit_interval=0.5,
            stream_buffer_maxsize=5 * _BATCH,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.consumer_generation_id = 0

    @property
    def ledger(self) -> LedgerConsumer:
        return cast(LedgerConsumer, self.consumer)

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    async def on_first_start(self) -> None:
        self.flow_control.resume()

    async def on_stop(self) -> None:
        await self._stop_fetcher()
