"""SRT and WebVTT: a block for each cue, with its times and, where it is named, its speaker."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Gap, seconds
from ...paging import spooled
from ...stored import weight
from ..common.encoding import tidy
from ..common.stretches import after_last_line, text_stretches, with_margins
from ..common.turns import turn
from ..contract import Job, Piece, Reading
from ..formats import SUBTITLES
from .plain import unwrap

_TIME = r"(?:(\d+):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3})\d*)?"
_TIMING = re.compile(rf"\s*{_TIME}\s*--?>\s*{_TIME}")
#: A line that is meant to give times, whether or not they can be read.
_ARROW = re.compile(r"\s*-?\d+:[^\s>]*\s*->|\s*-?\d+:.*-->")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_MARKUP = re.compile(
    r"</?(?:[biuvc]|font|lang|ruby|rt|span|br)(?:[.\s/][^<>]*)?>|<[\d:.]{5,}>|\{\\[^{}]*\}", re.I
)
#: Google Meet puts the speaker on a line of their own: `(Ann Lee)`.
_NAME_LINE = re.compile(r"\(([^\W\d_][^()]{0,59})\)")
_PAUSE_MS = 1_000
_GROWTH = 32
_MOST_ROLLING_LINES = 4
_NOT_A_CUE = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION)\b")


class _Cue(NamedTuple):
    line: int
    start: int
    end: int
    payload: str


def read(job: Job, piece: Piece | None) -> Reading:
    unread: list[Gap] = []
    opening = ""

    def stretchwise() -> Iterator[Block]:
        nonlocal opening
        stretches = text_stretches(job, unread, after_last_line, _GROWTH)
        passed = 0
        for before, own, after in with_margins(
            text.removesuffix("\n").split("\n") for _, text in stretches
        ):
            opening = opening or next(filter(str.strip, own), "")
            unread.extend(
                Gap(location=f"line:{number}", code="cue_not_read")
                for number, line in enumerate(own, passed + 1)
                if _ARROW.match(line) and not _TIMING.match(line)
            )
            for line, block in _blocks(before + own + after, is_start=not before):
                yield from [block] * (0 <= line - len(before) < len(own))
            passed += len(own)

    blocks = spooled(stretchwise(), weight)
    if not blocks and opening and not _NOT_A_CUE.match(opening):
        raise CitestreamError(
            "corrupt_source",
            "The subtitle file has no cue, such as `00:00:01,000 --> 00:00:02,000`. "
            "Export it again, or send it as plain text.",
        )
    duration = max((block.end_ms or 0 for block in blocks), default=None)
    reading = Reading(gaps=unread, duration_ms=duration)
    return reading.model_copy(update={"blocks": blocks})


def cues(text: str) -> list[Block]:
    """The cues of SRT or WebVTT text, in file order."""
    return [block for _, block in _blocks(tidy(text).split("\n"), is_start=True)]


def _blocks(lines: list[str], is_start: bool) -> Iterator[tuple[int, Block]]:
    """Each after the place of its cue's times among the lines."""
    found = [
        (cue, speaker, said)
        for cue in _unrolled(list(_timed(lines)))
        for speaker, said in _voices(cue.payload)
    ]
    # Zoom writes `Ann Lee: words` on every cue. On a few cues only, it is just a colon.
    labels = [None if speaker else _labelled(said) for _, speaker, said in found]
    is_labelled = sum(map(bool, labels)) * 2 > len(labels)
    # Otter writes it only where the speaker changes. Films do so in capitals, and now and then.
    names = {label[0] for label in labels if label}
    carries = not is_labelled and len(names) > 1 and not any(map(str.isupper, names))
    carries = carries and bool(labels[0] or not is_start)
    previous = None
    for (cue, speaker, said), label in zip(found, labels, strict=True):
        speaker = speaker or (previous if carries else None)
        speaker, words = label if label and (is_labelled or carries) else (speaker, unwrap(said))
        if words:
            previous = speaker
            block = Block(
                location=seconds(cue.start, cue.end),
                text=words,
                kind="subtitle",
                producer=SUBTITLES.decoder,
                start_ms=cue.start,
                end_ms=cue.end,
                speaker=speaker,
            )
            yield cue.line, block


def _timed(lines: list[str]) -> Iterator[_Cue]:
    """Cues run from arrow to arrow: blank lines are unreliable."""
    arrows = [number for number, line in enumerate(lines) if _ARROW.match(line)]
    for arrow, following in zip(arrows, [*arrows[1:], None], strict=False):
        if not (timing := _TIMING.match(lines[arrow])):
            continue
        payload = [line.strip() for line in lines[arrow + 1 : following]]
        # The line before the next arrow is that cue's number or name.
        if following and payload and (payload[-1].isdigit() or payload[-2:-1] == [""]):
            payload.pop()
        first, *rest = "\n".join(payload).split("\n\n")
        kept = [first, *(part for part in rest if not _NOT_A_CUE.match(part))]
        start, end = _milliseconds(timing.groups()[:4]), _milliseconds(timing.groups()[4:])
        yield _Cue(arrow, start, max(start, end), "\n".join(kept))


def _unrolled(timed: list[_Cue]) -> list[_Cue]:
    """Live captions roll: each cue begins with the end of the one before. Keep what is new."""
    shown = [[line for line in cue.payload.split("\n") if _plain(line)] for cue in timed]
    words = [[_plain(line) for line in lines] for lines in shown]
    repeated = [
        _overlap(words[n - 1], words[n])
        if n and timed[n].start - timed[n - 1].end < _PAUSE_MS
        else 0
        for n in range(len(timed))
    ]
    # People repeat themselves too, but not in most cues, and not to go on with a further line.
    rolled = sum(0 < count < len(lines) for count, lines in zip(repeated, words, strict=True))
    if not rolled or sum(map(bool, repeated)) * 2 < len(timed) - 1:
        return timed
    return [
        cue._replace(payload="\n".join(lines[count:]))
        for cue, lines, count in zip(timed, shown, repeated, strict=True)
    ]


def _overlap(before: list[str], after: list[str]) -> int:
    sizes = range(min(len(before), len(after), _MOST_ROLLING_LINES), 0, -1)
    return next((size for size in sizes if before[-size:] == after[:size]), 0)


def _plain(line: str) -> str:
    return " ".join(_MARKUP.sub("", line).split())


def _milliseconds(parts: tuple[str | None, ...]) -> int:
    hours, minutes, whole = (int(part or 0) for part in parts[:3])
    return ((hours * 60 + minutes) * 60 + whole) * 1000 + int((parts[3] or "").ljust(3, "0"))


def _voices(payload: str) -> Iterator[tuple[str | None, list[str]]]:
    """Teams marks each speaker's words with `<v Ann Lee>`; one cue can hold several."""
    parts = ["", *_VOICE.split(payload)]
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        if plain := html.unescape(_MARKUP.sub("", words.replace("<br>", "\n"))).strip():
            yield html.unescape(name).strip() or None, plain.split("\n")


def _labelled(lines: list[str]) -> tuple[str, str] | None:
    if len(lines) > 1 and (name := _NAME_LINE.fullmatch(lines[0])):
        return name[1], unwrap(lines[1:])
    return turn(unwrap(lines).removeprefix(">> "))
