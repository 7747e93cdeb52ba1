"""Whether the pipeline is serving, and how far behind each lane is. It starts nothing."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from ...processors.concurrency import gather_or_cancel
from ...schemas.errors import CitestreamError
from ...schemas.progress import LaneStatus, PipelineStatus
from .. import topics
from ..embedded import running_stack, stack_problem, supervisor_of
from ..runtime.kafka.admin import group
from ..runtime.kafka.client import Kafka
from ..runtime.kafka.transactions import check_none_left_open
from ..runtime.retry import OutageRetry
from ..runtime.state.redis import Cache
from ..settings import Settings
from ..topics import AnyTopic


async def pipeline_status(settings: Settings) -> PipelineStatus:
    running = settings if settings.kafka else running_stack(settings)
    if running is None or running.redis is None:
        return PipelineStatus(ready=False, problem=stack_problem(settings) or "It is starting.")
    redis = urlsplit(running.redis.get_secret_value())
    status = PipelineStatus(
        ready=False,
        kafka=running.kafka,
        redis=f"{redis.scheme}://{redis.netloc.rpartition('@')[2]}{redis.path}",
        blobs=running.blobs,
        sources=running.sources,
    )
    try:
        lanes = await _lanes(running)
    except CitestreamError as error:
        # The stack's supervisor knows why a server is away; a connection only knows that it is.
        known = running.embedded and supervisor_of(running) and stack_problem(running)
        return status.model_copy(update={"problem": known or error.message})
    needed = [topic.lane for topic in topics.ALL if topic.startswith("lane.")]
    idle = [name for name in (topics.REQUESTS.lane, *needed) if not lanes[name].workers]
    problem = f"No worker serves {', '.join(idle)}." if idle else None
    return status.model_copy(update={"ready": not idle, "lanes": lanes, "problem": problem})


async def _lanes(settings: Settings) -> dict[str, LaneStatus]:
    retry = OutageRetry(limit=0)
    kafka, cache = Kafka(settings, retry), Cache(settings, "status", retry)

    async def measure(admin: AIOKafkaAdminClient, topic: AnyTopic) -> LaneStatus:
        name = group(settings, topic)
        committed = await admin.list_consumer_group_offsets(name)
        lags: dict[int, int] = {}
        for partition in range(await kafka.partitions(topic)):
            done = committed.get(TopicPartition(settings.prefix + topic, partition))
            lags[partition] = await kafka.end(topic, partition) - (done.offset if done else 0)
        await check_none_left_open(kafka, settings, topic, filter(lags.get, lags))
        described: list[Any] = await admin.describe_consumer_groups([name])
        return LaneStatus(lag=sum(lags.values()), workers=len(described[0].groups[0][5]))

    try:
        await cache.run("PING")
        work = [topic for topic in topics.ALL if topic.keeping == "work"]
        async with kafka.admin() as admin:
            lanes = await gather_or_cancel(measure(admin, topic) for topic in work)
        return {topic.lane: lane for topic, lane in zip(work, lanes, strict=True)}
    finally:
        await asyncio.gather(kafka.close(), cache.close())
