"""Video: speech, embedded subtitles, frames and the text in them, on one timeline."""

from math import ceil

from av.container import InputContainer
from av.error import FFmpegError
from av.stream import Disposition, Stream
from av.subtitles.subtitle import AssSubtitle

from ....schemas.evidence import Block, Gap, seconds
from .. import formats
from ..audio import reader as audio
from ..audio.tracks import decodable, open_media, packets, speech_tracks
from ..contract import Job, Piece, Reading
from .slides import follow
from .still import picture_tracks

NO_VIDEO = "The file has no picture, only sound."

_SPAN_MS = 600_000
_UNNAMED = {None, "und"}


def read(job: Job, piece: Piece | None) -> Reading:
    if piece is None:
        return _probe(job)
    if piece.kind == "subtitles":
        return _subtitles(job, piece.track)
    if piece.kind == "frames":
        from .frames import frames

        return frames(job, piece)
    return audio.read(job, piece)


def arrange(blocks: list[Block]) -> list[Block]:
    """A cue that two tracks share is given once."""
    cues = {(block.location, block.text): block for block in blocks if block.kind == "subtitle"}
    once = [b for b in blocks if b.kind != "subtitle" or cues[b.location, b.text] is b]
    return follow(audio.arrange(once))


def _probe(job: Job) -> Reading:
    with open_media(job.path) as media:
        heard = audio.probe(job, media)
        length = heard.duration_ms or 0
        parts = [heard, _find_subtitles(media, length)]
        if job.frames:
            parts.append(_find_frames(media, length))
    return Reading(
        duration_ms=length,
        gaps=[gap for part in parts for gap in part.gaps],
        notes=[note for part in parts for note in part.notes],
        more=[piece for part in parts for piece in part.more],
    )


def _find_frames(media: InputContainer, length: int) -> Reading:
    if not (tracks := picture_tracks(media)):
        return Reading(notes=[NO_VIDEO])
    main, others = tracks[0], [_gap(track, "track_not_read") for track in tracks[1:]]
    if not decodable(main):
        return Reading(gaps=[_gap(main, "undecodable_video"), *others])
    count = max(ceil(length / _SPAN_MS), 2 if length > 20_000 else 1)
    cuts = [length * number // count for number in range(count + 1)]
    return Reading(
        gaps=others,
        more=[
            Piece(kind="frames", track=main.index, start=cuts[n], end=cuts[n + 1], slow=True)
            for n in range(count)
        ],
    )


def _find_subtitles(media: InputContainer, length: int) -> Reading:
    """Every track but the translations, which name another language than the main one does."""
    if not (tracks := media.streams.subtitles):
        return Reading()
    texts = [track for track in tracks if decodable(track) and track.codec.text_sub]
    spoken = {track.language for track in speech_tracks(media)}
    main = max(
        tracks,
        key=lambda track: (
            track in texts,
            not track.disposition & Disposition.forced,
            track.language in spoken,
            track.disposition & Disposition.default,
        ),
    )
    own = [
        track
        for track in tracks
        if track.language in (main.language, *spoken) or {track.language, main.language} & _UNNAMED
    ]
    return Reading(
        gaps=[
            _gap(track, "undecodable_subtitles" if track in own else "track_not_read")
            for track in tracks
            if track not in own or track not in texts
        ],
        more=[
            Piece(kind="subtitles", track=track.index, slow=length > _SPAN_MS)
            for track in own
            if track in texts
        ],
    )


def _gap(track: Stream, code: str) -> Gap:
    return Gap(location=f"track:{track.index + 1}", code=code)


def _subtitles(job: Job, index: int) -> Reading:
    blocks: list[Block] = []
    gaps: list[Gap] = []
    for timed in packets(job.path, index):
        start, end, packet = max(0, round(timed.start)), max(0, round(timed.end)), timed.packet
        try:
            lines = [cue.dialogue for cue in packet.decode() if isinstance(cue, AssSubtitle)]
        except FFmpegError:
            gaps.append(Gap(location=seconds(start, end), code="undecodable_subtitles"))
            continue
        blocks.append(
            Block(
                location=seconds(start, end),
                text=" ".join(b" ".join(lines).decode(errors="replace").split()),
                kind="subtitle",
                producer=formats.VIDEO.decoder,
                start_ms=start,
                end_ms=end,
            )
        )
    return Reading(blocks=blocks, gaps=gaps)
