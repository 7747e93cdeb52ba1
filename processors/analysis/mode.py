"""What a mode is, and how the installed ones are found. Clients import this, so it stays light."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ...schemas.analysis import Analysis, Citation
from ...schemas.base import Model
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.outcome import Report
from ...schemas.request import Request
from ..outline import Remark, Section
from ..plugins import Registry

if TYPE_CHECKING:
    from .narrowing import Kept
    from .prompting.session import Session

Sift = Callable[[Request, list[Document], int], "Kept"]


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Mode:
    """One kind of analysis. An entry point in `citestream.modes` gives it its name."""

    title: str
    """What its report is called, such as "Meeting notes"."""
    data: type[Model]
    """The shape of `Analysis.data`."""
    needs: Callable[[Request], str | None] = lambda _: None
    """What a request lacks, such as "a `schema`". Such a request is rejected."""

    with_model: Callable[["Session"], Awaitable[Analysis]] | None = None
    """The work with a model."""
    without_model: Callable[[Request, list[Document]], Analysis] | None = None
    """The work without one. It runs in another process."""
    takes_instruction: Callable[[Request], bool] = lambda _: False
    """Whether the mode itself follows `instruction`. If no model does, the result says so."""
    sound_only: bool = False
    """Whether a video's frames are left unread. Its report then comes with a transcript."""
    text_only: bool = False
    """Whether pictures are only read by OCR, and shown to no model."""
    evidence_only: bool = False
    """Whether the sources are only read and stored."""
    skims_tables: bool = False
    """Whether `without_model` reads only some rows of a long table, which then needs no sifting."""
    sift: Sift | None = None
    """Of more evidence than so many bytes, the part that local work needs. With none, such
    evidence is refused."""
    gives_verdicts: bool = False
    """Whether `data` has a verdict on each thing asked, and so is a result with no finding."""
    actionable: Callable[[Analysis], dict[str, JsonValue]] = lambda analysis: analysis.data
    """The part of `data` that may be acted on. An operation's model is shown no more."""

    faults: Callable[[list[Document], Analysis], Iterable[str]] = _nothing
    """The mode's own checks: a sentence for each thing that is wrong with an analysis."""
    totals: Callable[[list[Document], Analysis], Iterable[Decimal | float]] = _nothing
    """Our own arithmetic on the whole: further figures that the summary may state."""
    generated: bool = False
    """Whether we write every statement from `data`, so that `faults` does all the checking."""

    sections: Callable[[Report, Analysis], Iterable[Section]] = _nothing
    """How a report lays out `data`. Findings that these do not show are listed after them."""
    headline: Callable[[Report, Analysis], str | None] = lambda _report, _analysis: None
    """The report's heading, in place of the sources' names."""
    confidence: str = "about this share of such answers were right in tests"
    """What the confidence of its items means, for the report's legend."""
    shows_transcript: bool = False
    """Whether the report holds all that was said."""
    transcribed: Callable[[Analysis, Document], Document] = lambda _, document: document
    """A source as its transcript shows it."""
    remarks: Callable[[Analysis], Iterable[Remark]] = _nothing
    """What a terminal prints after the findings, because no finding can show it."""

    @property
    def looks_at(self) -> tuple[str, ...]:
        """How the media types begin whose pictures go to a vision model."""
        if self.text_only or not self.with_model:
            return ()
        return ("image/",) if self.sound_only else ("image/", "video/")


MODES = Registry("modes", Mode)


def mode_named(name: str) -> Mode:
    return MODES.chosen(name, "`mode`", "invalid_request")


def keeping(bearing: Callable[[Request, list[Document]], Iterable[Citation]]) -> Sift:
    """A `sift` that keeps what `bearing` cites in each stretch."""

    def sift(request: Request, documents: list[Document], most: int) -> "Kept":
        from .sifting import sift_by_citations

        return sift_by_citations(documents, most, lambda part: bearing(request, part))

    return sift


def _its_citations(request: Request, documents: list[Document]) -> Iterable[Citation]:
    from .citing import citations

    work = mode_named(request.mode).without_model
    assert work, f"{request.mode} has no extractive form"
    return citations(work(request, documents))


#: A `sift` for a mode whose result rests on nothing but what it cites.
by_its_citations = keeping(_its_citations)


def by_citations_and_names(request: Request, documents: list[Document], most: int) -> "Kept":
    """One for a mode that also names speakers, which any stretch may put in doubt."""
    from .meetings.naming import doubts, namings
    from .narrowing import Narrowed
    from .sifting import check_room, sift_by_citations

    kept = sift_by_citations(
        documents, most, lambda part: [*_its_citations(request, part), *namings(part)]
    )
    for whole, part in zip(documents, Narrowed(documents, kept).documents, strict=True):
        kept[whole.id] |= {block.index: block for block in doubts(whole, part)}
    check_room(kept, most)
    return kept


def check_request(request: Request) -> None:
    """Raise `invalid_request` unless the request's mode is installed and has what it needs."""
    if lacking := mode_named(request.mode).needs(request):
        raise CitestreamError("invalid_request", f"mode `{request.mode}` needs {lacking}")
