"""On a Kafka that someone else runs, what it refuses fails at once, and the rest works."""

import asyncio

import pytest
from aiokafka.admin import NewTopic

from citestream.schemas.errors import CitestreamError, Outage
from citestream.streams import topics
from citestream.streams.runtime.kafka.admin import ensure_topics
from citestream.streams.runtime.kafka.client import Kafka
from citestream.streams.runtime.retry import OutageRetry
from tests.support.hosted_kafka import HostedKafka
from tests.support.pipeline import ROOT, eventually, request

OAUTH = {"kafka_mechanism": "OAUTHBEARER", "kafka_username": None, "kafka_password": None}
PROVIDERS = "tests.support.hosted_kafka"


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with HostedKafka(tmp_path_factory.mktemp("hosted")) as running:
        yield running


async def create_topics(settings):
    async with Kafka(settings, OutageRetry(limit=0)).admin() as admin:
        return await ensure_topics(admin, settings)


async def refusal(deployment):
    """With no limit to its patience, so that a refusal taken for an outage would hang."""
    with pytest.raises(CitestreamError) as raised:
        async with deployment.client(patience=None) as client:
            await client.run(request())
    assert raised.value.code == "kafka_refused"
    return raised.value.message


def last_words(worker):
    assert worker.process.wait() == 1
    log = worker.log.read_text()
    assert "Traceback" not in log
    assert log.endswith("(kafka_refused)\n")
    return log.splitlines()[-1]


@pytest.mark.parametrize(
    ("port", "changes", "reason"),
    [
        ("address", {"kafka_password": "wrong"}, "invalid credentials"),
        ("address", {"kafka_password": "wrong", "kafka_mechanism": "PLAIN"}, "Invalid username"),
        ("address", {"kafka_mechanism": "SCRAM-SHA-256"}, "OAUTHBEARER or PLAIN or SCRAM-SHA-512"),
        ("address", {"kafka_security": "SSL"}, "we offer none"),
        ("address", {"kafka_security": "SASL_PLAINTEXT"}, "needs TLS"),
        ("address", {"kafka_ca_file": None}, "certificate is not trusted"),
        (
            "address",
            OAUTH | {"kafka_token_provider": f"{PROVIDERS}:expired_token"},
            "invalid_token",
        ),
        ("address", OAUTH | {"kafka_token_provider": f"{PROVIDERS}:token_with_expiry"}, "a tuple"),
        ("plain_address", {"kafka_security": "SASL_PLAINTEXT"}, "takes no SASL"),
        ("plain_address", {}, "takes no TLS"),
        ("mutual_address", {"kafka_security": "SSL"}, "CERTIFICATE"),
    ],
)
async def test_a_refused_login_fails_with_the_reason(deploy, broker, port, changes, reason):
    deployment = deploy(**broker.settings | {"kafka": getattr(broker, port)} | changes)
    assert reason in await refusal(deployment)
    async with deployment.client() as client:
        assert reason in (await client.status()).problem


async def test_a_client_certificate_of_the_brokers_own_authority_is_let_in(deploy, broker):
    mutual = {"kafka": broker.mutual_address, "kafka_security": "SSL"}
    mutual["kafka_cert_file"] = broker.certificates.server_file
    assert "ACLs" in await refusal(deploy(**broker.settings | mutual))


def test_a_worker_stops_at_a_wrong_password_and_does_not_show_it(deploy, broker):
    worker = deploy(**broker.settings | {"kafka_password": "hunter2"}).worker("save", wait=False)
    assert "invalid credentials" in last_words(worker)
    assert "hunter2" not in worker.log.read_text()


def test_a_policy_that_would_lose_data_stops_the_worker_with_its_words(deploy, broker):
    worker = deploy(**broker.settings, prefix="brief.").worker("save", wait=False)
    assert "Records are kept for a week at most" in last_words(worker)


async def test_tokens_and_a_policy_against_optional_settings_work_end_to_end(deploy, broker):
    oauth = broker.settings | OAUTH | {"kafka_token_provider": f"{PROVIDERS}:Provider"}
    deployment = deploy(**oauth, prefix="hosted.", environment={"PYTHONPATH": str(ROOT)})
    worker = deployment.worker(kafka_token_provider=f"{PROVIDERS}:token", processes=1)
    async with deployment.client() as client:
        assert (await client.run(request())).status == "completed"
    warnings = str(worker.events("topics differ"))
    assert "segment.ms" in warnings
    assert "message.timestamp.type" not in warnings


async def test_a_token_provider_that_fails_is_an_outage_and_a_missing_one_is_not(deploy, broker):
    def settings(provider):
        return deploy(**broker.settings | OAUTH, kafka_token_provider=provider).settings

    with pytest.raises(Outage, match=r"provider raised ConnectionError$"):
        await create_topics(settings(f"{PROVIDERS}:no_token"))
    for missing in (None, "no_such_module:token"):
        with pytest.raises(CitestreamError, match="CITESTREAM_KAFKA_TOKEN_PROVIDER"):
            await create_topics(settings(missing))


async def test_each_missing_acl_is_named_and_an_administrators_topics_need_no_create(
    deploy, broker
):
    deployment = deploy(**broker.settings_of("limited"), processes=1)
    prefix = deployment.settings.prefix
    await broker.allow("limited", "topic", prefix, "Write", "DescribeConfigs")
    assert f"creating {prefix}" in last_words(deployment.worker("save", wait=False))

    forever = {"retention.ms": "-1"}
    configs = {"work": forever, "compacted": forever | {"cleanup.policy": "compact,delete"}}
    async with Kafka(deploy(**broker.settings).settings, OutageRetry()).admin() as admin:
        await admin.create_topics(
            [
                NewTopic(
                    prefix + name, 1 + len(name) % 2, 1, topic_configs=configs.get(name.keeping)
                )
                for name in topics.ALL
            ]
        )
    assert f"TopicAuthorizationFailedError: {prefix}analyses" in await refusal(deployment)

    await broker.allow("limited", "topic", prefix, "Read")
    worker = deployment.worker("save", wait=False, partitions=None)
    assert f"{prefix}workers.save" in last_words(worker)
    async with deployment.client() as client:
        assert "GroupAuthorizationFailed" in (await client.status()).problem

        await broker.allow("limited", "group", prefix, "Read")
        deployment.worker(partitions=None)
        assert (await client.run(request())).status == "completed"


async def test_a_restart_is_only_an_outage_but_a_revoked_account_stops_its_worker(deploy, broker):
    staying, leaving = deploy(**broker.settings), deploy(**broker.settings_of("leaver"))
    await broker.allow("leaver", "group", leaving.settings.prefix, "Read")
    rights = "Read", "Write", "Create", "DescribeConfigs"
    await broker.allow("leaver", "topic", leaving.settings.prefix, *rights)
    worker = leaving.worker("save")

    async def is_let_in():
        try:
            return await create_topics(staying.settings)
        except Outage:
            return None

    broker.kill()
    broker.admit([])
    assert not await is_let_in()
    await asyncio.gather(asyncio.to_thread(broker.start), eventually(is_let_in, 200))
    assert "Invalid username or password" in last_words(worker)
