"""The part of long sources that a language model should read first for a question."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from ....schemas.analysis import Citation
from ....schemas.evidence import Document
from ...structure import Structure
from ..citing import cite
from .answer import Place
from .question import is_question

if TYPE_CHECKING:
    from .sources import Sources

#: Sources with fewer characters than this are read whole.
LONG = 60_000
_SIZE = 16_000
_MATCHES = 200


def shortlists(documents: Sequence[Document], questions: Sequence[str]) -> list[list[Citation]]:
    """For each question, the likeliest blocks with their headings and header rows.

    Empty for an instruction that is no question, such as "Summarise the risks".
    """
    # The models are loaded only in the process that runs them.
    from .sources import Sources

    sources = Sources(documents)
    by_id = {document.id: document for document in documents}
    structures = {document.id: Structure(document.blocks) for document in documents}

    def shortlist(question: str) -> list[Citation]:
        chosen: dict[Place, Citation] = {}
        size = 0
        for source, index in _ranked(sources, question):
            block, structure = by_id[source].blocks[index], structures[source]
            # A table's units and dates often stand in first rows that are not marked as headers.
            top = structure.tables.get(block.table or 0, [])[:3]
            for needed in (block, *structure.ancestors(block), *structure.header_rows(block), *top):
                if (source, needed.index) not in chosen:
                    size += len(needed.text)
                    chosen[source, needed.index] = cite(by_id[source], needed)
            if size > _SIZE:
                break
        return list(chosen.values())

    return [shortlist(question) if is_question(question) else [] for question in questions]


def shortlisted(documents: Sequence[Document], questions: Sequence[str]) -> Iterator[Citation]:
    return chain.from_iterable(shortlists(documents, questions))


def _ranked(sources: "Sources", question: str) -> Iterator[Place]:
    for found in sources.ask(question).findings:
        yield from ((c.source_id, c.block) for c in (found, *found.also) if c.block is not None)
    yield from sources.matching(question, _MATCHES)
