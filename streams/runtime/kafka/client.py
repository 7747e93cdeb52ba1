"""A thin wrapper on aiokafka: sends that wait for the broker, and reads of a range of offsets."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.helpers import create_ssl_context
from aiokafka.partitioner import murmur2
from aiokafka.structs import RecordMetadata

from ....schemas.base import Model
from ....schemas.errors import CitestreamError, Outage
from ... import topics
from ...settings import Settings
from ...topics import AnyTopic, Topic
from ..batching import Batcher, on_the_beat
from ..retry import OutageRetry
from ..tracing import current_trace
from .refusals import REFUSALS, check_login, refused
from .tokens import token_provider

C = TypeVar("C", AIOKafkaConsumer, AIOKafkaProducer, AIOKafkaAdminClient)
E = TypeVar("E", bound=Model)

Record = ConsumerRecord[bytes, bytes]

#: After this long without an answer, a call is given up and made again.
_TIMEOUT = 10.0

#: Awaited at the last moment before each try to write a record. It raises to stop the write.
fence: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("fence", default=None)


def connection(settings: Settings) -> dict[str, Any]:
    """The arguments that every aiokafka client of ours takes."""
    options: dict[str, Any] = {
        "bootstrap_servers": [host.strip() for host in (settings.kafka or "").split(",")],
        "client_id": "citestream",
        "security_protocol": settings.kafka_security,
        "request_timeout_ms": int(_TIMEOUT * 1000),
        "retry_backoff_ms": 200,
    }
    if settings.kafka_security.endswith("SSL"):
        files = settings.kafka_ca_file, settings.kafka_cert_file, settings.kafka_key_file
        ca, cert, key = (str(file) if file else None for file in files)
        try:
            options["ssl_context"] = create_ssl_context(cafile=ca, certfile=cert, keyfile=key)
        except OSError as error:
            message = f"A CITESTREAM_KAFKA_*_FILE is not a readable PEM file: {error}"
            raise CitestreamError("bad_settings", message) from None
    if not settings.kafka_security.startswith("SASL"):
        return options
    options["sasl_mechanism"] = settings.kafka_mechanism
    if settings.kafka_mechanism == "OAUTHBEARER":
        options["sasl_oauth_token_provider"] = token_provider(settings.kafka_token_provider)
    else:
        if not (settings.kafka_username and settings.kafka_password):
            message = "SASL needs CITESTREAM_KAFKA_USERNAME and CITESTREAM_KAFKA_PASSWORD."
            raise CitestreamError("bad_settings", message)
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


@contextmanager
def kafka_errors(settings: Settings) -> Generator[None]:
    """Anything that goes wrong with Kafka is an outage, but for what it refuses."""
    try:
        yield
    except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
        raise CitestreamError(
            "event_too_large",
            "The record is larger than the broker takes. Send long text as a file, not inline.",
        ) from None
    except REFUSALS as error:
        raise refused(settings.kafka, error) from None
    except (errors.KafkaError, OSError) as error:
        cause = str(error) or type(error).__name__
        raise Outage("kafka_unavailable", f"Kafka at {settings.kafka}: {cause}") from None


async def started(client: C) -> C:
    """Start an aiokafka client, leaving no sockets behind if that fails."""
    # Cancelled while it connects, aiokafka leaks the socket, or carries on as if it were not.
    starting = asyncio.ensure_future(client.start())
    try:
        await asyncio.shield(starting)
    except BaseException:
        try:
            await asyncio.wait([starting], timeout=1)
        finally:  # Even if we are cancelled again.
            starting.cancel()
            await stop(client)
        raise
    return client


async def stop(client: AIOKafkaConsumer | AIOKafkaProducer | AIOKafkaAdminClient) -> None:
    """Stop a client without waiting on a broker that has gone."""

    async def quietly() -> None:
        with suppress(Exception):
            await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())

    await asyncio.wait([asyncio.create_task(quietly())], timeout=2)


@lru_cache(4096)
def _hash(owner: str) -> int:
    return murmur2(owner.encode()) & 0x7FFFFFFF


class Kafka:
    """Topics are named without their prefix. Connections open on first use."""

    def __init__(self, settings: Settings, retry: OutageRetry) -> None:
        self._settings = settings
        self._retry = retry
        self._producer: AIOKafkaProducer | None = None
        self._readers: dict[tuple[str, bool], AIOKafkaConsumer] = {}
        self._ends: dict[tuple[TopicPartition, bool], Batcher[None, int]] = {}
        self._large = asyncio.Semaphore(4)
        self._counts: dict[str, int] = {}
        self._locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._starting: set[asyncio.Task[Any]] = set()
        self._closed = False

    async def close(self) -> None:
        self._closed = True
        # A client that is still starting, for a caller who gave up, would otherwise outlive us.
        if self._starting:
            for task in self._starting:
                if not task.cancelling():
                    task.cancel()
            await asyncio.wait(self._starting, timeout=_TIMEOUT)
        clients = [self._producer, *self._readers.values()]
        await asyncio.gather(*(stop(client) for client in clients if client))

    @asynccontextmanager
    async def _explained(self) -> AsyncGenerator[None]:
        """`kafka_errors`, for work that may have failed because the broker does not let us in."""
        with kafka_errors(self._settings):
            try:
                yield
            except REFUSALS:
                raise
            except (errors.KafkaError, TimeoutError):
                await check_login(connection(self._settings))
                raise

    async def _start(self, kind: Callable[..., C], **options: Any) -> C:
        if self._closed:
            raise RuntimeError("This client is closed.")
        task = asyncio.current_task()
        assert task
        self._starting.add(task)
        try:
            if self._settings.kafka_mechanism == "OAUTHBEARER":
                with kafka_errors(self._settings):  # With a bad token, a start would never end.
                    await check_login(connection(self._settings))
            async with self._explained():
                return await started(kind(**connection(self._settings), **options))
        finally:
            self._starting.discard(task)

    @asynccontextmanager
    async def admin(self) -> AsyncGenerator[AIOKafkaAdminClient]:
        admin = AIOKafkaAdminClient(**connection(self._settings))
        try:
            async with self._explained():
                yield await started(admin)
        finally:
            await admin.close()

    async def partitions(self, topic: AnyTopic) -> int:
        if topic in self._counts:
            return self._counts[topic]

        async def look_up() -> int:
            with kafka_errors(self._settings):
                producer = await self._connected()
                try:
                    return len(await producer.partitions_for(self._settings.prefix + topic))
                except errors.UnknownTopicOrPartitionError:
                    raise Outage(
                        "kafka_unavailable",
                        f"Topic {self._settings.prefix}{topic} does not exist. "
                        "The first `citestream worker` creates it.",
                    ) from None

        self._counts[topic] = await self._retry(look_up)
        return self._counts[topic]

    async def partition(self, topic: AnyTopic, owner: str) -> int:
        """Where the records of `owner`, such as `tenant/id`, belong: Java's murmur2."""
        return _hash(owner) % await self.partitions(topic)

    async def send(
        self, topic: Topic[E], owner: str, key: str | None, value: E | bytes | None, **headers: str
    ) -> RecordMetadata:
        """Write to `owner`'s partition, and return once the broker has acknowledged it."""
        partition = await self.partition(topic, owner)
        return await self._retry(lambda: self.try_send(topic, partition, key, value, **headers))

    async def try_send(
        self,
        topic: Topic[E],
        partition: int,
        key: str | None,
        value: E | bytes | None,
        **headers: str,
    ) -> RecordMetadata:
        """One try. After an `Outage`, the record may or may not have been written."""
        data = value.to_bytes() if isinstance(value, Model) else value
        # Large records queue here, so that a long document's parts do not time each other out.
        turn = self._large if data and len(data) > 2**16 else nullcontext()
        pairs = [(name, text.encode()) for name, text in headers.items()]
        if topic != topics.CHECKPOINTS:
            pairs += current_trace.get()
        await on_the_beat()
        async with turn:
            if confirm := fence.get():
                await confirm()
            with kafka_errors(self._settings):
                return await self._produce(topic, partition, key and key.encode(), data, pairs)

    async def _produce(
        self, topic: AnyTopic, partition: int, key: object, value: bytes | None, headers: object
    ) -> RecordMetadata:
        producer, name = await self._connected(), self._settings.prefix + topic
        try:
            async with asyncio.timeout(_TIMEOUT):
                return await producer.send_and_wait(name, value, key, partition, headers=headers)
        except (errors.KafkaError, TimeoutError):
            # A failed batch leaves a hole in an idempotent producer's sequence: start afresh.
            if self._producer is producer:
                self._producer = None
                await stop(producer)
            raise

    async def _connected(self) -> AIOKafkaProducer:
        if self._producer is None:
            async with self._locks["producer"]:
                if self._producer is None:
                    self._producer = await self._start(
                        AIOKafkaProducer,
                        enable_idempotence=True,
                        max_batch_size=2**18,
                        max_request_size=self._settings.max_event_bytes + 2**15,
                    )
        return self._producer

    async def end(self, topic: AnyTopic, partition: int, is_committed: bool = False) -> int:
        """The offset after the last acknowledged record, or else of the first open transaction."""
        place = TopicPartition(self._settings.prefix + topic, partition)

        async def ask(askers: list[None]) -> list[int]:
            reader = await self._reader(topic, is_committed)
            async with self._explained(), asyncio.timeout(_TIMEOUT):
                ends = await reader.end_offsets([place])
            return [ends[place]] * len(askers)

        batcher = self._ends.setdefault((place, is_committed), Batcher(ask))
        return await self._retry(lambda: batcher(None))

    async def fetch(
        self, topic: AnyTopic, partition: int, start: int, most: int | None = None
    ) -> tuple[Sequence[Record], int]:
        """Some records from `start`, which lies before the end, and the offset to go on from."""
        place = TopicPartition(self._settings.prefix + topic, partition)

        async def read() -> tuple[Sequence[Record], int]:
            reader = await self._reader(topic)
            async with self._explained(), self._locks[place], asyncio.timeout(_TIMEOUT):
                reader.seek(place, start)
                reader.resume(place)
                try:
                    while True:
                        batch = await reader.getmany(place, timeout_ms=200, max_records=most)
                        if (position := await reader.position(place)) > start:
                            return batch.get(place, []), position
                finally:
                    reader.pause(place)

        return await self._retry(read)

    async def scan(self, topic: AnyTopic, partition: int) -> AsyncGenerator[Sequence[Record]]:
        """A whole partition as it stands now, in batches."""
        position, end = 0, await self.end(topic, partition)
        while position < end:
            records, position = await self.fetch(topic, partition, position)
            yield records

    async def consumer(self, topic: AnyTopic, **options: Any) -> AIOKafkaConsumer:
        """A consumer of all of a topic's partitions, in no group. The caller stops it."""
        name, count = self._settings.prefix + topic, await self.partitions(topic)
        consumer = await self._start(
            AIOKafkaConsumer, auto_offset_reset="earliest", enable_auto_commit=False, **options
        )
        consumer.assign([TopicPartition(name, partition) for partition in range(count)])
        return consumer

    async def _reader(self, topic: AnyTopic, is_committed: bool = False) -> AIOKafkaConsumer:
        key, level = (topic, is_committed), "read_committed" if is_committed else "read_uncommitted"
        if key not in self._readers:
            async with self._locks[key]:
                if key not in self._readers:
                    # A broker answers a connection in order, so a fetch must never linger.
                    reader = await self.consumer(topic, fetch_max_wait_ms=10, isolation_level=level)
                    reader.pause(*reader.assignment())
                    self._readers[key] = reader
        return self._readers[key]
