"""Record what this version stores, for later ones to be tested on. Run it at each release:

    python -m tests.stored.freeze /srv/citestream

The folder must not exist. Its name stays in the stored URIs.
"""

import asyncio
import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from citestream.streams import topics
from tests.support.model_server import ModelServer
from tests.support.pipeline import NOTE, Deployment
from tests.support.services import Kafka, Redis

TASK = {"tenant": "acme", "mode": "document-parsing", "sources": [{"id": "s", "text": NOTE}]}
COMPLETED = TASK | {"id": "completed", "model": "scripted"}
PAUSED = TASK | {"id": "paused", "model": "scripted"}
FAILED = TASK | {"id": "failed", "sources": [{"id": "s", "path": "late.txt"}]}
CALL = {"tool": "save", "arguments": {"name": "note.md", "content": "Done."}}
OPERATION = {"id": "op", "tenant": "acme", "authorized": True, "tools": ["save"], "call": CALL}
ANA = {"tenant": "acme", "user": "ana"}


def tools(root):
    root.mkdir(parents=True)
    save = {"kind": "files", "root": str(root), "names": ["note.md"], "writes": True}
    return {"acme": {"save": save}}


def texts(folder):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes().decode() for file in files}


async def freeze(deployment):
    async with deployment.client() as client:
        outcome = await client.run(COMPLETED)
        await client.run(PAUSED | {"stopAfter": "analysis"})
        await client.run(FAILED)
        await client.operate(OPERATION)
        episode = await client.remember(text="The launch is on 3 March.", origin="user", **ANA)
        claim = await client.propose("The launch is on 3 March.", episode.task_id, **ANA)
        await client.approve(claim.id, by="host", **ANA)
        report = await client.save(outcome, deployment.folder / "report")
    compacted = {
        topic: [
            [record.key.decode(), record.value and record.value.decode()]
            for record in await deployment.records(topic)
        ]
        for topic in topics.ALL
        if topic.keeping == "compacted"
    }
    return {"topics": compacted, "blobs": texts(deployment.blobs), "report": texts(report)}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    with (
        Kafka(folder / "kafka") as kafka,
        Redis(folder / "redis") as redis,
        ModelServer() as server,
        Deployment(kafka.address, redis.url, folder, server, tools=tools(folder / "out")) as made,
    ):
        made.worker()
        stored = asyncio.run(freeze(made))
    shutil.rmtree(folder)
    file = Path(__file__).with_name(f"{version('citestream')}.json")
    file.write_text(json.dumps(stored, indent=1) + "\n")
