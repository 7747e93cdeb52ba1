"""`redline.docx`: the new version of a document, with every change from the old one tracked.

Accepting all changes gives the new text, and rejecting them the old. A spreadsheet is a list of
records and no text to read through, so only its changed rows are given. The XML is written here,
and stored without compression, so that the same versions give the same bytes on any machine.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, groupby, zip_longest
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from ...schemas.evidence import Block, Document
from ...schemas.outcome import Report
from ..analysis.citing import cited_by
from ..analysis.diff.parts import part_of
from ..analysis.diff.versions import Lens
from ..printing import is_right_to_left
from ..stored import skim, weight
from ..structure import Structure
from .context import flow
from .formatting import one_line, place, said
from .redline import Tracking, edits
from .templates import template

#: How alike, of 100, an edited paragraph is to its original, and how far ahead that is sought.
_ALIKE, _REACH = 55, 30

#: Of one version, in the units of `weight`: some ten thousand pages.
_HEAVIEST = 2**25

_PARTS = {
    "[Content_Types].xml": "types",
    "_rels/.rels": "package",
    "word/_rels/document.xml.rels": "links",
    "word/styles.xml": "styles",
    "word/document.xml": "document",
}


class _Paragraph(NamedTuple):
    """Or a row, which has several cells."""

    cells: tuple[str, ...]
    is_row: bool
    is_heading: bool


class _Part(NamedTuple):
    name: str
    """Of the sheet or attachment. The body has none."""
    paragraphs: tuple[_Paragraph, ...]


@dataclass(frozen=True)
class _Tracked:
    cells: list[list[tuple[str, Tracking]]]
    is_row: bool
    is_heading: bool
    whole: Tracking

    @property
    def is_right_to_left(self) -> bool:
        return is_right_to_left("".join(text for text, _ in self.cells[0]))


def redline_docx(report: Report, before: Document, after: Document) -> bytes:
    lens = Lens.between(before, after)
    old, new = _compared(*_parts(report, before, after))
    tracked = _tracked(old, new, lens)
    groups = [list(group) for _, group in groupby(tracked, lambda one: one.is_row)]
    date = report.created_at.strftime("%Y-%m-%dT%H:%M:%SZ")
    file = io.BytesIO()
    with ZipFile(file, "w") as package:
        for name, part in _PARTS.items():
            entry = ZipInfo(name)
            entry.create_system = 0
            xml = template("redline.xml.j2").render(
                part=part, groups=groups, date=date, ids=count(1)
            )
            package.writestr(entry, xml)
    return file.getvalue()


def _parts(report: Report, *versions: Document) -> Iterator[list[_Part]]:
    """Of each version. Comments, notes and page furniture stay out."""
    changed = [_changed(report, document) for document in versions]
    # A header is wanted on both sides, though only one may have a changed row under it.
    headers = {
        (part_of(header), header.text)
        for document, rows in zip(versions, changed, strict=True)
        for header in chain(*map(Structure(document.blocks).header_rows, rows.values()))
    }
    touched = {part_of(block) for rows in changed for block in rows.values()}
    for document, rows in zip(versions, changed, strict=True):
        parts: list[_Part] = []
        groups = groupby(_body(document.blocks), part_of)
        for (name, own), (is_sheet, _) in zip(groups, _survey(document), strict=True):
            title = list[_Paragraph]()
            if is_sheet:
                own = [
                    b for b in own if b.index in rows or (b.header and (name, b.text) in headers)
                ]
                title = [_Paragraph((_title(name),), False, True)] * (name in touched)
            paragraphs = (_Paragraph(_cells(b), bool(b.cells), b.is_heading) for b in own)
            parts.append(_Part(name, (*title, *paragraphs)))
        yield parts


def _body(blocks: Iterable[Block]) -> Iterator[Block]:
    return (block for block in blocks if flow(block) or block.kind == "footnote")


def _survey(document: Document) -> Iterator[tuple[bool, int]]:
    """For each part: whether it is a list of records, and the weight of its blocks."""
    for name, own in groupby(_body(skim(document.blocks)), part_of):
        has_prose, size = False, 0
        for block in own:
            has_prose |= block.kind not in ("table-row", "caption")
            size += weight(block)
        yield name.endswith("!") or not has_prose, size


def fits_in_word(document: Document) -> bool:
    """Whether its redline, which holds all of its prose, is of a size that can be opened."""
    return sum(size for is_sheet, size in _survey(document) if not is_sheet) <= _HEAVIEST


def _changed(report: Report, document: Document) -> dict[int, Block]:
    """The blocks that the report quotes as changed. Rows that were only sorted are not."""
    findings = report.analysis.findings if report.analysis else []
    own = (c.block for found in findings for c in cited_by(found) if c.source_id == document.id)
    return {index: document.blocks[index] for index in own if index is not None}


def _title(part: str) -> str:
    name = place(part.removesuffix("!").removesuffix(" > "))
    return _printable(f"Changed rows of {name}" if name else "Changed rows")


def _compared(old: list[_Part], new: list[_Part]) -> Iterator[list[_Paragraph]]:
    """Each version's paragraphs. An untouched sheet or attachment is no one's context."""
    was, now = (Counter(part.paragraphs for part in parts if part.name) for parts in (old, new))
    for parts in (old, new):
        yield [
            paragraph
            for name, paragraphs in parts
            if not name or was[paragraphs] != now[paragraphs]
            for paragraph in paragraphs
        ]


def _cells(block: Block) -> tuple[str, ...]:
    texts = {cell.column: block.text[cell.start : cell.end] for cell in block.cells or ()}
    whole = [texts.get(column, "") for column in range(1, max(texts, default=0) + 1)]
    return tuple(map(_printable, whole or [said(block)]))


def _printable(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", one_line(text))


def _tracked(old: list[_Paragraph], new: list[_Paragraph], lens: Lens) -> Iterator[_Tracked]:
    keys = ([tuple(map(lens.tokens, one.cells)) for one in side] for side in (old, new))
    at, to = 0, 0
    for same in Indel.opcodes(*keys).as_matching_blocks():
        yield from _edited(old[at : same.a], new[to : same.b], lens)
        at, to = same.a + same.size, same.b + same.size
        yield from (_whole(one, "") for one in new[same.b : to])


def _edited(old: list[_Paragraph], new: list[_Paragraph], lens: Lens) -> Iterator[_Tracked]:
    """In order, each old paragraph against the new one that it became, if any."""
    texts, at = [" ".join(one.cells) for one in new], 0
    for was in old:
        ahead = {
            n: texts[n]
            for n in range(at, min(at + _REACH, len(new)))
            if new[n].is_row == was.is_row
        }
        best = process.extractOne(
            " ".join(was.cells), ahead, scorer=fuzz.ratio, score_cutoff=_ALIKE
        )
        if best is None:
            yield _whole(was, "del")
            continue
        yield from (_whole(added, "ins") for added in new[at : best[2]])
        now, at = new[best[2]], best[2] + 1
        pairs = zip_longest(was.cells, now.cells, fillvalue="")
        yield _Tracked([edits(*p, lens.tokens) for p in pairs], now.is_row, now.is_heading, "")
    yield from (_whole(added, "ins") for added in new[at:])


def _whole(one: _Paragraph, tracking: Tracking) -> _Tracked:
    return _Tracked(
        [[(text, tracking)] for text in one.cells], one.is_row, one.is_heading, tracking
    )
