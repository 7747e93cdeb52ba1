"""Analysing more evidence than an analyst can hold."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from ...schemas.analysis import Analyzed
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.request import Request
from ..stored import too_much_evidence, weight
from .answers.long_tables import always_kept
from .citing import map_citations
from .mode import mode_named
from .narrowing import Narrowed
from .sifting import TooMuchKept

SIFTED = (
    "The sources were too long to hold at once. All of them was read, a stretch at a time, and "
    "the passages that stood out were then analysed together."
)


def analyze_in_part(
    request: Request,
    documents: list[Document],
    most: int,
    analyze: Callable[[list[Document]], Analyzed],
) -> Analyzed:
    """`analyze` comes to hold no more than `most` bytes of evidence."""
    mode = mode_named(request.mode)
    if mode.skims_tables and _fit_without_long_tables(documents, most):
        return analyze(documents)
    if mode.sift is None:
        raise too_much_evidence(f"mode {request.mode}", most)
    try:
        part = Narrowed(documents, mode.sift(request, documents, most))
    except TooMuchKept:
        raise CitestreamError(
            "limit_exceeded",
            f"More of the sources bears on this task than can be held at once ({most:,} bytes as "
            "JSON). Split them, or raise CITESTREAM_MAX_CONTEXT_BYTES.",
        ) from None
    analyzed = analyze(part.documents)
    analysis = map_citations(analyzed.analysis, part.in_whole)
    analysis = analysis.model_copy(update={"limitations": [*analysis.limitations, SIFTED]})
    return analyzed.model_copy(update={"analysis": analysis})


def _fit_without_long_tables(documents: Sequence[Document], most: int) -> bool:
    held = (one.blocks[index] for one in documents for index in always_kept(one.blocks))
    return all(total <= most for total in accumulate(map(weight, held)))
