"""Text that now stands under another heading or lead-in, and so may say something else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

from ...structure import Structure
from ..extractive.excerpts import Excerpt
from ..sentences import Sentence
from .versions import Lens, Unit

_Place = tuple[str, int, int]
_NUMBER = re.compile(r"(\D*(?:\d+\.)*)(\d{1,4})(?=\.?\s)")


@dataclass(frozen=True)
class Move:
    before: Unit
    after: Unit
    was: Excerpt | None
    """What it stood under."""
    now: Excerpt | None


def moves(
    pairs: Sequence[tuple[Unit, Unit]], outlines: Sequence[Sequence[Excerpt]], lens: Lens
) -> list[Move]:
    """`pairs` are in the old version's order. All that went the same way is one move.

    So a heading that is deleted or added gives one move, however much stood under it.
    """
    versions = _Versions(pairs, outlines, lens)
    found: dict[tuple[int, ...], Move] = {}
    for before, after in pairs:
        if route := versions.route(before[0], after[0]):
            move = found.setdefault(tuple(map(id, route)), Move([], [], *route))
            move.before.extend(before)
            move.after.extend(after)
    return list(found.values())


def place(sentence: Sentence) -> _Place:
    return sentence.document.id, sentence.block.index, sentence.start


class _Versions:
    def __init__(
        self, pairs: Sequence[tuple[Unit, Unit]], outlines: Sequence[Sequence[Excerpt]], lens: Lens
    ) -> None:
        self._lens = lens
        self._excerpts = {place(s): e for outline in outlines for e in outline for s in e.pieces}
        self._facing = {
            place(sentence): other
            for pair in pairs
            for own, other in (pair, pair[::-1])
            for sentence in own
        }
        starts = [place(after[0]) for _, after in pairs]
        self._in_place = {then for _, then in set(pairwise(starts)) & set(pairwise(sorted(starts)))}
        """What follows the same text in both versions."""
        documents = (outline[0].pieces[0].document for outline in outlines if outline)
        self._structures = {document.id: Structure(document.blocks) for document in documents}

    def route(
        self, before: Sentence, after: Sentence
    ) -> tuple[Excerpt | None, Excerpt | None] | None:
        """What a sentence left and what it came under, if they are not the same."""
        old, new = self._excerpts.get(place(before)), self._excerpts.get(place(after))
        if not (old and new) or old.block.header or old.titles != new.titles:
            return None
        if old.titles:
            # Formats disagree about levels, so a section must both leave one part and enter one.
            olds, news = list(self._above(old)), list(self._above(new))
            left = [h for h in olds if not any(self._are_one(h, other) for other in news)]
            entered = [h for h in news if not any(self._are_one(other, h) for other in olds)]
            if not (left and entered):
                return None
            was, now = left[0], entered[0]
            lone = [(h, own) for h, own in ((was, old), (now, new)) if not self._counterparts(h)]
            if place(after) in self._in_place and any(starmap(_is_peer, lone)):
                return None
        else:
            was, now = _lead_in(old), _lead_in(new)
            if was and now and self._counterparts(was) and not self._are_one(was, now):
                return was, now
            was, now = old.heading, new.heading
            if was and now and self._are_one(was, now):
                return None
        # A heading that is only renamed, or that one format does not mark, moves nothing.
        kept = [self._counterparts(heading) for heading in (was, now) if heading]
        is_move = any(kept) and all(any(e.titles for e in own) for own in kept if own)
        return (was, now) if is_move else None

    def _above(self, heading: Excerpt) -> Iterator[Excerpt]:
        source = heading.pieces[0].document.id
        for block in reversed(self._structures[source].headings(heading.block)):
            if excerpt := self._excerpts.get((source, block.index, 0)):
                yield excerpt

    def _counterparts(self, excerpt: Excerpt) -> list[Excerpt]:
        facing = (s for piece in excerpt.pieces for s in self._facing.get(place(piece), ()))
        return [self._excerpts[place(s)] for s in facing if place(s) in self._excerpts]

    def _are_one(self, old: Excerpt, new: Excerpt) -> bool:
        same_words = self._lens.tokens(old.text) == self._lens.tokens(new.text)
        return same_words or new in self._counterparts(old)


def _is_peer(above: Excerpt, heading: Excerpt) -> bool:
    """In plain text, "2. TAX" only seems to stand over "3. Term": they are of one series."""
    if above.pieces[0].document.media_type != "text/plain":
        return False
    first, later = (_NUMBER.match(one.text.casefold()) for one in (above, heading))
    return bool(first and later and first[1] == later[1] and int(first[2]) < int(later[2]))


def _lead_in(item: Excerpt) -> Excerpt | None:
    return None if item.block.table is not None or item.block.kind == "table-row" else item.lead
