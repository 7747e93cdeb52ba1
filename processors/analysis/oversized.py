"""Analysing more evidence than an analyst can hold."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.request import Request
from ..stored import weight
from .answers.long_tables import always_kept
from .citing import recited
from .mode import Sift, mode_named
from .narrowing import Narrowed
from .sifting import TooMuchKept

T = TypeVar("T")


def on_what_bears(
    work: Callable[[list[Document]], T],
    request: Request,
    documents: list[Document],
    room: int,
    sift: Sift | None = None,
) -> tuple[T, bool]:
    """What `work` makes of at most `room` bytes of evidence, and whether they had to be sifted."""
    mode = mode_named(request.mode)
    if mode.skims_tables and _fit_without_long_tables(documents, room):
        return work(documents), False
    sift = sift or mode.sift
    assert sift, f"{request.mode} takes no more than it can hold"
    try:
        part = Narrowed(documents, sift(request, documents, room))
    except TooMuchKept:
        raise CitestreamError(
            "limit_exceeded",
            f"More of the sources bears on this task than can be held at once ({room:,} bytes as "
            "JSON). Split them, or raise CITESTREAM_MAX_CONTEXT_BYTES.",
        ) from None
    return recited(work(part.documents), part.in_whole), True


def _fit_without_long_tables(documents: Sequence[Document], room: int) -> bool:
    held = (one.blocks[index] for one in documents for index in always_kept(one.blocks))
    return all(total <= room for total in accumulate(map(weight, held)))
