"""The real command line, in which each subject stops for ever at the moment that its id names.

`before.result.1` stops just before `result/1` is committed, and `after.plan` just after `plan`. One
SIGKILL then meets every one of them at its own moment.
"""

import asyncio

from citestream.streams.cli import main
from citestream.streams.runtime.state.checkpoint_log import CheckpointLog
from citestream.streams.runtime.telemetry import log

commit = CheckpointLog.commit


async def halting_commit(self, subject, step, value):
    async def halt(when):
        if f"{when}.{step.replace('/', '.')}.".startswith(f"{subject.id}."):
            log.info("halted")
            await asyncio.Future()

    await halt("before")
    found = await commit(self, subject, step, value)
    await halt("after")
    return found


CheckpointLog.commit = halting_commit
main()
