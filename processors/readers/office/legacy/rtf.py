"""Rich Text Format."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

import anydoc

from ....paging import spooled
from ...common.colours import WHITE, perhaps
from ...common.items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    LINKED_FILE,
    PICTURE,
    Enclosed,
    Item,
    Omitted,
    Passage,
    Unread,
    collect,
    numbered,
    struck,
    text_of,
)
from ...common.tables import DocumentCell, table
from ...common.titles import may_be_title, with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...failures import damaged
from ...formats import RTF
from ..field_numbers import FieldNumbers
from ..fields import MARKED, drawn_from
from ..numbering import Counts
from .compound import Buffer, mapped, release
from .outlines import Entry, entries, inlines, refusals
from .pictures import address_of, write
from .rtf_encoding import census, from_utf8, unescaped
from .rtf_groups import is_cut_short, unused_margins, without_margins, without_stray_stars
from .rtf_layout import Layout
from .rtf_lists import Lists
from .rtf_marks import (
    BOX,
    DOUBTED,
    KEPT,
    KINDS,
    LABEL,
    italicised,
    restated,
    with_instructions,
)
from .rtf_payloads import Picture, content
from .rtf_pictures import Pictures
from .rtf_stretches import stretches

_BACKDROP = re.compile(r"\\(?:shp|do|background)(?![a-z])")
_UNSEEN = Omitted("Hidden or deleted text")


def read(job: Job, piece: Piece | None) -> Reading:
    return collect(attributed(numbered(_items(mapped(job), job))), RTF.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    write(job, key, content(mapped(job), int(address_of(key))), out)


def _items(source: Buffer, job: Job) -> Iterator[Item]:
    texts, is_mixed = _texts(source, job)
    layout, lists, converted = Layout(texts, source), Lists(texts[0]), _Converted()
    pictures = Pictures(source, layout)
    release(source)

    def has(pattern: re.Pattern[str] | str) -> bool:
        return any(re.search(pattern, text) for text in texts)

    def body() -> Iterator[Item]:
        page, start = perhaps(WHITE) if has(_BACKDROP) else WHITE, 0
        for text in texts:
            barred, start = partial(layout.hidden, start), start + len(text)
            with refusals():
                rtf = restated(text, page, barred, lists)
                document = anydoc.to_document(rtf.encode("latin-1"), "rtf")
            yield from converted.stretch(document, pictures.within(text))

    yield from with_bold_titles(body(), converted.titles)
    yield from converted.margins
    yield from [PICTURE] * layout.has_word_art
    yield from [EMBEDDED_FILE] if has(r"\\objdata") else []
    yield from [DOUBTFUL_TEXT] * layout.is_doubted
    yield from [Unread("encoding_unknown")] if is_mixed else []


def _texts(source: Buffer, job: Job) -> tuple[Sequence[str], bool]:
    """The file's stretches, and whether it mixes UTF-8 with another encoding."""

    def checked() -> Iterator[str]:
        for stretch in stretches(source, job.limits):
            # anydoc reads as far as it can, and says nothing.
            if is_cut_short(stretch):
                raise damaged(job.media_type, "it is cut short")
            yield italicised(unescaped(with_instructions(without_stray_stars(stretch))))

    texts = spooled(checked(), len)
    if unused := unused_margins(texts):
        texts = spooled((without_margins(text, unused) for text in texts), len)
    letters, strays = census(texts)
    if not letters or letters < strays:
        return texts, False
    return spooled(map(from_utf8, texts), len), strays > 0


def _drawn(instruction: str) -> str:
    shown = drawn_from(instruction.replace("~~", ""))
    return struck(shown) if "~~" in instruction else shown


def _number(label: str) -> str:
    """Empty for a bullet. Word's hollow one is a letter."""
    return label if label != "o" and any(map(str.isalnum, label)) else ""


class _Converted:
    def __init__(self) -> None:
        self.titles: set[Passage] = set()
        """Those that are bold and may be."""
        self.margins: dict[Item, None] = {}
        self._numbers, self._is_in_body = FieldNumbers(Counts()), True

    def stretch(
        self,
        document: anydoc.Document,
        pictures: dict[int, list[Item]],
    ) -> Iterator[Item]:
        self._notes = {note.id: note.blocks for note in document.notes}
        stored = (Picture.of(asset.data).at for asset in document.assets)
        self._pictures, self._bold = [pictures.get(at, [PICTURE]) for at in stored], set[Passage]()
        return self.items(document.blocks)

    def items(self, blocks: Sequence[anydoc.Block]) -> Iterator[Item]:
        for entry in entries(blocks):
            if entry.block.table is not None:
                yield from table([list(self._cells(row)) for row in entry.block.table.grid])
            elif entry.block.text is not None:
                yield Passage(entry.block.text.replace(KEPT, ""), "equation")
                yield from [DOUBTFUL_TEXT] * (KEPT in entry.block.text)
            else:
                yield from self._paragraph(entry)

    def _cells(self, row: list[anydoc.CellSlot]) -> Iterator[DocumentCell]:
        for column, slot in enumerate(row, 1):
            if cell := slot.cell:
                items = list(self.items(cell.blocks))
                is_bold = all(
                    i in self._bold for i in items if isinstance(i, Passage) and not i.cells
                )
                yield DocumentCell(items, column, cell.col_span, cell.row_span, is_bold)

    def _paragraph(self, entry: Entry) -> Iterator[Item]:
        after: list[Item] = []
        runs = list(inlines(entry.block.content))
        text = "".join(self._inline(one, after) for one in runs).replace("~~~~", "")
        text = MARKED.sub(lambda field: _drawn(field[1]), text).replace("~~~~", "")
        text, gaps = self._numbers.filled(text, self._is_in_body, entry.block.level)
        kind = "heading" if entry.block.level else "list-item" if entry.depth else "paragraph"
        written = [one for one in after if text_of(one).startswith(LABEL)]
        after = [one for one in after if one not in written]
        label = _number("".join(map(text_of, written[:1]))[1:].strip() or entry.label)
        text = f"{label} {text}".lstrip() if text else text
        passage = Passage(text, kind, level=entry.block.level or entry.depth)
        if all(one.style.bold for one in runs if one.style and (one.text or "").strip()):
            self._bold.add(passage)
            self.titles.update([passage] if may_be_title(text) else [])
        else:
            self._bold.discard(passage)
        yield from (passage, *gaps, *after)

    def _inline(self, inline: anydoc.Inline, after: list[Item]) -> str:
        text = inline.text or ""
        if KEPT in text and not (inline.style and inline.style.italic):
            text = text.replace(KEPT, "")
            after += [] if DOUBTFUL_TEXT in after else [DOUBTFUL_TEXT]
        if inline.style and inline.style.italic and text.strip() and text not in KINDS:
            after.append(DOUBTFUL_TEXT if DOUBTED in text else _UNSEEN)
            self._numbers.leave_out(text)
            return ""
        if inline.note_id is not None:
            outer, self._is_in_body = self._is_in_body, False
            after += self._note(self._notes.pop(inline.note_id, []))
            self._is_in_body = outer
        elif inline.source is not None:
            after += self._picture(inline.source)
        elif inline.kind == "line_break":
            return "\n"
        return struck(text) if inline.style and inline.style.strike else text

    def _note(self, blocks: Sequence[anydoc.Block]) -> Iterator[Item]:
        kind = "footnote"
        for item in self.items(blocks):
            if isinstance(item, Enclosed) and kind in ("header", "footer"):
                self.margins[item] = None
                continue
            if not isinstance(item, Passage):
                yield item
                continue
            if item.text.startswith(BOX):
                yield from (Passage(line.strip()) for line in item.text[1:].splitlines())
                continue
            kind = KINDS.get(item.text[:1], kind)
            passage = Passage(item.text.lstrip("".join(KINDS)).strip(), kind)
            if kind in ("header", "footer"):
                self.margins[passage] = None
            else:
                yield passage._replace(is_aside=True)

    def _picture(self, source: anydoc.ImageSource) -> list[Item]:
        if source.asset_id is None:
            return [LINKED_FILE if source.url else PICTURE]
        return self._pictures[source.asset_id]
