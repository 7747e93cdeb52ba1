"""The log's first record: its id, its partition counts and, through a marker, its blob store."""

import secrets

from ....schemas.checkpoints import Identity
from ....schemas.errors import CitestreamError
from ... import topics
from ...settings import Settings
from ..blobs.store import Blobs
from ..kafka.admin import ensure_topics
from ..kafka.client import Kafka
from ..retry import OutageRetry

_KEY = "log/-/-/identity/"


async def read_identity(kafka: Kafka) -> Identity | None:
    if not await kafka.end(topics.CHECKPOINTS, 0):
        return None
    records, _ = await kafka.fetch(topics.CHECKPOINTS, 0, 0)
    first = records[0] if records else None
    if not (first and first.key and first.value and first.key.startswith(_KEY.encode())):
        raise CitestreamError(
            "log_damaged",
            "The `memory` topic does not begin with Citestream's own record: it was truncated, or "
            "is another program's. Restore it, or choose another CITESTREAM_PREFIX.",
        )
    return Identity.model_validate_json(first.value)


async def establish(settings: Settings, kafka: Kafka, blobs: Blobs, retry: OutageRetry) -> Identity:
    """Create the topics and the log if they are new, and refuse to go on if we disagree."""

    async def prepare() -> dict[str, int]:
        async with kafka.admin() as admin:
            return await ensure_topics(admin, settings)

    counts = await retry(prepare)
    while (identity := await read_identity(kafka)) is None:
        compacted = {str(one): counts[one] for one in topics.ALL if one.keeping == "compacted"}
        ours = Identity(id=secrets.token_hex(8), partitions=compacted)
        await blobs.bind_to_log(ours.id)
        await retry(lambda new=ours: kafka.try_send(topics.CHECKPOINTS, 0, _KEY + new.id, new))

    for name, recorded in identity.partitions.items():
        actual = {counts[name], settings.partitions or recorded}
        if actual != {recorded}:
            raise CitestreamError(
                "partitions_changed",
                f"Topic {settings.prefix}{name} was created with {recorded} partitions, not "
                f"{max(actual - {recorded})}. Records are found by that count, so it must stay.",
            )
    if not await blobs.serves(identity.id):
        raise CitestreamError(
            "wrong_blob_store",
            "CITESTREAM_BLOBS is not the store that this log was created with. "
            "Point it at that store, or at a whole copy of it.",
        )
    return identity
