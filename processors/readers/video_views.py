"""The few frames of a span that are worth a look, decoded, each with a thumbnail."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from .audio_tracks import Timed, packets
from .video_packets import plan

_LONGEST_SIDE = 1920
# A frame can be stored this many places after one that is shown later.
_REORDERED = 16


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
    listed: list[tuple[int, int, bool]] = []
    pixels = 0
    for ms, _, packet in _packets(path, index, start, end):
        listed.append((round(ms), packet.size, packet.is_keyframe))
        pixels = pixels or packet.stream.width * packet.stream.height
    if not listed:
        return
    times, sizes, keys = (np.array(column) for column in zip(*listed, strict=True))
    keys[0] |= not keys.any()
    wanted = plan(times, sizes, keys, pixels, also)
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


def _packets(path: Path, index: int, start: int, end: int) -> Iterator[Timed]:
    beyond = 0
    for timed in packets(path, index, start):
        yield timed
        beyond = beyond + 1 if timed.start > end else 0
        if beyond > _REORDERED or (beyond and timed.packet.is_keyframe):
            return


def _decode(
    coded: Iterator[Timed],
    needed: NDArray[np.bool_],
    watched: NDArray[np.bool_],
    damaged: list[int],
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames in the order shown, each with the number of its packet."""
    for number, (ms, _, packet) in zip(range(len(needed)), coded, strict=False):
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
            damaged.append(max(0, round(ms)))
            decoder.flush_buffers()
        yield from ((frame.pts, frame) for frame in frames if frame.pts is not None)
