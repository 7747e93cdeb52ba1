"""Creating the topics, and checking that they lose no data."""

from collections import defaultdict
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from ....schemas.errors import CitestreamError, Outage
from ... import topics
from ...settings import Settings
from ...topics import AnyTopic, Keeping
from .refusals import REFUSALS

Configs = dict[AnyTopic, dict[str, str]]

#: The settings that a topic loses data without.
_ESSENTIAL: dict[Keeping, dict[str, str]] = {
    "work": {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
    "compacted": {"cleanup.policy": "compact", "unclean.leader.election.enable": "false"},
    "notices": {},
}
#: Those of them that are no broker's default, so a topic is never created without them.
_INSISTED: dict[Keeping, dict[str, str]] = {
    "work": {"retention.ms": "-1"},
    "compacted": {"cleanup.policy": "compact"},
    "notices": {},
}


def group(settings: Settings, topic: AnyTopic) -> str:
    """The consumer group of the lane that reads a work topic."""
    return f"{settings.prefix}workers.{topic.lane}"


async def ensure_topics(admin: AIOKafkaAdminClient, settings: Settings) -> dict[str, int]:
    """Create what is missing, refuse what would lose data, and return the partition counts."""
    names = {settings.prefix + name: name for name in topics.ALL}
    if missing := names.keys() - set(await admin.list_topics()):
        await _create(admin, settings, [names[topic] for topic in sorted(missing)])

    resources = [ConfigResource(ConfigResourceType.TOPIC, topic) for topic in names]
    responses: list[Any] = await admin.describe_configs(resources)
    actual: Configs = {}
    for response in responses:
        for code, _, _, topic, entries in response.resources:
            if code:
                raise for_code(code)(f"reading the settings of {topic}")
            actual[names[topic]] = {entry[0]: entry[1] for entry in entries}
            _check(topic, names[topic].keeping, actual[names[topic]])

    described = await admin.describe_topics(list(names))
    if any(topic["error_code"] for topic in described):
        raise Outage("kafka_unavailable", "Kafka is still creating the topics.")
    if not settings.embedded:
        _warn_of_differences(settings, actual)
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

    async def create(configs: Configs, trial: bool = False) -> set[str]:
        """A trial creates nothing, and returns the topics that would be refused."""
        new = [
            NewTopic(settings.prefix + name, partitions, replicas, topic_configs=config)
            for name, config in configs.items()
        ]
        response: Any = await admin.create_topics(new, validate_only=trial)
        failed = {
            topic: for_code(code)(f"creating {topic}: {reason}")
            for topic, code, reason in response.topic_errors
            if code not in (0, TopicAlreadyExistsError.errno)
        }
        for error in failed.values():
            if not (trial and isinstance(error, REFUSALS)):
                raise error
        return set(failed)

    wanted = {name: topic_config(settings, name) for name in names}
    if not settings.embedded and await create(wanted, trial=True):
        # A hosted Kafka forbids some settings, and says which only in prose. So try each.
        allowed = {name: dict(_INSISTED[name.keeping]) for name in names}
        for key in dict.fromkeys(key for config in wanted.values() for key in config):
            more = {n: allowed[n] | {key: wanted[n][key]} for n in names if key in wanted[n]}
            failed = await create(more, trial=True)
            allowed |= {n: more[n] for n in more if settings.prefix + n not in failed}
        wanted = allowed
    await create(wanted)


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
    keeps_all = actual.get("retention.ms") == actual.get("retention.bytes") == "-1"
    if keeping == "compacted" and keeps_all and "compact" in actual.get("cleanup.policy", ""):
        actual = actual | {"cleanup.policy": "compact"}  # `delete` beside it deletes nothing.
    for name, needed in _ESSENTIAL[keeping].items():
        if actual.get(name, needed) != needed:
            raise CitestreamError(
                "unsafe_topic",
                f"Topic {topic} has {name}={actual[name]}, which would lose data. "
                f"Set it to {needed}.",
            )


def _warn_of_differences(settings: Settings, actual: Configs) -> None:
    from ..telemetry import log  # Not at the top: clients import this module, and start quicker.

    lacking: defaultdict[str, list[str]] = defaultdict(list)
    for name, config in actual.items():
        for key, value in topic_config(settings, name).items():
            if key not in _ESSENTIAL[name.keeping] and config.get(key) != value:
                lacking[f"{key}={value}"].append(name)
    for setting, names in lacking.items():
        log.warning("topics differ", reason=f"{setting} is advised for {', '.join(names)}.")
