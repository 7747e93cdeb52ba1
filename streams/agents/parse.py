"""parse: check the bytes, snapshot them, and decode them in killable processes.

The quick lane reads what it can. If speech, video or OCR remains, it checkpoints what it read and
hands the whole task to the slow lane, which checkpoints every piece.
"""

from ...processors.concurrency import gather_or_cancel
from ...schemas.checkpoints import Material, Snapshot
from ..tasks.decoding import Decoding
from ..tasks.snapshot import take_snapshot
from ..tasks.task import Task, stage


@stage("parse")
async def parse(task: Task) -> None:
    if "material" in task.checkpoints:
        return await task.forward("save")
    await task.work.step("snapshot", Snapshot, lambda: take_snapshot(task))

    decodings = await Decoding.of(task)
    refs = await gather_or_cancel(decoding.quickly() for decoding in decodings)
    if None not in refs:
        return await task.forward("save", Material(sources=[ref for ref in refs if ref]))
    for decoding in decodings:
        await decoding.checkpoint()
    return await task.forward("parse-slow")


@stage("parse")
async def parse_slowly(task: Task) -> None:
    if "material" in task.checkpoints:
        return await task.forward("save")
    refs = await gather_or_cancel(decoding.slowly() for decoding in await Decoding.of(task))
    return await task.forward("save", Material(sources=refs))
