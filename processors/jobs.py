"""What the stages run in other processes. Evidence goes in and out as JSON, so that the worker's
event loop never spends its time on a large document."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from pydantic import JsonValue, TypeAdapter

from ..schemas.analysis import Analyzed
from ..schemas.config import Analysts
from ..schemas.evidence import Block, Decoded, Document, Picture
from ..schemas.outcome import Report, SourceSummary
from ..schemas.request import Request
from . import analysis, readers, reports
from .readers.contract import Job, Piece, Reading

P = ParamSpec("P")
T = TypeVar("T")

#: Stands between two blocks and nowhere else, since JSON escapes the quotes in a text.
_NEXT_BLOCK = b',{"index":'
_SLICE_BYTES = 2**20
_BLOCKS = TypeAdapter(list[Block], config={"defer_build": True})


@dataclass(frozen=True)
class Packed:
    """One source's stored evidence, and the names that the task knows it by."""

    id: str
    name: str
    sha256: str
    decoded: bytes

    def unpack(self) -> Document:
        names = json.dumps({"id": self.id, "name": self.name, "sha256": self.sha256})
        data = self.decoded
        # Parsing holds the GIL, so much evidence is parsed a slice of blocks at a time.
        cuts = [0]
        while (cut := data.find(_NEXT_BLOCK, cuts[-1] + _SLICE_BYTES)) > 0:
            cuts.append(cut)
        first, last = (cuts[1], cuts[-1]) if len(cuts) > 2 else (0, 0)
        document = Document.model_validate_json(
            data[:first] + data[last:-1] + b"," + names[1:].encode()
        )
        place = data.count(_NEXT_BLOCK, 0, first) + 1
        document.blocks[place:place] = [
            block
            for start, end in pairwise(cuts[1:])
            for block in _BLOCKS.validate_json(b"[%b]" % data[start + 1 : end])
        ]
        return document


@dataclass(frozen=True)
class Assembled:
    decoded: bytes
    is_reusable: bool
    pictures: list[str]


@dataclass(frozen=True)
class PieceRead:
    reading: bytes
    more: list[Piece]
    pixels: dict[str, bytes]
    whole: Assembled | None = None
    """Set, in place of `reading`, when this one call read the whole file."""


def read_piece(job: Job, piece: Piece | None) -> PieceRead:
    reading = readers.read(job, piece)
    whole = None if piece or reading.more else _stored(readers.assemble(job, [reading]))
    return PieceRead(b"" if whole else reading.to_bytes(), reading.more, reading.pixels, whole)


def assemble(job: Job, readings: list[bytes]) -> Assembled:
    return _stored(readers.assemble(job, [Reading.model_validate_json(one) for one in readings]))


def _stored(decoded: Decoded) -> Assembled:
    is_reusable = decoded.recipe is not None and not decoded.gaps
    return Assembled(decoded.to_bytes(), is_reusable, [p.sha256 for p in decoded.pictures])


def picture_hashes(source: Packed) -> list[str]:
    return [picture.sha256 for picture in source.unpack().pictures]


def evidence_events(
    tenant: str, task_id: str, source: Packed, limit: int, metadata: dict[str, JsonValue] | None
) -> tuple[list[bytes], str, list[Picture]]:
    """A source's evidence events, with the decoder and the pictures for its media events."""
    document = source.unpack()
    parts = [part.to_bytes() for part in document.parts(tenant, task_id, limit, metadata)]
    return parts, document.decoder, document.pictures


class _InProcess:
    """The runtime of an analysis that calls no model, and so needs nothing from outside."""

    async def keep(self, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        return await make()

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return work(*args, **kwargs)

    async def call(self, *_: Any, **__: Any) -> NoReturn:
        raise AssertionError("the local lane has no model")

    pixels = original = call


def analyze_locally(request: Request, sources: list[Packed], analysts: Analysts) -> bytes:
    documents = [source.unpack() for source in sources]
    return asyncio.run(analysis.analyze(request, documents, analysts, _InProcess())).to_bytes()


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
    report: Report, sources: list[Packed], analyzed: bytes, files: Mapping[str, Path]
) -> tuple[Report, dict[str, bytes]]:
    documents = [source.unpack() for source in sources]
    report = report.model_copy(update=dict(Analyzed.model_validate_json(analyzed)))
    return reports.render(describe(report, documents), documents, files)
