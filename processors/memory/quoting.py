"""Which part of a long block to quote."""

from ...schemas.evidence import Block
from ..language.sentences import Span, split
from .query_terms import held

#: Characters.
LONGEST = 600


def best_span(block: Block, wanted: set[str], longest: int = LONGEST) -> Span:
    """The whole block if it is short; else its best sentence, with the neighbours that fit."""
    if len(block.text) <= longest:
        return 0, len(block.text)
    spans = split(block.text, block.kind)
    shared = [len(wanted.intersection(held(block.text[start:end]))) for start, end in spans]
    best = shared.index(max(shared))
    start, end = spans[best]
    end = max((stop for _, stop in spans[best:] if stop - start <= longest), default=end)
    start = min((first for first, _ in spans[: best + 1] if end - first <= longest), default=start)
    return start, end
