"""Evidence memory through `Client`: ingest, recall and retrieval, beside `citefold`.

    python -m venv peers && peers/bin/pip install citefold
    CITESTREAM_CORPUS=corpus python -m benchmarks.memory --peers peers/bin/python

Each turn of the meetings is remembered by a call of its own. The scope is then filled to 100,000
by writing copies of those records straight to the topic, and measured again. `--turns 300` stops
after remembering so many. citefold slows as it grows, so its ratio to ours depends on that number.

A recall's time includes the models that decide its `coverage`.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers import corpus
from benchmarks.stage import deployed
from citestream.processors.language.tokens import terms, words
from citestream.schemas.memory import Asset, Observed, key_of

MEETINGS = ("TS3004a", "IS1003b", "education_13", "ES2004b")
SMALL, LARGE, IN_FLIGHT, BUDGET = 1000, 100_000, 64, 2000
DAY = 86_400_000
ANA = {"user": "ana", "tenant": "acme"}


def material(turns):
    """The first turns, and each query on them with the places of its labelled turns."""
    texts, queries = [], []
    for name in MEETINGS:
        path, before = corpus() / "meeting" / f"{name}.txt", len(texts) - 1
        texts += path.read_text().splitlines()
        for label in json.loads(path.with_suffix(".labels.json").read_bytes())["queries"]:
            places = {before + n for first, last in label["lines"] for n in range(first, last + 1)}
            if max(places) < turns:
                queries.append((label["query"], places))
    return texts[:turns], queries


async def ingest(client, texts, prefix, **whose):
    turns = asyncio.Semaphore(IN_FLIGHT)

    async def one(place, text):
        async with turns:
            await client.remember(text=text, id=f"{prefix}-{place}", **ANA | whose)

    began = time.perf_counter()
    await asyncio.gather(*(one(*pair) for pair in enumerate(texts)))
    await client.recall("Has the index caught up?", **ANA | whose)
    return len(texts) / (time.perf_counter() - began)


async def recall(client, queries):
    times, ranked = [], []
    for query in queries:
        began = time.perf_counter()
        found = await client.recall(query, budget=BUDGET, **ANA)
        times.append(time.perf_counter() - began)
        ranked.append([int(one.citation.task_id.split("-")[1]) for one in found.observations])
    return times, ranked


async def fill(deployment, client):
    """Copies of the scope's turns, under other ids, until it has `LARGE` observations."""
    shapes = {b"asset": Asset, b"observation": Observed}
    records = await deployment.records("observations", "acme/ana/")
    kinds = [(record, record.key.split(b"/")[3]) for record in records]
    entries = [shapes[kind].model_validate_json(r.value) for r, kind in kinds if kind in shapes]
    topic, partition = records[0].topic, records[0].partition
    async with deployment.producer(linger_ms=20, max_batch_size=2**19) as producer:
        for copy in range(1, LARGE // SMALL):
            for entry in entries:
                changes = {"id": f"c{copy}{entry.id}"}
                if isinstance(entry, Observed):  # Else recall would take them for repeats.
                    text = f"{entry.block.text} ({copy})"
                    changes["block"] = entry.block.model_copy(update={"text": text})
                    changes["received_ms"] = entry.received_ms - copy * DAY
                new = entry.model_copy(update=changes)
                await producer.send(topic, new.to_bytes(), key_of(new).encode(), partition)
    await client.recall("Has the index caught up?", **ANA)


def show(name, size, labels, rate, times, ranked=None):
    shares = "| |"
    if ranked:
        marks = [[n in wanted for n in one] for wanted, one in zip(labels, ranked, strict=True)]
        found = (statistics.mean(any(mark[:k]) for mark in marks) for k in (1, 3, None))
        shares = " | ".join(f"{share:.0%}" for share in found)
    median = statistics.median(times) * 1000
    print(f"| {name} | {size:,} | {rate:.1f} | {median:.0f} ms | {shares} |", flush=True)


async def ours(deployment, texts, queries, labels):
    async with deployment.client() as client:
        await ingest(client, [f"Warming up {text}" for text in texts[:100]], "w", user="ben")
        await client.remember(text="The launch is on 3 March.", user="ben")
        await client.recall("When is the launch?", user="ben")  # Loads the models.
        rate = await ingest(client, texts, "a")
        show("Citestream", len(texts), labels, rate, *await recall(client, queries))
        if len(texts) < SMALL:
            return
        await fill(deployment, client)
        times, _ = await recall(client, queries)  # Among copies, ranks would say nothing.
        by_keywords, _ = await recall(client, [" ".join(filter(terms, words(q))) for q in queries])
        rate = await ingest(client, [f"{text} Again." for text in texts], "b")
        show("Citestream", LARGE, labels, rate, times)
        show("Citestream, by keywords", LARGE, labels, rate, by_keywords)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="a Python that has citefold; it takes several minutes")
    parser.add_argument("--turns", type=int, default=SMALL)
    arguments = parser.parse_args()
    peers, (texts, labelled) = arguments.peers, material(min(arguments.turns, SMALL))
    queries, labels = zip(*labelled, strict=True)
    print(f"{len(queries)} labelled queries.\n")
    print(
        "| System | Observations | Ingests a second | Recall | First | In first three | In answer |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as home, deployed(home=home) as deployment:
        deployment.worker()
        asyncio.run(ours(deployment, texts, queries, labels))
    if peers:
        command = [peers, "-I", Path(__file__).with_name("memory_peer.py")]
        given = json.dumps([texts, queries, BUDGET])
        done = subprocess.run(command, input=given, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"citefold did not run: {done.stderr.strip().splitlines()[-1]}")
        show("citefold", len(texts), labels, *json.loads(done.stdout))


if __name__ == "__main__":
    main()
