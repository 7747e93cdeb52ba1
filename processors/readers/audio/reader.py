"""Recordings. The first call only looks at the tracks; speech is left to slow pieces."""

from av.container import InputContainer

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Gap, seconds
from ..contract import Job, Piece, Reading
from ..supplied import covers_speech
from . import avi
from .tracks import decodable, is_joined, last_ms, open_media, speech_tracks, stated_ms

NO_AUDIO = "The file has no audio track, so there is no speech to transcribe."
JOINED = (
    "The recording's clock jumps, as in files joined end to end. "
    "Each part is timed from where the one before it ends."
)

# Shorter recordings are one chunk, and need no plan.
_SHORT_MS = 40_000
# These state their length. For the rest, FFmpeg guesses it from the bit rate.
_EXACT = {"mov", "matroska", "flac", "aiff"}


def read(job: Job, piece: Piece | None) -> Reading:
    if piece is None:
        with open_media(job.path) as media:
            return probe(job, media)
    from . import plan

    return plan.plan(job, piece) if piece.kind == "plan" else plan.transcribe(job, piece)


def arrange(blocks: list[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: block.start_ms or 0)


def probe(job: Job, media: InputContainer) -> Reading:
    """The file's length, what cannot be read in it, and the piece that starts on its speech."""
    limit = job.limits.max_duration_seconds
    length = last_ms(job.path, limit * 1000)
    if length > limit * 1000:
        raise CitestreamError(
            "limit_exceeded",
            f"The recording is longer than {limit} seconds. "
            "Split it, or raise CITESTREAM_MAX_DURATION_SECONDS.",
        )
    if not length:
        raise CitestreamError(
            "corrupt_source", "The recording holds no sound or picture. Export it again."
        )
    gaps = [
        Gap(location=f"track:{track.index + 1}", code="undecodable_audio")
        for track in media.streams.audio
        if not decodable(track)
    ]
    # Some files count their length from zero, not from their first packet.
    stated = stated_ms(media) - max(0, media.start_time or 0) // 1000
    if media.format.name.partition(",")[0] in _EXACT and stated > length + 2000:
        gaps.append(Gap(location=seconds(length, stated), code="truncated"))
    tracks = speech_tracks(media)
    notes = [] if media.streams.audio else [NO_AUDIO]
    notes += [JOINED] if is_joined(media) else []
    gaps += avi.damage(job.path, media)
    dubs = (track for track in media.streams.audio if decodable(track) and track not in tracks)
    gaps += [Gap(location=f"track:{track.index + 1}", code="track_not_read") for track in dubs]
    first = Piece(kind="speech" if length <= _SHORT_MS else "plan", end=length, slow=True)
    more = [first] if tracks and not covers_speech(job) else []
    return Reading(duration_ms=length, gaps=gaps, notes=notes, more=more)
