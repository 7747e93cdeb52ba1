"""Works a saved report out again from its originals, and compares."""

import base64
import hashlib
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from ....schemas.analysis import Analysis, Citation
from ....schemas.config import Limits, Speech
from ....schemas.errors import CitestreamError
from ....schemas.evidence import Box, Decoded, Document
from ....schemas.outcome import Report
from ... import readers
from ...analysis import citations, map_citations
from ...readers import formats
from ...readers.contract import Job, Piece, Reading
from ...readers.supplied import PRODUCER as SUPPLIED
from ..composing import compose, stored
from ..html import drawn_by
from ..locating import located
from ..outline import generator
from .faults import altered

MAX_REREAD_BYTES = 64 * 2**20

#: Processors round differently. This is less than the width of a letter.
_BOX_TOLERANCE = 0.002

_STAMPS = {
    "report.md": re.compile(rb" (Citestream \d[\w.+]*)\n\Z"),
    "report.html": re.compile(rb'<meta name="generator" content="(Citestream \d[\w.+]*)">'),
}
_PICTURE = re.compile(rb'<image id="picture\d+"[^>]*;base64,((?:[A-Za-z0-9+/=]{4})*+)"')
_DRAWN_BY = re.compile(rb'data-drawn-by="([^"<>]+)"')
_DRAWN = re.compile(
    rb'(<image id="page\d+"[^>,]*,|src="data:audio/mpeg;base64,)[A-Za-z0-9+/=]*|'
    + _DRAWN_BY.pattern
)


def rederive(
    report: Report, documents: list[Document], files: Mapping[str, Path], saved: Mapping[str, bytes]
) -> tuple[int, list[str]]:
    """How many sources were read again, and what could not be worked out again."""
    if (writer := _writer(saved)) != generator():
        return 0, [
            f"{writer} wrote this folder, and this is {generator()}. The evidence was not read "
            "again, and report.md, report.html and transcripts were checked by their hashes only."
        ]
    skipped = {d.id: why for d in documents if (why := _check_evidence(d, files[d.sha256]))}
    notes = [f"{d.name} was not read again: {skipped[d.id]}." for d in documents if d.id in skipped]
    if report.analysis:
        _check_boxes(report.analysis, documents, files)

    due = stored(report, documents) | _composed(report, documents, files, saved["report.html"])
    saved = dict(saved)
    maker = _DRAWN_BY.search(saved["report.html"])
    if maker and maker[1] != drawn_by().encode() and due["report.html"] != saved["report.html"]:
        for version in (due, saved):
            version["report.html"] = _DRAWN.sub(rb"\1", version["report.html"])
        notes.append(
            "The page images and sound in report.html were checked by its hash only: other "
            "libraries or another kind of machine made them."
        )
    if odd := sorted(due.keys() ^ saved.keys()):
        raise altered("outcome.json", f"its list of files is wrong about {odd[0]}")
    for name, content in due.items():
        if content != saved[name]:
            lines = zip_longest(content.split(b"\n"), saved[name].split(b"\n"))
            line = next(n for n, (ours, theirs) in enumerate(lines, 1) if ours != theirs)
            raise altered(name, f"line {line} is not what the analysis and its sources give")
    return len(documents) - len(skipped), notes


def _writer(saved: Mapping[str, bytes]) -> str:
    stamps = [match[1] for name, stamp in _STAMPS.items() if (match := stamp.search(saved[name]))]
    if len(stamps) < 2 or stamps[0] != stamps[1]:
        raise altered("report.md or report.html", "they do not name the same version of Citestream")
    return stamps[0].decode()


def _check_evidence(document: Document, path: Path) -> str | None:
    """Compare the evidence with a fresh reading, or say why there is none."""
    if (row := formats.BY_TYPE.get(document.media_type)) is None:
        raise altered("evidence.jsonl", f"no reader takes {document.media_type}")
    if row.reader in (formats.IMAGE, formats.AUDIO, formats.VIDEO):
        return "speech recognition and OCR do not repeat exactly"
    if row.reader is formats.PDF and any(b.producer == SUPPLIED for b in document.blocks):
        return "some of its text was supplied with the request"
    if document.decoder != row.reader.decoder:
        return f"{document.decoder} read it, and this is {row.reader.decoder}"
    if path.stat().st_size > MAX_REREAD_BYTES:
        return f"it is larger than {MAX_REREAD_BYTES >> 20} MiB"
    try:
        fresh = _quick_reading(Job(path, document.media_type, Limits(), Speech(cache=Path())))
    except CitestreamError as error:
        if error.code == "limit_exceeded":
            return "it is beyond the default limits"
        raise altered("evidence.jsonl", f"{document.name} gives none ({error.code})") from error
    if fresh is None:
        return "it has scanned pages, and OCR does not repeat exactly"
    for ours, theirs in zip_longest(fresh.blocks, document.blocks):
        same = ours and theirs and ours.model_copy(update={"box": theirs.box}) == theirs
        if not (same and _agree(ours.box and [ours.box], theirs.box and [theirs.box])):
            place = (theirs or ours).location
            raise altered("evidence.jsonl", f"its text at {place} is not that of {document.name}")
    if [(g.location, g.code) for g in fresh.gaps] != [(g.location, g.code) for g in document.gaps]:
        raise altered("evidence.jsonl", f"its gaps are not those of {document.name}")
    return None


def _quick_reading(job: Job) -> Decoded | None:
    """None as soon as a slow piece turns up."""
    readings: list[Reading] = []
    pending: list[Piece | None] = [None]
    while pending:
        readings.append(readers.read(job, pending.pop()))
        if any(piece.slow for piece in readings[-1].more):
            return None
        pending += reversed(readings[-1].more)
    return readers.assemble(job, readings)


def _check_boxes(analysis: Analysis, documents: list[Document], files: Mapping[str, Path]) -> None:
    blocks = {document.id: document.blocks for document in documents}

    def widened(citation: Citation) -> Citation:
        box = None if citation.block is None else blocks[citation.source_id][citation.block].box
        return citation.model_copy(update={"boxes": box and [box]})

    # Another version of the library may measure words differently.
    alike = {d.id for d in documents if d.media_type != "application/pdf"}
    alike |= {d.id for d in documents if d.decoder == formats.PDF.decoder}
    due = located(map_citations(analysis, widened), documents, files)
    for ours, theirs in zip(citations(due), citations(analysis), strict=True):
        if theirs.source_id in alike and not _agree(ours.boxes, theirs.boxes):
            raise altered("report.json", f"a highlight at {theirs.location} is not on its words")


def _agree(ours: Sequence[Box] | None, theirs: Sequence[Box] | None) -> bool:
    edges = [[edge for box in boxes or () for edge in box] for boxes in (ours, theirs)]
    return all(abs(a - b) <= _BOX_TOLERANCE for a, b in zip_longest(*edges, fillvalue=9))


def _composed(
    report: Report, documents: list[Document], files: Mapping[str, Path], html: bytes
) -> dict[str, bytes]:
    """A folder's only copy of a picture is in report.html. Its hash is in the evidence."""
    with tempfile.TemporaryDirectory() as scratch:
        absent = Path(scratch, "absent")
        absent.touch()
        pictures = {picture.sha256: absent for d in documents for picture in d.pictures}
        for data in _embedded(html):
            digest = hashlib.sha256(data).hexdigest()
            pictures[digest] = Path(scratch, digest)
            pictures[digest].write_bytes(data)
        return compose(report, documents, {**pictures, **files})


def _embedded(html: bytes) -> Iterator[bytes]:
    for match in _PICTURE.finditer(html):
        try:
            yield base64.b64decode(match[1])
        except ValueError as error:
            raise altered("report.html", "a picture in it is damaged") from error
