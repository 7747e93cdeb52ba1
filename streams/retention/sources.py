"""Deleting a source's bytes, which tasks share, once none of them has a marker there."""

import time

from ..runtime.blobs.store import NotDeleted, closing, marker, source_folder
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from .turns import alone

#: After a task's id, in the marker that keeps what memory still needs of a partly erased task.
FOR_MEMORY = "+memory"

#: An eraser that has not finished by then has died, and keeps no task from the bytes.
_CLOSING_SECONDS = 60


async def users_of(services: Services, tenant: str, digest: str) -> set[str]:
    """The names in a source's markers."""
    markers = await services.blobs.glob(marker(tenant, digest, "*"))
    return {path.removeprefix(marker(tenant, digest, "")) for path in markers}


async def release(services: Services, tenant: str, digest: str, user: str | None = None) -> None:
    """Take away a marker, and delete the source if it has no other.

    A task marks the bytes and then looks for our flag; we raise the flag and then look for markers.
    So one of us always sees the other.
    """
    blobs, flag = services.blobs, closing(tenant, digest)
    async with alone(services, Subject("source", tenant, digest)):
        await blobs.write({flag: b"%d" % (time.time() + _CLOSING_SECONDS)})
        try:
            if not await users_of(services, tenant, digest) - {user}:
                await blobs.delete(f"{source_folder(tenant, digest)}/")
            elif user:
                await blobs.delete(marker(tenant, digest, user))
            await blobs.delete(flag)
        except NotDeleted:
            await blobs.write({flag: b""})
            raise
