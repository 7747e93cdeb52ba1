"""Word 97-2003 documents.

office-oxide gives the text with its tracked changes accepted, but neither its clauses' numbers nor
its pictures as they are shown.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from math import inf
from mmap import mmap
from typing import IO, Any

import office_oxide

from .....schemas.errors import CitestreamError
from ...common.colours import ANY
from ...common.items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    PICTURE,
    Item,
    Passage,
    Unread,
    collect,
    numbered,
    struck,
    superscript,
)
from ...common.symbol_fonts import with_private_symbols
from ...common.tables import DocumentCell, table
from ...common.titles import may_be_title, with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...failures import damaged
from ...formats import DOC
from ...sizes import is_short
from .bars import IN_DOUBT
from .compound import Buffer, Compound, opened, release, written
from .doc_bars import layers
from .doc_excerpts import STRETCH_GROWTH, stretches
from .doc_lists import Label, Labels
from .doc_looks import Looks
from .doc_marks import DELETED, LOST, UNSEEN, respell
from .doc_pictures import placed
from .pictures import address_of, write

#: An element of office-oxide's JSON.
Node = dict[str, Any]

_UNSEEN_WORDS = re.compile(rf"{UNSEEN}(?:\s*{UNSEEN})*")
#: How the stream `WordDocument` begins, and two of the flags in its twelfth byte.
_WORD_97, _WORD_6, _IS_ENCRYPTED, _IN_TABLE_1 = b"\xec\xa5", b"\xdc\xa5", 1, 2


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job) as file:
        return collect(attributed(numbered(_items(file))), DOC.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    name, start, stop = address_of(key).split()
    with opened(job) as file:
        name = _tables(file.between("WordDocument", range(12))) if name == "Table" else name
        write(job, key, iter([file.between(name, range(int(start), int(stop)))]), out)


def _items(file: Compound) -> Iterator[Item]:
    looks, job = _looks(file), file.job
    floats, covers, has_a_backdrop = layers(looks)
    pictures, marks = placed(looks, floats, covers), respell(looks, covers)
    document = _Document(Labels(looks), pictures, marks)
    has_objects = any(path[0] == "ObjectPool" for path in file.container.listdir())

    def body() -> Iterator[Item]:
        if is_short(
            max(job.path.stat().st_size, looks.stories[-1].stop), STRETCH_GROWTH, job.limits
        ):
            yield from document.body(_sections(_respelled(looks)))
        else:
            for excerpt, lead in stretches(looks, job.limits):
                release(looks.text, looks.table)
                sections = _sections(excerpt)
                del sections[0]["elements"][:lead]
                yield from document.body(sections)
        yield from document.pictures_before(looks.stories[0].stop)

    yield from with_bold_titles(body(), document.titles)
    yield from [PICTURE] * has_objects
    yield from document.margins
    yield from document.pictures_before(inf)
    yield from [EMBEDDED_FILE] * has_objects
    yield from [DOUBTFUL_TEXT] * (has_a_backdrop or any(c.paper in (ANY, IN_DOUBT) for c in covers))


def _respelled(looks: Looks) -> bytes:
    """The library takes the stream of tables under either of its names."""
    streams = {"WordDocument": looks.text, "1Table": looks.table, "Data": looks.data()}
    return written({name: bytes(stream) for name, stream in streams.items()})


def _tables(text: Buffer) -> str:
    """The name of their stream."""
    return "1Table" if text[11] & _IN_TABLE_1 else "0Table"


def _looks(file: Compound) -> Looks:
    text = file.stream("WordDocument")
    if text[:2] == _WORD_6:
        message = "The document is from Word 6 or 95. Save it as .docx."
        raise CitestreamError("unsupported_type", message)
    if text[:2] != _WORD_97 or len(text) < 12:
        raise damaged(file.job.media_type, "it does not begin as one")
    if text[11] & _IS_ENCRYPTED:
        message = "The file is protected by a password. Send a copy without one."
        raise CitestreamError("password_protected", message)
    table = file.stream(_tables(text))
    text = text if isinstance(text, mmap) else bytearray(text)
    looks = Looks(text, table, cache(lambda: file.stream("Data")))
    # The library would read what there is.
    if not looks.holds(looks.stories[0]):
        raise damaged(file.job.media_type, "some of its text is missing")
    return looks


def _sections(data: bytes) -> list[Node]:
    return office_oxide.Document.from_bytes(data, "doc").to_ir()["sections"]


class _Document:
    def __init__(self, labels: Labels, pictures: list[tuple[int, Item]], marks: set[str]) -> None:
        self._labels, self._pictures, self._marks = labels, deque(pictures), marks
        self._bold: set[Passage] = set()
        self.titles: set[Passage] = set()
        """Those that are bold and may be."""
        self.margins: dict[Item, None] = {}

    def pictures_before(self, end: float) -> Iterator[Item]:
        while self._pictures and self._pictures[0][0] < end:
            yield self._pictures.popleft()[1]

    def body(self, sections: list[Node]) -> Iterator[Item]:
        self._bold = set()
        for section in sections:
            yield from self.items(section["elements"])
        self.margins |= dict.fromkeys(
            Passage(item.text, kind) if isinstance(item, Passage) else item
            for section in sections
            for name, margin in section.items()
            for kind in ("header", "footer")
            if name.endswith(kind) and margin
            for item in self._apart(margin["content"])
        )

    def items(self, nodes: list[Node], depth: int = 0) -> Iterator[Item]:
        for node in nodes:
            match node.get("type", "list"):
                case "paragraph" | "heading":
                    label = self._labels.take("".join(r.get("text", "") for r in node["content"]))
                    yield from self.pictures_before(label.span.start if label else 0)
                    yield from self._paragraph(node, depth, label)
                    yield from self.pictures_before(label.span.stop if label else 0)
                case "list":
                    for entry in node["items"]:
                        nested = [entry["nested"]] if entry.get("nested") else []
                        yield from self.items(entry["content"] + nested, depth + 1)
                case "table":
                    yield from table(list(self._rows(node["rows"])))
                case "text_box":
                    yield from self._apart(node["content"])
                case "footnote" | "endnote":
                    kind = "comment" if node.get("marker") == "comment" else "footnote"
                    for item in self._apart(node["content"]):
                        is_text = isinstance(item, Passage)
                        yield (
                            Passage(item.text, kind, node.get("author"), is_aside=True)
                            if is_text
                            else item
                        )
                case "image" | "thematic_break" | "page_break" | "column_break":
                    pass
                case _:
                    yield PICTURE

    def _apart(self, nodes: list[Node]) -> Iterator[Item]:
        """Of a note, a header or a text box, which the library gives as plain paragraphs."""
        for node in nodes:
            is_plain = node.get("type") == "paragraph"
            yield from self._paragraph(node, 0, None) if is_plain else self.items([node])

    def _rows(self, rows: list[Node]) -> Iterator[list[DocumentCell]]:
        covered_until: dict[int, int] = defaultdict(int)
        for number, row in enumerate(rows):
            cells: list[DocumentCell] = []
            column = 1
            for cell in row["cells"]:
                while covered_until[column] > number:
                    column += 1
                across, down = int(cell["col_span"]), int(cell["row_span"])
                items = list(self.items(cell["content"]))
                is_bold = all(
                    i in self._bold for i in items if isinstance(i, Passage) and not i.cells
                )
                cells.append(
                    DocumentCell(
                        items, column, across, down, is_bold or row.get("is_header", False)
                    )
                )
                covered_until.update(dict.fromkeys(range(column, column + across), number + down))
                column += across
            yield cells

    def _paragraph(self, node: Node, depth: int, label: Label | None) -> Iterator[Item]:
        runs: list[Node] = node["content"]
        worded = [run for run in runs if run.get("text", "").strip()]
        text, unseen = "".join(map(_shown, runs)), 0
        text = text.replace(DELETED, "") if DELETED in self._marks else text
        if UNSEEN in self._marks:
            text, unseen = _UNSEEN_WORDS.subn("", text)
        text = text.strip().replace("~~~~", "")
        is_illegible = LOST in self._marks and LOST in text
        text = text.replace(LOST, "\ufffd") if is_illegible else text
        level = node.get("level")
        is_styled = label and label.text is not None and not label.depth
        # The library takes a short first line for a heading, whatever it says.
        level = level if is_styled or may_be_title(text) else None
        if label and text:
            text, depth = f"{label.text or ''} {text}".lstrip(), label.depth or depth
        kind = "heading" if level else "list-item" if depth else "paragraph"
        passage = Passage(text, kind, level=level or depth or None)
        if all(run.get("bold") for run in worded):
            self._bold.add(passage)
            self.titles.update([passage] if may_be_title(text) else [])
        else:
            self._bold.discard(passage)
        yield from [passage, DOUBTFUL_TEXT] if unseen else [passage]
        if is_illegible:
            yield Unread("text_illegible")


def _shown(run: Node) -> str:
    text = (
        "\n" if run["type"] == "line_break" else with_private_symbols(run.get("text", ""), "Symbol")
    )
    text = text.replace("\x0e", "\n")  # A column's end.
    text = superscript(text) if run.get("vertical_align") == "superscript" else text
    return struck(text) if run.get("strikethrough") else text
