"""Analysing more evidence than an analyst can hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.request import Request
from ..stored import weight
from .answers.long_tables import always_kept
from .citing import recited
from .mode import mode_named
from .narrowing import Bearing, Kept, Narrowed
from .sifting import TooMuchKept, sift_by_citations

T = TypeVar("T")


@dataclass(frozen=True)
class Oversized:
    request: Request
    documents: list[Document]
    room: int
    """The bytes of evidence that may be held."""

    def run(self, work: Callable[[list[Document]], T], bearing: Bearing | None) -> tuple[T, bool]:
        """What `work` makes of the part that can be held, and whether that had to be sifted out."""
        skims = mode_named(self.request.mode).skims_tables
        if skims and _fit_without_long_tables(self.documents, self.room):
            return work(self.documents), False
        try:
            part = Narrowed(self.documents, self._kept(bearing))
        except TooMuchKept:
            raise CitestreamError(
                "limit_exceeded",
                f"More of the sources bears on this task than can be held at once ({self.room:,} "
                "bytes as JSON). Split them, or raise CITESTREAM_MAX_CONTEXT_BYTES.",
            ) from None
        return recited(work(part.documents), part.in_whole), True

    def _kept(self, bearing: Bearing | None) -> Kept:
        if bearing:
            return sift_by_citations(self.documents, self.room, bearing)
        sift = mode_named(self.request.mode).sift
        assert sift, f"{self.request.mode} takes no more than it can hold"
        return sift(self.request, self.documents, self.room)


def _fit_without_long_tables(documents: Sequence[Document], room: int) -> bool:
    held = (one.blocks[index] for one in documents for index in always_kept(one.blocks))
    return all(total <= room for total in accumulate(map(weight, held)))
