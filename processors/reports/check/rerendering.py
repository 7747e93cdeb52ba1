"""Renders a saved report again from its analysis and originals, and compares."""

import base64
import hashlib
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from io import BytesIO
from itertools import chain, zip_longest
from pathlib import Path

from pydantic import ValidationError

from ....schemas.analysis import Analysis, Citation
from ....schemas.errors import explain
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ...analysis import citations, map_citations
from ...stored import Data, serialised
from ..composing import compose
from ..html import drawn_by
from ..locating import located
from .faults import altered
from .rereading import agree

_STAMPS = {
    "report.md": re.compile(rb" (Citestream \d[\w.+ -]*)\n\Z"),
    "report.html": re.compile(rb'<meta name="generator" content="(Citestream \d[\w.+ -]*)">'),
}
_PICTURE = re.compile(rb'<image id="picture\d+"[^>]*;base64,((?:[A-Za-z0-9+/=]{4})*+)"')
_DRAWN_BY = re.compile(rb'data-drawn-by="([^"<>]+)"')
#: All that depends on the libraries: pixels, sound, and where a page's words stand.
_DRAWN = re.compile(
    rb'(<image id="(?:page|frame)\d+"[^>,]*,|src="data:audio/mpeg;base64,)[A-Za-z0-9+/=]*'
    rb'|<text x="\d+" y="\d+" font-size[^<]*</text>\n|data-line="\d+"|' + _DRAWN_BY.pattern
)


def writer(saved: Mapping[str, Path]) -> str:
    found = (stamp.search(saved[name].read_bytes()) for name, stamp in _STAMPS.items())
    stamps = [match[1] for match in found if match]
    if len(stamps) < 2 or stamps[0] != stamps[1]:
        raise altered("report.md or report.html", "they do not name the same version of Citestream")
    return stamps[0].decode()


def rerender(
    report: Report, documents: list[Document], files: Mapping[str, Path], saved: Mapping[str, Path]
) -> bool:
    """Raise if a file differs. Returns whether page images and sound were compared too."""
    html = saved["report.html"].read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        due = {"report.json": report.to_bytes()}
        due |= _composed(report, documents, files, html, Path(scratch))
        if odd := sorted(due.keys() ^ saved.keys()):
            raise altered("outcome.json", f"its list of files is wrong about {odd[0]}")
        found: dict[str, Data] = dict(saved)
        ours, maker = due["report.html"], _DRAWN_BY.search(html)
        is_whole = not maker or maker[1] == drawn_by().encode() or ours == html
        if not is_whole and isinstance(ours, bytes):
            due["report.html"], found["report.html"] = (_DRAWN.sub(rb"\1", h) for h in (ours, html))
        for name, content in due.items():
            if line := _first_difference(content, found[name]):
                raise altered(name, f"line {line} is not what the analysis and its sources give")
    return is_whole


def _first_difference(*versions: Data) -> int | None:
    with ExitStack() as exits:
        opened = (BytesIO(one) if isinstance(one, bytes) else one.open("rb") for one in versions)
        lines = zip_longest(*map(exits.enter_context, opened))
        return next((n for n, (ours, theirs) in enumerate(lines, 1) if ours != theirs), None)


def check_evidence_file(documents: list[Document], sha256: str) -> None:
    """It must hold nothing that we would pass over and another program would read."""
    digest = hashlib.sha256()
    for document in documents:
        for part in chain(serialised(document, document.blocks), [b"\n"]):
            digest.update(part)
    if digest.hexdigest() != sha256:
        raise altered("evidence.jsonl", "it is not as Citestream writes it")


def check_boxes(
    analysis: Analysis,
    documents: list[Document],
    files: Mapping[str, Path],
    sources: Collection[str],
) -> None:
    """Only in `sources`, since another version of a reader may measure words differently."""
    blocks = {document.id: document.blocks for document in documents}

    def widened(citation: Citation) -> Citation:
        box = None if citation.block is None else blocks[citation.source_id][citation.block].box
        return citation.model_copy(update={"boxes": box and [box]})

    due = located(map_citations(analysis, widened), documents, files)
    for ours, theirs in zip(citations(due), citations(analysis), strict=True):
        if theirs.source_id in sources and not agree(ours.boxes, theirs.boxes):
            raise altered("report.json", f"a highlight at {theirs.location} is not on its words")


def _composed(
    report: Report, documents: list[Document], files: Mapping[str, Path], html: bytes, scratch: Path
) -> dict[str, Data]:
    """A folder's only copy of a picture is in report.html. Its hash is in the evidence."""
    (absent := scratch / "absent").touch()
    pictures = {picture.sha256: absent for d in documents for picture in d.pictures}
    for data in _embedded(html):
        digest = hashlib.sha256(data).hexdigest()
        pictures[digest] = scratch / digest
        pictures[digest].write_bytes(data)
    try:
        return compose(report, documents, {**pictures, **files}, scratch)
    except ValidationError as error:
        fault = f"its data does not fit its mode ({explain(error)})"
        raise altered("report.json", fault) from error


def _embedded(html: bytes) -> Iterator[bytes]:
    for match in _PICTURE.finditer(html):
        try:
            yield base64.b64decode(match[1])
        except ValueError as error:
            raise altered("report.html", "a picture in it is damaged") from error
