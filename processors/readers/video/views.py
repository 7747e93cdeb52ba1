"""The few frames of a span that are worth a look. Keyframes come first, and guide the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import VideoReformatter

from ..audio.tracks import Timed, packets
from .packets import Listing, plan
from .thumbnails import Thumbnail, akin, thumbnail

# Where every frame is a keyframe, one in this time is enough.
_KEYFRAME_MS = 200
# A span is listed up to the keyframe after it, if one comes within this time.
_BEYOND_MS = 15_000


@dataclass(frozen=True)
class View:
    ms: int
    until: int
    """When the next frame takes its place."""
    frame: av.VideoFrame
    small: Thumbnail
    still: bool
    early: bool
    """As in `packets.Plan`."""


def views(
    path: Path, index: int, start: int, end: int, also: list[int], damaged: list[int]
) -> Iterator[View]:
    """Views from the keyframe before `start` until `end`. Times that fail go into `damaged`."""
    scaler = VideoReformatter()
    if not (listing := _list(path, index, start, end, scaler, damaged)):
        return
    wanted, times = plan(listing, also), listing.times
    shown = np.append(np.sort(times), np.iinfo(np.int64).max)
    until = shown[np.searchsorted(shown, times, "right")]
    # Some of what is decoded is not shown, such as frames that an edit list trims.
    within = (until > max(start, 0)) & (times <= end)
    last = np.flatnonzero(within).max(initial=-1)
    search = None
    for number, timed in zip(range(last + 1), packets(path, index, start, damaged), strict=False):
        if listing.keys[number]:
            search = number if number in wanted.searches else None
        if search is None and not wanted.needed[number]:
            continue
        decoder = _decoder(timed)
        # Some decoders read this only as they open, and would then skip frames that are watched.
        skips = decoder.is_open and not wanted.watched[number]
        decoder.skip_frame = "NONREF" if skips else "DEFAULT"
        ends = number == last or (search is None and not wanted.needed[number + 1])
        timed.packet.pts = number
        try:
            frames = _decode(decoder, timed, ends)
        except FFmpegError:
            damaged.append(max(0, int(times[number])))
            continue
        for frame in frames:
            at = frame.pts
            if at is None or not within[at]:
                continue
            small = thumbnail(frame, scaler)
            flags = bool(wanted.still[at]), bool(wanted.early[at])
            yield View(max(0, int(times[at])), int(until[at]), frame, small, *flags)
            goal = wanted.searches[search] if search is not None and at > search else None
            if goal is not None and akin(small, goal):
                # The cut is found. One more packet brings out the frames still in the decoder.
                search, wanted.needed[number + 1 : number + 2] = None, True


def _list(
    path: Path, index: int, start: int, end: int, scaler: VideoReformatter, damaged: list[int]
) -> Listing | None:
    rows: list[tuple[int, int, bool]] = []
    keyframes: dict[int, Thumbnail] = {}
    pixels, latest = 0, -np.inf
    for number, timed in enumerate(packets(path, index, start)):
        is_key = timed.packet.is_keyframe or number == 0
        rows.append((round(timed.start), timed.packet.size, is_key))
        if is_key and timed.start >= latest + _KEYFRAME_MS:
            latest = timed.start
            try:
                for frame in _decode(_decoder(timed), timed, True):
                    keyframes[number], pixels = thumbnail(frame, scaler), frame.width * frame.height
            except FFmpegError:
                damaged += [max(0, round(timed.start))] * timed.packet.is_keyframe
        # Frames are stored out of order, so one late packet does not prove that the span is over.
        if timed.start > end and (is_key or min(rows[-16:])[0] > end + _BEYOND_MS):
            break
    if not rows:
        return None
    times, sizes, keys = (np.array(column) for column in zip(*rows, strict=True))
    return Listing(times, sizes, keys, pixels, keyframes)


def _decoder(timed: Timed) -> VideoCodecContext:
    decoder: VideoCodecContext = timed.packet.stream.codec_context
    if not decoder.is_open:
        # Pieces already fill the cores.
        decoder.thread_count = 1
    return decoder


def _decode(decoder: VideoCodecContext, timed: Timed, ends: bool) -> list[av.VideoFrame]:
    """Before packets are passed over, the decoder gives up the frames that it holds back."""
    frames = decoder.decode(timed.packet)
    if ends:
        try:
            frames += decoder.decode(None)
        finally:
            decoder.flush_buffers()
    return frames
