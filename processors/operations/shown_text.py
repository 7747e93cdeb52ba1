"""The text that a person who opens a tool's file would see. It runs where parsers do."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...schemas.errors import CitestreamError
from .. import readers
from ..readers.contract import Job, Piece
from ..readers.enclosures import scratch
from ..readers.formats import PDF
from ..readers.image.engines import SPELLING

_SHOWS_NOTHING = {
    *("corrupt_source", "empty_source", "unsupported_type"),
    *("media_type_mismatch", "password_protected"),
}
#: The pieces of a recording that only listen.
_HEARD = ("plan", "speech")
#: In these, what was passed over is pixels, which a search of the bytes cannot see.
_PICTURED = ("image", "video")
_PASSED_OVER = ("picture_not_read", "track_not_read")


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
    guessed = (text for text, is_guessed in texts if is_guessed)
    return Shown("\n".join(text for text, _ in texts), "\n".join(guessed))


def _texts(job: Job, piece: Piece | None = None) -> Iterator[tuple[str, bool]]:
    """Each with whether OCR may have read it. Its confidence cannot tell: it may round to 1."""
    reading = readers.read(job, piece)
    medium = readers.reader_of(reading.media_type or job.media_type).medium
    if medium in _PICTURED and any(gap.code in _PASSED_OVER for gap in reading.gaps):
        raise CitestreamError("limit_exceeded", "Not all of the file's pictures can be searched.")
    yield from ((block.text, bool(piece and piece.slow)) for block in reading.blocks)
    for further in reading.more:
        if further.kind not in _HEARD:
            yield from _texts(job, further)
    if piece and any(gap.code == "text_illegible" for gap in reading.gaps):
        spelt = readers.read(replace(job, ocr_engine=SPELLING), piece)
        yield from ((block.text, True) for block in spelt.blocks)
    if piece is None and readers.reader_of(job.media_type) is PDF:
        from ..readers.pdf.document import opened

        # The reader leaves out what lies under a bar, though it can still be copied.
        with opened(job.path) as document:
            yield from ((str(page.get_text()), False) for page in document.pages())
