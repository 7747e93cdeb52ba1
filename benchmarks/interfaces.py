"""Each feature through plain Kafka, `Client` and the CLI, at a usual size and at ten times it."""

import asyncio
import io
import json
import random
import statistics
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import docx
import openpyxl
from aiokafka import AIOKafkaConsumer

from benchmarks.meetings import talks
from benchmarks.stage import deployed, header, pdf, prose, row, timed
from tests.support.pipeline import EXAMPLES, request

RULES = EXAMPLES / "rules.json"


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def word(scale):
    document = docx.Document()
    for _ in range(150 * scale):
        document.add_paragraph(" ".join(prose(4)))
    return {"a.docx": saved(document.save)}


def sheet(scale):
    book = openpyxl.Workbook()
    for number, text in enumerate(prose(2000 * scale)):
        book.active.append([number, text, random.random()])
    return {"a.xlsx": saved(book.save)}


def pages(scale):
    return {"a.pdf": pdf(20 * scale)}


def versions(scale):
    before = prose(560 * scale)
    after = [prose(1)[0] if n % 50 == 0 else line for n, line in enumerate(before)]
    return {"a.txt": "\n\n".join(before).encode(), "b.txt": "\n\n".join(after).encode()}


def meeting(scale):
    """The written meetings, in a new order. They hold far more actions than a real one does."""
    written = list(talks("test"))
    random.shuffle(written)
    turns = cycle(line for talk in written for line in talk.marked)
    return {"a.txt": "\n".join(islice(turns, 600 * scale)).encode()}


FEATURES = {
    "Key points, 20-page PDF": (pages, {"mode": "document-parsing"}),
    "Key points, 20-page DOCX": (word, {"mode": "document-parsing"}),
    "Ingest, 2,000-row XLSX": (sheet, {"mode": "ingest"}),
    "Question, 20 pages": (pages, {"mode": "question", "instruction": "When is the audit due?"}),
    "Comparison, 20 pages": (versions, {"mode": "document-comparison"}),
    "Review, 20 pages": (pages, {"mode": "document-review", "rules": RULES}),
    "Meeting notes, 600 turns": (meeting, {"mode": "meeting-notes"}),
    "Key points by an instant model, 20 pages": (
        pages,
        {"mode": "document-parsing", "model": "scripted"},
    ),
}


async def main():
    with deployed() as deployment:
        deployment.worker()
        prefix, kafka = deployment.settings.prefix, deployment.settings.kafka
        async with (
            deployment.client() as client,
            deployment.producer() as producer,
            AIOKafkaConsumer(prefix + "analyses", bootstrap_servers=kafka) as consumer,
        ):

            async def by_kafka(paths, fields):
                sources = [{"id": path.stem, "path": path.name} for path in paths]
                asked = request(sources=sources, **_loaded(fields))
                await producer.send_and_wait(prefix + "requests", json.dumps(asked).encode())
                while not (record := await consumer.getone()).key.endswith(asked["id"].encode()):
                    assert asked["id"].encode() not in record.key, record.value

            async def by_client(paths, fields):
                assert (await client.analyze(*paths, **_loaded(fields))).status == "completed"

            async def by_cli(paths, fields):
                options = [part for name, value in fields.items() for part in (f"--{name}", value)]
                command = [
                    Path(sys.executable).with_name("citestream"),
                    "analyze",
                    *paths,
                    *options,
                ]
                subprocess.run(
                    command, env=deployment.environment(), capture_output=True, check=True
                )

            async def seconds(way, make, scale, fields):
                paths = [deployment.source(name, data) for name, data in make(scale).items()]
                return (await timed(way(paths, fields)))[0]

            header("Seconds, usual size and ten times it", "Kafka", "`Client`", "CLI")
            for name, (make, fields) in FEATURES.items():
                await seconds(by_client, make, 1, fields)
                cells = []
                for way in (by_kafka, by_client, by_cli):
                    usual = statistics.median(
                        [await seconds(way, make, 1, fields) for _ in range(3)]
                    )
                    cells.append(f"{usual:.2f}, {await seconds(way, make, 10, fields):.2f}")
                row(name, *cells)


def _loaded(fields):
    return {k: json.loads(v.read_text()) if isinstance(v, Path) else v for k, v in fields.items()}


if __name__ == "__main__":
    asyncio.run(main())
