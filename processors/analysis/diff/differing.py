"""Two versions that are too long to hold, less the stretches that are the same in both."""

from array import array
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from ....schemas.evidence import Document
from ...stored import skim
from ..extractive.excerpts import FURNITURE
from ..narrowing import Kept, Narrowed, picked
from ..sifting import Place, check_room, sift


class _Version:
    def __init__(self, document: Document) -> None:
        self.keys, self.indexes = array("q"), array("L")
        """For each block of the body. Equal words under another heading have another key."""
        self.margins: dict[str, int] = {}
        """The first block with each header's or footer's words."""
        titles: dict[int | None, int] = {}
        for block in skim(document.blocks):
            if block.kind in FURNITURE:
                self.margins.setdefault(block.text, block.index)
                continue
            above = titles.get(block.parent, 0)
            if block.is_heading or block.kind in ("list-item", "caption"):
                titles[block.index] = hash(block.text) if block.is_heading else above
            self.keys.append(hash((block.text, block.speaker, above)))
            self.indexes.append(block.index)


def differing(documents: Sequence[Document], most: int) -> Kept:
    """Every block that the other version lacks. Any other is kept in both versions, or neither."""
    old, new = versions = [_Version(document) for document in documents]
    runs = Levenshtein.opcodes(old.keys, new.keys, score_hint=64).as_matching_blocks()
    # For each block, its equal's index in the other version, or -1.
    equals = [array("l", [-1]) * len(document.blocks) for document in documents]
    for run in runs:
        pairs = old.indexes[run.a : run.a + run.size], new.indexes[run.b : run.b + run.size]
        for before, after in zip(*pairs, strict=True):
            equals[0][before], equals[1][after] = after, before
    differs = {one.id: bytearray(len(one.blocks)) for one in documents}
    for document, version, own in zip(documents, versions, equals, strict=True):
        for index in version.indexes:
            differs[document.id][index] = own[index] < 0

    def choose(part: Narrowed) -> Iterator[Place]:
        for document in part.documents:
            indexes = (part.index(document.id, block.index) for block in document.blocks)
            yield from ((document.id, at) for at in indexes if differs[document.id][at])

    kept = sift(documents, most, choose)
    for document, other, version, own in zip(
        documents, documents[::-1], versions, equals[::-1], strict=True
    ):
        mirrored = (own[index] for index in kept[other.id] if own[index] >= 0)
        wanted = {*mirrored, *version.margins.values()} - kept[document.id].keys()
        kept[document.id] |= picked(document, wanted)
    check_room(kept, most)
    return kept
