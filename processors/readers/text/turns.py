"""Who is speaking, in transcripts that put a name before each turn."""

import re
from collections import Counter

_CLOCK = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[AP]M)?[\])]?"
_NAME = r"([^\W\d_][^:：\n]{0,59}?)"
#: `Ann: words`, with or without a time; or `Ann  0:03` on its own line, as Teams and Otter write.
_TURN = re.compile(
    rf"\s*(?:{_CLOCK}\s+(?:- )?)?{_NAME}"
    rf"(?: {{0,4}}(?:{_CLOCK})?(?::\s|:$|：)|(?: {{2,8}}|\t){_CLOCK} *(?:\n|$))"
)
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
    words = match[1].split()
    is_sentence = len(words) > 6 or sum(map(str.islower, words)) > (len(words) + 1) // 2
    if is_sentence or match[1].lower() in _LABELS:
        return None
    return match[1].strip(), line[match.end() :].strip()


def speakers_of(texts: list[str]) -> dict[int, str]:
    """Who speaks each of these paragraphs, if they are evidently a transcript; else nothing.

    A form's labels look like names too, but people speak again, or at least in sentences.
    """
    turns = {number: found for number, text in enumerate(texts) if (found := turn(text))}
    counts = Counter(name for name, _ in turns.values())
    spoken = sum(
        counts[name] > 1 or words.endswith((".", "?", "!", "。")) for name, words in turns.values()
    )
    if len(counts) > 1 and len(turns) * 2 >= len(texts) and spoken * 3 >= len(turns) * 2:
        return {number: name for number, (name, _) in turns.items()}
    return {}
