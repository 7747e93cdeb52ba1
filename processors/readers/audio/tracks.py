"""A recording's tracks and packets, on the clock that a player shows. Times are milliseconds."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.error import FFmpegError
from av.stream import Discard, Disposition, Stream

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Gap, seconds
from .joins import Clock

# FFmpeg also opens playlists, which would let a source name other files and URLs.
_CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mpegvideo,ogg,"
    "w64,wav,wv"
)
# Some containers seek to a place after the one asked for, or to one between keyframes.
_STEPS_BACK_MS = (0, 15_000, 240_000)
_MOST_FAULTS = 1_000


class Timed(NamedTuple):
    start: float
    end: float
    packet: "av.Packet[Any]"


def open_media(path: Path) -> InputContainer:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    if _outgrew_its_header(path):
        options["ignore_length"] = "1"
    try:
        return av.open(str(path), container_options=options, metadata_errors="replace")
    except FFmpegError:
        raise CitestreamError(
            "corrupt_source",
            "The recording cannot be opened: it is damaged, or was not saved to its end. "
            "Export it again.",
        ) from None


def decodable(stream: Stream) -> bool:
    return getattr(stream, "codec_context", None) is not None


def speech_tracks(media: InputContainer) -> list[AudioStream]:
    """The main audio track and the others in its language. The rest are dubs."""
    tracks = [track for track in media.streams.audio if decodable(track)]
    if not tracks:
        return []
    main = max(tracks, key=lambda track: bool(track.disposition & Disposition.default))
    return [track for track in tracks if track.language in {main.language, None, "und"}]


def packets(
    path: Path, index: int, start_ms: int = 0, damaged: list[int] | None = None
) -> Iterator[Timed]:
    """One track's packets, from a place at or before `start_ms` where decoding can begin."""
    targets = [start_ms - back for back in _STEPS_BACK_MS if back < start_ms]
    for target in [*targets, None]:
        with open_media(path) as media:
            if target is not None and not _seek(media, target):
                continue
            for stream in [] if is_joined(media) else media.streams:
                stream.discard = Discard.default if stream.index == index else Discard.all
            found = _timed(media, [] if damaged is None else damaged, media.streams[index])
            if target is not None:
                first = next((timed for timed in found if timed.packet.is_keyframe), None)
                if first is None or first.start > start_ms:
                    continue
                yield first
            yield from found
            return


def last_ms(path: Path, limit_ms: int) -> int:
    """Where the file's packets end. Its header may give no length, a guess or a wrong one."""
    end = 0.0
    for from_start in (False, True):
        with open_media(path) as media:
            if not from_start and not _seek(media, (stated_ms(media) or limit_ms) - 1000):
                continue
            for timed in _timed(media, []):
                if not timed.packet.stream.disposition & Disposition.attached_pic:
                    end = max(end, timed.end)
                if end > limit_ms:
                    break
        if end:
            break
    return round(end)


def is_joined(media: InputContainer) -> bool:
    """Whether an MPEG stream's clock jumps. It cannot then be sought in, only read through."""
    if media.format.name not in ("mpeg", "mpegts"):
        return False
    path = Path(media.name)
    return _jumps(path, path.stat().st_size, path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _jumps(path: Path, *_version: int) -> bool:
    clock = Clock()
    with open_media(path) as media:
        return any(clock.has_jumped for _ in _steadied(media, [], clock))


def stated_ms(media: InputContainer) -> int:
    return (media.duration or 0) // 1000


def gaps(damaged: list[int], code: str, reach_ms: int) -> list[Gap]:
    """The times of bad packets as spans. Those within `reach_ms` of each other make one."""
    spans: list[tuple[int, int]] = []
    for ms in sorted(damaged):
        start = spans.pop()[0] if spans and ms - spans[-1][1] < reach_ms else ms
        spans.append((start, ms))
    return [
        Gap(location=seconds(start, end if end > start else None), code=code)
        for start, end in spans
    ]


def _outgrew_its_header(path: Path) -> bool:
    """A WAV recorder that is cut off leaves the length it last wrote down."""
    with path.open("rb") as file:
        header = file.read(12)
    stated = int.from_bytes(header[4:8], "little")
    return header[:4] + header[8:] == b"RIFFWAVE" and path.stat().st_size > stated + 2**14


def _seek(media: InputContainer, ms: int) -> bool:
    if ms <= 0 or _is_chained(media) or is_joined(media):
        return False
    try:
        # By the file's main track: Matroska, for one, indexes no other.
        media.seek(ms * 1000 + (media.start_time or 0))
    except FFmpegError:
        return False
    return True


def _is_chained(media: InputContainer) -> bool:
    """Ogg streams joined end to end each count time from zero, and have their own serial number."""
    if media.format.name != "ogg" or len(media.streams) > 1:
        return False
    with Path(media.name).open("rb") as file:
        first_page = file.read(18)
        file.seek(max(0, (media.size or 0) - 2**16))
        tail = file.read()
    return tail[tail.rfind(b"OggS\0") :][14:18] != first_page[14:]


def _timed(media: InputContainer, damaged: list[int], *streams: Stream) -> Iterator[Timed]:
    """Packets from where the file stands. The times of faults in it go into `damaged`."""
    if not is_joined(media):
        return _stated(media, damaged, *streams)
    wanted = {stream.index for stream in streams or media.streams}
    return (t for t in _steadied(media, damaged, Clock()) if t.packet.stream_index in wanted)


def _steadied(media: InputContainer, damaged: list[int], clock: Clock) -> Iterator[Timed]:
    for start, end, packet in _stated(media, damaged):
        if packet.stream.type in ("audio", "video"):
            delay = None if packet.dts is None else (packet.pts or packet.dts) - packet.dts
            delay_ms = delay and float(delay * packet.time_base * 1000)
            shift = clock.shift(packet.stream_index, start, end, delay_ms)
            yield Timed(start + shift, end + shift, packet)


def _stated(media: InputContainer, damaged: list[int], *streams: Stream) -> Iterator[Timed]:
    shift, end, is_chained = -(media.start_time or 0) / 1000, None, _is_chained(media)
    units = [float(stream.time_base or 0) * 1000 for stream in media.streams]
    for packet in _demux(media, streams):
        if packet is None:
            damaged.append(max(0, round(end or 0)))
            continue
        ticks, unit = packet.dts if packet.pts is None else packet.pts, units[packet.stream_index]
        start = (end or 0) if ticks is None else ticks * unit + shift
        if is_chained and end and start < end - 500:
            shift, start = shift + end - start, end
        end = start + (packet.duration or 0) * unit
        yield Timed(start, end, packet)


def _demux(media: InputContainer, streams: tuple[Stream, ...]) -> Iterator["av.Packet[Any] | None"]:
    """None stands for a fault, after which most demuxers find their way again."""
    for _ in range(_MOST_FAULTS):
        try:
            yield from (packet for packet in media.demux(*streams) if packet.size)
            return
        except (FFmpegError, IndexError):
            yield None
