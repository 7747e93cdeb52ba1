"""Bytes to evidence: `detect` the format, `read` it piece by piece, `assemble` the readings.

Importing this loads no decoder: each reader is imported when a file first needs it.
"""

import errno
import hashlib
import json
from collections.abc import Iterator

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Decoded
from . import formats
from .assembly import assemble
from .contract import Job, Piece, Reading
from .detection import detect

__all__ = ["assemble", "detect", "read", "read_all", "recipe"]


def read(job: Job, piece: Piece | None) -> Reading:
    """Read one piece, or begin. A bad file can hang or crash a decoder: call it killably."""
    row = formats.BY_TYPE[job.media_type]
    reader = row.reader.load()
    try:
        reading: Reading = reader.read(job, piece)
    except (CitestreamError, MemoryError, ImportError):
        raise
    except RecursionError as error:
        raise CitestreamError(
            "limit_exceeded", "The file's content is nested too deeply. Send it as a PDF."
        ) from error
    except Exception as error:
        if _is_the_machines_fault(error):
            raise
        # The library's own message can hold the worker's paths, so only its type is passed on.
        raise CitestreamError(
            "corrupt_source",
            f"The file is damaged: it cannot be read as {row.label} "
            f"({type(error).__name__}). Save or copy it again.",
        ) from error
    if piece is None and _is_supplied(job):
        from .supplied import supplied

        return supplied(job, reading)
    return reading


def read_all(job: Job) -> Decoded:
    """Read every piece in this process, for tests and benchmarks."""

    def readings(piece: Piece | None) -> Iterator[Reading]:
        reading = read(job, piece)
        yield reading
        for further in reading.more:
            yield from readings(further)

    return assemble(job, list(readings(None)))


def recipe(job: Job) -> str | None:
    """Names everything but the bytes that affects decoding. None: do not reuse the result."""
    if _is_supplied(job):
        return None
    reader = formats.BY_TYPE[job.media_type].reader
    inputs: list[object] = [job.media_type, reader.version, reader.decoder]
    if reader in (formats.AUDIO, formats.VIDEO):
        hosted = job.speech.hosted
        model = [hosted.url, hosted.model] if hosted else job.speech.model
        inputs += [formats.AUDIO.version, model, job.language]
    if reader is formats.VIDEO:
        inputs.append(job.frames and job.limits.max_frames)
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]


def _is_supplied(job: Job) -> bool:
    return job.observations is not None or job.transcript is not None


def _is_the_machines_fault(error: Exception) -> bool:
    """A full disk or a vanished scratch file must not be blamed on the user's document."""
    faults = (errno.ENOENT, errno.EACCES, errno.ENOSPC, errno.EMFILE, errno.ENOMEM)
    return isinstance(error, OSError) and error.errno in faults
