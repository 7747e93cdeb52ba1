"""Narrows a PDF citation's boxes from its block to its own words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...schemas.analysis import Analysis, Citation
from ...schemas.evidence import Box, Document
from ..analysis import citations, map_citations
from .exhibits import PDF, Key, key

#: Each page's text is read again for this. Citations on further pages keep their block's box.
MAX_PAGES = 200


def located(
    analysis: Analysis, documents: Sequence[Document], files: Mapping[str, Path]
) -> Analysis:
    pdfs = {document.id: document for document in documents if document.media_type == PDF}
    pages: set[tuple[str, str]] = set()
    wanted: dict[str, dict[Key, tuple[int, int, int]]] = defaultdict(dict)
    for c in citations(analysis) if pdfs else ():
        if c.source_id in pdfs and c.block is not None:
            if len(pages) < MAX_PAGES:
                pages.add((c.source_id, c.location))
            if (c.source_id, c.location) in pages:
                wanted[c.source_id][key(c)] = c.block, c.start or 0, c.end or 0
    if not wanted:
        return analysis

    from ..readers.pdf import locate

    boxes: dict[Key, list[Box]] = {}
    for source, spans in wanted.items():
        pdf = pdfs[source]
        quotes = [(pdf.blocks[block], start, end) for block, start, end in spans.values()]
        boxes.update(zip(spans, locate(files[pdf.sha256], quotes), strict=True))

    def narrowed(citation: Citation) -> Citation:
        found = boxes.get(key(citation))
        return citation.model_copy(update={"boxes": found}) if found else citation

    return map_citations(analysis, narrowed)
