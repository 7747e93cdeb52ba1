"""A turn or a few sentences, and what their words and form say of whether they answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...schemas.evidence import Block
from ..analysis.answers.linear import Features
from ..analysis.answers.question import Question, parse
from ..language.dates import moments, years
from ..language.figures import figures
from ..language.sentences import Span, split
from ..language.tokens import terms, words
from . import turns
from .changes import is_passing
from .likeness import likeness
from .query_terms import asked, held
from .subjects import is_of_another, names
from .turns import FIRST_PERSON, Trait

_OWN = re.compile(r"\b(?:(?P<whose>[Mm]y|[Oo]ur)|I(?P<verb>['’](?:m|ve|d|ll))?|me|[Ww]e(?!['’]))\b")
_VERBS = {"m": " is", "ve": " has", "d": " would", "ll": " will"}
_YOURS = re.compile(r"\b[Yy]ou(?P<whose>r)?\b(?!['’])")
_DENIAL = re.compile(r"\b(?:not?|never|nobody|nothing|cannot|yet to)\b|n['’]t\b", re.IGNORECASE)
_OPEN = re.compile(
    rf"(?:{_DENIAL.pattern})(?: \w+){{1,3}} (?:wh(?:at|ich|o|en|ere|y|ether)|if|how)\b",
    re.IGNORECASE,
)
#: These, and the terms that are like them, say nothing but that an answer is lacking.
_UNSURE = terms(
    "not no know sure idea clue remember forgot forget say tell rather sorry yet really"
)
_PRESENT = re.compile(r"\b(?:is|am|are|do|does)\b", re.IGNORECASE)
_CONTRACTED = re.compile(r"^(wh\w+|how)['’]s\b", re.IGNORECASE)
_WANTS_FIGURE = re.compile(r"\b(?:number|code|size|price|cost|how (?:old|much|many))\b", re.I)
_WANTS_NAME = re.compile(r"\b(?:who|whom|names?|called|title)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Passage:
    text: str
    speaker: str | None = None
    before: str = ""
    """The turn before it."""
    listener: str | None = None
    """Who spoke that."""
    later: tuple[str, ...] = ()
    """What its speaker said afterwards, where that may have taken its place."""

    @classmethod
    def of(cls, block: Block, span: Span, before: Block | None, later: Iterable[str]) -> Self:
        listener, led = turns.spoken(before) if before else (None, "")
        return cls(turns.unlabelled(block, span), turns.spoken(block)[0], led, listener, (*later,))

    @cached_property
    def prompt(self) -> str:
        """The question that it replies to, if any."""
        asks = turns.traits(self.before) & Trait.ASKS
        return self.before[slice(*split(self.before, "paragraph")[-1])] if asks else ""

    @property
    def is_own(self) -> bool:
        """Whether it may be about its speaker."""
        return bool(turns.traits(self.text) & Trait.OWN or self.prompt)

    @property
    def leaves_open(self) -> bool:
        """As "I don't know whether it is paid" and "No idea when it opens" do."""
        return bool(_OPEN.search(self.text))

    @property
    def only_asks(self) -> bool:
        return all(self.text[:end].endswith("?") for _, end in split(self.text, "paragraph"))


class Asking:
    """One question, put to the passages of a talk."""

    def __init__(self, question: str, talk: Iterable[Passage]) -> None:
        wanted = asked(question)
        self.question = parse(_CONTRACTED.sub(r"\1 is", question))
        self.is_yes_no = self.question.wanted == "yes-no"
        self._speakers = {name for one in talk for name in (one.speaker, one.listener) if name}
        self._named = {one for one in self._speakers if wanted.intersection(held(one)[:1])}
        self._subject = sorted(wanted.difference(*map(held, self._named)) or wanted)

    def is_about(self, passage: Passage) -> bool:
        """A reader overlooks it when a passage is about invoice 102, and the question about 101."""
        numbers = {term for term in self._subject if any(map(str.isdigit, term))}
        if self._declines(passage) or (passage.is_own and self.is_anothers(passage)):
            return False
        # A year may be when it was said.
        numbers -= set(map(str, years(self.question.text)))
        return bool(self._subject) and numbers <= set(held(f"{passage.before} {passage.text}"))

    def _declines(self, passage: Passage) -> bool:
        """Whether all that it adds to the question is that its speaker cannot tell."""
        added = sorted(set(terms(passage.text)) - self.question.terms)
        rest = [term for term in added if term not in _UNSURE]
        # A bare "No." or "It is not paid." is an answer.
        is_more = set(added) - set(terms("no not"))
        return bool(is_more) and (not rest or bool(likeness(rest, [_UNSURE]).min() > 0.7))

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
            **_form_signs(self.question, passage, self._speakers),
        }

    def is_not_mine(self, value: str, sentence: str) -> bool:
        """Whether one asks of oneself, and the sentence is only of "my neighbour's dog"."""
        if not FIRST_PERSON.search(self.question.text) or re.search(r"\b(?:I|me|us)\b", sentence):
            return False
        return is_of_another(sentence, {*self.question.terms, *terms(value)})

    def value_signs(self, value: str, sentence: str) -> Features:
        """What speaks for the words that the reader marked, and for their sentence."""
        question = self.question
        like = np.maximum(
            [term in held(sentence) for term in self._subject],
            likeness(self._subject, [held(sentence)])[0],
        )
        is_name = any(word[0].isupper() and terms(word) for word in value.split())
        is_time = turns.traits(value) & Trait.DATED or figures(value) or moments(value)[0]
        kinds = {
            "name": (_WANTS_NAME.search(question.text), is_name),
            "time": (question.wanted == "date", is_time),
            "figure": (_wants_figure(question), figures(value)),
        }
        return {
            "only repeats": set(terms(value)) <= question.terms,
            "repeats": len(question.terms.intersection(terms(value))) / (len(terms(value)) or 1),
            "value is a name": is_name,
            "long value": min(len(words(value)), 12) / 6,
            "in a question": sentence.endswith("?"),
            "in a denial": bool(_DENIAL.search(sentence)),
            "of another there": is_of_another(sentence, question.terms),
            "passing": is_passing(sentence) and bool(_PRESENT.search(question.text)),
            "like there": float(like.mean()),
            **{f"{kind} fits: {bool(fits)}": 1 for kind, (wanted, fits) in kinds.items() if wanted},
        }

    def told(self, passage: Passage) -> str:
        """In the question's own person: "My dog" becomes "Ana's dog" if it asks about Ana."""
        name = passage.speaker

        def third(word: re.Match[str]) -> str:
            verb = word.groupdict().get("verb")
            return f"{name}'s" if word["whose"] else f"{name}{_VERBS[verb[1:]] if verb else ''}"

        if name in self._named:
            return f"{_YOURS.sub(third, passage.prompt)} {_OWN.sub(third, passage.text)}".strip()
        prompt = _YOURS.sub(lambda word: "my" if word["whose"] else "I", passage.prompt)
        label = f"{name}: " if name and not FIRST_PERSON.search(self.question.text) else ""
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
    has_name = bool(names(text).difference(terms(" ".join([question.text, *speakers]))))
    has_figure = bool(figures(text))
    is_mine = bool(re.search(r"\b(?:[Mm]y|[Oo]ur)\b", question.text))
    everything = set(held(f"{passage.before} {passage.speaker or ''} {text}"))
    return {
        "only asks": passage.only_asks,
        "asks": bool(traits & Trait.ASKS),
        "reply": bool(passage.prompt),
        "own": bool(traits & Trait.OWN),
        "not mine": is_mine and not passage.is_own,
        "name missing": any(everything.isdisjoint(terms(name)) for name in question.names),
        "no figure": _wants_figure(question) and not has_figure,
        "no name": bool(_WANTS_NAME.search(question.text)) and not has_name,
        "wants name": bool(_WANTS_NAME.search(question.text)),
        "no time": question.wanted == "date" and not (traits & Trait.DATED or has_figure),
        "time": question.wanted == "date" and bool(traits & Trait.DATED),
        "new name or figure": has_name or has_figure,
        "turn": passage.speaker is not None,
        "explanation": question.wanted == "explanation",
        "leaves open": passage.leaves_open,
        "denying reply": bool(passage.prompt and _DENIAL.search(text)),
        "denies": bool(_DENIAL.search(text)),
        "of another": is_of_another(text, question.terms),
        "not about me": bool(FIRST_PERSON.search(question.text)) and not passage.is_own,
    }


def _wants_figure(question: Question) -> bool:
    return question.wanted in ("amount", "period") or bool(_WANTS_FIGURE.search(question.text))
