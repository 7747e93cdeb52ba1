"""HTML: the text that a browser would show. Nothing is fetched, and no script runs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ...schemas.evidence import BlockKind
from .charsets import file_text
from .contract import Job, Piece, Reading
from .formats import HTML
from .numerals import numeral
from .passages import (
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
    *("p", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_UNSHOWN = "script, style, template, title, datalist, desc, rp, rt, annotation, annotation-xml"
_LINKED = ("img", "iframe", "frame", "object", "embed", "video", "audio")
_MARKED = {"sup": superscript, "del": struck, "s": struck, "strike": struck}
_LIST_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}

_DISPLAY_NONE = re.compile(r"(?<![\w-])display\s*:\s*none", re.I)
#: Children can undo these, and layouts rely on that, so they count only on an element with none.
_FADED = re.compile(
    r"(?<![\w-])(visibility\s*:\s*hidden|(font-size|opacity)\s*:\s*0[a-z%]*\s*(;|!|$))", re.I
)
_CSS_TOKEN = re.compile(r"([^{}]*)([{}]|$)")
_SPACES = re.compile(r"[ \t\r\n\f]+")


def read(job: Job, piece: Piece | None) -> Reading:
    return collect(attributed(numbered(items(file_text(job)))), HTML.decoder)


def items(markup: str) -> list[Item]:
    tree = LexborHTMLParser(markup)
    hidden = _hidden_by_stylesheet(tree)
    for node in reversed(tree.css(_UNSHOWN)):
        node.decompose()
    return _Flow(hidden).read(tree.root) if tree.root else []


@dataclass
class _Flow:
    """Gathers inline text, and ends a passage at the edge of each block element."""

    hidden: set[int]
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
            if start is not None and tag in _MARKED:
                self.pieces[start:] = [_MARKED[tag]("".join(self.pieces[start:]))]
            elif start is not None:
                self._end(kind)
                self.number = "" if tag == "li" else self.number
            elif node.is_text_node:
                text = node.text_content or ""
                self.pieces.append(text if kind == "code" else _SPACES.sub(" ", text))
            elif node.is_element_node and self._open(node, tag, kind):
                # Whatever is in a menu or a footer stays marked as such.
                inner: BlockKind = kind if kind in ("header", "footer") else _KINDS.get(tag, kind)
                if tag in BLOCK_TAGS or tag in _MARKED:
                    stack.append((node, inner, len(self.pieces)))
                children = list(node.iter(include_text=True))
                stack.extend((child, inner, None) for child in reversed(children))
        self._end("paragraph")
        return self.found

    def _open(self, node: LexborNode, tag: str, kind: BlockKind) -> bool:
        """Handle the start of an element, and say whether to go on into it."""
        attributes = node.attributes
        if self._is_hidden(node, attributes):
            self.hanging += [HIDDEN_TEXT] if node.text().strip() else []
            return False
        if tag in BLOCK_TAGS:
            self._end(kind)
        if tag == "table":
            for caption in _children(node, "caption"):
                self.found += _Flow(self.hidden).read(caption)
            rows = table(list(self._rows(node)))
            is_margin = kind in ("header", "footer")
            self.found += (
                i._replace(kind=kind) if is_margin and isinstance(i, Passage) else i for i in rows
            )
        elif tag in _LINKED:
            source = attributes.get("src") or ""
            is_inside = source.startswith("data:") and len(source) > 10_000
            self.hanging.append(PICTURE if is_inside else LINKED_FILE)
        elif tag in ("input", "select"):
            self.pieces.append(_control(node, attributes))
        else:
            if tag == "br":
                self.pieces.append("\n")
            elif tag == "ol":
                self.numbers |= _list_numbers(node)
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

    def _is_hidden(self, node: LexborNode, attributes: dict[str, str | None]) -> bool:
        if node.tag in ("html", "body"):  # Pages hide themselves until their scripts have run.
            return False
        if style := attributes.get("style"):
            if _DISPLAY_NONE.search(style) or (_FADED.search(style) and not any(node.iter())):
                return True
            if "display" in style:
                return False
        return (
            attributes.get("hidden", "until-found") != "until-found" or node.mem_id in self.hidden
        )

    def _rows(self, node: LexborNode) -> Iterator[dict[int, list[Item]]]:
        for group in _children(node, "thead", "tbody", "tfoot"):
            covered: dict[int, int] = {}
            for number, row in enumerate(_children(group, "tr")):
                if any(self._is_hidden(part, part.attributes) for part in (group, row)):
                    yield {0: [HIDDEN_TEXT]}
                    continue
                cells: dict[int, list[Item]] = {}
                column = 0
                for cell in _children(row, "td", "th"):
                    while covered.get(column, 0) > number:
                        column += 1
                    cells[column] = _Flow(self.hidden).read(cell)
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


def _list_numbers(node: LexborNode) -> dict[int, str]:
    entries = list(_children(node, "li"))
    step = -1 if "reversed" in node.attributes else 1
    style = _LIST_STYLES.get(node.attributes.get("type") or "", "decimal")
    number = _integer(node, "start", 1 if step > 0 else len(entries)) - step
    numbers: dict[int, str] = {}
    for entry in entries:
        number = _integer(entry, "value", number + step)
        numbers[entry.mem_id] = f"{numeral(number, style)}. "
    return numbers


def _control(node: LexborNode, attributes: dict[str, str | None]) -> str:
    """What a form's field shows."""
    if node.tag == "select":
        option = node.css_first("option[selected]") or node.css_first("option")
        return f" {option.text()} " if option else ""
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    return "" if kind in ("hidden", "password") else f" {attributes.get('value') or ''} "


def _hidden_by_stylesheet(tree: LexborHTMLParser) -> set[int]:
    """Elements that a rule always hides, and that no rule ever shows."""
    hiding: list[str] = []
    showing: list[str] = []
    for sheet in tree.css("style"):
        preludes: list[str] = []
        for text, brace in _CSS_TOKEN.findall(re.sub(r"(?s)/\*.*?(\*/|$)", "", sheet.text())):
            if brace == "{":
                preludes.append(text.rpartition(";")[2].strip())
            elif preludes and (selector := preludes.pop()) and "display" in text:
                if not _DISPLAY_NONE.search(text):
                    showing.append(selector)
                elif not preludes and "print" not in (sheet.attributes.get("media") or ""):
                    hiding.append(selector)

    def matched(selectors: list[str]) -> set[int]:
        nodes: set[int] = set()
        for selector in selectors:
            with suppress(SelectolaxError):  # A browser, too, skips a rule that it cannot read.
                nodes.update(node.mem_id for node in tree.css(selector))
        return nodes

    hidden = matched(hiding)
    return hidden and hidden - matched(showing)
