"""The few frames of a span that are worth a look, decoded, each with a thumbnail."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from .audio_tracks import clock, only, open_media, packets, seek
from .video_packets import plan

_LONGEST_SIDE = 1920


@dataclass(frozen=True)
class View:
    ms: int
    until: int
    """When the next frame takes its place."""
    frame: av.VideoFrame
    thumbnail: NDArray[np.int16]
    """Y, U and V planes of 160 by 96."""
    still: bool
    early: bool
    """As in `video_packets.Plan`."""


def views(
    path: Path, index: int, start: int, end: int, also: list[int], damaged: list[int]
) -> Iterator[View]:
    """Views from the keyframe before `start` until `end`. Times that fail go into `damaged`."""
    listed = [(ms, p.size, p.is_keyframe) for ms, p in _packets(path, index, start, end)]
    if not listed:
        return
    times, sizes, keys = (np.array(column) for column in zip(*listed, strict=True))
    keys[0] |= not keys.any()
    wanted = plan(times, sizes, keys, also)
    shown = np.append(np.sort(times), np.iinfo(np.int64).max)
    until = shown[np.searchsorted(shown, times, "right")]
    scaler = VideoReformatter()
    coded = _packets(path, index, start, end)
    for number, frame in _decode(coded, wanted.needed, wanted.watched, damaged):
        # What a file's edit list trims from its start is never shown.
        if wanted.watched[number] and until[number] > 0:
            small = scaler.reformat(frame, 160, 96, "yuv444p", interpolation="AREA", threads=1)
            yield View(
                ms=max(0, int(times[number])),
                until=int(until[number]),
                frame=frame,
                thumbnail=small.to_ndarray().astype(np.int16),
                still=bool(wanted.still[number]),
                early=bool(wanted.early[number]),
            )


def shrunk(frame: av.VideoFrame) -> av.VideoFrame:
    """No larger than OCR and vision models can use."""
    scale = min(1, _LONGEST_SIDE / max(frame.width, frame.height))
    return frame.reformat(round(frame.width * scale), round(frame.height * scale), threads=1)


def upright(frame: av.VideoFrame, pixel_aspect: float) -> Image.Image:
    """The frame as a player shows it."""
    width = max(1, round(frame.width * pixel_aspect))
    image: Image.Image = frame.to_image(width=width, interpolation="BICUBIC", threads=1)
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image


def _packets(
    path: Path, index: int, start: int, end: int
) -> Iterator[tuple[int, "av.Packet[Any]"]]:
    with open_media(path) as media:
        track = only(media, index)
        if start > 0:
            seek(media, track, start)
        ms = 0
        for packet in packets(media, track):
            ticks = packet.dts if packet.pts is None else packet.pts
            ms = ms if ticks is None else clock(media, track, ticks)
            if ms > end:
                return
            yield ms, packet


def _decode(
    coded: Iterator[tuple[int, "av.Packet[Any]"]],
    needed: NDArray[np.bool_],
    watched: NDArray[np.bool_],
    damaged: list[int],
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames in the order shown, each with the number of its packet."""
    for number, (ms, packet) in zip(range(len(needed)), coded, strict=False):
        if not needed[number]:
            continue
        decoder = packet.stream.codec_context
        if not decoder.is_open:
            decoder.thread_count = 1
        # Some decoders read this only as they open, and would then skip frames that are watched.
        skips = decoder.is_open and not watched[number]
        decoder.skip_frame = "NONREF" if skips else "DEFAULT"
        packet.pts = number
        frames: list[av.VideoFrame] = []
        try:
            frames += decoder.decode(packet)
            if number + 1 == len(needed) or not needed[number + 1]:
                frames += decoder.decode(None)
                decoder.flush_buffers()
        except av.FFmpegError:
            damaged.append(ms)
            decoder.flush_buffers()
        yield from ((frame.pts, frame) for frame in frames if frame.pts is not None)
