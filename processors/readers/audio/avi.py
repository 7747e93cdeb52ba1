"""Damage in an AVI file, which FFmpeg steps over without a word."""

import re
import struct
from pathlib import Path

from av.container import InputContainer

from ....schemas.evidence import Gap, seconds

_NAME = re.compile(rb"[\w ]{4}")
#: Some writers state a frame or two more than they wrote.
_SLACK = 2


def damage(path: Path, media: InputContainer) -> list[Gap]:
    """From the first broken chunk to the end: frames are timed by counting, so later times slip."""
    if media.format.name != "avi" or not media.streams.video:
        return []
    track = media.streams.video[0]
    whole, is_at_end = _frames(path, b"%02dd" % track.index)
    if whole >= track.frames - _SLACK:
        return []
    start, end = (round(count * 1000 * (track.time_base or 0)) for count in (whole, track.frames))
    code = "truncated" if is_at_end else "undecodable_video"
    return [Gap(location=seconds(start, end), code=code)]


def _frames(path: Path, prefix: bytes) -> tuple[int, bool]:
    """How many of a track's chunks come before a broken one, and whether the file ends there."""
    count = 0
    with path.open("rb") as file:
        while len(header := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", header)
            if not _NAME.fullmatch(name):
                return count, False
            count += name.startswith(prefix)
            file.seek(4 if name in (b"RIFF", b"LIST") else size + size % 2, 1)
    return count, True
