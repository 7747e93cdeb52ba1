"""An utterance as the fitted models see it: its words, with names and deadlines masked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, repeat, takewhile
from pathlib import Path
from typing import NamedTuple

from ...inference import embedding
from ...language.dates import MONTHS, WEEKDAYS
from ...language.tokens import STOP_WORDS, vocabulary, word_stems
from ..answers.intents import direction
from .deadlines import DUE

WEIGHTS = Path(__file__).with_name("weights")
NAME, WHEN = "NAME", "WHEN"

_TOKEN = re.compile(r"\w+?(?=n['’]t\b)|n['’]t\b|['’](?:ll|m|re|ve|d|s)\b|\w+|[?,]", re.IGNORECASE)
_TODAY = re.compile("today|this (?:morning|afternoon|evening)", re.IGNORECASE)
_FILLERS = vocabulary("um uh er erm ah mm hmm uhm eh")
_SPELLED_OUT = {
    "n't": "not",
    "'ll": "will",
    "wo": "will",
    "ca": "can",
    "'m": "am",
    "'re": "are",
    "'ve": "have",
    "'d": "would",
    "'s": "is",
    "ok": "okay",
}
_GRAMMAR = STOP_WORDS | vocabulary(
    """not no let us going gonna need please maybe someone somebody anyone one instead yes yeah okay
    sorry think want now off down back ? ,"""
)
_MODALS = vocabulary("will can could going gonna let should need")
#: Runs of words by a task's first, which is at 3.
_NEAR = ((2, 3), (3, 4), (4, 5), (1, 3), (2, 4), (3, 5), (0, 3), (1, 4), (2, 5), (3, 6))
_NO_NAMES = _GRAMMAR | {*MONTHS, *WEEKDAYS}


class Word(NamedTuple):
    stem: str
    shape: str
    """Its stem if it is grammar. Otherwise its ending or "-verb", which tell no topic."""
    start: int
    end: int


def name_parts(speakers: Iterable[str]) -> frozenset[str]:
    """The words by which the speakers may be called."""
    parts = (part for speaker in speakers for part in re.findall(r"[^\W\d_]{2,}", speaker))
    return frozenset(part.lower() for part in parts)


def proper_names(sentences: Sequence[str]) -> frozenset[str]:
    """The words that a talk writes with a capital wherever they stand, as "Dara" and "Estates"."""
    later = {word for sentence in sentences for word in re.findall(r"[^\W\d_]{2,}", sentence)[1:]}
    return frozenset(word.lower() for word in later if word.lower() not in later) - _NO_NAMES


def read(text: str, names: frozenset[str]) -> list[Word]:
    """Without fillers and stammers. A name or a deadline is one word, however long."""
    deadlines = [due.span() for due in DUE.finditer(text)]
    found: list[Word] = []
    for token in _TOKEN.finditer(text):
        word = token[0].lower().replace("’", "'")
        if word == "'s" and found and found[-1].stem == NAME and _is_owned(text[token.end() :]):
            found.append(Word(word, word, *token.span()))
            continue
        word = _SPELLED_OUT.get(word, word)
        if word in _FILLERS or (word == "," and not found):
            continue
        if deadlines and any(start <= token.start() < end for start, end in deadlines):
            stem = shape = WHEN
        elif _is_name(token[0], word, names, opens=not found):
            stem = shape = NAME
        else:
            stem, shape = _forms(word)
        if found and found[-1].stem == stem:
            found[-1] = found[-1]._replace(end=token.end())
        else:
            found.append(Word(stem, shape, *token.span()))
    return found


@cache
def verbs() -> frozenset[str]:
    """Those with which the tasks in the training data begin."""
    return vocabulary((WEIGHTS / "verbs.txt").read_text())


@lru_cache(maxsize=2**14)
def _forms(word: str) -> tuple[str, str]:
    """Its stem and its shape."""
    if word in _GRAMMAR:
        return word, word
    ending = "ing" if word.endswith("ing") else "ed" if word.endswith("ed") else ""
    return "".join(word_stems(word)), "-verb" if word in verbs() else f"-{ending}"


def _is_owned(rest: str) -> bool:
    """Whether what follows "Ann's" is hers, as in "Ann's draft" but not in "Ann's drafting"."""
    word = "".join(re.findall(r"\w+", rest[:40])[:1]).lower()
    return word not in _GRAMMAR and word != "got" and not word.endswith(("ing", "ed"))


def _is_name(written: str, word: str, names: frozenset[str], opens: bool) -> bool:
    if word in _NO_NAMES:
        # "Will" and "May" may be speakers, and "IT" a team.
        return written[0].isupper() and (word in names or written == "IT")
    is_acronym = len(written) > 1 and written.isupper()
    return word in names or is_acronym or (written[0].isupper() and not opens)


def grams(words: Sequence[Word], task_start: int) -> dict[str, float]:
    """Runs of words and of their shapes, and apart from those, what leads up to the task."""
    stems = ["<", *(word.stem for word in words if word.stem != ","), ">"]
    shapes = ["<", *(word.shape for word in words), ">"]
    found = [*_runs("w", stems, (1, 2, 3)), *_runs("s", shapes, (2, 3, 4))]
    subjects = sum(word.shape.startswith("-") for word in words)
    opening = " ".join(takewhile(lambda shape: not shape.startswith("-"), shapes[:7]))
    found += [f"s {opening} |", f"subjects {min(subjects, 6)}"]
    # The same frame fits any task, so it must count however unusual the task's words are.
    lead, first = shapes[: task_start + 1], shapes[task_start + 1]
    for length in range(1, min(len(lead), 5) + 1):
        frame = " ".join(lead[-length:])
        found += [f"s {frame} ^", f"s {frame} ^ {first}", f"s {frame} ^ {shapes[-2] == '?'}"]
    found += _runs("lead", [word.stem for word in words[:task_start][-6:]], (1, 2))
    return dict.fromkeys(found, 1.0)


def around(words: Sequence[Word]) -> Iterator[dict[str, float]]:
    """For each word, what tells whether a task starts there."""
    views = {
        "w": (["|"] * 3 + [word.stem for word in words] + ["|"] * 2, _NEAR[:7]),
        "s": (["|"] * 3 + [word.shape for word in words] + ["|"] * 2, _NEAR),
    }
    columns = [
        islice(_runs(f"{kind}{a}{b}", items[a:], [b - a]), len(words))
        for kind, (items, spans) in views.items()
        for a, b in spans
    ]
    passed: dict[str, float] = {}
    for at, near in enumerate(zip(*columns, strict=True)):
        # A task follows the first "will" or "can" closely, and seldom one further back.
        if at > 2 and words[at - 3].stem in _MODALS:
            passed[f"after {words[at - 3].stem}"] = 1.0
        yield dict.fromkeys(near, 1.0) | passed


def gist(task: Sequence[Word], text: str) -> dict[str, float]:
    """What tells work from chatter: a task's verb, its first clause, what follows, a deadline."""
    clause = [*takewhile(lambda word: word.stem not in (",", "?", "because", "so"), task)][:9]
    stems = [word.stem for word in clause]
    # Every verb of the training data's work is a known one, which would give its label away.
    shapes = [word.shape.removesuffix("verb") for word in clause]
    found = [*_runs("w", ["<", *stems, ">"], (1, 2, 3)), *_runs("s", ["<", *shapes, ">"], (2, 3))]
    found += [f"verb {' '.join([*stems[:1], *shapes[1:n]])}" for n in (1, 2, 3)]
    found += [f"subjects {min(3, sum(shape.startswith('-') for shape in shapes))}"]
    # "So you can all see" tells that it is done there and then.
    found += _runs("later", [word.stem for word in task[len(clause) :][:7]], (2,))
    for due in [text[word.start : word.end] for word in task if word.stem == WHEN][:1]:
        # "Today" may be in this very meeting.
        kind = "today" if _TODAY.fullmatch(due) else "due"
        found += [kind, f"{kind} to {task[0].stem}", f"{kind} {due.split()[0].lower()}"]
    return dict.fromkeys(found, 1.0)


def sense(task: str) -> dict[str, float]:
    """The embedding of a task's first clause. Empty where there is no embedding model."""
    clause = DUE.sub("", task).partition(",")[0].strip(" .?") or task
    return _embedded(f"I will {' '.join(clause.split()[:12])}")


def role_sense(role: str) -> dict[str, float]:
    return _embedded(f"The {role} will do it")


def name_sense(name: str) -> dict[str, float]:
    """Its embedding and its ending, which tells "Norwegian" and "Frankly" from names."""
    embedded = _embedded(f"It is {name}")
    return embedded and embedded | {f"-{name[-n:]}": 0.5 for n in (2, 3)}


def _embedded(text: str) -> dict[str, float]:
    embedded = embedding.embed(text)
    return direction(embedded, 4) if embedded else {}


def _runs(kind: str, items: Sequence[str], lengths: Iterable[int]) -> Iterator[str]:
    runs = (zip(repeat(kind), *(items[at:] for at in range(length))) for length in lengths)
    return map(" ".join, chain.from_iterable(runs))
