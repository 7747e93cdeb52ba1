"""Who is speaking, in transcripts that put a name before each turn."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ...language.markers import ends_sentence
from ...language.tokens import STOP_WORDS
from .items import Item, Passage, is_flow, text_of
from .stretches import in_context

_TIME = r"\d{1,2}:\d\d?(?::\d\d?)?(?:[.,]\d+)?"
_CLOCK = rf"[\[(]?{_TIME}(?: ?[AP]M)?[\])]?"
#: Somebody who dials in is known by their number, part of which may be starred out.
_NAME = r"(?P<name>[^\W\d_][^:：\n]{0,59}?|\+\d[\d *()-]{6,20}?|\d[\d*]{9,14})"
#: `Ann: words`, with or without a time. Zoom's chat writes `From Ann to Everyone: words`.
_TURN = re.compile(
    rf"\s*(?:{_CLOCK}\s+(?:- |(?P<chat>From +))?)?{_NAME}(?(chat)(?: +[Tt]o [^:\n]+)?)"
    rf" {{0,4}}(?:{_CLOCK})?(?::\s|:$|：)"
)
#: Lines that hold a name and a time alone: as Zoom writes them, and as Teams and Otter do.
_BRACKETED = re.compile(rf"\[{_NAME}\] +(?P<time>{_TIME})")
_SPACED = re.compile(rf"{_NAME}(?: {{1,8}}|\t)[\[(]?(?P<time>{_TIME})[\])]?")
#: Older versions of Teams put the name on the line after this.
_SPAN = re.compile(rf"(?P<time>{_TIME}) --> {_TIME}")
#: Meet's captions put it there in brackets.
_CAPTION = re.compile(rf"(?P<time>{_TIME}),{_TIME}\n\({_NAME}\)")
_BARE_TIME = re.compile(_CLOCK)
#: What Otter, Teams and Meet add to a transcript, which nobody said.
_SIGN_OFF = re.compile(
    r"Transcribed by https://otter\.ai"
    r"|(?:[^:.]{1,60} )?(?P<who>[^\s:.]+) (?:started|stopped) transcription"
    rf"|(?:Meeting|Transcription) ended after {_TIME}\W*"
)
_OPENING_MS = 60_000
_TITLED = re.compile(r"\btranscript\b", re.IGNORECASE)
_LABELS = {
    *("action", "address", "agenda", "answer", "attendees", "cc", "date", "deadline", "decision"),
    *("description", "due", "email", "example", "from", "location", "name", "note", "owner"),
    *("participants", "present", "question", "status", "subject", "summary", "time", "title"),
    *("to", "topic", "total", "warning"),
}


def turn(line: str) -> tuple[str, str] | None:
    """The name and the words of a line such as `Ann Lee: Hello`."""
    start = line[:120]
    if not (":" in start or "：" in start) or not (match := _TURN.match(line)):
        return None
    return (match["name"].strip(), line[match.end() :].strip()) if _is_name(match["name"]) else None


def _is_name(text: str) -> bool:
    words = text.split()
    # People type their own names, as "ann lee" too.
    is_typed = len(words) == 2 and text.islower() and STOP_WORDS.isdisjoint(words)
    is_prose = sum(map(str.islower, words)) > (len(words) + 1) // 2 and not is_typed
    is_sentence = len(words) > 6 or is_prose
    return bool(words) and not is_sentence and text.lower() not in _LABELS


def speakers_of(texts: Sequence[str]) -> dict[int, str]:
    """Who speaks each of these paragraphs, if they are evidently a transcript; else nothing.

    A form's labels look like names too, but people speak again, or at least in sentences.
    """
    turns = {number: found for number, text in enumerate(texts) if (found := turn(text))}
    # A line that every page repeats, such as "Source: Acme, 10-K", is said only once.
    counts = Counter(name for name, _ in set(turns.values()))
    spoken = sum(counts[name] > 1 or ends_sentence(words) for name, words in turns.values())
    # What says that it is a transcript may have one voice, and more about the meeting than of it.
    first = min(turns, default=0)
    is_titled = any(_TITLED.search(text) and len(text) < 100 for text in texts[: min(first, 20)])
    talk = sum(not is_unspoken(text) for text in texts[first if is_titled else 0 :])
    is_talk = len(turns) * (3 if is_titled else 2) >= talk and spoken * 3 >= len(turns) * 2
    if is_talk and (is_titled or len(counts) > 1):
        return {number: name for number, (name, _) in turns.items()}
    return {}


def is_unspoken(line: str) -> bool:
    return bool(_BARE_TIME.fullmatch(line) or is_sign_off(line))


def is_sign_off(line: str) -> bool:
    """Somebody may say "we stopped transcription" too."""
    match = _SIGN_OFF.fullmatch(line)
    return match is not None and match["who"] not in {"I", "We", *STOP_WORDS}


class Voice(NamedTuple):
    """Who begins to speak, and when."""

    speaker: str | None = None
    start_ms: int | None = None


def name_lines(lines: Sequence[str]) -> dict[int, Voice]:
    """The lines that announce a speaker, in a transcript that puts them above each turn."""
    found: dict[int, Voice] = {}
    spaced: dict[int, Voice] = {}
    for number, line in enumerate(lines):
        if ":" not in line or len(line := line.strip()) > 90 or is_sign_off(line):
            continue
        if span := _SPAN.fullmatch(line):
            name, words = [*map(str.strip, lines[number + 1 : number + 3]), "", ""][:2]
            is_named = _is_name(name) and words and not _SPAN.fullmatch(words)
            voice = _voice(name if is_named else None, span["time"])
            found |= dict.fromkeys(range(number, number + (2 if is_named else 1)), voice)
        elif match := _CAPTION.fullmatch("\n".join(lines[number : number + 2])):
            found |= dict.fromkeys((number, number + 1), _voice(match["name"], match["time"]))
        elif match := _BRACKETED.fullmatch(line):
            found[number] = _voice(match["name"], match["time"])
        elif (match := _SPACED.fullmatch(line)) and _is_name(match["name"]):
            spaced[number] = _voice(match["name"].strip(), match["time"])
    if any(voice.speaker for voice in found.values()):
        return found
    return spaced if spaced and _is_talk(spaced, lines) else {}


def _is_talk(voices: dict[int, Voice], lines: Sequence[str]) -> bool:
    """An agenda has names with times too, but those are round and late, and no name comes twice."""
    below = (next((n for n in range(at + 1, len(lines)) if lines[n].strip()), at) for at in voices)
    is_spoken = sum(number not in voices for number in below) * 5 >= len(voices) * 4
    times = [voice.start_ms or 0 for voice in voices.values()]
    is_exact = len(times) > 1 and times == sorted(times) and any(time % 5000 for time in times)
    is_repeated = len({voice.speaker for voice in voices.values()}) * 3 <= len(voices) * 2
    return is_spoken and (times[0] < _OPENING_MS or is_exact or is_repeated)


def _voice(speaker: str | None, time: str) -> Voice:
    parts = enumerate(reversed(time.replace(",", ".").split(":")))
    return Voice(speaker, round(sum(float(part) * 60**power for power, part in parts) * 1000))


def attributed(located: Iterable[tuple[str, Item]]) -> Iterator[tuple[str, Item]]:
    """Name each paragraph's speaker, if the document is evidently a transcript."""
    for stretch, own in in_context(located, lambda one: text_of(one[1])):
        flow = {
            place: item
            for place, (_, item) in enumerate(stretch)
            if is_flow(item) and item.kind in ("paragraph", "list-item", "heading")
        }
        named = dict(_announced(flow)) or _labelled(flow)
        for place in own:
            location, item = stretch[place]
            yield from ((location, part) for part in named.get(place, [item]))


def _labelled(flow: dict[int, Passage]) -> dict[int, list[Passage]]:
    """The turns of each paragraph that has any. Meet puts several in one, a line for each."""
    parts = [(place, text) for place, passage in flow.items() for text in _turns(passage.text)]
    names = speakers_of([text for _, text in parts])
    spoken = {parts[number][0] for number in names}
    named: dict[int, list[Passage]] = {}
    for number, (place, text) in enumerate(parts):
        if place in spoken and flow[place].kind == "paragraph":
            part = flow[place]._replace(text=text, speaker=names.get(number))
            named.setdefault(place, []).append(part)
    return named


def _turns(text: str) -> list[str]:
    if "\n" not in text:
        return [text]
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if not n or turn(line) or is_unspoken(line)]
    return ["\n".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def _announced(flow: dict[int, Passage]) -> Iterator[tuple[int, list[Passage]]]:
    """Each paragraph's words, without the lines that say who speaks them and when."""
    voices = name_lines([line for passage in flow.values() for line in passage.text.split("\n")])
    voice, start = Voice(), 0
    for place, passage in flow.items() if voices else ():
        lines = list(enumerate(passage.text.split("\n"), start))
        start += len(lines)
        parts: list[Passage] = []
        groups = groupby(lines, lambda one: (voices.get(one[0]), is_sign_off(one[1])))
        for (announced, is_added), group in groups:
            if announced:
                voice = announced
            else:
                words = "\n".join(text for _, text in group).strip()
                voice = Voice() if is_added else voice
                parts.append(passage._replace(text=words, **voice._asdict()))
        yield place, parts
