"""Word 97-2003 documents.

office-oxide gives the text with its tracked changes accepted, but not the numbers of its clauses.
"""

import re
from base64 import b64decode
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import islice
from mmap import mmap
from typing import IO, Any

import office_oxide
from rapidfuzz import fuzz

from .....schemas.errors import CitestreamError
from ...common.items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    PICTURE,
    Enclosed,
    Item,
    Passage,
    Unread,
    collect,
    content_key,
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
from .compound import Compound, opened, release, written
from .doc_excerpts import is_short, picture_spans, stretches, with_pictures
from .doc_lists import Label, labels
from .doc_looks import Looks
from .doc_marks import BACKDROP, COVERED_PICTURE, DELETED, LOST, UNSEEN, respell

#: An element of office-oxide's JSON.
Node = dict[str, Any]

_UNSEEN_WORDS = re.compile(rf"{UNSEEN}(?:\s*{UNSEEN})*")
#: How many numbered paragraphs may be missing from the library's reading, in a row.
_LOOKAHEAD = 5
#: How the stream `WordDocument` begins, and two of the flags in its twelfth byte.
_WORD_97, _WORD_6, _IS_ENCRYPTED, _IN_TABLE_1 = b"\xec\xa5", b"\xdc\xa5", 1, 2


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job) as file:
        return collect(attributed(numbered(_items(file))), DOC.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    digest, start, stop = key.split()
    with opened(job) as file:
        stored = file.between("Data", range(int(start), int(stop)))
    pictures = _pictures(_sections(with_pictures(stored)))
    out.write(next(b64decode(data) for data in pictures if content_key(data) == digest))


def _items(file: Compound) -> Iterator[Item]:
    looks, job = _looks(file), file.job
    marks = respell(looks)
    document = _Document(labels(looks), marks)
    has_objects = any(path[0] == "ObjectPool" for path in file.container.listdir())

    def parted() -> Iterator[Item]:
        for excerpt, lead in stretches(looks, job.limits):
            release(looks.text, looks.table)
            sections = _sections(excerpt)
            del sections[0]["elements"][:lead]
            yield from document.body(sections)
        for span in picture_spans(data := looks.data(), job.limits):
            stored = data[span.start : span.stop]
            release(data)
            yield from document.body(_sections(with_pictures(stored)), span)

    size = job.path.stat().st_size
    is_whole = is_short(max(size, looks.stories[-1].stop), job.limits)
    body = document.body(_sections(_respelled(looks)), range(size)) if is_whole else parted()
    yield from with_bold_titles(body, document.titles)
    yield from [PICTURE] * has_objects
    yield from document.margins
    yield from [EMBEDDED_FILE] * has_objects
    yield from [DOUBTFUL_TEXT] * (BACKDROP in marks)


def _respelled(looks: Looks) -> bytes:
    """The library takes the stream of tables under either of its names."""
    streams = {"WordDocument": looks.text, "1Table": looks.table, "Data": looks.data()}
    return written({name: bytes(stream) for name, stream in streams.items()})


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
    table = file.stream("1Table" if text[11] & _IN_TABLE_1 else "0Table")
    text = text if isinstance(text, mmap) else bytearray(text)
    looks = Looks(text, table, cache(lambda: file.stream("Data")))
    # The library would read what there is.
    if not looks.holds(looks.stories[0]):
        raise damaged(file.job.media_type, "some of its text is missing")
    return looks


def _sections(data: bytes) -> list[Node]:
    return office_oxide.Document.from_bytes(data, "doc").to_ir()["sections"]


def _pictures(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "image" and node.get("data"):
        yield node["data"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _pictures(child)


class _Document:
    def __init__(self, labels: Iterator[Label], marks: set[str]) -> None:
        self._coming, self._labels, self._marks = labels, deque[Label](), marks
        self._bold: set[Passage] = set()
        self._keys: dict[str, str] = {}
        self._stored = range(0)
        self.titles: set[Passage] = set()
        """Those that are bold and may be."""
        self.margins: dict[Item, None] = {}

    def body(self, sections: list[Node], stored: range = range(0)) -> Iterator[Item]:
        """`stored` is the part of the stream `Data` that their pictures lie in."""
        self._bold, self._stored = set(), stored
        for section in sections:
            yield from self.items(section["elements"])
        self.margins |= dict.fromkeys(
            Passage(item.text, kind) if isinstance(item, Passage) else item
            for section in sections
            for name, margin in section.items()
            for kind in ("header", "footer")
            if name.endswith(kind) and margin
            for item in self.items(margin["content"])
        )

    def items(self, nodes: list[Node], depth: int = 0) -> Iterator[Item]:
        for node in nodes:
            match node.get("type", "list"):
                case "paragraph" | "heading":
                    yield from self._paragraph(node, depth)
                case "list":
                    for entry in node["items"]:
                        nested = [entry["nested"]] if entry.get("nested") else []
                        yield from self.items(entry["content"] + nested, depth + 1)
                case "table":
                    yield from table(list(self._rows(node["rows"])))
                case "text_box":
                    yield from self.items(node["content"])
                case "footnote" | "endnote":
                    kind = "comment" if node.get("marker") == "comment" else "footnote"
                    for item in self.items(node["content"]):
                        is_text = isinstance(item, Passage)
                        yield (
                            Passage(item.text, kind, node.get("author"), is_aside=True)
                            if is_text
                            else item
                        )
                case "image" if COVERED_PICTURE not in self._marks and (data := node.get("data")):
                    digest, stored = content_key(data), self._stored
                    key = self._keys.setdefault(digest, f"{digest} {stored.start} {stored.stop}")
                    yield Enclosed(key, "The picture", len(data) * 3 // 4, PICTURE.code)
                case "thematic_break" | "page_break" | "column_break":
                    pass
                case _:
                    yield PICTURE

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

    def _paragraph(self, node: Node, depth: int) -> Iterator[Item]:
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
        if text and (level or depth):
            found = self._label(text)
            # The library takes a short first line for a heading, whatever it says.
            level = level if found or may_be_title(text) else None
            label, depth = (found[0], found[1] or depth) if found else ("", depth)
            text = text if text.startswith(label) else f"{label} {text}"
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

    def _label(self, text: str) -> tuple[str, int | None] | None:
        """No number is better than another clause's."""
        self._labels += islice(self._coming, _LOOKAHEAD - len(self._labels))
        for place, (label, words, depth) in enumerate(self._labels):
            if fuzz.partial_ratio(text[:200], words[:400]) > 80:
                for _ in range(place + 1):
                    self._labels.popleft()
                return label, depth
        return None


def _shown(run: Node) -> str:
    text = (
        "\n" if run["type"] == "line_break" else with_private_symbols(run.get("text", ""), "Symbol")
    )
    text = superscript(text) if run.get("vertical_align") == "superscript" else text
    return struck(text) if run.get("strikethrough") else text
