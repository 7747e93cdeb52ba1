"""The clauses of a talk, each with what a fitted model takes it to do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from ...language.tokens import terms, vocabulary
from ..answers.linear import Linear, load, sigmoid
from ..extractive.excerpts import Excerpt
from .deadlines import DUE
from .speakers import Speaker
from .wording import WEIGHTS, Word, around, gist, grams, name_parts, proper_names, read, sense

#: An act is taken to be done from this probability on.
LIKELY = 0.3
#: Words leave no doubt of substance when its probability is this near to 0 or 1.
_PLAIN = 0.05

_SUBJECT = r"(?:I|we|s?he|[A-Z][^\W\d_]+|the(?: \w+){1,2})"
_WILL = (
    r"(?: ?['’]ll| will| can| owns?| handles|(?: \w+ly| just| still)? (?:need|have) to"
    r"|['’]ve got to|(?: ?['’](?:m|s|re)| am| is| are)"
    r" (?:going to|gonna|doing|taking|handling|writing))"
)
_UNDERTAKING = re.compile(rf"\b(?:{_SUBJECT}{_WILL}|(?:[A-Z]\w+,? )?(?i:can|could) you)\b")
_JOINT = re.compile(r"(?:[,;]| and| but| so)(?: (?:and|but|then|so|also|um|uh),?)* $")
_SUBORDINATE = re.compile(r"\b(?:when|once|while|as soon as)\b[^,]*$", re.IGNORECASE)
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|suppose)\b", re.IGNORECASE)
#: Words of talk that name no subject, so that two utterances which share them share nothing.
_EMPTY = frozenset(
    terms(
        """okay ok yeah yes no not um uh oh well right actually really let going gonna go get got
        need want think make take put thing one now then sure please thanks sorry good great fine
        decided agreed instead maybe like way won didn"""
    )
) | vocabulary("don")


class Act(StrEnum):
    COMMITS = "commits"
    REQUESTS = "requests"
    ASSIGNS = "assigns"
    NEEDS = "needs"
    """Names work, and nobody to do it."""
    TAKES = "takes"
    """Commits to work that was named before. `PASSES` requests it, and `GIVES` assigns it."""
    PASSES = "passes"
    GIVES = "gives"
    OFFERS = "offers"
    """Asks whether to do some work, which is then the speaker's if another says yes."""
    AGREES = "agrees"
    DECLINES = "declines"
    PROPOSES = "proposes"
    DECIDES = "decides"
    SETTLES = "settles"
    """Decides what was proposed before."""
    WITHDRAWS = "withdraws"
    SPECIFIES = "specifies"
    """Says what it withdraws, so that this need not be the last thing said."""
    ASKS = "asks"
    DEFERS = "defers"
    """Leaves the question before it unanswered."""
    LEAVES_OPEN = "leaves-open"


#: Each pair differs only in whether its work was named before. The model is often surer of the
#: pair than of either act, so it has a label for that too.
PAIRS = {
    "undertakes": (Act.COMMITS, Act.TAKES),
    "asks-for": (Act.REQUESTS, Act.PASSES),
    "allots": (Act.ASSIGNS, Act.GIVES),
}


@dataclass(eq=False)
class Utterance:
    excerpt: Excerpt
    speaker: str | None
    text: str
    words: list[Word]
    odds: dict[Act, float]
    """The probability of each act. It may do several, or none."""
    turn: int
    before: Sequence["Utterance"] = field(repr=False)
    """The last five."""
    salience: float = 0
    """In a long talk, the probability that it would be minuted as an action."""
    decisive: float = 0
    """The same, as a decision."""

    @cached_property
    def subject(self) -> frozenset[str]:
        return subject_of(self.text)

    @cached_property
    def context(self) -> frozenset[str]:
        """The subject of its whole sentence."""
        return subject_of(self.excerpt.text)

    @cached_property
    def task_start(self) -> int:
        """The word with which its task, or what it decides, begins."""
        return task_start(self.words)

    @cached_property
    def substance(self) -> float:
        """The probability that its task is work or a choice, and not talk about the meeting."""
        task = self.words[self.task_start :]
        worded = gist(task, self.text)
        by_words = model("substance_words").probability(worded)
        # The embedding is costly, and seldom overrules words that leave no doubt.
        meant = _PLAIN < by_words < 1 - _PLAIN and sense(self.text[task[0].start :])
        return model("substance").probability(worded | meant) if meant else by_words

    def chance(self, *acts: Act) -> float:
        """The probability that it does one of these acts, which exclude each other."""
        return min(1.0, sum(self.odds[act] for act in acts))

    def does(self, *acts: Act) -> Act | None:
        """The likeliest of these acts, if it does any."""
        return max(acts, key=self.odds.__getitem__) if self.chance(*acts) >= LIKELY else None


def model(name: str) -> Linear:
    return load(name, WEIGHTS)


def task_start(words: Sequence[Word]) -> int:
    odds = sigmoid(_logits(model("task_start"), around(words)))[:, 0].tolist()
    best = max(odds)
    return next(at for at, own in enumerate(odds) if own >= (best / 3 if at else best))


def _logits(fitted: Linear, examples: Iterable[Iterable[str]]) -> np.ndarray:
    """A row for each example, whose features are either there or not."""
    rows = ([row for row in map(fitted.rows.get, names) if row is not None] for names in examples)
    sums = [fitted.weights.take(own, axis=0).sum(axis=0) for own in rows]
    return np.reshape(sums, (-1, len(fitted.labels))) + fitted.bias


def subject_of(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - _EMPTY


def utterances(talk: Sequence[Excerpt], named: Iterable[Speaker] = ()) -> list[Utterance]:
    called: dict[str | None, str | None] = {said.block.speaker: said.block.speaker for said in talk}
    called |= {one.label: one.name for one in named}
    names = name_parts(filter(None, called.values()))
    names |= proper_names([said.text for said in talk])
    found: list[Utterance] = []
    turn, speaker = 0, None
    for said in talk:
        # With no labels, any sentence may be another's.
        turn += not speaker or said.block.speaker != speaker
        speaker = said.block.speaker
        for text in clauses(said.text):
            if words := read(text, names):
                found.append(Utterance(said, called[speaker], text, words, {}, turn, found[-5:]))
    for one, own in zip(found, _acts(found).tolist(), strict=True):
        one.odds.update(zip(Act, own, strict=True))
        # Whatever is decided "instead" takes something back.
        if any(word.stem == "instead" for word in one.words):
            one.odds[Act.WITHDRAWS] = max(one.odds[Act.WITHDRAWS], one.odds[Act.DECIDES] / 2)
    return found


def _acts(talk: Sequence[Utterance]) -> np.ndarray:
    """For each utterance, the probability of each act."""
    fitted = model("acts_output")
    sums = _logits(model("acts"), (grams(one.words, one.task_start) for one in talk))
    direct, hidden = np.hsplit(sums, [len(fitted.labels)])
    odds = sigmoid(direct + np.maximum(hidden, 0) @ fitted.weights + fitted.bias)
    for label, pair in PAIRS.items():
        both = [*map(fitted.labels.index, pair)]
        shares = (odds[:, both] + 1e-6) / (odds[:, both] + 1e-6).sum(axis=1, keepdims=True)
        odds[:, both] = shares * odds[:, [fitted.labels.index(label)]]
    return odds[:, [*map(fitted.labels.index, Act)]]


def clauses(sentence: str) -> Iterator[str]:
    """The sentence, cut before each clause that may set a task."""
    start = 0
    if not _SUPPOSING.search(sentence):
        for part in _UNDERTAKING.finditer(sentence):
            joint = _JOINT.search(sentence, max(start, part.start() - 30), part.start())
            first = sentence[start : joint.start()] if joint else ""
            # "By Friday," "Once it is signed," and "Ann and" belong to what follows them.
            leads_up = _SUBORDINATE.search(first) and not _UNDERTAKING.search(first)
            least = 1 if joint and joint[0].startswith((", so", ", but")) else 2
            if len(subject_of(DUE.sub("", first))) >= least and not leads_up:
                yield first
                start = part.start()
    yield sentence[start:]
