"""How likely a short passage is to answer a question, by a model that is quick enough for recall.

Mode `question` reads whole documents with three networks. This gives a turn or a few sentences to
its reader alone, and knows that a reply rests on its question, and that "I" is the speaker.
`training/coverage.py` fits it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..analysis.answers.linear import Features, load
from ..analysis.answers.question import Question, parse
from ..inference import reader
from ..language.dates import years
from ..language.figures import figures
from ..language.sentences import split
from ..language.tokens import terms, words
from . import turns
from .likeness import WEIGHTS, likeness
from .query_terms import asked, held
from .turns import FIRST_PERSON, Trait

#: Of the chance before reading, and of the probability after it.
MODELS = ("chance", "coverage")

_OWN = re.compile(r"\b(?:(?P<whose>[Mm]y|[Oo]ur)|I(?P<verb>['’](?:m|ve|d|ll))?|me|[Ww]e(?!['’]))\b")
_VERBS = {"m": " is", "ve": " has", "d": " would", "ll": " will"}
_YOURS = re.compile(r"\b[Yy]ou(?P<whose>r)?\b(?!['’])")
_NAME = re.compile(r"(?<![.!?:] )(?<!^)\b[A-Z][a-z]+")
_WANTS_FIGURE = re.compile(r"\b(?:number|code|size|price|cost|how (?:old|much|many))\b", re.I)
_WANTS_NAME = re.compile(r"\b(?:who|whom|names?|called|title)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Passage:
    text: str
    speaker: str | None = None
    before: str = ""
    """The turn before it."""

    @property
    def prompt(self) -> str:
        """The question that it replies to, if any."""
        asks = turns.traits(self.before) & Trait.ASKS
        return self.before[slice(*split(self.before, "paragraph")[-1])] if asks else ""

    @property
    def is_own(self) -> bool:
        """Whether it may be about its speaker."""
        return bool(turns.traits(self.text) & Trait.OWN or self.prompt)

    @property
    def only_asks(self) -> bool:
        return all(self.text[:end].endswith("?") for _, end in split(self.text, "paragraph"))


class Reading(NamedTuple):
    passage: Passage
    probability: float
    value: str | None
    """The words that answer, where the passage itself has them."""


class Asking:
    """One question, put to passages. `speakers` are all who are known to take part."""

    def __init__(self, question: str, speakers: set[str]) -> None:
        wanted = asked(question)
        self._question, self._speakers = parse(question), speakers
        self.is_yes_no = self._question.wanted == "yes-no"
        self._named = {one for one in speakers if wanted.intersection(held(one)[:1])}
        self._subject = sorted(wanted.difference(*map(held, self._named)) or wanted)

    def readings(self, passages: Iterable[Passage], least: Sequence[float]) -> Iterator[Reading]:
        """The passages are read in the order of the chances that their words give them.

        `least` has the chance that the first needs to be worth reading, then the second, and so on.
        """
        before, after = (load(name, WEIGHTS) for name in MODELS)
        seen = [(one, self.signs(one)) for one in passages if self.is_about(one)]
        seen.sort(key=lambda pair: -before.probability(pair[1]))
        for (passage, signs), chance in zip(seen, least, strict=False):
            if before.probability(signs) >= chance:
                read, value = self.read(passage)
                yield Reading(passage, after.probability({**signs, **read}), value)

    def is_about(self, passage: Passage) -> bool:
        """A reader overlooks it when a passage is about invoice 102, and the question about 101."""
        numbers = {term for term in self._subject if any(map(str.isdigit, term))}
        # A year may be when it was said.
        numbers -= set(map(str, years(self._question.text)))
        return bool(self._subject) and numbers <= set(held(f"{passage.before} {passage.text}"))

    def is_anothers(self, passage: Passage) -> bool:
        """Whether the question names a speaker, and another speaks, and not of that one."""
        # "Thanks, Ana!" only addresses her.
        spoken_of = (rf"\b{re.escape(one.split()[0])}(?:['’]s| \w)" for one in self._named)
        is_other = self._named and passage.speaker and passage.speaker not in self._named
        return bool(is_other) and not re.search("|".join(spoken_of), passage.text)

    def signs(self, passage: Passage) -> Features:
        """What speaks for a passage before any network has read it."""
        return {
            "another speaker": self.is_anothers(passage),
            "named speaker": passage.speaker in self._named,
            **_word_signs(self._subject, passage),
            **_form_signs(self._question, passage, self._speakers),
        }

    def read(self, passage: Passage) -> tuple[Features, str | None]:
        text = _told(passage, self._question, passage.speaker in self._named)
        [marked] = reader.mark(self._question.text, [text])
        if not (spans := marked.likeliest(0, len(text))):
            return {"margin": -2}, None
        margin, value = spans[0].margin, text[spans[0].start : spans[0].end].strip(" .,!")
        signs = {
            "margin": max(-8, min(margin, 12)) / 4,
            "margin above 0": max(0, min(margin, 6)) / 4,
            "only repeats": set(terms(value)) <= self._question.terms,
        }
        is_whole = re.search(rf"(?<!\S){re.escape(value)}\W*(?!\S)", passage.text)
        return signs, value if value and is_whole and not self.is_yes_no else None


def _told(passage: Passage, question: Question, is_named: bool) -> str:
    """In the question's own person: "My dog" becomes "Ana's dog" if it asks about Ana."""
    name = passage.speaker

    def third(word: re.Match[str]) -> str:
        verb = word.groupdict().get("verb")
        return f"{name}'s" if word["whose"] else f"{name}{_VERBS[verb[1:]] if verb else ''}"

    if is_named:
        return f"{_YOURS.sub(third, passage.prompt)} {_OWN.sub(third, passage.text)}".strip()
    prompt = _YOURS.sub(lambda word: "my" if word["whose"] else "I", passage.prompt)
    label = f"{name}: " if name and not FIRST_PERSON.search(question.text) else ""
    return f"{prompt} {label}{passage.text}".strip()


def _word_signs(subject: list[str], passage: Passage) -> Features:
    said, before = held(passage.text), held(passage.before)
    texts = [said, said + held(passage.prompt), said + before]
    holds = np.array([[term in text for term in subject] for text in texts])
    like = np.maximum(holds, likeness(subject, texts))
    return {
        "holds": holds[1].mean(),
        "holds all": bool(holds[1].all()),
        "like alone": like[0].mean(),
        "like": like[1].mean(),
        "least like": like[1].min(),
        "least like with before": like[2].min(),
        "unlike": min(3, int((like[2] < 0.5).sum())),
        "terms": min(len(subject), 5) / 3,
    }


def _form_signs(question: Question, passage: Passage, speakers: set[str]) -> Features:
    text, traits = passage.text, turns.traits(passage.text)
    known = set(words(" ".join([question.text, *speakers])))
    has_name = any(name.lower() not in known for name in _NAME.findall(text))
    has_figure = bool(figures(text))
    is_mine = bool(re.search(r"\b(?:[Mm]y|[Oo]ur)\b", question.text))
    everything = set(held(f"{passage.before} {passage.speaker or ''} {text}"))
    wants_figure = question.wanted in ("amount", "period") or _WANTS_FIGURE.search(question.text)
    return {
        "only asks": passage.only_asks,
        "asks": bool(traits & Trait.ASKS),
        "reply": bool(passage.prompt),
        "own": bool(traits & Trait.OWN),
        "not mine": is_mine and not passage.is_own,
        "name missing": any(everything.isdisjoint(terms(name)) for name in question.names),
        "no figure": bool(wants_figure) and not has_figure,
        "no name": bool(_WANTS_NAME.search(question.text)) and not has_name,
        "wants name": bool(_WANTS_NAME.search(question.text)),
        "no time": question.wanted == "date" and not (traits & Trait.DATED or has_figure),
        "time": question.wanted == "date" and bool(traits & Trait.DATED),
        "new name or figure": has_name or has_figure,
        "turn": passage.speaker is not None,
    }
