"""Speech as evidence: a plan of chunks, and a block for each sentence in a chunk."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from math import ceil
from statistics import fmean

from faster_whisper.tokenizer import _LANGUAGE_CODES  # pyright: ignore[reportPrivateUsage]

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Gap, Word, seconds
from ...inference import speaker_files, voiceprints
from ...language.sentences import split
from ..contract import Job, Piece, Reading
from .samples import mix, sound
from .speakers import finding
from .speakers.talkers import TALKERS, Talker
from .speech import faint
from .speech.engines import speech_engine
from .speech.regions import pause, voices
from .speech.voice import Spoken
from .speech.windows import BREAK_MS
from .tracks import gaps

NOT_TOLD_APART = (
    "Voices within a channel were not told apart, because the speaker model is turned off or "
    "could not be downloaded. See CITESTREAM_SPEAKER_MODEL."
)

LONGEST_CHUNK_MS = 300_000
# How far a cut may move to find a pause.
_REACH_MS = 8_000
# Whisper knows these languages by another code than their usual one.
_LANGUAGE_ALIASES = {"nb": "no", "jv": "jw", "fil": "tl", "iw": "he", "cmn": "zh"}


def plan(job: Job, whole: Piece) -> Reading:
    """Cuts are found once, here, so that neighbouring chunks cannot disagree about them."""
    _language(job)
    cores = os.cpu_count() or 2
    fewest = ceil(whole.end / (LONGEST_CHUNK_MS - 2 * _REACH_MS))
    # Enough to keep every core busy, while each still has a batch worth decoding.
    count = max(fewest, 2, min(ceil(fewest / cores) * cores, whole.end // 60_000))
    cuts = [0]
    for number in range(1, count):
        start = whole.end * number // count - _REACH_MS
        cuts.append(start + pause(mix(sound(job.path, start, start + 2 * _REACH_MS).channels)))
    spans = pairwise([*cuts, whole.end])
    return Reading(more=[Piece(kind="speech", start=a, end=b, slow=True) for a, b in spans])


def transcribe(job: Job, piece: Piece) -> Reading:
    language, engine = _language(job), speech_engine(job.speech.engine)
    decoded = sound(job.path, piece.start, piece.end)
    unread = gaps(decoded.damaged, "undecodable_audio", 2_000)
    blocks: list[Block] = []
    notes: set[str] = set()
    untold: set[str] = set()
    spoken: Counter[str | None] = Counter()
    talkers: list[Talker] = []
    for found in voices(decoded.channels):
        voice, heard = faint.hear(engine, job.speech, found, language)
        notes |= {each.note for each in heard if each.note}
        for each in heard:
            if each.parts is None:
                location = seconds(piece.start + each.span[0], piece.start + each.span[1])
                unread.append(Gap(location=location, code="unintelligible_speech"))
            elif each.parts:
                spoken[each.language] += sum(part.end - part.start for part in each.parts)
        parts = [part for each in heard for part in each.parts or [] if part.text.strip()]
        parts.sort(key=lambda part: part.start)
        groups = _sentences(parts) if engine.times_words else ([part] for part in parts)
        blocks += [_block(job, group, piece.start, voice.speaker) for group in groups]
        if parts and (files := speaker_files.files(job.speech)):
            talkers += finding.talkers(voiceprints.load(files), voice, parts, piece.start)
        elif parts:
            untold = {NOT_TOLD_APART}
    main = spoken.most_common(1)[0][0] if spoken else None
    return Reading(
        blocks=blocks,
        gaps=unread,
        notes=sorted(notes | untold),
        language=main,
        extra=TALKERS.dump_json(talkers).decode() if talkers else None,
        # An engine's note says that it made do with less.
        is_provisional=bool(notes),
    )


def _language(job: Job) -> str | None:
    """Whisper's code for a tag such as `de`, `EN`, `en-US` or `pt_BR`."""
    tag = (job.language or "").strip().lower().replace("_", "-").partition("-")[0]
    if tag in ("", "auto"):
        return None
    code = _LANGUAGE_ALIASES.get(tag, tag)
    if code not in _LANGUAGE_CODES:
        raise CitestreamError(
            "unknown_language",
            f"{job.language!r} is not a language that speech recognition knows. Give a code such "
            "as `en`, `de` or `pt-BR`, or leave `language` out to have it detected.",
        )
    return code


def _sentences(words: list[Spoken]) -> Iterator[list[Spoken]]:
    starts = [start for start, _ in split("".join(word.text for word in words), "speech")]
    ends = accumulate(len(word.text) for word in words)
    breaks = accumulate((b.start - a.end > BREAK_MS for a, b in pairwise(words)), initial=0)
    keys = zip((bisect_right(starts, end - 1) for end in ends), breaks, strict=False)
    for _, group in groupby(zip(keys, words, strict=True), lambda pair: pair[0]):
        yield [word for _, word in group]


def _block(job: Job, parts: list[Spoken], offset: int, speaker: str | None) -> Block:
    text = ""
    words: list[Word] = []
    for part in parts:
        text = (text + part.text).strip()
        first = len(text) - len(part.text.strip())
        words.append((first, len(text), offset + part.start, offset + part.end))
    start, end = words[0][2], words[-1][3]
    engine = speech_engine(job.speech.engine)
    return Block(
        location=seconds(start, end),
        text=text,
        kind="speech",
        producer=(engine.producer or engine.identity)(job.speech),
        confidence=round(fmean(part.confidence for part in parts), 3),
        start_ms=start,
        end_ms=end,
        speaker=speaker,
        words=words if engine.times_words else None,
    )
