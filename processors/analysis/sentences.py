"""The sentences of a document: what analysts point at."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...schemas.analysis import Citation
from ...schemas.evidence import Block, Document
from ..language.sentences import split
from .citing import cite


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    """A span of one block. It need not come from `split`: any span can be shown and cited."""

    document: Document
    block: Block
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]

    def cite(self) -> Citation:
        return cite(self.document, self.block, self.start, self.end)


def sentences(document: Document, blocks: Iterable[Block] | None = None) -> list[Sentence]:
    """The sentences of a document, or of some of its blocks, in order."""
    return [
        Sentence(document, block, start, end)
        for block in (document.blocks if blocks is None else blocks)
        for start, end in split(block.text, block.kind)
    ]
