"""Go through more evidence than can be held, a stretch at a time, keeping what bears on a task."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from ...schemas.evidence import Block, Document
from ..paging import pages
from ..stored import weight
from ..structure import Structure
from .answers.long_tables import standing_for
from .extractive.excerpts import Excerpt, excerpts
from .narrowing import Bearing, Kept, Narrowed, picked

#: A source's id, and a block's index in the whole of it.
Place = tuple[str, int]

#: So many blocks stay on each side of one that is kept, and at the start of each source.
_BESIDE, _OPENING = 2, 20
#: So many stretches make up all that may be held. The others' room is for what is kept.
_STRETCHES = 4


class TooMuchKept(Exception):
    """What bears on the task is itself more than can be held."""


def sift(
    documents: Sequence[Document], most: int, choose: Callable[[Narrowed], Iterable[Place]]
) -> Kept:
    """The chosen blocks and their context, of no more than `most` bytes.

    `choose` sees each stretch together with all that was kept before it, so it can tell when a
    later passage overrules an earlier one.
    """
    whole = {document.id: document for document in documents}
    kept: Kept = {}
    seam: Kept = {}
    for stretch in pages(_blocks(documents), lambda one: weight(one[1]), most // _STRETCHES):
        shown = {source: blocks | seam.get(source, {}) for source, blocks in kept.items()}
        for source, block in stretch:
            shown.setdefault(source, {})[block.index] = block
        part = Narrowed(documents, shown)
        chosen: dict[str, set[int]] = {source: set() for source in shown}
        for source, index in chain(choose(part), _openings(stretch)):
            chosen[source].add(index)
        for document in part.documents:
            source, own = document.id, kept.setdefault(document.id, {})
            context = _Context(whole[source], document, part)
            if chosen[source]:
                own |= picked(whole[source], context.around(chosen[source]) - own.keys())
            if source == stretch[-1][0]:
                seam = {source: picked(whole[source], context.around([stretch[-1][1].index]))}
        check_room(kept, most)
    return {source: kept.get(source, {}) for source in whole}


def sift_by_citations(documents: Sequence[Document], most: int, cite: Bearing) -> Kept:
    def choose(part: Narrowed) -> Iterator[Place]:
        for cited in cite(part.documents):
            if cited.block is not None:
                yield cited.source_id, part.index(cited.source_id, cited.block)

    return sift(documents, most, choose)


def check_room(kept: Kept, most: int) -> None:
    held = sum(weight(block) for blocks in kept.values() for block in blocks.values())
    if held > most - most // _STRETCHES:
        raise TooMuchKept


def _blocks(documents: Sequence[Document]) -> Iterator[tuple[str, Block]]:
    return ((document.id, block) for document in documents for block in document.blocks)


def _openings(stretch: Sequence[tuple[str, Block]]) -> Iterator[Place]:
    """A source's first blocks tell what it is, and who its parties are."""
    return ((source, block.index) for source, block in stretch if block.index < _OPENING)


class _Context:
    """What a block of one source needs beside it, to mean what it does in the whole."""

    def __init__(self, whole: Document, shown: Document, part: Narrowed) -> None:
        self._whole, self._shown, self._part = whole, shown, part

    def around(self, chosen: Iterable[int]) -> set[int]:
        blocks, structure = self._whole.blocks, Structure(self._whole.blocks)
        near = {
            index
            for middle in chosen
            for index in range(max(middle - _BESIDE, 0), min(middle + _BESIDE + 1, len(blocks)))
        }
        # `near` grows on the way, so no run of blocks ends in the middle of a sentence.
        for excerpt in excerpts(self._shown):
            if not near.isdisjoint(self._indexes([excerpt])):
                near.update(self._indexes(_with_leads(excerpt)))
        own = picked(self._whole, near).values()
        for table in {block.table for block in own if block.table is not None}:
            near.update(standing_for(structure.rows[table]))
        return near | {above.index for block in own for above in structure.ancestors(block)}

    def _indexes(self, found: Iterable[Excerpt]) -> Iterator[int]:
        pieces = (piece for excerpt in found for piece in excerpt.pieces)
        return (self._part.index(self._whole.id, piece.block.index) for piece in pieces)


def _with_leads(excerpt: Excerpt) -> Iterator[Excerpt]:
    yield excerpt
    yield from filter(None, [excerpt.heading])
    yield from _with_leads(excerpt.lead) if excerpt.lead else ()
