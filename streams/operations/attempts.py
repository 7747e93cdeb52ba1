"""Carrying out a plan once, whatever dies in between.

Attempts are numbered, and attempt n + 1 is written only when `result/n` says that attempt n
certainly had no effect. An attempt with no result is open: only its receiver or a person closes it.
"""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Generator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from ...processors.operations import registry
from ...processors.operations.contract import Done, Job
from ...processors.operations.rules import approve, key_of
from ...schemas.attempts import Attempt, Detail, Kept, Result, Verdict
from ...schemas.base import Model
from ...schemas.checkpoints import Mark
from ...schemas.errors import CitestreamError, Outage, RetryableError
from ...schemas.operations import Call, Operation, Resolution, Witness
from ...schemas.outcome import Artifact
from ...schemas.tools import AnyTool
from ..runtime.blobs.store import sha256
from ..runtime.retry import OutageRetry
from ..runtime.runner import TRIES, Interrupted, Work
from ..runtime.state.checkpoint_log import Checkpoints
from ..tasks.task import Refused, failure
from .attempt_guard import AttemptGuard

M = TypeVar("M", bound=Model)

_LONGEST_PAUSE = 15


class Unknown(CitestreamError):
    """The effect may have happened, and the receiver cannot say."""


@contextmanager
def refusing() -> Generator[None]:
    """A broken rule rejects the operation, where other errors fail it."""
    try:
        yield
    except CitestreamError as error:
        raise Refused(error.code, error.message) from None


def is_cancelled(found: Checkpoints) -> bool:
    return "cancel" in found or "forgotten" in found


def attempts(found: Checkpoints) -> int:
    return len(found.under("attempt/"))


@dataclass(frozen=True)
class Folder:
    """An operation's blobs. A checkpoint names one by hash, so it can point at no one else's."""

    work: Work
    _written: dict[str, bytes] = field(default_factory=dict[str, bytes])

    async def put(self, data: bytes) -> str:
        await self.work.services.blobs.put(self.work.subject.folder, data)
        self._written[digest := sha256(data)] = data
        return digest

    async def get(self, digest: str) -> bytes:
        ref = f"{self.work.subject.folder}/{digest}"
        return self._written.get(digest) or await self.work.services.blobs.get(ref)

    def artifact(self, file: str, data: bytes) -> Artifact:
        digest = sha256(data)
        uri = self.work.services.blobs.uri(f"{self.work.subject.folder}/{digest}")
        return Artifact(file=file, uri=uri, sha256=digest, bytes=len(data))

    async def load(self, step: str, shape: type[M]) -> M:
        return shape.model_validate_json(
            await self.get(self.work.checkpoints.require(step, Kept).sha256)
        )

    async def step(self, name: str, shape: type[M], compute: Callable[[], Awaitable[M]]) -> M:
        async def keep() -> Kept:
            return Kept(sha256=await self.put((await compute()).to_bytes()))

        await self.work.step(name, Kept, keep)
        return await self.load(name, shape)


@dataclass(frozen=True)
class Action:
    """A planned call in a worker's hands."""

    work: Work
    folder: Folder
    operation: Operation
    call: Call
    tools: registry.Toolbox
    turn: Callable[[AnyTool], AbstractAsyncContextManager[object]]
    """Waits for room to run a tool, before its deadline starts to count."""

    @property
    def _guard(self) -> AttemptGuard:
        return AttemptGuard(self.work.services, self.work.subject)

    async def carry_out(self, paused: bool) -> Detail | None:
        """The call's result, or None if it is `paused` with nothing done."""
        unclear = None
        while True:
            number = attempts(self.work.checkpoints)
            if number:
                if f"result/{number}" not in self.work.checkpoints:
                    await self._find_out(number, unclear)
                if self.work.checkpoints.require(f"result/{number}", Result).verdict == "done":
                    return await self.folder.load(f"result/{number}", Detail)
                # Someone else may have gone on meanwhile: theirs is then the attempt to judge.
                if attempts(self.work.checkpoints) > number:
                    continue
            if is_cancelled(self.work.checkpoints):
                raise Interrupted
            if paused:
                return None
            with refusing():  # The operator may have changed the tool since it was planned.
                approve(self.operation, self.tools, self.call)
            tool = self.tools[self.call.tool]
            await self._back_off(tool, number)
            async with self.turn(tool):
                unclear = await self._attempt(tool, number + 1)

    async def resolve(self, decision: Resolution) -> None:
        number, found = decision.attempt, self.work.checkpoints
        earlier = found.get(f"result/{number}", Result)
        if earlier and earlier.run == self.work.run:
            return
        if earlier or f"unknown/{number}" not in found:
            raise nothing_to_resolve()
        if decision.resolve == "abandon":
            await self._guard.cancel()
            await self.work.commit("cancel", Mark())
        verdict = "done" if decision.resolve == "done" else "lost"
        await self._close(number, verdict, Detail(witness="person", note=decision.note))

    async def _attempt(self, tool: AnyTool, number: int) -> CitestreamError | None:
        """Returns the error, if it leaves this attempt open."""
        ours = Attempt(
            nonce=secrets.token_hex(16),
            deadline=time.time() + tool.timeout,
            repeatable=registry.is_repeatable(tool),
        )
        await self.work.commit(f"attempt/{number}", ours)
        if self.work.checkpoints.require(f"attempt/{number}", Attempt) != ours:
            return None
        try:
            if await self._guard.is_cancelled():
                await self.work.commit("cancel", Mark())
            if is_cancelled(self.work.checkpoints):
                raise Interrupted
            await self._guard.take(number, ours)
            # Cutting off a call that has effects would only make its outcome unclear.
            async with self.work.unless(is_cancelled) if ours.repeatable else nullcontext():
                done = await registry.perform(tool, self._job(ours.deadline))
        except Interrupted:
            await self._close(number, "lost", Detail())
        except RetryableError as error:
            return error
        except CitestreamError as error:
            verdict = "away" if isinstance(error, Outage) else "refused"
            await self._close(number, verdict, Detail(error=failure(error, self.work.stage)))
            if isinstance(error, Refused):
                raise
        else:
            await self._done(number, done, "tool")
        return None

    async def _find_out(self, number: int, unclear: CitestreamError | None) -> None:
        """Close an open attempt by asking its receiver, or raise `Unknown`."""
        attempt = self.work.checkpoints.require(f"attempt/{number}", Attempt)
        unclear = unclear or RetryableError(
            "attempt_unsettled", "The call's outcome was not recorded."
        )
        try:
            done = None if attempt.repeatable else await self._ask(attempt)
        except CitestreamError as error:
            # Whoever made the attempt may have recorded its result while we waited.
            await self.work.commit(f"unknown/{number}", Mark())
            if f"result/{number}" in self.work.checkpoints:
                return
            raise Unknown(
                unclear.code,
                f"{unclear.message} It may have taken effect, and the receiver cannot say: "
                f"{error.message} Check by hand, then run `citestream operate resolve`.",
            ) from None
        if done:
            await self._done(number, done, "lookup")
        else:
            await self._close(number, "lost", Detail(error=failure(unclear, self.work.stage)))

    async def _ask(self, attempt: Attempt) -> Done | None:
        if (tool := self.tools.get(self.call.tool)) is None:
            raise CitestreamError("tool_not_allowed", "The tool is no longer configured.")
        await asyncio.sleep(max(attempt.deadline + tool.settle - time.time(), 0))

        async def ask() -> Done | None:
            try:
                return await registry.ask(tool, self._job(time.time() + tool.timeout))
            except RetryableError as error:
                if error.code == "receipt_mismatch":
                    raise
                raise Outage(error.code, error.message) from None

        return await OutageRetry(tool.patience)(ask)

    async def _back_off(self, tool: AnyTool, number: int) -> None:
        """Pause before another attempt, or raise the last error if this run has tried enough."""
        found = self.work.checkpoints
        results = (found.require(step, Result) for step in found.under("result/"))
        ours = [result for result in results if result.run == self.work.run]
        if not ours:
            return
        alike = [result for result in ours if result.verdict == ours[-1].verdict]
        left = alike[0].at + tool.patience - time.time()
        spent = {"refused": True, "away": left <= 0, "lost": len(alike) >= TRIES}
        error = (await self.folder.load(f"result/{number}", Detail)).error
        if error and spent[ours[-1].verdict]:
            raise CitestreamError(error.code, error.message)
        if error and ours[-1].verdict == "away":
            pause = min(0.25 * 2 ** min(len(alike), 8), _LONGEST_PAUSE, left)
            self.work.services.retry.note(Outage(error.code, error.message), pause)
            async with self.work.unless(is_cancelled):
                await asyncio.sleep(pause)

    def _job(self, deadline: float) -> Job:
        operation = self.operation
        workspace = operation.task or operation.id
        return Job(operation.tenant, workspace, key_of(operation), self.call.arguments, deadline)

    async def _done(self, number: int, done: Done, witness: Witness) -> None:
        blobs, folder = self.work.services.blobs, self.work.subject.folder
        for data in done.files.values():
            await blobs.put(folder, data)
        artifacts = [self.folder.artifact(*each) for each in done.files.items()]
        detail = Detail(witness=witness, result=done.result, artifacts=artifacts)
        await self._close(number, "done", detail)

    async def _close(self, number: int, verdict: Verdict, detail: Detail) -> None:
        if verdict != "done" and (
            attempt := self.work.checkpoints.get(f"attempt/{number}", Attempt)
        ):
            await self._guard.give_back(number, attempt)
        digest = await self.folder.put(detail.to_bytes())
        result = Result(sha256=digest, verdict=verdict, run=self.work.run, at=time.time())
        await self.work.commit(f"result/{number}", result)


def nothing_to_resolve() -> Refused:
    return Refused(
        "nothing_to_resolve",
        "That attempt is not waiting for a decision. See the operation's latest receipt.",
    )
