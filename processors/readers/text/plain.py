"""Plain text: a block for each paragraph, clause or turn, located by its first line."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from ....schemas.evidence import Gap
from ...language.markers import MARKER, ends_clause
from ..common.items import Passage, collect
from ..common.stretches import after_last_line, text_stretches, with_margins
from ..common.titles import titled
from ..common.turns import Voice, is_sign_off, is_unspoken, name_lines, speakers_of, turn
from ..contract import Job, Piece, Reading
from ..formats import TEXT

_FIELD = re.compile(r"[A-Z][\w.'’-]*(?: [\w.'’-]+){0,3}:\s")
_COLUMNS = re.compile(r"\S\t|[^\s.!?] {3,}\S|\|")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-=_*~#\s]{3,}")
#: No sentence or heading stops on one of these.
_OPEN_END = re.compile(r"(?:,| (?:an?|the|of|to|in|by|for|with|within|at|on|from|than))$")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")

#: Margins, in columns, at which people and programs wrap lines.
_MARGINS = range(30, 133)
_GROWTH = 32


def read(job: Job, piece: Piece | None) -> Reading:
    gaps: list[Gap] = []
    located = ((f"line:{line}", passage) for line, passage in _stretchwise(job, gaps))
    return collect(located, TEXT.decoder, gaps)


def _stretchwise(job: Job, gaps: list[Gap]) -> Iterator[tuple[int, Passage]]:
    stretches = text_stretches(job, gaps, _edge, _GROWTH)
    passed = 0
    for before, own, after in with_margins(
        text.removesuffix("\n").split("\n") for _, text in stretches
    ):
        # Blank lines keep a passage from running over into a margin.
        before, after = [*before, ""] if before else [], ["", *after] if after else []
        for line, passage in _passages(before + own + after):
            if 0 < line - len(before) <= len(own):
                yield passed + line - len(before), passage
        passed += len(own)


def _edge(text: str) -> int:
    """Between paragraphs, if its second half has any."""
    blank = text.rfind("\n\n", len(text) // 2)
    return blank + 2 if blank >= 0 else after_last_line(text)


def passages(text: str) -> Iterator[tuple[int, Passage]]:
    """Each passage, after the number of its first line."""
    return _passages(text.split("\n"))


def _passages(lines: list[str]) -> Iterator[tuple[int, Passage]]:
    lines = [line.rstrip() for line in lines]
    voices = name_lines(lines)
    found = list(_announced(lines, voices) if voices else _labelled(lines))
    # A title is in capitals, underlined, or numbered as a clause.
    stand_out = [
        passage.kind == "list-item"
        or passage.text.isupper()
        or any(map(_UNDERLINE.fullmatch, lines[start + 1 : start + 2]))
        for start, passage in found
    ]
    headed = titled([passage for _, passage in found], stand_out)
    return ((start + 1, passage) for (start, _), passage in zip(found, headed, strict=True))


def _labelled(lines: list[str]) -> Iterator[tuple[int, Passage]]:
    """A turn that begins `Name:` lasts until the next one or a blank line."""
    turns = {number: found for number, line in enumerate(lines) if (found := turn(line))}
    spans = list(_spans(lines, turns))
    if turns and not speakers_of(["\n".join(lines[start:end]) for start, end in spans]):
        turns, spans = {}, list(_spans(lines, ()))
    speaker, previous_end = None, 0
    for start, end in spans:
        if start in turns:
            speaker = turns[start][0]
        elif start > previous_end:
            speaker = None
        previous_end = end
        is_spoken = speaker and not is_unspoken(unwrap(lines[start:end]))
        yield start, _passage(lines[start:end], speaker if is_spoken else None)


def _announced(lines: list[str], voices: dict[int, Voice]) -> Iterator[tuple[int, Passage]]:
    """A turn under a line with a name and a time lasts until the next such line."""
    spoken = ["" if number in voices else line for number, line in enumerate(lines)]
    voice = Voice()
    for start, end in sorted([*_spans(spoken, ()), *((n, n + 1) for n in voices)]):
        if start in voices:
            voice = voices[start]
        else:
            voice = Voice() if is_sign_off(lines[start].strip()) else voice
            yield start, _passage(lines[start:end], voice.speaker)._replace(start_ms=voice.start_ms)


def _passage(lines: list[str], speaker: str | None) -> Passage:
    words = unwrap(lines)
    return Passage(words, "list-item" if _is_item(words) else "paragraph", speaker)


def _is_item(line: str) -> bool:
    """A clause's number may stand on a line of its own."""
    return MARKER.match(line if "." not in line[1:-1] else f"{line} ") is not None


def unwrap(lines: list[str]) -> str:
    """Join wrapped lines: with a space, except after a hyphen and in scripts that have none."""
    joined: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if joined and not _is_one_word(joined[-1], line):
            joined.append(" ")
        joined.append(line)
    return "".join(joined)


def _is_one_word(line: str, following: str) -> bool:
    if line.endswith("-"):
        return line[-2:-1].isalnum() and not following.startswith(("and ", "or "))
    return bool(_UNSPACED.match(line[-1]) and _UNSPACED.match(following))


def _spans(lines: list[str], turns: Container[int]) -> Iterator[tuple[int, int]]:
    """The lines of each block."""
    start = 0
    for end in range(len(lines) + 1):
        if end < len(lines) and lines[end] and not _RULE.fullmatch(lines[end]):
            continue
        margin = _margin(lines[start:end]) if end - start > 1 else None
        for number in range(start + 1, end):
            line = lines[number - 1]
            is_bare_name = number - 1 in turns and (found := turn(line)) and not found[1]
            if number in turns or not (is_bare_name or _continues(line, lines[number], margin)):
                yield start, number
                start = number
        if start < end:
            yield start, end
        start = end + 1


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_UNSPACED.findall(line))


def _margin(lines: list[str]) -> int | None:
    """The width at which these lines were wrapped, or None if each is as long as it likes."""
    # A line with nowhere to break, such as a web address, overruns any margin.
    breakable = [line for line in lines if " " in line.strip() or _UNSPACED.search(line)]
    width = max(map(_width, breakable), default=0)
    if width not in _MARGINS:
        return None
    # Lines that each begin with a capital are a list, even if they happen to be equally long.
    is_flowing = any(
        not ends_clause(line)
        and not _is_item(following)
        and (not following[0].isupper() or _OPEN_END.search(line[-8:]) or lines[-1].endswith("."))
        for line, following in pairwise(map(str.lstrip, lines))
    )
    return width if is_flowing else None


def _continues(line: str, following: str, margin: int | None) -> bool:
    following = following.lstrip()
    if _is_item(following) or _FIELD.match(following):
        return False
    is_open = not ends_clause(line)
    is_cut = is_open and (following[0].islower() or bool(_OPEN_END.search(line[-8:])))
    if not (is_cut or margin) or _COLUMNS.search(line) or _COLUMNS.search(following):
        return False
    if is_cut and len(line) >= 20 and " " in line:
        return True
    if margin is None or line.isupper() != following.isupper():
        return False
    # A wrapped line ends because the next word would not have fitted.
    word = 1 if _UNSPACED.match(following) else len(following.split(None, 1)[0])
    return _width(line) + 1 + word > margin * 0.9
