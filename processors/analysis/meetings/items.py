"""An action, a decision or a question, as it stands at one moment of a meeting."""

import re
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from ...language.dates import MONTHS, WEEKDAYS
from ...language.numerals import ORDINALS
from ...language.tokens import terms, words
from ..extractive.excerpts import Excerpt
from .utterances import Utterance, subject_of

Kind = Literal["action", "decision", "question"]
#: `raised` is asked for, proposed or asked, and waits for a reply.
State = Literal["raised", "stands", "declined", "superseded"]

#: Above this confidence, an item's wording is enough by itself.
SURE = 0.8
#: What is left of the confidence in work that nobody took, or whose subject had to be guessed.
UNCONFIRMED = 0.6
#: Below this probability of substance, an utterance is chatter. With a deadline, half will do.
SUBSTANTIAL = 0.4

_TURN = attrgetter("turn")
_ENDING = frozenset(terms("drop cancel terminate end stop close kill cut remove reject abandon"))
_NEGATING = {"not", "t", "no", "never", "against", "without"}
_KEEPING = frozenset(terms("keep stay stick retain renew continue extend approve accept"))
_AMOUNT = r"[£$€]\d[\d,.]*|\d[\d.]* ?(?:%|percent)"
_DATES = frozenset(terms(" ".join((*MONTHS, *WEEKDAYS, *ORDINALS))))


@dataclass(eq=False)
class Item:
    kind: Kind
    state: State
    text: str
    subject: frozenset[str]
    confidence: float
    said: list[Utterance]
    """Where it was raised, and then each utterance that shaped it."""
    owner: str | None = None
    due: str | None = None
    undone_by: list[Utterance] = field(default_factory=list[Utterance])
    about: str | None = None
    """A remark nearby, if its subject had to be taken from one."""

    @property
    def turn(self) -> int:
        """When it was last spoken of."""
        return max(map(_TURN, self.said + self.undone_by))

    @property
    def evidence(self) -> list[Excerpt]:
        return list(dict.fromkeys(said.excerpt for said in (*self.said, *self.undone_by)))

    @property
    def salience(self) -> float:
        return max(said.salience for said in self.said) if self.kind == "action" else 0

    @property
    def verb(self) -> frozenset[str]:
        """An action's first word, which tells it from few others: two things may both be sent."""
        return subject_of(self.text.partition(" ")[0]) if self.kind == "action" else frozenset()

    def confirm(self, said: Utterance, due: str | None = None) -> None:
        if self.state != "stands" or due or all(one.speaker != said.speaker for one in self.said):
            self.said += [said] * (said not in self.said)
        # That somebody took it up is a sign that it was meant, and more so with a deadline.
        if self.state != "stands" or due:
            self.confidence += (1 - self.confidence) / (2 if due else 4)
        self.state, self.due = "stands", due or self.due

    def is_answered_by(self, said: Utterance) -> bool:
        """Whether that may be somebody other than who raised it."""
        return not said.speaker or said.speaker != self.said[0].speaker

    def likeness(self, subject: frozenset[str]) -> float:
        """The share of the shorter subject that the other has too."""
        return len(self.subject & subject) / max(1, min(len(self.subject), len(subject)))

    def is_repeated_by(self, later: "Item") -> bool:
        """Whether one says all that the other does, as a recap would."""
        if not (self.subject <= later.subject or later.subject <= self.subject):
            return False
        shared = len(self.subject & later.subject)
        enough = shared > 1 or self.subject == later.subject or later.turn - self.turn <= 3
        return shared > 0 and enough and not self.is_reversed_by(later)

    def is_reversed_by(self, later: "Item") -> bool:
        """Whether they have one subject, and the opposite sense or another date or amount."""
        mine, theirs = (item.subject - _ENDING - _KEEPING for item in (self, later))
        if not mine & theirs:
            return False
        if _is_against(self) != _is_against(later):
            return len(mine & theirs) >= 0.75 * min(len(mine), len(theirs)) and (
                len(mine & theirs) > 1 or mine == theirs
            )
        old, new = mine - theirs, theirs - mine
        return bool(old and new and old <= _values(self) and new <= _values(later))


def _is_against(item: Item) -> bool:
    opening = words(item.said[0].text.removesuffix(item.text).rpartition(",")[2])[-4:]
    negated = not _NEGATING.isdisjoint([*opening, *words(item.text)[:2]])
    return negated != (not _ENDING.isdisjoint(item.subject))


def _values(item: Item) -> frozenset[str]:
    """Its date and its amounts. Another name or plain number may well be another matter."""
    dates = item.subject & _DATES
    figures = re.findall(r"\d+" if dates else _AMOUNT, item.text)
    return dates.union(terms(" ".join(figures)))
