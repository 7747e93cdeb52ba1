"""parse: check the bytes, snapshot them, and decode them in killable processes.

The quick lane reads what it can. If speech, video or OCR remains, it checkpoints what it read and
hands the whole task to the slow lane, which checkpoints every piece.
"""

from ...processors.concurrency import together
from ...schemas.checkpoints import Material, Snapshot
from .decoding import Decoding
from .snapshot import take_snapshot
from .task import Task, stage


@stage("parse")
async def parse(task: Task) -> None:
    if "material" in task.checkpoints:
        return await task.forward("save")
    await task.work.step("snapshot", Snapshot, lambda: take_snapshot(task))

    decodings = await Decoding.of(task)
    refs = await together(decoding.quickly() for decoding in decodings)
    if None not in refs:
        return await task.forward("save", Material(sources=[ref for ref in refs if ref]))
    for decoding in decodings:
        await decoding.checkpoint()
    return await task.forward("parse-slow")


@stage("parse")
async def parse_slowly(task: Task) -> None:
    if "material" in task.checkpoints:
        return await task.forward("save")
    refs = await together(decoding.slowly() for decoding in await Decoding.of(task))
    return await task.forward("save", Material(sources=refs))
