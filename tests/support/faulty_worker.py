"""The real command line, in a process that kills itself at a chosen moment.

faulty_worker.py die-after:material worker    just after a step beginning so is committed
faulty_worker.py die-at-artifact:2 worker     when that many artifacts have been written
faulty_worker.py parser:/some/file worker     see faulty_parser.py
faulty_worker.py stall:t-1 worker             no checkpoint of that task is ever written
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

from citestream.streams.cli import main
from citestream.streams.runtime import services
from citestream.streams.runtime.blobs.store import Blobs
from citestream.streams.runtime.state.checkpoint_log import CheckpointLog

kind, _, where = sys.argv.pop(1).partition(":")
commit, create = CheckpointLog.commit, Blobs.create


def die_if(condition):
    if condition:
        os.kill(os.getpid(), signal.SIGKILL)


async def faulty_commit(self, subject, step, value):
    if kind == "stall" and subject.id == where:
        await asyncio.Future()
    found = await commit(self, subject, step, value)
    die_if(kind == "die-after" and step.startswith(where))
    return found


async def faulty_create(self, files):
    if kind == "die-at-artifact":
        await create(self, dict(list(files.items())[: int(where)]))
        die_if(True)
    await create(self, files)


if kind == "parser":
    os.environ |= {
        "PARSER_FAULT": where,
        "CITESTREAM_POOL_ENVIRONMENT": '["PARSER_FAULT"]',
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    services._PDF = "tests.support.faulty_parser"  # In place of a module that the pool preloads.

CheckpointLog.commit, Blobs.create = faulty_commit, faulty_create
main()
