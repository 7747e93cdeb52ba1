"""Removing what a forgotten task left behind."""

from ..runtime.log import Subject
from ..runtime.services import Services


async def erase(services: Services, subject: Subject) -> None:
    """Safe to run again, and by several workers at once."""
    await services.blobs.delete(subject.folder)
    found = await services.log.read(subject)
    await services.log.tombstone(
        subject, (key for key in found.records if not key.startswith("forgotten/"))
    )
