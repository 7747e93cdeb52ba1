"""Rich Text Format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

import anydoc

from ...common.items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    LINKED_FILE,
    PICTURE,
    Enclosed,
    Item,
    Omitted,
    Passage,
    collect,
    numbered,
    struck,
)
from ...common.tables import DocumentCell, table
from ...common.titles import with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...failures import damaged
from ...formats import RTF
from ...sizes import file_bytes
from .outlines import Entry, entries, inlines, refusals
from .rtf_bars import covers_a_picture
from .rtf_marks import DOUBTED, KINDS, restated

_BRACES = re.compile(rb"\\[\\{}]|[{}]")
_RAW_BYTES = re.compile(rb"\\bin\d")
#: Where such a picture lies, and so what it may hide, is not worked out.
_BEHIND_TEXT = re.compile(rb"\\shpfblwtxt1|\\sn fBehindDocument\}\s*\{\\sv 1|\\sn fillBlip\}")
#: A rectangle that text does not flow round.
_ON_TEXT = re.compile(rb"\\shpwr3[^{]*+\{\\sp\s*\{\\sn shapeType\}\s*\{\\sv 1\}")
_UNSEEN = Omitted("Hidden or deleted text")


def read(job: Job, piece: Piece | None) -> Reading:
    source = file_bytes(job)
    braces = _BRACES.findall(source)
    # anydoc reads as far as it can, and says nothing. Raw bytes may hold braces of their own.
    if braces.count(b"{") > braces.count(b"}") and not _RAW_BYTES.search(source):
        raise damaged(job.media_type, "it is cut short")
    converted = _Converted(_document(source), covers_a_picture(source.decode("latin-1")))
    items = list(with_bold_titles(converted.items(converted.document.blocks), converted.bold))
    items += dict.fromkeys(converted.margins)
    items += [EMBEDDED_FILE] if rb"\objdata" in source else []
    is_backed = rb"\pict" in source and _BEHIND_TEXT.search(source)
    items += [DOUBTFUL_TEXT] if is_backed or _ON_TEXT.search(source) else []
    return collect(attributed(numbered(items)), RTF.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    out.write(_document(file_bytes(job)).assets[int(key)].data)


def _document(source: bytes) -> anydoc.Document:
    with refusals():
        return anydoc.to_document(restated(source.decode("latin-1")).encode("latin-1"), "rtf")


@dataclass
class _Converted:
    document: anydoc.Document
    has_a_covered_picture: bool
    """Which one it is cannot be told, so none is read."""
    bold: set[Passage] = field(default_factory=set[Passage])
    margins: list[Passage] = field(default_factory=list[Passage])

    def __post_init__(self) -> None:
        self._notes = {note.id: note.blocks for note in self.document.notes}

    def items(self, blocks: Sequence[anydoc.Block]) -> Iterator[Item]:
        for entry in entries(blocks):
            if entry.block.table is not None:
                yield from table([list(self._cells(row)) for row in entry.block.table.grid])
            elif entry.block.text is not None:
                yield Passage(
                    entry.block.text, "equation" if entry.block.kind == "math" else "code"
                )
            else:
                yield from self._paragraph(entry)

    def _cells(self, row: list[anydoc.CellSlot]) -> Iterator[DocumentCell]:
        for column, slot in enumerate(row, 1):
            if cell := slot.cell:
                items = list(self.items(cell.blocks))
                is_bold = all(
                    i in self.bold for i in items if isinstance(i, Passage) and not i.cells
                )
                yield DocumentCell(items, column, cell.col_span, cell.row_span, is_bold)

    def _paragraph(self, entry: Entry) -> Iterator[Item]:
        after: list[Item] = []
        content = list(inlines(entry.block.content))
        text = "".join(self._inline(one, after) for one in content).strip().replace("~~~~", "")
        kind = "heading" if entry.block.level else "list-item" if entry.depth else "paragraph"
        text = f"{entry.label} {text}" if entry.label and text else text
        passage = Passage(text, kind, level=entry.block.level or entry.depth)
        if all(one.style.bold for one in content if one.style and (one.text or "").strip()):
            self.bold.add(passage)
        yield from (passage, *after)

    def _inline(self, inline: anydoc.Inline, after: list[Item]) -> str:
        text = inline.text or ""
        if inline.style and inline.style.italic and text.strip() and text not in KINDS:
            after.append(DOUBTFUL_TEXT if DOUBTED in text else _UNSEEN)
            return ""
        if inline.note_id is not None:
            after += self._note(self._notes.pop(inline.note_id, []))
        elif inline.source is not None:
            after.append(self._picture(inline.source))
        elif inline.checked is not None:
            return "☒" if inline.checked else "☐"
        elif inline.kind == "line_break":
            return "\n"
        return struck(text) if inline.style and inline.style.strike else text

    def _note(self, blocks: Sequence[anydoc.Block]) -> Iterator[Item]:
        kind = "footnote"
        for item in self.items(blocks):
            if not isinstance(item, Passage):
                yield item
                continue
            kind = KINDS.get(item.text[:1], kind)
            passage = Passage(item.text.lstrip("".join(KINDS)).strip(), kind)
            if kind in ("header", "footer"):
                self.margins.append(passage)
            else:
                yield passage._replace(is_aside=True)

    def _picture(self, source: anydoc.ImageSource) -> Item:
        if source.asset_id is None:
            return LINKED_FILE if source.url else PICTURE
        if self.has_a_covered_picture:
            return PICTURE
        size = len(self.document.assets[source.asset_id].data)
        return Enclosed(str(source.asset_id), "The picture", size, PICTURE.code)
