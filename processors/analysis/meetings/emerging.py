"""Decisions that emerge from loose talk, where nobody says that they are made."""

from collections import Counter
from collections.abc import Sequence

from .items import Item
from .ledger import REMEMBERED
from .notes import FIRM
from .utterances import Act, Utterance

#: From this probability on, an utterance is a possible decision.
DECISIVE = 0.1
#: A term that is in a larger share of the utterances does not tell one choice from another.
_COMMON = 0.03
#: Its wording does not say that it was decided, so however often it is said, it stays in doubt.
_AT_MOST = FIRM - 0.05


def emerging(talk: Sequence[Utterance], known: Sequence[Item]) -> list[Item]:
    """An item for each choice that `known` leaves out. It cites each likely statement of it."""
    counts = Counter(term for said in talk for term in said.subject)
    common = {term for term, count in counts.items() if count > max(5, _COMMON * len(talk))}
    noted = {excerpt for item in known for excerpt in item.evidence}
    found: list[Item] = []
    for said in talk:
        subject = said.subject - common
        is_likely = said.decisive >= DECISIVE and len(said.subject) > 1
        withdraws = said.does(Act.WITHDRAWS)
        if not (is_likely or withdraws):
            continue
        old = next((old for old in found[: -REMEMBERED - 1 : -1] if _is_about(old, subject)), None)
        # A sentence's second clause is no later statement of its first.
        if old and (withdraws or old.said[0].excerpt is not said.excerpt):
            found.remove(old)
        if withdraws or said.excerpt in noted:
            continue
        # Opinions shift, so the note is what was said last.
        new = Item("decision", "stands", said.text, subject, said.decisive, [said])
        if old:
            new.said += old.said
            new.confidence = 1 - (1 - old.confidence) * (1 - new.confidence)
        new.confidence = min(new.confidence, _AT_MOST)
        noted.add(said.excerpt)
        found.append(new)
    settled = [item.subject for item in known if item.kind == "decision"][-REMEMBERED:]
    return [item for item in found if not any(_is_about(item, subject) for subject in settled)]


def _is_about(item: Item, subject: frozenset[str]) -> bool:
    return len(item.subject & subject) > 1 and item.likeness(subject) >= 0.5
