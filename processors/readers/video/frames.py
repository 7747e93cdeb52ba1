"""A span of video as pictures, within its share of the cap, and as the text that it shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from av import VideoFrame, VideoStream
from av.video.reformatter import VideoReformatter
from PIL import Image

from ....schemas.evidence import Block, seconds
from ..audio.tracks import gaps, last_ms, open_media
from ..common.pictures import rendition
from ..contract import Job, Piece, Reading
from ..supplied import covers_frames
from .scenes import Pick, picks
from .slides import cleared
from .still import pixel_aspect, upright
from .text import Screen
from .views import View, views

# Percentages of the length, in the order that they are kept under a tiny cap.
_FLOOR = (50, 10, 90)
_EVEN_MS = 30_000
# A span is entered early and left late, so that a cut on its edge is seen from both sides.
_CONTEXT_MS = 1_000
_LONGEST_SIDE = 1920


@dataclass
class Shot:
    pick: Pick
    until: int
    """When the next change comes."""


def frames(job: Job, piece: Piece) -> Reading:
    cap, length = job.limits.max_frames, last_ms(job.path, job.limits.max_duration_seconds * 1000)
    floor = [length * percent // 100 for percent in _FLOOR[:cap]]
    spare = cap - len(floor)
    floor = [ms for ms in floor if piece.start <= ms < piece.end]
    share = len(floor) + spare * piece.end // length - spare * piece.start // length
    damaged: list[int] = []
    seen = views(
        job.path, piece.track, piece.start - _CONTEXT_MS, piece.end + _CONTEXT_MS, floor, damaged
    )
    found = picks(seen, floor, max(_EVEN_MS, 2 * length // cap))
    reads_text = not covers_frames(job)
    own = (
        p for p in found if piece.start <= p.ms < piece.end and (reads_text or p.reason != "glance")
    )
    screen = Screen(job.ocr_engine, piece.start) if reads_text else None
    draw = _drawing(job, piece)
    blocks: list[Block] = []
    shots: list[Shot] = []
    is_whole = True
    for pick, after in pairwise(chain(own, [None])):
        assert pick is not None
        view = replace(pick.view, frame=_shrunk(pick.view.frame))
        lines = screen.read(view, draw, after.ms if after else piece.end) if screen else []
        blocks += lines
        if pick.reason != "glance" or any(line.text for line in lines):
            is_whole &= _keep(shots, Shot(replace(pick, view=view), piece.end), share)
    if floor and not shots:
        damaged += [*range(piece.start, piece.end, _CONTEXT_MS)]
    blocks += [cleared(length)] if reads_text and piece.end >= length else []
    kept = sorted(shots, key=_worth, reverse=True)[:share]
    chosen = sorted((shot.pick.view for shot in kept), key=lambda view: view.ms)
    pictures = [rendition(draw(view), seconds(view.ms), view.ms) for view in chosen]
    notes = [
        f"The video changes more often than the limit of {cap} frames allows, so its briefest "
        "shots have no picture. CITESTREAM_MAX_FRAMES raises the limit."
    ]
    return Reading(
        blocks=blocks,
        pictures=[picture for picture, _ in pictures],
        pixels={picture.sha256: data for picture, data in pictures},
        gaps=[
            *gaps(
                [ms for ms in damaged if piece.start <= ms < piece.end], "undecodable_video", 15_000
            ),
            *gaps(screen.illegible if screen else [], "text_illegible", 60_000),
            *gaps(screen.skipped if screen else [], "picture_not_read", 15_000),
        ],
        notes=[] if is_whole and len(kept) == len(shots) else notes,
    )


def _worth(shot: Shot) -> tuple[bool, bool, int]:
    return shot.pick.reason == "floor", shot.pick.reason == "change", shot.until - shot.pick.ms


def _keep(shots: list[Shot], new: Shot, room: int) -> bool:
    """Adds a shot, whose length is not yet known. False if the briefest other had to go for it."""
    if new.pick.reason == "change":
        for shot in shots:
            shot.until = min(shot.until, new.pick.ms)
    shots[:] = [*(shot for shot in shots if shot.pick.view.ms != new.pick.view.ms), new]
    if len(shots) <= room + 1:
        return True
    at = min(range(len(shots) - 1), key=lambda index: _worth(shots[index]))
    dropped = shots.pop(at)
    # Passing its time on spreads the shots that remain.
    if at:
        shots[at - 1].until = dropped.until
    return False


def _drawing(job: Job, piece: Piece) -> Callable[[View], Image.Image]:
    with open_media(job.path) as media:
        track = media.streams[piece.track]
        assert isinstance(track, VideoStream)
        aspect = pixel_aspect(track)
    scaler = VideoReformatter()
    return lambda view: upright(view.frame, aspect, scaler)


def _shrunk(frame: VideoFrame) -> VideoFrame:
    """No larger than OCR and vision models can use: many frames are held at once."""
    scale = min(1, _LONGEST_SIDE / max(frame.width, frame.height))
    size = round(frame.width * scale), round(frame.height * scale)
    is_deep = any(component.bits > 8 for component in frame.format.components)
    return frame.reformat(*size, "yuv420p" if is_deep else None, threads=1)
