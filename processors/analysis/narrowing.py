"""Sources with only some of their blocks, and the way back to the whole."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ...schemas.analysis import Citation
from ...schemas.evidence import Block, Document
from .citing import cite

#: The blocks that remain of each source, by its id and their indexes.
Kept = dict[str, dict[int, Block]]
#: Cites what is to be kept of some sources.
Bearing = Callable[[list[Document]], Iterable[Citation]]


class Narrowed:
    def __init__(self, whole: Sequence[Document], kept: Mapping[str, Mapping[int, Block]]) -> None:
        """A source that is not in `kept` is left out."""
        self._whole = {document.id: document for document in whole}
        self._indexes = {source: sorted(blocks) for source, blocks in kept.items()}
        self.documents = [
            _with_only(document, [kept[document.id][at] for at in self._indexes[document.id]])
            for document in whole
            if document.id in kept
        ]

    def index(self, source: str, block: int) -> int:
        """A block's index in the whole source."""
        return self._indexes[source][block]

    def in_whole(self, cited: Citation) -> Citation:
        """The same words, cited in the whole source."""
        if cited.block is None:
            return cited
        document = self._whole[cited.source_id]
        block = document.blocks[self.index(document.id, cited.block)]
        return cite(document, block, cited.start or 0, cited.end)


def picked(document: Document, indexes: Iterable[int]) -> dict[int, Block]:
    return {index: document.blocks[index] for index in sorted(set(indexes))}


def _with_only(document: Document, blocks: Sequence[Block]) -> Document:
    places: dict[int | None, int] = {block.index: place for place, block in enumerate(blocks)}
    renumbered = [
        block.model_copy(update={"index": place, "parent": places.get(block.parent)})
        for place, block in enumerate(blocks)
    ]
    return document.model_copy(update={"blocks": renumbered})
