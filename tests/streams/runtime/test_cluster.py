"""What an operator of a cluster relies on."""

import json
import os

import httpx
import pytest
from aiokafka.admin import NewPartitions, NewTopic

from citestream.streams import topics
from citestream.streams.retention.trim import trim
from tests.support.pipeline import EXAMPLES, eventually, request
from tests.support.services import S3, Redis, SecureKafka, free_port


async def test_tls_sasl_and_s3_end_to_end(deploy, tmp_path, monkeypatch):
    with (
        SecureKafka(tmp_path / "kafka") as kafka,
        Redis(tmp_path / "redis", tls=True) as redis,
        S3(tmp_path / "s3") as s3,
    ):
        for name, value in s3.environment.items():
            monkeypatch.setenv(name, value)
        places = {"blobs": f"{s3.url}/blobs", "sources": f"{s3.url}/in/{{tenant}}"}
        deployment = deploy(redis=redis.url, **places, **kafka.settings)
        worker, files = deployment.worker(), s3.filesystem()
        files.put_file(EXAMPLES / "nda.pdf", f"{s3.url}/in/acme/nda.pdf")

        async with deployment.client() as client:
            outcome = await client.run(request(sources=[{"id": "nda", "path": "nda.pdf"}]))
            assert outcome.status == "completed"
            assert json.loads(files.cat_file(outcome.artifacts[0].uri))["status"] == "completed"

            uploaded = await client.analyze(EXAMPLES / "nda-v2.docx")
            folder = await client.save(uploaded, tmp_path / "saved")
            assert deployment.cli("verify", folder).returncode == 0

            theirs = request(tenant="globex", sources=[{"id": "nda", "path": "nda.pdf"}])
            assert (await client.run(theirs)).error.code == "source_not_found"

            asked = request()
            taken = f"{s3.url}/blobs/acme/tasks/{asked['id']}/report/report.md"
            files.pipe_file(taken, b"Someone's own notes")
            assert (await client.run(asked)).error.code == "artifact_conflict"
            assert files.cat_file(taken) == b"Someone's own notes"

        intruder = deployment.worker(kafka_password="not-the-password", wait=False)
        assert intruder.process.wait() == 1
        assert "kafka_refused" in intruder.log.read_text()
        assert "not-the-password" not in intruder.log.read_text()
        assert kafka.settings["kafka_password"] not in worker.log.read_text()


def refusal(deployment, **settings):
    result = deployment.cli("worker", **settings)
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize(
    ("topic", "config"),
    [("memory", {"cleanup.policy": "compact,delete"}), ("requests", {"retention.ms": "60000"})],
)
async def test_a_worker_refuses_a_topic_that_would_lose_data(deploy, topic, config):
    deployment = deploy()
    async with deployment.client() as client, client._kafka.admin() as admin:
        name = deployment.settings.prefix + topic
        await admin.create_topics([NewTopic(name, 1, 1, topic_configs=config)])
    assert "unsafe_topic" in (message := refusal(deployment))
    assert next(iter(config)) in message


async def test_a_worker_refuses_what_disagrees_with_the_log(deploy, tmp_path):
    deployment = deploy()
    deployment.worker("save").stop()
    assert "wrong_blob_store" in refusal(deployment, blobs=tmp_path / "elsewhere")
    assert "must name its analyst" in refusal(deployment, model=None)
    assert "CITESTREAM_SOURCES" in refusal(deployment, sources="nowhere://{tenant}")
    assert "CITESTREAM_KAFKA_USERNAME" in refusal(deployment, kafka_security="SASL_PLAINTEXT")
    assert "CITESTREAM_REDIS" in refusal(deployment, redis=None)

    async with deployment.client() as client, client._kafka.admin() as admin:
        await admin.create_partitions({deployment.settings.prefix + "memory": NewPartitions(2)})
    assert "partitions_changed" in refusal(deployment)


async def test_stages_run_apart_with_metrics_and_a_health_check_that_sees_a_stuck_one(deploy):
    deployment, address = deploy(), f"127.0.0.1:{free_port()}"
    impatient = {"stuck_after_seconds": 1, "slow_timeout": 6}
    deployment.worker("restore,parse,save", model=None, models=None)
    async with (
        deployment.client() as client,
        httpx.AsyncClient(base_url=f"http://{address}") as web,
    ):
        status = await client.status()
        assert not status.ready
        assert "understand" in status.problem

        deployment.worker("understand,deliver", fault="stall:stalls", http=address, **impatient)
        assert (await client.status()).ready
        assert (await web.get("/health")).json()["status"] == "ok"

        assert (await client.run(request(model="gpt-typo"))).status == "failed"
        assert (await client.run(request(model="scripted"))).status == "completed"
        metrics = (await web.get("/metrics")).text
        assert 'citestream_outcomes_total{code="unknown_model",status="failed"} 1.0' in metrics
        assert 'citestream_model_tokens_total{kind="prompt",model="scripted"}' in metrics
        assert 'citestream_stage_seconds_count{lane="understand-model"} 2.0' in metrics

        await client.submit(request(id="stalls"))

        async def is_stuck():
            health = await web.get("/health")
            return health.status_code == 503 and health.json()["stuck"]

        assert await eventually(is_stuck) == ["understand"]
        assert 'citestream_lag{lane="understand"} 1.0' in (await web.get("/metrics")).text


async def test_trimming_drops_what_was_consumed_and_keeps_what_was_not(deploy):
    deployment = deploy()
    worker = deployment.worker()
    await deployment.answer(await deployment.produce(request()))
    worker.stop()
    await deployment.produce(unread := request())

    async with deployment.client() as client:
        await trim(deployment.settings, client._kafka, [topics.REQUESTS])
        assert len(await deployment.records("requests")) == 2

        impatient = deployment.settings.model_copy(update={"trim_after_seconds": 0.001})
        await trim(impatient, client._kafka, [topics.REQUESTS])
    assert [json.loads(record.value) for record in await deployment.records("requests")] == [unread]


async def test_each_limit_is_a_setting_that_refuses_by_name(deploy):
    limits = {"max_file_bytes": 150_000, "max_pages": 1, "max_duration_seconds": 5}
    limits |= {"max_pixels": 1000, "max_unpacked_bytes": 1000, "max_model_bytes": 100}
    deployment = deploy()
    deployment.worker(**limits)
    huge = deployment.source("huge.txt", "")
    os.truncate(huge, 2**40)
    async with deployment.client() as client:
        files = ["nda.pdf", "meeting.ogg", "chart.png", "nda-v2.docx"]
        outcomes = [await client.analyze(EXAMPLES / name, mode="ingest") for name in files]
        outcomes.append(await client.run(request(sources=[{"id": "s", "path": huge.name}])))
        outcomes.append(await client.run(request(model="scripted")))
    huge.unlink()
    assert [outcome.error.code for outcome in outcomes] == ["limit_exceeded"] * 6
    assert all("max_" in outcome.error.message.lower() for outcome in outcomes)
