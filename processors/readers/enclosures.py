"""Files inside files. Each is read by its own reader, in pieces like any other."""

import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import IO

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Gap
from .contract import Enclosure, Job, Nesting, Piece, Reading
from .detection import charset_of, detect
from .failures import blamed
from .registry import reader_of

#: The kind of piece that stands for an enclosed file's first call.
_BEGIN = "begin"
#: These cost only the enclosed file. Any other error, such as a missing model, is the task's.
_ITS_OWN = (
    *("corrupt_source", "unsupported_type", "media_type_mismatch", "password_protected"),
    *("limit_exceeded", "empty_source", "internal_error"),
)


def read_outer(job: Job, piece: Piece | None, within: Nesting | None = None) -> Reading:
    """A reading of the job's own file, with a further piece for each file that it encloses."""
    with blamed(job.media_type):
        reading = reader_of(job.media_type).read(job, piece)
    return _admitted(job, reading, within) if reading.enclosures else reading


def read_inner(job: Job, piece: Piece, within: Nesting) -> Reading:
    """A piece of an enclosed file. If it cannot be read it leaves a gap, and a note of why."""
    own = None if piece.kind == _BEGIN else piece.model_copy(update={"within": None})
    try:
        with _opened(job, within) as inner:
            reading = read_outer(inner, own, within)
    except CitestreamError as error:
        if error.code not in _ITS_OWN:
            raise
        if error.code == "empty_source":
            return Reading(within=within.keys)
        failure = _unread([within.path[-1]], error.message)
        return failure.model_copy(update={"within": within.keys[:-1]})
    more = [
        one if one.within else one.model_copy(update={"within": within}) for one in reading.more
    ]
    # Pictures and times would be taken for those of the source itself.
    untimed = {"pictures": [], "pixels": {}, "duration_ms": None, "language": None}
    return reading.model_copy(
        update=untimed | {"more": more, "within": within.keys, "media_type": inner.media_type}
    )


def _admitted(job: Job, reading: Reading, within: Nesting | None) -> Reading:
    limits = job.limits
    path = within.path if within else ()
    files = within.files if within else limits.max_enclosed_files
    taken: list[Enclosure] = []
    left: list[Enclosure] = []
    size = 0
    for enclosure in reading.enclosures:
        fits = len(taken) < files and size + enclosure.size <= limits.max_unpacked_bytes
        if fits and len(path) < limits.max_enclosed_depth:
            taken.append(enclosure)
            size += enclosure.size
        else:
            left.append(enclosure)

    def begin(enclosure: Enclosure) -> Piece:
        # Pieces know nothing of each other, so each level's allowance is shared out beforehand:
        # half equally, and half by size.
        share = (1 / len(taken) + (enclosure.size / size if size else 1 / len(taken))) / 2
        nesting = Nesting(
            path=(*path, enclosure),
            files=ceil(files * share),
            bytes=max(ceil(limits.max_unpacked_bytes * share), enclosure.size),
        )
        return Piece(kind=_BEGIN, within=nesting)

    beyond = _unread(
        left,
        "That is beyond the limits `max_enclosed_depth`, `max_enclosed_files` or "
        "`max_unpacked_bytes`. Send it as a source of its own.",
    )
    return reading.model_copy(
        update={
            "enclosures": taken,
            "more": [*reading.more, *map(begin, taken)],
            "gaps": reading.gaps + beyond.gaps,
            "notes": reading.notes + beyond.notes,
        }
    )


def _unread(enclosures: list[Enclosure], reason: str) -> Reading:
    others = f", nor {len(enclosures) - 1:,} more" if len(enclosures) > 1 else ""
    return Reading(
        gaps=[Gap(location=one.location, code=one.gap) for one in enclosures],
        notes=[
            f"A file at {one.location} was not read{others}. {reason}" for one in enclosures[:1]
        ],
    )


@contextmanager
def _opened(job: Job, within: Nesting) -> Generator[Job]:
    """The job of the innermost file."""
    with ExitStack() as scratches:
        for enclosure in within.path:
            file, path = scratches.enter_context(scratch())
            extract = reader_of(job.media_type).extract
            assert extract, "A reader that names enclosures needs `extract`."
            with blamed(job.media_type):
                extract(job, enclosure.key, file)
                file.flush()
            job = replace(
                job,
                path=path,
                media_type=detect(path, enclosure.name, enclosure.declared),
                charset=charset_of(enclosure.declared),
                observations=None,
                transcript=None,
            )
        yield replace(
            job, limits=job.limits.model_copy(update={"max_unpacked_bytes": within.bytes})
        )


@contextmanager
def scratch() -> Generator[tuple[IO[bytes], Path]]:
    if sys.platform == "linux":
        # It has no name, so a process that is killed leaves no copy of a user's file behind.
        with tempfile.TemporaryFile() as file:
            yield file, Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.NamedTemporaryFile() as file:
            yield file, Path(file.name)
