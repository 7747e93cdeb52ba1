"""Whether a file has its end, where its format tells. A remote copy may pause for any time."""

import mmap
import re
from pathlib import Path

from ...processors.readers import detect
from ...schemas.errors import CitestreamError

#: A recorder that cannot go back to its header states a size of about 2 GiB or more, or none.
_LEAST_SIZE, _UNKNOWN_SIZE = 36, 0x7FFF_0000
_OGG_PAGE = 2**16
#: Copies are written in blocks, so one that has paused ends at a multiple of this.
_BLOCK = 4096
_FULL_STOP = re.compile(r"[\r\n.!?。！？>}][\"'”’)\]\s]*\Z")


def looks_finished(path: Path) -> bool:
    """False where nothing tells. Raises `corrupt_source` for a file that is surely cut short."""
    try:
        media_type = detect(path, path.name, None)
    except CitestreamError as error:
        if error.code == "corrupt_source":  # An Office or ZIP file keeps its contents at its end.
            raise
        return True  # Its task will say what else is wrong.
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        is_text = media_type.startswith(("text/", "message/"))
        # Windows gives a copy its full length first, in zeros.
        is_unfilled = is_text and data[-64:] == bytes(64)
        cuts = [is_cut(data) for start, is_cut in _CUTS.items() if re.match(start, data[:12], re.S)]
        if is_unfilled or any(cuts):
            raise CitestreamError("corrupt_source", "Its end is missing.")
        if is_text:
            end = data[-64:].replace(b"\0", b"").decode(errors="replace")
            return len(data) % _BLOCK > 0 and bool(_FULL_STOP.search(end))
        return False in cuts or data[:2] == b"PK"


def _pdf(data: mmap.mmap) -> bool:
    """An earlier revision, or the first page, may have an end mark of its own."""
    return (end := data.rfind(b"%%EOF")) < 0 or data.find(b" obj", end) >= 0


def _png(data: mmap.mmap) -> bool:
    return data.rfind(b"IEND\xaeB`\x82") < 0


def _jpeg(data: mmap.mmap) -> bool:
    """The headers are skipped, for the thumbnail in them has an end mark of its own."""
    at = 2
    while re.fullmatch(rb"\xff[^\xda\xff]", data[at : at + 2]):
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return data.find(b"\xff\xd9", at) < 0


def _riff(data: mmap.mmap) -> bool | None:
    """Some writers count the header in, or a last byte of padding that they do not write."""
    stated = int.from_bytes(data[4:8], "little")
    return len(data) + 1 < stated if _LEAST_SIZE < stated < _UNKNOWN_SIZE else None


def _mp3(data: mmap.mmap) -> bool | None:
    """Encoders state the sound's size in its first frame, which follows any tag."""
    at = 0
    if data[:3] == b"ID3":
        at = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(data[6:10])))
    stated = re.search(
        rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", data[at : at + 64], re.S
    )
    if not stated or not (size := int.from_bytes(stated[1])):
        return at >= len(data) or None
    # Some count the tag in, so a file that is short by no more than that may be whole.
    return len(data) < size or (None if len(data) < at + size else False)


def _ogg(data: mmap.mmap) -> bool | None:
    """A page lists the sizes of its parts, and the last is flagged, unless it was a live stream."""
    at = max(0, data.rfind(b"OggS\0"))
    page = data[at : at + _OGG_PAGE]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        return True
    return False if page[5] & 4 else None


def _mp4(data: mmap.mmap) -> bool:
    """Only the boxes that hold the recording count: cameras append bytes of their own."""
    at, kind = 0, b""
    while at + 8 <= len(data):
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        if (size := int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size) < 8:
            return False
        at += size
    return at > len(data) and kind in (b"mdat", b"moov", b"moof")


#: By a file's first bytes, whether it is cut short. None is for one that does not tell.
_CUTS = {
    rb"%PDF-": _pdf,
    rb"\x89PNG": _png,
    rb"\xff\xd8\xff": _jpeg,
    rb"RIFF....(WAVE|AVI |WEBP)": _riff,
    rb"\0...ftyp": _mp4,
    rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": _mp3,
    rb"OggS": _ogg,
}
