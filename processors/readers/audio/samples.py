"""A span of a recording as samples, in memory that depends only on the span."""

import gc
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError
from numpy.typing import NDArray

from .tracks import open_media, packets, speech_tracks

RATE = 16_000
PER_MS = RATE // 1000

Samples = NDArray[np.float32]

_SURROUND = 6
# Decoders need some packets before their output is right.
_LEAD_IN_MS = 500
# Containers round their timestamps, so a smaller jump is no hole.
_JITTER_MS = 100
_HOLE_MS = 600
_RUN_MS = 10_000


@dataclass(frozen=True)
class Sound:
    channels: Samples
    """One row a channel, at `RATE`. Silent where the track has nothing."""
    damaged: list[int]
    """The times of packets that could not be decoded."""


def sound(path: Path, start_ms: int, end_ms: int) -> Sound:
    """Decode a span. Where a file has several tracks, each becomes one channel."""
    with open_media(path) as media:
        tracks = {track.index: track.channels for track in speech_tracks(media)}
    damaged: list[int] = []
    rows: list[Samples] = []
    for index, count in tracks.items():
        shape = count if 0 < count < _SURROUND else 1, (end_ms - start_ms) * PER_MS
        channels = np.zeros(shape, np.float32)
        for at_ms, run in _runs(path, index, start_ms, end_ms, damaged):
            samples = _resample(run, len(channels))
            # A resampler's graph is a reference cycle that holds megabytes.
            gc.collect(1)
            offset = round((at_ms - start_ms) * PER_MS)
            target = channels[:, max(0, offset) : max(0, offset + samples.shape[1])]
            target[:] = samples[:, max(0, -offset) :][:, : target.shape[1]]
        np.nan_to_num(channels, copy=False, posinf=0, neginf=0)
        rows += list(channels) if len(tracks) == 1 else [mix(channels)]
    rows = rows or [np.zeros((end_ms - start_ms) * PER_MS, np.float32)]
    damaged = [ms for ms in damaged if start_ms <= ms <= end_ms]
    # A bad packet or two is a stray tag, and too short to hide a word.
    return Sound(np.array(rows), damaged if len(damaged) > 2 else [])


def mix(channels: Samples) -> Samples:
    """All channels as one. A channel wired in opposite phase would cancel the first."""
    if len(channels) == 1:
        return channels[0]
    signs = np.where(np.einsum("ij,j->i", channels, channels[0]) < 0, -1, 1) / len(channels)
    return np.einsum("i,ij->j", signs.astype(np.float32), channels)


def _runs(
    path: Path, index: int, start_ms: int, end_ms: int, damaged: list[int]
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Unbroken stretches of one format, joined because resampling frame by frame is slow."""
    fifo, shape, began, cursor = av.AudioFifo(), None, 0.0, 0.0
    for at, until, packet in packets(path, index, start_ms - _LEAD_IN_MS, damaged):
        # Demuxers pass over damage without a word.
        if shape and at > cursor + _HOLE_MS:
            damaged += range(max(start_ms, round(cursor)), min(end_ms, round(at)), _JITTER_MS)
        if at >= end_ms:
            break
        if until < start_ms - _LEAD_IN_MS and packet.duration:
            continue
        try:
            frames: list[av.AudioFrame] = packet.decode()  # pyright: ignore[reportAssignmentType]
        except FFmpegError:
            damaged.append(round(at))
            continue
        for number, frame in enumerate(frames):
            now = (frame.sample_rate, frame.format.name, frame.layout.name)
            jumped = shape is None or (number == 0 and abs(at - cursor) > _JITTER_MS)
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
