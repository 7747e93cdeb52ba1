"""Whether what was recalled answers the query."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Block
from ...schemas.memory import Coverage, Item, Recollection
from ..analysis.answers.question import is_question
from ..language.tokens import UNSPACED, is_english, words
from . import turns
from .passages import Asking, Passage, Reading
from .query_terms import asked, held
from .quoting import best_span
from .rendering import markdown
from .view import CONFIDENT

#: So many of the best passages are looked at for an answer, each cut to about so many characters.
_READ, _LENGTH = 5, 240
#: The reader takes most of recall's time, so it reads two at most, and only with these chances.
_WORTH_READING = (0.2, 0.3)
#: The probability from which a passage is taken to answer.
_LIKELY = 0.6


def judged(found: Recollection, query: str) -> Recollection:
    """The recollection with its `coverage`, and with the Markdown that states it."""
    found = found.model_copy(update={"coverage": _coverage(found, query)})
    return found.model_copy(update={"markdown": markdown(found)})


def _coverage(found: Recollection, query: str) -> Coverage:
    """`supported` takes one sure and current thing that answers, and no conflict."""
    if any(claim.conflicts_with for claim in found.claims):
        return "partial"
    if _is_answered(found, query):
        return "supported"
    wanted = asked(query)
    heard = any(not wanted.isdisjoint(held(one.citation.quote)) for one in found.partials)
    return "partial" if found.claims or found.observations or heard or found.omitted else "none"


def _is_answered(found: Recollection, query: str) -> bool:
    best = list(to_read(found, query).values()) if is_question(query) else []
    if best and is_english(" ".join([query, *(one.text for one in best)])):
        try:
            return any(one.probability >= _LIKELY for one in readings(found, query, best))
        except CitestreamError:  # Without its model nothing can be vouched for, but recall goes on.
            return False
    # The model was not fitted on keywords or other languages, so there the words have to do.
    wanted = asked(query)
    # A handbook may have all the words of "my passport number", and so may the question itself.
    is_mine = "my" in words(query)
    told = (one for _, one in _sure(found) if not one.only_asks and (one.is_own or not is_mine))
    return any(_holds_most(wanted, one) for one in told)


def to_read(found: Recollection, query: str) -> dict[str, Passage]:
    """The best few passages, by the ids of their claims and observations."""
    wanted = asked(query)

    def cut(one: Passage) -> Passage:
        block = Block(location="", text=one.text, producer="memory")
        return replace(one, text=one.text[slice(*best_span(block, wanted, _LENGTH))])

    return {name: cut(one) for name, one in islice(_sure(found), _READ)}


def readings(found: Recollection, query: str, best: Iterable[Passage]) -> Iterator[Reading]:
    return Asking(query, speakers(found)).readings(best, _WORTH_READING)


def speakers(found: Recollection) -> set[str]:
    items = (one for item in found.observations for one in (item, *(item.neighbours or ())))
    return {name for one in items if (name := _spoken(one)[0])}


def _holds_most(wanted: set[str], passage: Passage) -> bool:
    # Where words are not spaced, some pairs of characters straddle two words, and match nothing.
    needed = sum(0.4 if re.match(f"[{UNSPACED}]", term) else 0.51 for term in wanted)
    text = f"{passage.prompt} {passage.speaker or ''} {passage.text}"
    return len(wanted.intersection(held(text))) >= needed > 0


def _sure(found: Recollection) -> Iterator[tuple[str, Passage]]:
    """What was recalled, best first, less what is uncertain or outdated."""
    for claim in found.claims:
        yield claim.id, Passage(f"{claim.subject}: " * bool(claim.subject) + claim.statement)
    seen: set[str] = set()
    for item in found.observations:
        beside = {one.turn: one for one in item.neighbours or ()}
        pairs = [(beside.get("before"), item)]
        if item.citation.quote.endswith("?") and "after" in beside:
            # A turn that only asks was found for its reply's sake.
            is_own = turns.traits(item.citation.quote) & turns.Trait.OWN
            pairs[bool(is_own) :] = [(item, beside["after"])]
        for before, one in pairs:
            name = one.citation.observation_id
            texts = [_spoken(part)[1] for part in (one, *one.moment) if _is_sure(part)]
            if texts and name not in seen:
                seen.add(name)
                led = _spoken(before)[1] if before else ""
                yield name, Passage(" ".join(texts), _spoken(one)[0], led)


def _is_sure(item: Item) -> bool:
    return item.confidence >= CONFIDENT and not (item.superseded_by or item.outdated_by)


def _spoken(item: Item) -> tuple[str | None, str]:
    """Who speaks, and what they say. A row's cells are given their columns' names."""
    quote = item.citation.quote
    if not item.headers:
        return turns.spoken(Block(location="", text=quote, speaker=item.speaker, producer="memory"))
    names, cells = item.headers[-1].quote.split(" | "), quote.split(" | ")
    if len(names) != len(cells):
        return None, f"{item.headers[-1].quote}: {quote}"
    return None, "; ".join(map(": ".join, zip(names, cells, strict=True)))
