"""Memory and operations through plain Kafka, `Client` and the CLI, at two sizes."""

import asyncio
import json
import secrets
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from aiokafka import AIOKafkaConsumer

from benchmarks.stage import deployed, header, prose, row, timed
from tests.support.pipeline import request

QUERY = "When is the insurance report due?"


async def main(home):
    save = {"kind": "files", "root": str(home), "names": ["a.md"], "writes": True}
    with deployed(home=home, tools={"default": {"save": save}}) as deployment:
        deployment.worker()
        prefix, kafka = deployment.settings.prefix, deployment.settings.kafka
        answers = [prefix + topic for topic in ("analyses", "replies", "receipts")]
        async with (
            deployment.client() as client,
            deployment.producer() as producer,
            AIOKafkaConsumer(*answers, bootstrap_servers=kafka) as consumer,
        ):

            async def send(topic, event):
                await producer.send_and_wait(prefix + topic, json.dumps(event).encode())
                while not (record := await consumer.getone()).key.endswith(event["id"].encode()):
                    assert event["id"].encode() not in record.key, record.value
                assert json.loads(record.value)["error"] is None

            async def cli(*arguments):
                command = [Path(sys.executable).with_name("citestream"), *arguments]
                subprocess.run(
                    command, env=deployment.environment(), capture_output=True, check=True
                )

            def remember(scale):
                text, user = "\n\n".join(prose(100 * scale)), secrets.token_hex(4)
                (file := home / "note.txt").write_text(text)
                asked = request(mode="ingest", scope={"user": user})
                return (
                    lambda: send("requests", asked | {"sources": [{"id": "s", "text": text}]}),
                    lambda: client.remember(file, user=user),
                    lambda: cli("remember", file, "--user", user),
                )

            def recall(scale):
                user = f"size{scale}"
                asked = {"type": "recall", "id": secrets.token_hex(8), "query": QUERY}
                return (
                    lambda: send("commands", asked | {"scope": {"user": user}}),
                    lambda: client.recall(QUERY, user=user),
                    lambda: cli("recall", QUERY, "--user", user),
                )

            def operate(scale):
                arguments = {"name": "a.md", "content": " ".join(prose(100 * scale))}
                asked = {"id": secrets.token_hex(8), "authorized": True, "tools": ["save"]}
                asked["call"] = {"tool": "save", "arguments": arguments}
                (file := home / "operation.json").write_text(json.dumps(asked))
                return (
                    lambda: send("operations", asked),
                    lambda: client.operate(asked),
                    lambda: cli("operate", file),
                )

            async def seconds(make, way, scale):
                return statistics.median([(await timed(make(scale)[way]()))[0] for _ in range(3)])

            for scale in (1, 10):
                await client.remember(text="\n\n".join(prose(100 * scale)), user=f"size{scale}")
            header("Seconds, usual size and ten times it", "Kafka", "`Client`", "CLI")
            for name, make in {
                "Remember 100 paragraphs": remember,
                "Recall among 100 observations": recall,
                "An operation that writes 10 kB": operate,
            }.items():
                pairs = [[await seconds(make, way, n) for n in (1, 10)] for way in range(3)]
                row(name, *(f"{usual:.2f}, {large:.2f}" for usual, large in pairs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))
