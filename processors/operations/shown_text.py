"""The text that a person who opens a tool's file would see. It runs where parsers do."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...schemas.errors import CitestreamError
from .. import readers
from ..readers.contract import Job, Piece
from ..readers.enclosures import scratch
from ..readers.formats import IMAGE, PDF

_SHOWS_NOTHING = {
    *("corrupt_source", "empty_source", "unsupported_type"),
    *("media_type_mismatch", "password_protected"),
}


class Shown(NamedTuple):
    whole: str = ""
    guessed: str = ""
    """The part that OCR may have misread."""


def shown_text(settings: Job, content: bytes) -> Shown:
    """Empty for plain text, whose bytes tell all, and for what cannot be opened."""
    with scratch() as (file, path):
        file.write(content)
        file.flush()
        try:
            job = replace(settings, path=path, media_type=readers.detect(path, "file", None))
            texts = list(_texts(job)) if job.media_type != "text/plain" else []
        except CitestreamError as error:
            if error.code not in _SHOWS_NOTHING:
                raise
            return Shown()
    guessed = (text for text, confidence in texts if confidence < 1)
    return Shown("\n".join(text for text, _ in texts), "\n".join(guessed))


def _texts(job: Job, piece: Piece | None = None) -> Iterator[tuple[str, float]]:
    reading = readers.read(job, piece)
    if readers.reader_of(reading.media_type or job.media_type).is_recording:
        return
    yield from ((block.text, block.confidence) for block in reading.blocks)
    for further in reading.more:
        yield from _texts(job, further)
    if reading.gaps and piece and readers.reader_of(job.media_type) is IMAGE:
        from ..readers.image import rapid, reader

        yield from ((line, 0) for line in rapid.spell(reader.page_of(job.path, piece.start)))
    if piece is None and readers.reader_of(job.media_type) is PDF:
        from ..readers.pdf.document import opened

        # The reader leaves out what lies under a bar, though it can still be copied.
        with opened(job.path) as document:
            yield from ((str(page.get_text()), 1) for page in document.pages())
