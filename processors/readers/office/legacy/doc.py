"""Word 97-2003 documents.

office-oxide gives the text with its tracked changes accepted, but not the numbers of its clauses.
anydoc gives those, but runs deleted and hidden words into the text.
"""

import io
import re
from base64 import b64decode
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import IO, Any

import anydoc
import office_oxide
import olefile
from rapidfuzz import fuzz

from ....language.markers import NUMBER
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
from ...formats import DOC
from ...sizes import file_bytes
from .doc_marks import BACKDROP, COVERED_PICTURE, DELETED, LOST, UNSEEN, respelled
from .outlines import entries, inlines, refusals

#: An element of office-oxide's JSON.
Node = dict[str, Any]

_UNSEEN_WORDS = re.compile(rf"{UNSEEN}(?:\s*{UNSEEN})*")
#: How many numbered paragraphs may be missing from one library's reading, in a row.
_LOOKAHEAD = 5
#: anydoc puts a heading's number into its text.
_HEADING_NUMBER = re.compile(rf"(?:(?i:article|section|chapter|part) \w+\.?|{NUMBER}|\d+)\s+")


def read(job: Job, piece: Piece | None) -> Reading:
    data = file_bytes(job)
    with refusals():
        labels = deque(_labels(anydoc.to_document(data, "doc").blocks))
    data, marks = respelled(data)
    document, sections = _Document(labels, marks), _sections(data)
    body = [item for section in sections for item in document.items(section["elements"])]
    items = list(with_bold_titles(body, document.bold))
    items += dict.fromkeys(
        Passage(item.text, kind) if isinstance(item, Passage) else item
        for section in sections
        for name, margin in section.items()
        for kind in ("header", "footer")
        if name.endswith(kind) and margin
        for item in document.items(margin["content"])
    )
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        items += [EMBEDDED_FILE] if any(s[0] == "ObjectPool" for s in container.listdir()) else []
    items += [DOUBTFUL_TEXT] if BACKDROP in marks else []
    return collect(attributed(numbered(items)), DOC.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    pictures = _pictures(_sections(file_bytes(job)))
    out.write(next(b64decode(data) for data in pictures if content_key(data) == key))


def _sections(data: bytes) -> list[Node]:
    return office_oxide.Document.from_bytes(data, "doc").to_ir()["sections"]


def _pictures(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "image" and node.get("data"):
        yield node["data"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _pictures(child)


def _labels(blocks: Sequence[anydoc.Block]) -> Iterator[tuple[str, str, int | None]]:
    """The label, words and depth of each list item and heading, in order."""
    for block, label, depth in entries(blocks):
        words = "".join(inline.text or "" for inline in inlines(block.content)).strip()
        if block.level and not label and (marker := _HEADING_NUMBER.match(words)):
            label, words = marker[0].strip(), words[marker.end() :]
        if words and (depth or block.level):
            yield label, words, depth
        for row in block.table.grid if block.table else ():
            yield from (one for slot in row if slot.cell for one in _labels(slot.cell.blocks))


class _Document:
    def __init__(self, labels: deque[tuple[str, str, int | None]], marks: set[str]) -> None:
        self._labels, self._marks = labels, marks
        self.bold: set[Passage] = set()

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
                    yield Enclosed(
                        content_key(data), "The picture", len(data) * 3 // 4, PICTURE.code
                    )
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
                    i in self.bold for i in items if isinstance(i, Passage) and not i.cells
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
            self.bold.add(passage)
        yield from [passage, DOUBTFUL_TEXT] if unseen else [passage]
        if is_illegible:
            yield Unread("text_illegible")

    def _label(self, text: str) -> tuple[str, int | None] | None:
        """No number is better than another clause's."""
        for place in range(min(len(self._labels), _LOOKAHEAD)):
            label, words, depth = self._labels[place]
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
