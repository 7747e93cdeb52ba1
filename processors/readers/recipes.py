"""Names everything but a file's bytes that affects its evidence, so that this can be reused."""

import hashlib
import json
from functools import cache, lru_cache

from .contract import Job, Reader, versioned
from .registry import catalogue, reader_of


def recipe(job: Job) -> str | None:
    """None: do not reuse the result."""
    if job.observations is not None or job.transcript is not None:
        return None
    own = reader_of(job.media_type)
    # Hashing a reader hashes all its formats.
    others = {id(r): r for r in catalogue().readers.values()} if own.extract else {}
    # Recordings aside: evidence with one enclosed has no recipe.
    readers = [own, *(r for r in others.values() if r is not own and not r.is_recording)]
    parts = sorted([_identity(reader, job) for reader in readers])
    return _digest(versioned("citestream"), job.media_type, job.charset, *parts)


@lru_cache(64)
def _digest(*inputs: str | None) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]


def _identity(reader: Reader, job: Job) -> str:
    fixed = _versions(reader.version, reader.libraries)
    return fixed + json.dumps(reader.depends_on(job)) if reader.depends_on else fixed


@cache
def _versions(version: int, libraries: str) -> str:
    return json.dumps([version, *map(versioned, libraries.split())])
