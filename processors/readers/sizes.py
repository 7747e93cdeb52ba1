"""How much of each format can be read, within the limits on size and on memory."""

import re

from ...schemas.config import Limits
from ...schemas.errors import CitestreamError
from .contract import Job
from .registry import catalogue, reader_of

#: Bytes of memory for each byte of a document's XML, with what is read from it.
XML_GROWTH = 20
#: And for each byte of a picture or attachment that is written out as text.
ENCODED_GROWTH = 12
_ENCODED = re.compile(r"(?:[0-9A-Za-z+/]{60,}+\r?\n?)++")
#: Each line may become a passage, however short it is.
LINE_BYTES = 300
#: So many stretches would fill a reader's memory, and so many are few enough to read as one.
_STRETCHES, _FEW = 16, 4


def stretch_size(growth: int, limits: Limits) -> int:
    """`growth` is the bytes of memory that a reader takes for each byte or character."""
    return max(limits.max_reader_memory // (_STRETCHES * growth), 1)


def is_short(size: int, growth: int, limits: Limits) -> bool:
    return size <= _FEW * stretch_size(growth, limits)


def check_named(name: str, size: int, limits: Limits) -> None:
    """Refuse, before it is copied, a file that is too large for the format that it is named as."""
    readers, _, by_ending = catalogue()
    named = by_ending.get(name.rpartition(".")[2].lower())
    if named and readers[named].medium == "text":
        _check_file(named.media_type, size, limits)


def _check_file(media_type: str, size: int, limits: Limits) -> None:
    reader = reader_of(media_type)
    _check_unpacked(size, limits)
    least = min(reader.growth, ENCODED_GROWTH) if reader.extract else reader.growth
    check_memory(size, least, limits)


def file_bytes(job: Job) -> bytes:
    """The whole file, for a reader that has a `growth`."""
    _check_file(job.media_type, job.path.stat().st_size, job.limits)
    data = job.path.read_bytes()
    check_held(data.decode("latin-1"), reader_of(job.media_type).growth, job)
    return data


def check_held(text: str, growth: int, job: Job) -> None:
    """For text that is read at once, and then takes `growth` bytes for each character."""
    if len(text) * max(growth, LINE_BYTES) > job.limits.max_reader_memory:
        dense = _ENCODED.sub("", text) if reader_of(job.media_type).extract else text
        needed = max(len(dense) * growth, dense.count("\n") * LINE_BYTES)
        needed += (len(text) - len(dense)) * ENCODED_GROWTH
        check_memory(len(text), needed / len(text), job.limits)


def check_size(size: int, job: Job) -> None:
    _check_unpacked(size, job.limits)


def _check_unpacked(size: int, limits: Limits) -> None:
    if size > (limit := limits.max_unpacked_bytes):
        raise CitestreamError(
            "limit_exceeded",
            f"The file's content takes {size:,} bytes, and the limit is {limit:,}. "
            "Split the file, or raise the `max_unpacked_bytes` limit.",
        )


def check_memory(size: int, growth: float, limits: Limits) -> None:
    """For content that is read whole, and then takes `growth` bytes for each of its own."""
    if size * growth > (limit := limits.max_reader_memory):
        raise CitestreamError(
            "limit_exceeded",
            f"The file, or a table, list or line in it, has {size:,} bytes or more to be read at "
            f"once, and the limit for its kind is {int(limit / growth):,}. Split it, save a table "
            "as CSV or .xlsx, or raise the `max_reader_memory` limit.",
        )
