"""Plain text: a block for each paragraph, clause or turn, located by its first line."""

import re
from collections import Counter
from collections.abc import Iterator

from ...schemas.evidence import Block, BlockKind
from .charsets import file_text
from .contract import Job, Piece, Reading
from .formats import TEXT

_CLOCK = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[AP]M)?[\])]?"
_TURN = re.compile(rf"\s*(?:{_CLOCK}\s+)?([^\W\d_][^:：]{{0,59}}?)\s*(?:{_CLOCK})?(?::\s|:$|：)")
_ITEM = re.compile(
    r"[-*•–▪◦]\s|\(?(?:\d{1,3}|[A-Za-z]|[ivxIVX]{2,4})[.)]\s|\d+(?:\.\d+)+\.?\s+[^a-z]"
)
_FIELD = re.compile(r"[A-Z][\w.'’-]*(?: [\w.'’-]+){0,3}:\s")
_COLUMNS = re.compile(r"\S\t|[^\s.!?] {3,}\S|\|")
_RULE = re.compile(r"[-=_*~#\s]{3,}")
_SENTENCE_END = re.compile(r"[.!?:;。！？][\"”’')\]]*$")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")

#: Margins, in characters, at which people and programs wrap lines.
_MARGINS = range(30, 133)


def read(job: Job, piece: Piece | None) -> Reading:
    return Reading(blocks=blocks(file_text(job)))


def blocks(text: str, producer: str = "") -> list[Block]:
    producer = producer or TEXT.decoder
    lines = [line.rstrip() for line in text.split("\n")]
    speakers = speakers_of(lines)
    found: list[Block] = []
    for start, end in _spans(lines, speakers):
        kind: BlockKind = "list-item" if _ITEM.match(lines[start].lstrip()) else "paragraph"
        found.append(
            Block(
                location=f"line:{start + 1}",
                text=unwrap(lines[start:end]),
                kind=kind,
                producer=producer,
                speaker=speakers.get(start),
            )
        )
    return found


def unwrap(lines: list[str]) -> str:
    """Join wrapped lines: with a space, except in scripts that have none."""
    joined: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if joined and not (_UNSPACED.match(joined[-1][-1]) and _UNSPACED.match(line)):
            joined.append(" ")
        joined.append(line)
    return "".join(joined)


def turn(line: str) -> tuple[str, str] | None:
    """The name and the words of a line such as `Ann Lee: Hello`."""
    match = _TURN.match(line)
    if not match:
        return None
    words = match[1].split()
    if len(words) > 6 or sum(word.islower() for word in words) > (len(words) + 1) // 2:
        return None
    return match[1], line[match.end() :].strip()


def speakers_of(lines: list[str]) -> dict[int, str]:
    """Who begins to speak on each line, if this is evidently a transcript; else nothing.

    A form's labels look like names too, but people in a conversation speak again.
    """
    names = {number: found[0] for number, line in enumerate(lines) if (found := turn(line))}
    beginnings = sum(1 for _ in _spans(lines, names)) if names else 0
    counts = Counter(names.values())
    returning = sum(count for count in counts.values() if count > 1)
    if len(counts) > 1 and len(names) * 2 >= beginnings and returning * 2 >= len(names):
        return names
    return {}


def _spans(lines: list[str], speakers: dict[int, str]) -> Iterator[tuple[int, int]]:
    """The lines of each block."""
    start = 0
    for end in range(len(lines) + 1):
        if end < len(lines) and lines[end] and not _RULE.fullmatch(lines[end]):
            continue
        if start < end:
            margin = _margin(lines[start:end])
            for number in range(start + 1, end):
                if number in speakers or not _continues(lines[number - 1], lines[number], margin):
                    yield start, number
                    start = number
            yield start, end
        start = end + 1


def _margin(lines: list[str]) -> int | None:
    """The width at which these lines were wrapped, or None if each is as long as it likes."""
    # A long address overruns any margin.
    width = max(
        (len(line) for line in lines if " " in line.strip() or _UNSPACED.match(line)), default=0
    )
    unfinished = sum(not _SENTENCE_END.search(line) for line in lines[:-1])
    return width if width in _MARGINS and unfinished * 2 >= len(lines) - 1 else None


def _continues(line: str, following: str, margin: int | None) -> bool:
    following = following.lstrip()
    if _ITEM.match(following) or _FIELD.match(following) or _COLUMNS.search(line):
        return False
    if following[0].islower() and not _SENTENCE_END.search(line):
        return len(line) >= _MARGINS.start or line.endswith(",")
    if margin is None or line.isupper() != following.isupper():
        return False
    # A wrapped line ends because the next word would not have fitted.
    word = 1 if _UNSPACED.match(following) else len(following.split(None, 1)[0])
    return len(line) + 1 + word > margin * 0.9
