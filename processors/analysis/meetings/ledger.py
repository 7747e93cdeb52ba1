"""What a talk has raised so far, and which of it an utterance is about."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from .items import Item, Kind
from .utterances import Act, Utterance, subject_of

#: How many turns back "it" and "that" may point, and how many a plain yes or no may.
REACH, REPLY = 4, 2
#: How many of the latest items are compared with a new one, which keeps the work linear.
REMEMBERED = 300


class Ledger:
    def __init__(self, speakers: set[str]) -> None:
        self.speakers = speakers
        self.items: list[Item] = []

    def latest(self, *kinds: Kind) -> Iterator[Item]:
        return (item for item in self.items[: -REMEMBERED - 1 : -1] if item.kind in kinds)

    def last_turn(self, said: Utterance, turns: int, *kinds: Kind) -> list[Item]:
        """What the last turn to speak of any spoke of, the latest first, if it was so near."""
        near = [item for item in self.latest(*kinds) if said.turn - item.turn <= turns]
        turn = max((item.turn for item in near), default=0)
        return [item for item in near if item.turn == turn]

    def last(self, said: Utterance, turns: int, *kinds: Kind) -> Item | None:
        return next(iter(self.last_turn(said, turns, *kinds)), None)

    def named(self, said: Utterance, *kinds: Kind) -> Item | None:
        """The item whose subject the utterance repeats."""
        best = max(self.latest(*kinds), key=lambda item: _fit(said, item), default=None)
        return best if best and _fit(said, best) else None

    def meant(self, said: Utterance, *kinds: Kind) -> Item | None:
        """What "it" is: the item that is named, or else the last one."""
        named = self.named(said, *kinds)
        if named and len(named.subject & said.context) > 1:
            return named
        return self.last(said, REACH, *kinds)


@lru_cache(maxsize=2 * REMEMBERED)
def _run_together(task: str) -> frozenset[str]:
    """Its first two words as one: "the rollback" names "roll back the release"."""
    return subject_of("".join(task.split()[:2]))


def _fit(said: Utterance, item: Item) -> float:
    """0 if the utterance does not name the item. The further back, the more it takes."""
    shared = item.subject & said.context
    if item.kind == "action" and (_run_together(item.text) - item.subject) & said.context:
        return len(shared) + 2
    if not shared:
        return 0
    verb, likeness = item.verb, item.likeness(said.context)
    if said.turn - item.turn <= 2 * REACH:
        is_enough = len(shared) > 1 or likeness >= 0.3
    else:
        is_enough = likeness >= (0.5 if len(shared) > 1 else 1)
    # The verb alone is too little, but "the write-up" names "write up the notes".
    nouns = {word.stem for article, word in pairwise(said.words) if article.stem == "the"}
    # And so does its owner's "I won't write it".
    is_own = item.owner == said.speaker and said.does(Act.WITHDRAWS) and said.subject == verb
    if (shared <= verb - nouns and not is_own) or not is_enough:
        return 0
    names_owner = bool(said.context & subject_of(item.owner or ""))
    # In "forget the green, we'll keep it brown" each clause has an item of its own.
    return len(shared) + len(item.subject & said.subject) + likeness + names_owner
