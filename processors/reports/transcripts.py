"""What was said, as plain text, SRT and WebVTT."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from pathlib import Path

from ...schemas.evidence import Block, Document
from ..analysis.mode import Mode
from ..paging import Selection, pages, spooled
from ..stored import Data, gathered, skim
from .formatting import clock, one_line, said

#: A cue is two such lines at most, wherever the words' times allow it to be split.
LINE_CHARACTERS = 42
CUE_MS = 7_000

#: SRT has no escapes. These are the characters after which players see a tag, an override, an
#: entity or a time line; an invisible word joiner behind them breaks the pattern.
_SRT_SYNTAX = re.compile(r"<(?=\s*/?\s*[A-Za-z]|>)|\{(?=\\|\w:)|\\(?=[Nnh])|&(?=#?\w+;)|--(?=>)")


@dataclass(frozen=True)
class Cue:
    start_ms: int
    end_ms: int
    text: str
    speaker: str


def spoken(mode: Mode, document: Document) -> Sequence[Block]:
    """The blocks that make a source's transcript in this mode, if it has one."""
    recorded = document.media_type.startswith(("audio/", "video/"))
    if not (mode.shows_transcript or (mode.sound_only and recorded)):
        return []
    # Subtitles beside speech would say everything twice.
    for kind in ("speech", "subtitle"):
        if places := [n for n, block in enumerate(skim(document.blocks)) if block.kind == kind]:
            return Selection(document.blocks, places)
    return [] if recorded else document.blocks


def transcripts(said_in: Mapping[str, Sequence[Block]], spills: Path | None) -> dict[str, Data]:
    """Files by name, from what each source has `spoken`. The long ones are written in `spills`."""
    files: dict[str, Data] = {}
    for number, (source, blocks) in enumerate(said_in.items(), 1):
        # The number keeps ids apart on file systems that ignore case.
        stem = "transcript" if len(said_in) == 1 else f"transcript-{number}-{source}"
        for ending, texts in _forms(blocks):
            slices = ("".join(page).encode() for page in pages(texts, len))
            files[f"{stem}.{ending}"] = gathered(slices, spills and spills / f"{number}.{ending}")
    return files


def _forms(blocks: Sequence[Block]) -> Iterator[tuple[str, Iterable[str]]]:
    """Silence has no transcript, and words without times have no subtitles."""
    if blocks:
        yield "txt", map(_line, blocks)
    if blocks and all(block.start_ms is not None for block in blocks):
        cues = _in_order(blocks)
        yield "srt", map(_srt, count(1), cues)
        yield "vtt", chain(["WEBVTT\n\n"], map(_vtt, cues))


def _in_order(blocks: Iterable[Block]) -> Sequence[Cue]:
    """By their start, since a cue of one speaker may begin within another's block."""
    cues = spooled((cue for block in blocks for cue in _cues(block)), _weight)
    starts = [cue.start_ms for cue in cues]
    return Selection(cues, sorted(range(len(cues)), key=starts.__getitem__))


def _weight(cue: Cue) -> int:
    return 100 + len(cue.text)


def _line(block: Block) -> str:
    time = "" if block.start_ms is None else f"[{clock(block.start_ms)}] "
    return one_line(time + said(block)) + "\n"


def _cues(block: Block) -> Iterator[Cue]:
    def cue(text: str, start_ms: int, end_ms: int) -> Cue:
        # Players drop a cue that has no duration.
        return Cue(start_ms, max(end_ms, start_ms + 1), one_line(text), speaker)

    speaker, words = one_line(block.speaker or ""), block.words or []
    offset, start_ms = 0, block.start_ms or 0
    for (*_, said_until), (first, last, said_from, end_ms) in pairwise(words):
        text = block.text[offset:first]
        full = last - offset > 2 * LINE_CHARACTERS - 8 or end_ms - start_ms > CUE_MS
        ended = len(text) > LINE_CHARACTERS / 2 and text.rstrip().endswith(tuple(".!?。！？"))
        if (full or ended) and text.strip():
            yield cue(text, start_ms, said_until)
            offset, start_ms = first, said_from
    yield cue(block.text[offset:], start_ms, block.end_ms or start_ms + CUE_MS)


def _srt(number: int, cue: Cue) -> str:
    text = f"{cue.speaker}: {cue.text}" if cue.speaker else cue.text
    text = _SRT_SYNTAX.sub("\\g<0>\u2060", _wrapped(text))
    return f"{number}\n{_times(cue, ',')}\n{text}\n\n"


def _vtt(cue: Cue) -> str:
    voice = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
    if cue.speaker.endswith("--"):
        voice = voice[:-1] + " >"  # "-->" would begin another cue.
    return f"{_times(cue, '.')}\n{voice}{html.escape(_wrapped(cue.text), quote=False)}\n\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, LINE_CHARACTERS, break_long_words=False, break_on_hyphens=False)


def _times(cue: Cue, point: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}"
        for ms in (cue.start_ms, cue.end_ms)
    )
