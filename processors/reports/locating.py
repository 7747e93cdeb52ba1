"""Narrows a citation's boxes from its block to its own words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ...schemas.analysis import Analysis, Citation
from ...schemas.evidence import Block, Box, Document
from .. import printing
from ..analysis import citations, map_citations
from .exhibits import Key, key
from .pages import page_number

#: Each page's text is read again for this. Citations on further pages keep their block's box.
MAX_PAGES = 200


def located(
    analysis: Analysis, documents: Sequence[Document], files: Mapping[str, Path]
) -> Analysis:
    sources = {document.id: document for document in documents}

    @cache
    def turn(source: str, location: str) -> int:
        here = (block for block in sources[source].blocks if block.location == location)
        lines = ((b, line) for b in here for line in printing.stretches(b.text, b.lines or ()))
        return printing.upright_turn([(b.text[start:end], box) for b, (start, end, box) in lines])

    boxes: dict[Key, list[Box]] = {}
    pages: set[tuple[str, str]] = set()
    wanted: dict[str, dict[Key, tuple[Block, int, int]]] = defaultdict(dict)
    for c in citations(analysis):
        if c.block is None:
            continue
        block, start, end = sources[c.source_id].blocks[c.block], c.start or 0, c.end or 0
        if block.lines:
            boxes[key(c)] = printing.boxes(
                block.text, block.lines, start, end, turn(c.source_id, c.location)
            )
        elif page_number(sources[c.source_id], c.location):
            if len(pages) < MAX_PAGES:
                pages.add((c.source_id, c.location))
            if (c.source_id, c.location) in pages:
                wanted[c.source_id][key(c)] = block, start, end
    for source, quotes in wanted.items():
        from ..readers.pdf import locate

        found = locate(files[sources[source].sha256], list(quotes.values()))
        boxes.update(zip(quotes, found, strict=True))

    def narrowed(citation: Citation) -> Citation:
        found = boxes.get(key(citation))
        return citation.model_copy(update={"boxes": found}) if found else citation

    return map_citations(analysis, narrowed) if boxes else analysis
