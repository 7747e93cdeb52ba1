"""Keeps "once" true on the embedded stack, where any local user can rewrite the log.

The latch is a file in the private blob store. An attempt takes it before its effect, and it is
given back only when that very attempt is known to have had none. It holds no text, and lies outside
the operation's folder, so that it outlives forgetting.
"""

from dataclasses import dataclass

from ...schemas.attempts import Attempt
from ...schemas.errors import CitestreamError
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..tasks.task import Refused


@dataclass(frozen=True)
class AttemptGuard:
    """Does nothing on a cluster, where ACLs guard the log."""

    services: Services
    subject: Subject

    async def take(self, number: int, attempt: Attempt) -> None:
        if attempt.repeatable or not self.services.settings.embedded:
            return
        try:
            await self.services.blobs.create({self._file("attempt"): _holder(number, attempt)})
        except CitestreamError:
            raise Refused(
                "log_altered",
                "An earlier attempt may have taken effect, and its record in the `memory` topic "
                "was removed or changed. Nothing more was sent. Check the receiver by hand.",
            ) from None

    async def give_back(self, number: int, attempt: Attempt) -> None:
        if await self._read("attempt") == _holder(number, attempt):
            await self.services.blobs.delete(self._file("attempt"))

    async def cancel(self) -> None:
        if self.services.settings.embedded:
            await self.services.blobs.write({self._file("cancel"): b""})

    async def is_cancelled(self) -> bool:
        return await self._read("cancel") is not None

    async def _read(self, name: str) -> bytes | None:
        embedded = self.services.settings.embedded
        return await self.services.blobs.find(self._file(name)) if embedded else None

    def _file(self, name: str) -> str:
        return f"{self.subject.tenant}/latches/{self.subject.id}/{name}"


def _holder(number: int, attempt: Attempt) -> bytes:
    return b"%d %b" % (number, attempt.to_bytes())
