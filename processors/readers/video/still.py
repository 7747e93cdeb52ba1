"""Single frames, as a player shows them."""

from collections.abc import Iterator
from pathlib import Path

from av import VideoFrame, VideoStream
from av.container import InputContainer
from av.error import FFmpegError
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image

from ....schemas.errors import CitestreamError
from ..audio.tracks import decodable, open_media, packets

_COVER = Disposition.attached_pic | Disposition.timed_thumbnails


def picture_tracks(media: InputContainer) -> list[VideoStream]:
    """The main one first. Cover art is none."""
    tracks = [track for track in media.streams.video if not track.disposition & _COVER]
    return sorted(tracks, key=lambda t: (not decodable(t), not t.disposition & Disposition.default))


def still(path: Path, ms: int) -> Image.Image:
    """The frame that is on screen at a time."""
    with open_media(path) as media:
        tracks = [(t.index, pixel_aspect(t)) for t in picture_tracks(media) if decodable(t)]
    try:
        frame = _frame_at(path, tracks[0][0], ms) if tracks else None
    except FFmpegError:
        frame = None
    if frame is None:
        raise CitestreamError("corrupt_source", "The video has no frame that can be decoded there.")
    return upright(frame, tracks[0][1], VideoReformatter())


def pixel_aspect(track: VideoStream) -> float:
    return float(track.sample_aspect_ratio or 1)


def upright(frame: VideoFrame, aspect: float, scaler: VideoReformatter) -> Image.Image:
    width = max(1, round(frame.width * aspect))
    plane = scaler.reformat(frame, width, format="rgb24", threads=1).planes[0]
    image = Image.frombytes(
        "RGB", (width, frame.height), bytes(plane), "raw", "RGB", plane.line_size
    )
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image


def _frame_at(path: Path, index: int, ms: int) -> VideoFrame | None:
    shown = None
    for frame in _frames(path, index, ms):
        if shown and (frame.pts or 0) > ms:
            break
        shown = frame
    return shown


def _frames(path: Path, index: int, ms: int) -> Iterator[VideoFrame]:
    """From the keyframe before a time, each with its own time as `pts`."""
    decoder = None
    for timed in packets(path, index, ms):
        decoder = timed.packet.stream.codec_context
        timed.packet.pts = round(timed.start)
        yield from decoder.decode(timed.packet)
    yield from decoder.decode(None) if decoder else []
