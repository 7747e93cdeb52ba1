"""Creating the topics, and checking that they lose no data."""

from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from ....schemas.errors import CitestreamError, Outage
from ... import topics
from ...settings import Settings
from ...topics import AnyTopic, Keeping

#: The settings that a topic loses data without.
_ESSENTIAL: dict[Keeping, dict[str, str]] = {
    "work": {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
    "compacted": {"cleanup.policy": "compact", "unclean.leader.election.enable": "false"},
    "notices": {},
}


def group(settings: Settings, topic: AnyTopic) -> str:
    """The consumer group of the lane that reads a work topic."""
    return f"{settings.prefix}workers.{topic.lane}"


async def ensure_topics(admin: AIOKafkaAdminClient, settings: Settings) -> dict[str, int]:
    """Create what is missing, refuse what would lose data, and return the partition counts."""
    names = {settings.prefix + name: name for name in topics.ALL}
    if missing := names.keys() - set(await admin.list_topics()):
        await _create(admin, settings, [names[topic] for topic in missing])

    resources = [ConfigResource(ConfigResourceType.TOPIC, topic) for topic in names]
    responses: list[Any] = await admin.describe_configs(resources)
    for response in responses:
        for code, _, _, topic, entries in response.resources:
            if code:
                raise for_code(code)(topic)
            _check(topic, names[topic].keeping, {entry[0]: entry[1] for entry in entries})

    described = await admin.describe_topics(list(names))
    if any(topic["error_code"] for topic in described):
        raise Outage("kafka_unavailable", "Kafka is still creating the topics.")
    return {names[topic["topic"]]: len(topic["partitions"]) for topic in described}


async def _create(admin: AIOKafkaAdminClient, settings: Settings, names: list[AnyTopic]) -> None:
    replicas = _replicas(settings)
    partitions = settings.partitions or (2 if settings.embedded else 12)
    brokers = len((await admin.describe_cluster())["brokers"])
    if brokers < replicas:
        # Settling for fewer would leave a cluster that is still starting without its replicas.
        raise Outage(
            "kafka_unavailable",
            f"Topics need {replicas} replicas, and {brokers} of the brokers are up. "
            "If that is all of them, set CITESTREAM_REPLICAS.",
        )
    new = [
        NewTopic(
            settings.prefix + name,
            partitions,
            replicas,
            topic_configs=topic_config(settings, name),
        )
        for name in names
    ]
    response: Any = await admin.create_topics(new)
    for topic, code, *_ in response.topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise for_code(code)(topic)


def _replicas(settings: Settings) -> int:
    return settings.replicas or (1 if settings.embedded else 3)


def roll_ms(settings: Settings) -> int:
    """The age at which the next record closes a segment. Kafka deletes from closed ones only."""
    return max(int(settings.trim_after_seconds * 500), 1)


def topic_config(settings: Settings, name: AnyTopic) -> dict[str, str]:
    keeping = name.keeping
    config = _ESSENTIAL[keeping] | {
        "min.insync.replicas": "2" if _replicas(settings) > 2 else "1",
        # A cancel stops the runs from before it, so requests and commands need one clock.
        "message.timestamp.type": "LogAppendTime",
        "max.message.bytes": str(max(settings.max_event_bytes + 2**16, 2**20 + 12)),
    }
    if keeping == "notices":
        config["retention.ms"] = str(int(settings.trim_after_seconds * 1000))
    if name != topics.CHECKPOINTS:  # It holds no text.
        config["segment.ms"] = str(roll_ms(settings))
        if keeping == "compacted":
            config["max.compaction.lag.ms"] = config["segment.ms"]
    if settings.embedded and name in (topics.CHECKPOINTS, topics.OBSERVATIONS):
        config["flush.messages"] = "1"
    return config


def _check(topic: str, keeping: Keeping, actual: dict[str, str]) -> None:
    for name, needed in _ESSENTIAL[keeping].items():
        if actual.get(name, needed) != needed:
            raise CitestreamError(
                "unsafe_topic",
                f"Topic {topic} has {name}={actual[name]}, which would lose data. "
                f"Set it to {needed}.",
            )
