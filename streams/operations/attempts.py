"""Carrying out a plan once, whatever dies in between.

Attempts are numbered, and attempt n + 1 is written only when `result/n` says that attempt n
certainly had no effect. An attempt with no result is open: only its receiver or a person closes it.
"""

import asyncio
import secrets
import time
from collections.abc import Generator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...processors.operations import registry
from ...processors.operations.kind import Done, Invocation
from ...processors.operations.rules import approve, key_of
from ...processors.operations.shown_text import Shown, shown_text
from ...processors.readers.contract import Job
from ...schemas import steps
from ...schemas.attempts import Attempt, Detail, Result, Verdict
from ...schemas.checkpoints import Mark
from ...schemas.errors import CitestreamError, Outage, RetryableError
from ...schemas.operations import Call, Operation, Resolution, Witness
from ...schemas.tools import Tool
from ..runtime.deliveries import failure
from ..runtime.lifecycle import Refused
from ..runtime.retry import OutageRetry
from ..runtime.runner import TRIES, Interrupted, Work
from ..runtime.state.checkpoint_log import Checkpoints
from .folder import Folder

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
    return steps.CANCEL in found or steps.FORGOTTEN in found


def attempts(found: Checkpoints) -> int:
    return len(found.under(steps.ATTEMPT))


@dataclass(frozen=True)
class Action:
    """A planned call in a worker's hands."""

    work: Work
    folder: Folder
    operation: Operation
    call: Call
    tools: registry.Toolbox
    _deadlines: dict[str, float] = field(default_factory=dict[str, float])
    """Those of our own attempts, by nonce, in monotonic time."""

    async def carry_out(self, paused: bool) -> Detail | None:
        """The call's result, or None if it is `paused` with nothing done."""
        unclear = None
        while True:
            number = attempts(self.work.checkpoints)
            if number:
                if steps.RESULT / number not in self.work.checkpoints:
                    await self._find_out(number, unclear)
                if self.work.checkpoints[steps.RESULT / number].verdict == "done":
                    return await self.folder.load(steps.RESULT / number, Detail)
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
            async with self._turn(tool):
                unclear = await self._attempt(tool, number + 1)

    async def resolve(self, decision: Resolution) -> None:
        number, found = decision.attempt, self.work.checkpoints
        earlier = found.get(steps.RESULT / number)
        if earlier and earlier.run == self.work.run.id:
            return
        if earlier or steps.UNKNOWN / number not in found:
            raise nothing_to_resolve()
        if decision.resolve == "abandon":
            await self.work.commit(steps.CANCEL, Mark())
        verdict = "done" if decision.resolve == "done" else "lost"
        await self._close(number, verdict, Detail(witness="person", note=decision.note))

    def _turn(self, tool: Tool) -> AbstractAsyncContextManager[None]:
        """Room for a tool that takes a process or a thread, before its deadline starts to count."""
        heavy = registry.kind_of(tool).is_heavy
        return self.work.services.tool_slots(tool.kind).hold() if heavy else nullcontext()

    async def _attempt(self, tool: Tool, number: int) -> CitestreamError | None:
        """Returns the error, if it leaves this attempt open."""
        ours = Attempt(
            nonce=secrets.token_hex(16),
            deadline=time.time() + tool.timeout,
            repeatable=registry.is_repeatable(tool),
        )
        self._deadlines[ours.nonce] = time.monotonic() + tool.timeout
        await self.work.commit(steps.ATTEMPT / number, ours)
        if self.work.checkpoints[steps.ATTEMPT / number] != ours:
            return None
        try:
            if is_cancelled(self.work.checkpoints):
                raise Interrupted
            # Cutting off a call that has effects would only make its outcome unclear.
            async with self.work.unless(is_cancelled) if ours.repeatable else nullcontext():
                done = await registry.perform(tool, self._invocation(ours.deadline), self._read)
        except Interrupted:
            await self._close(number, "lost", Detail())
        except RetryableError as error:
            return error
        except CitestreamError as error:
            verdict = "away" if isinstance(error, Outage) else "refused"
            await self._close(number, verdict, Detail(error=failure(error, self.work.stage)))
        else:
            await self._done(number, done, "tool")
        return None

    async def _find_out(self, number: int, unclear: CitestreamError | None) -> None:
        """Close an open attempt by asking its receiver, or raise `Unknown`."""
        attempt = self.work.checkpoints[steps.ATTEMPT / number]
        unclear = unclear or RetryableError(
            "attempt_unsettled", "The call's outcome was not recorded."
        )
        try:
            done = None if attempt.repeatable else await self._ask(number)
        except CitestreamError as error:
            # Whoever made the attempt may have recorded its result while we waited.
            await self.work.commit(steps.UNKNOWN / number, Mark())
            if steps.RESULT / number in self.work.checkpoints:
                return
            raise Unknown(
                unclear.code,
                f"{unclear.message.rstrip('.')}. It may have taken effect, "
                f"and the receiver cannot say: {error.message.rstrip('.')}. "
                "Check by hand, then run `citestream operate resolve`.",
            ) from None
        if done:
            await self._done(number, done, "lookup")
        else:
            await self._close(number, "lost", Detail(error=failure(unclear, self.work.stage)))

    async def _ask(self, number: int) -> Done | None:
        if (tool := self.tools.get(self.call.tool)) is None:
            raise CitestreamError("tool_not_allowed", "The tool is no longer configured.")
        await asyncio.sleep(max(self._seconds_left(tool, number) + tool.settle, 0))

        async def ask() -> Done | None:
            try:
                invocation = self._invocation(time.time() + tool.timeout)
                return await registry.ask(tool, invocation, self._read)
            except RetryableError as error:
                if error.code == "receipt_mismatch":
                    raise
                raise Outage(error.code, error.message) from None

        return await OutageRetry(tool.patience)(ask)

    def _seconds_left(self, tool: Tool, number: int) -> float:
        """No less than an attempt has until its deadline, however its maker's clock is set."""
        attempt = self.work.checkpoints[steps.ATTEMPT / number]
        if attempt.nonce in self._deadlines:
            return self._deadlines[attempt.nonce] - time.monotonic()
        stated = attempt.deadline - time.time()
        if steps.UNKNOWN / number in self.work.checkpoints:  # An earlier run has waited it out.
            return stated
        # It began before now. What it states counts too, since `timeout` may have been longer then.
        return max(tool.timeout, stated)

    async def _back_off(self, tool: Tool, number: int) -> None:
        """Pause before another attempt, or raise the last error if this run has tried enough."""
        results = self.work.checkpoints.under(steps.RESULT).values()
        ours = [result for result in results if result.run == self.work.run.id]
        if not ours:
            return
        alike = [result for result in ours if result.verdict == ours[-1].verdict]
        left = alike[0].at + tool.patience - time.time()
        spent = {"refused": True, "away": left <= 0, "lost": len(alike) >= TRIES}
        error = (await self.folder.load(steps.RESULT / number, Detail)).error
        if error and spent[ours[-1].verdict]:
            raise CitestreamError(error.code, error.message)
        if error and ours[-1].verdict == "away":
            pause = min(0.25 * 2 ** min(len(alike), 8), _LONGEST_PAUSE, left)
            # The receiver's own words may be a customer's. They go in the receipt, not the log.
            away = Outage(error.code, f"The receiver of tool {self.call.tool} is away or busy.")
            self.work.services.retry.note(away, pause)
            async with self.work.unless(is_cancelled):
                await asyncio.sleep(pause)

    def _invocation(self, deadline: float) -> Invocation:
        operation = self.operation
        workspace = operation.task or operation.id
        return Invocation(
            operation.tenant, workspace, key_of(operation), self.call.arguments, deadline
        )

    async def _read(self, content: bytes) -> Shown:
        services = self.work.services
        settings = services.settings
        job = Job(Path(), "", settings.limits, settings.speech, ocr_engine=settings.ocr_engine)
        reading = partial(shown_text, job, content)
        # A file that cannot be searched is dropped, so a passing fault gets another try.
        with suppress(RetryableError, OSError):
            return await services.pools.slow.run(reading)
        return await services.pools.slow.run(reading)

    async def _done(self, number: int, done: Done, witness: Witness) -> None:
        blobs, folder = self.work.services.blobs, self.work.subject.folder
        for data in done.files.values():
            await blobs.put(folder, data)
        artifacts = [self.folder.artifact(*each) for each in done.files.items()]
        detail = Detail(witness=witness, result=done.result, artifacts=artifacts)
        await self._close(number, "done", detail)

    async def _close(self, number: int, verdict: Verdict, detail: Detail) -> None:
        digest = await self.folder.put(detail.to_bytes())
        result = Result(sha256=digest, verdict=verdict, run=self.work.run.id, at=time.time())
        await self.work.commit(steps.RESULT / number, result)


def nothing_to_resolve() -> Refused:
    return Refused(
        "nothing_to_resolve",
        "That attempt is not waiting for a decision. See the operation's latest receipt.",
    )
