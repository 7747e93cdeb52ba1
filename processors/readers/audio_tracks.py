"""A recording's tracks and samples, on the clock that a player shows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream
from numpy.typing import NDArray

from ...schemas.errors import CitestreamError

RATE = 16_000
PER_MS = RATE // 1000

Samples = NDArray[np.float32]

# FFmpeg also opens playlists, which would let a source name other files and URLs.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "mpegvideo,mxf,ogg,rm,w64,wav,wv"
)
_SURROUND = 6
# Decoders need some packets before their output is right.
_LEAD_IN_MS = 500
# Containers round their timestamps, so a smaller jump is no hole.
_JITTER_MS = 100
_RUN_MS = 10_000


@dataclass(frozen=True)
class Sound:
    channels: Samples
    """One row a channel, at `RATE`. Silent where the track has nothing."""
    damaged: list[tuple[int, int]]
    """Spans, in milliseconds, that could not be decoded."""


def open_media(path: Path) -> InputContainer:
    try:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        return av.open(str(path), container_options=options, metadata_errors="replace")
    except av.FFmpegError:
        raise CitestreamError(
            "corrupt_source",
            "The recording cannot be opened: it is damaged, or was not saved to its end. "
            "Export it again.",
        ) from None


def clock(media: InputContainer, stream: Stream, ticks: int) -> int:
    """A stream's timestamp in a player's milliseconds, which start at 0 whatever the file says."""
    base = stream.time_base
    assert base is not None
    return round(ticks * 1000 * base.numerator / base.denominator - (media.start_time or 0) / 1000)


def packets(media: InputContainer, *streams: Stream) -> Iterator["av.Packet[Any]"]:
    """Packets from where the file stands, up to its end or to where it breaks off."""
    with suppress(av.FFmpegError, IndexError):
        for packet in media.demux(*streams):
            if packet.size:
                yield packet


def only(media: InputContainer, index: int) -> Stream:
    """One stream, with the others' bytes left unread."""
    for stream in media.streams:
        if stream.index != index:
            stream.discard = Discard.all
    return media.streams[index]


def seek(media: InputContainer, stream: Stream, ms: int) -> None:
    """Go to the last place at or before `ms` from which `stream` can be decoded."""
    assert stream.time_base is not None
    ticks = (ms * 1000 + (media.start_time or 0)) / (stream.time_base * av.time_base)
    # A file that cannot seek is read from its start.
    with suppress(av.FFmpegError):
        media.seek(int(ticks), stream=stream)


def last_ms(path: Path, limit_ms: int) -> int:
    """Where the file's packets end. Its header may give no length, a guess or a wrong one."""
    for from_start in (False, True):
        with open_media(path) as media:
            if not from_start:
                with suppress(av.FFmpegError):
                    near = media.duration or limit_ms * 1000
                    media.seek((media.start_time or 0) + max(0, near - av.time_base))
            end = 0
            for packet in packets(media):
                ticks = packet.dts if packet.pts is None else packet.pts
                if ticks is not None and not packet.stream.disposition & Disposition.attached_pic:
                    end = max(end, clock(media, packet.stream, ticks + (packet.duration or 0)))
                if end > limit_ms:
                    break
            if end:
                return end
    return 0


def decodable(stream: Stream) -> bool:
    return getattr(stream, "codec_context", None) is not None


def speech_tracks(media: InputContainer) -> list[AudioStream]:
    """The main audio track and the others in its language. The rest are dubs."""
    tracks = [track for track in media.streams.audio if decodable(track)]
    if not tracks:
        return []
    main = max(tracks, key=lambda track: bool(track.disposition & Disposition.default))
    return [track for track in tracks if track.language in {main.language, None, "und"}]


def sound(path: Path, start_ms: int, end_ms: int) -> Sound:
    """Decode a span. Where a file has several tracks, each becomes one channel."""
    with open_media(path) as media:
        indexes = [track.index for track in speech_tracks(media)]
        if len(indexes) == 1:
            return _decode(media, indexes[0], start_ms, end_ms)
    rows = np.zeros((len(indexes) or 1, (end_ms - start_ms) * PER_MS), np.float32)
    damaged: list[tuple[int, int]] = []
    for row, index in zip(rows, indexes, strict=False):
        with open_media(path) as media:
            track = _decode(media, index, start_ms, end_ms)
        row[:] = mix(track.channels)
        damaged += track.damaged
    return Sound(rows, sorted(damaged))


def mix(channels: Samples) -> Samples:
    """All channels as one. A channel wired in opposite phase would cancel the first."""
    if len(channels) == 1:
        return channels[0]
    signs = np.where(np.einsum("ij,j->i", channels, channels[0]) < 0, -1, 1) / len(channels)
    return np.einsum("i,ij->j", signs.astype(np.float32), channels)


def _decode(media: InputContainer, index: int, start_ms: int, end_ms: int) -> Sound:
    track = only(media, index)
    assert isinstance(track, AudioStream)
    if start_ms > _LEAD_IN_MS:
        seek(media, track, start_ms - _LEAD_IN_MS)
    count = track.channels if 0 < track.channels < _SURROUND else 1
    channels = np.zeros((count, (end_ms - start_ms) * PER_MS), np.float32)
    damaged: list[tuple[int, int]] = []
    for at_ms, run in _runs(media, track, start_ms, end_ms, damaged):
        samples = _resample(run, count)
        offset = round((at_ms - start_ms) * PER_MS)
        target = channels[:, max(0, offset) : max(0, offset + samples.shape[1])]
        target[:] = samples[:, max(0, -offset) :][:, : target.shape[1]]
    return Sound(np.nan_to_num(channels, copy=False, posinf=0, neginf=0), damaged)


def _runs(
    media: InputContainer,
    track: AudioStream,
    start_ms: int,
    end_ms: int,
    damaged: list[tuple[int, int]],
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Unbroken stretches of one format, joined because resampling frame by frame is slow."""
    fifo, shape, began, cursor = av.AudioFifo(), None, 0.0, 0.0
    for packet in packets(media, track):
        at = cursor if packet.pts is None else clock(media, track, packet.pts)
        if at >= end_ms:
            break
        try:
            frames = packet.decode()
        except av.FFmpegError:
            if at >= start_ms:
                until = clock(media, track, (packet.pts or 0) + (packet.duration or 0))
                since = damaged.pop()[0] if damaged and at - damaged[-1][1] < 1000 else round(at)
                damaged.append((since, min(end_ms, max(until, round(at)))))
            continue
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            at = cursor if frame.pts is None else clock(media, track, frame.pts)
            now = (frame.sample_rate, frame.format.name, frame.layout.name)
            jumped = shape is None or abs(at - cursor) > _JITTER_MS
            if jumped or now != shape or cursor - began > _RUN_MS:
                if run := fifo.read():
                    yield began, run
                began = cursor = at if jumped else cursor
                fifo, shape = av.AudioFifo(), now
            frame.pts = None
            fifo.write(frame)
            cursor += frame.samples * 1000 / frame.sample_rate
    if run := fifo.read():
        yield began, run


def _resample(run: av.AudioFrame, channels: int) -> Samples:
    layout = run.layout if run.layout.nb_channels == channels else "mono"
    resampler = av.AudioResampler("fltp", layout, RATE, threads=1)
    frames = [*resampler.resample(run), *resampler.resample(None)]
    parts = [frame.to_ndarray() for frame in frames] or [np.zeros((1, 0))]
    return np.concatenate(parts, axis=1, dtype=np.float32)
