"""What the stages run in other processes. Evidence goes in and out as JSON, so that the worker's
event loop never spends its time on a large document."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from pydantic_core import to_json

from ..schemas.analysis import Analyzed
from ..schemas.config import Analysts
from ..schemas.evidence import Document
from ..schemas.outcome import Report, SourceSummary
from ..schemas.request import Request
from . import readers, reports
from .analysis.mode import mode_named
from .analysis.runtime import AnalysisRuntime
from .memory import answering, describing
from .readers.contract import Job, Piece, Reading
from .stored import Data, Stored, gathered, serialised, size_of, too_much_evidence

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Packed:
    """One source's stored evidence, and the names that the task knows it by."""

    id: str
    name: str
    sha256: str
    decoded: Data
    replaces: str | None = None

    @property
    def size(self) -> int:
        return size_of(self.decoded)

    def unpack(self, lazily: bool = False) -> Document:
        return Stored.of(self.decoded).parse(Document, lazily, self._names)

    def unheld(self) -> Document:
        """Its blocks stay where they are, however few: a task may have hundreds of sources."""
        return Stored.of(self.decoded).by_pages(Document, True, self._names)

    def without_blocks(self) -> Document:
        return Stored.of(self.decoded).without_blocks(Document, self._names)

    def line(self) -> Iterator[bytes]:
        """Its line in `evidence.jsonl`, in slices."""
        yield from Stored.of(self.decoded).slices(but_last=1)
        yield self._names + b"}\n"

    @property
    def _names(self) -> bytes:
        names = {"id": self.id, "name": self.name, "sha256": self.sha256, "replaces": self.replaces}
        return b"," + to_json({key: name for key, name in names.items() if name is not None})[1:-1]


@dataclass(frozen=True)
class Assembled:
    decoded: Data
    recipe: str | None
    """The one under which it may be reused."""
    pictures: list[str]


@dataclass(frozen=True)
class PieceRead:
    reading: Data
    more: list[Piece]
    pixels: dict[str, bytes]
    whole: Assembled | None = None
    """Set, in place of `reading`, when this one call read the whole file."""


def read_piece(job: Job, piece: Piece | None, spill: Path | None = None) -> PieceRead:
    """A large result is written to `spill`, as it is by `assemble`."""
    reading = readers.read(job, piece)
    if piece or reading.more:
        data = gathered(serialised(reading, reading.blocks), spill)
        return PieceRead(data, reading.more, reading.pixels)
    return PieceRead(b"", [], reading.pixels, _assembled(job, [reading], spill))


def assemble(job: Job, readings: list[Data], spill: Path | None = None) -> Assembled:
    return _assembled(job, [Stored.of(one).parse(Reading, lazily=True) for one in readings], spill)


def _assembled(job: Job, readings: list[Reading], spill: Path | None) -> Assembled:
    decoded, blocks = readers.assembling(job, readings)
    data, recipe = gathered(serialised(decoded, blocks), spill), decoded.recipe
    return Assembled(data, None if decoded.gaps else recipe, [p.sha256 for p in decoded.pictures])


class _InProcess:
    """The runtime of an analysis that calls no model, and so needs nothing from outside."""

    async def keep(self, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        return await make()

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return work(*args, **kwargs)

    async def call(self, *_: Any, **__: Any) -> NoReturn:
        raise AssertionError("the local lane has no model")

    pixels = original = call


#: Making one for each task would take half a millisecond.
_loop = cache(asyncio.new_event_loop)


async def analyze(
    request: Request,
    sources: list[Packed],
    analysts: Analysts,
    runtime: AnalysisRuntime,
    most_bytes: int,
) -> Analyzed:
    """An analyst holds no more than `most_bytes` of evidence."""
    mode, size = mode_named(request.mode), sum(one.size for one in sources)
    check_held(request, size, most_bytes)
    if mode.evidence_only or size <= most_bytes:
        documents = [source.unpack(lazily=mode.evidence_only) for source in sources]
        return await answering.analyze(request, documents, analysts, runtime)
    documents = [source.unheld() for source in sources]
    return await answering.analyze(request, documents, analysts, runtime, most_bytes)


def analyze_locally(
    request: Request, sources: list[Packed], analysts: Analysts, most_bytes: int = 2**63
) -> bytes:
    analyzing = analyze(request, sources, analysts, _InProcess(), most_bytes)
    return _loop().run_until_complete(analyzing).to_bytes()


async def describe_pictures(
    request: Request, sources: list[Packed], analysts: Analysts, runtime: AnalysisRuntime
) -> bytes:
    documents = [source.unpack(lazily=True) for source in sources]
    return await describing.describe(request, documents, analysts, runtime)


def check_held(request: Request, size: int, most_bytes: int) -> None:
    """Refuse more evidence than fits in memory, if the mode would hold it all."""
    mode = mode_named(request.mode)
    if size > most_bytes and not (mode.evidence_only or mode.sift):
        raise too_much_evidence(f"mode {request.mode}", most_bytes, "CITESTREAM_MAX_CONTEXT_BYTES")


def describe(report: Report, documents: list[Document]) -> Report:
    """The report, with its sources and their gaps filled in."""
    return report.model_copy(
        update={
            "sources": [
                SourceSummary.model_validate(document, from_attributes=True)
                for document in documents
            ],
            "gaps": [
                gap.model_copy(update={"source_id": document.id})
                for document in documents
                for gap in document.gaps
            ],
        }
    )


def render(
    report: Report,
    sources: list[Packed],
    analyzed: bytes,
    files: Mapping[str, Path],
    spills: Path | None = None,
) -> tuple[Report, dict[str, Data]]:
    """The report, and all its files but `evidence.jsonl`."""
    is_unread = mode_named(report.mode or "").evidence_only
    documents = [one.unpack(lazily=is_unread or isinstance(one.decoded, Path)) for one in sources]
    report = report.model_copy(update=dict(Analyzed.model_validate_json(analyzed)))
    return reports.render(describe(report, documents), documents, files, spills)
