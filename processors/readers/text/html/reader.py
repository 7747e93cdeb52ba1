"""HTML: the text that a browser would show. Nothing is fetched, and no script runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .....schemas.evidence import BlockKind
from ...common.encoding import file_text
from ...common.items import (
    HIDDEN_TEXT,
    LINKED_FILE,
    PICTURE,
    Item,
    Passage,
    attributed,
    collect,
    numbered,
    struck,
    superscript,
    table,
)
from ...common.list_numbers import numeral
from ...contract import Job, Piece, Reading
from ...formats import HTML
from .styles import Styles

_KINDS: dict[str, BlockKind] = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    "li": "list-item",
    "pre": "code",
    "caption": "caption",
    "figcaption": "caption",
    "nav": "header",
    "footer": "footer",
}
BLOCK_TAGS = _KINDS.keys() | {
    *("address", "article", "aside", "blockquote", "body", "button", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figure", "form", "header", "hr", "legend", "main", "ol"),
    *("dialog", "hgroup", "menu"),
    *("p", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_UNSHOWN = "script, style, template, title, datalist, desc, rp, rt, annotation, annotation-xml"
_LINKED = ("img", "iframe", "frame", "object", "embed", "video", "audio")
#: Elements, and values of `display`, that set words apart from their neighbours.
_SPACED = {"text", "textarea", "block", "flex", "grid", "table", "table-row", "table-cell"}
_LIST_STYLES = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    "decimal-leading-zero": "decimalZero",
}
_SPACES = re.compile(r"[ \t\r\n\f]+")


def read(job: Job, piece: Piece | None) -> Reading:
    return collect(attributed(numbered(items(file_text(job)))), HTML.decoder)


def items(markup: str) -> list[Item]:
    tree = LexborHTMLParser(markup)
    styles = Styles(tree)
    for node in reversed(tree.css(_UNSHOWN)):
        node.decompose()
    return _Flow(styles).read(tree.root) if tree.root else []


@dataclass
class _Flow:
    """Gathers inline text, and ends a passage at the edge of each block element."""

    styles: Styles
    found: list[Item] = field(default_factory=list[Item])
    pieces: list[str] = field(default_factory=list[str])
    hanging: list[Item] = field(default_factory=list[Item])
    numbers: dict[int, str] = field(default_factory=dict[int, str])
    number: str = ""

    def read(self, root: LexborNode) -> list[Item]:
        # A stack in place of recursion: unclosed tags can nest thousands deep. An entry with a
        # place in `pieces` is the end of its element.
        stack: list[tuple[LexborNode, BlockKind, int | None]] = [(root, "paragraph", None)]
        while stack:
            node, kind, start = stack.pop()
            tag = node.tag or ""
            if start is not None and tag == "sup":
                self.pieces[start:] = [superscript("".join(self.pieces[start:]))]
            elif start is not None and tag not in BLOCK_TAGS:
                self.pieces.append(" ")
            elif start is not None:
                self._end(kind)
                self.number = "" if tag == "li" else self.number
            elif node.mem_id in self.styles.blended:
                self.hanging.append(HIDDEN_TEXT)
            elif node.is_text_node:
                self._write(node, kind)
            elif node.is_element_node and self._open(node, tag, kind):
                # Whatever is in a menu or a footer stays marked as such.
                inner: BlockKind = kind if kind in ("header", "footer") else _KINDS.get(tag, kind)
                is_spaced = tag not in BLOCK_TAGS and (
                    tag in _SPACED or self.styles.display(node) in _SPACED
                )
                self.pieces += [" "] if is_spaced else []
                if tag in BLOCK_TAGS or tag == "sup" or is_spaced:
                    stack.append((node, inner, len(self.pieces)))
                children = list(node.iter(include_text=True))
                stack.extend((child, inner, None) for child in reversed(children))
        self._end("paragraph")
        return self.found

    def _write(self, node: LexborNode, kind: BlockKind) -> None:
        text = node.text_content or ""
        text = text if kind == "code" else _SPACES.sub(" ", text)
        if node.mem_id in self.styles.struck and text.strip():
            text = struck(text)
            if self.pieces and self.pieces[-1].endswith("~~"):
                self.pieces[-1], text = self.pieces[-1][:-2], text[2:]
        self.pieces.append(text)

    def _open(self, node: LexborNode, tag: str, kind: BlockKind) -> bool:
        """Handle the start of an element, and say whether to go on into it."""
        if self.styles.hides(node):
            self.hanging += [HIDDEN_TEXT] if node.text().strip() else []
            return False
        if tag in BLOCK_TAGS:
            self._end(kind)
        if tag == "table":
            for caption in _children(node, "caption"):
                self.found += _Flow(self.styles).read(caption)
            rows = table(list(self._rows(node)))
            is_margin = kind in ("header", "footer")
            self.found += (
                i._replace(kind=kind) if is_margin and isinstance(i, Passage) else i for i in rows
            )
        elif tag in _LINKED:
            source = node.attributes.get("src") or ""
            is_inside = source.startswith("data:") and len(source) > 10_000
            self.hanging.append(PICTURE if is_inside else LINKED_FILE)
        elif tag in ("input", "select"):
            self.pieces.append(_control(node))
        else:
            if tag == "br":
                self.pieces.append("\n")
            elif tag == "ol":
                self.numbers |= _list_numbers(node, self.styles)
            elif tag == "li":
                self.number = self.numbers.get(node.mem_id, "")
            return True
        return False

    def _end(self, kind: BlockKind) -> None:
        text = "".join(self.pieces)
        if kind == "code":
            texts = [text.strip("\n").rstrip()]
        else:
            # Mail programs and old pages end a paragraph with two line breaks.
            lines = (" ".join(line.split()) for line in text.split("\n"))
            texts = [part.strip() for part in "\n".join(lines).split("\n\n")]
        for text in filter(None, texts):
            self.found.append(Passage(self.number + text, kind))
            self.number = ""
        self.found += self.hanging
        self.pieces, self.hanging = [], []

    def _rows(self, node: LexborNode) -> Iterator[dict[int, list[Item]]]:
        for group in _children(node, "thead", "tbody", "tfoot"):
            covered: dict[int, int] = {}
            for number, row in enumerate(_children(group, "tr")):
                if any(self.styles.hides(part) for part in (group, row)):
                    yield {0: [HIDDEN_TEXT]}
                    continue
                cells: dict[int, list[Item]] = {}
                column = 0
                for cell in _children(row, "td", "th"):
                    if self.styles.display(cell) == "none":  # It takes no place in the row.
                        cells.setdefault(-1, []).extend(_Flow(self.styles).read(cell))
                        continue
                    while covered.get(column, 0) > number:
                        column += 1
                    cells[column] = _Flow(self.styles).read(cell)
                    end = column + min(max(_integer(cell, "colspan", 1), 1), 1000)
                    if (rows := _integer(cell, "rowspan", 1)) > 1:
                        covered |= dict.fromkeys(range(column, end), number + rows)
                    column = end
                yield cells


def _children(node: LexborNode, *tags: str) -> Iterator[LexborNode]:
    return (child for child in node.iter() if child.tag in tags)


def _integer(node: LexborNode, name: str, default: int) -> int:
    match = re.match(r"\s*(-?\d{1,9})", node.attributes.get(name) or "")
    return int(match[1]) if match else default


def _list_numbers(node: LexborNode, styles: Styles) -> dict[int, str]:
    entries = list(_children(node, "li"))
    step = -1 if "reversed" in node.attributes else 1
    shared = styles.list_style(node) or node.attributes.get("type") or ""
    number = _integer(node, "start", 1 if step > 0 else len(entries)) - step
    numbers: dict[int, str] = {}
    for entry in entries:
        number = _integer(entry, "value", number + step)
        style = _LIST_STYLES.get(styles.list_style(entry) or shared, "decimal")
        numbers[entry.mem_id] = f"{numeral(number, style)}. "
    return numbers


def _control(node: LexborNode) -> str:
    """What a form's field shows."""
    if node.tag == "select":
        option = node.css_first("option[selected]") or node.css_first("option")
        return f" {option.text()} " if option else ""
    attributes = node.attributes
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    return "" if kind in ("hidden", "password") else f" {attributes.get('value') or ''} "
