"""The bytes that a file holds in compressed form, as an Office file, a ZIP or a PDF does."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from .kind import MAX_FILE_BYTES

_MOST_BYTES = 4 * MAX_FILE_BYTES
_MOST_PARTS = 100_000
_PDF_STREAM = re.compile(rb"(?s)>>\s*stream\r?\n(.+?)(?:endstream|\Z)")


def layers(content: bytes) -> Iterator[bytes]:
    """The file and all that is packed in it. Raises `OverflowError` where that is too much."""
    left, waiting = _MOST_BYTES, [iter([content])]
    for _ in range(_MOST_PARTS):
        if not waiting:
            return
        if (layer := next(waiting[-1], None)) is None:
            waiting.pop()
        elif (left := left - len(layer)) < 0:
            break
        else:
            yield layer
            waiting.append(_packed_in(layer, left + 1))
    raise OverflowError


def _packed_in(content: bytes, most: int) -> Iterator[bytes]:
    # A damaged or encrypted part shows nothing to whoever opens the file, either.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            with suppress(Exception), archive.open(member) as file:
                yield file.read(most)
    for found in _PDF_STREAM.finditer(content):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(found[1], most)
    # One that is cut short still shows its beginning.
    unzipped = io.BytesIO()
    with suppress(Exception), gzip.GzipFile(fileobj=io.BytesIO(content)) as members:
        while unzipped.tell() < most and unzipped.write(members.read1(2**16)):
            pass
    yield from filter(None, [unzipped.getvalue()])
