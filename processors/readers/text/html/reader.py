"""HTML: the text that a browser would show. Nothing is fetched, and no script runs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from sys import maxsize
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .....schemas.evidence import BlockKind, Gap
from ...common.items import (
    DOUBTFUL_TEXT,
    HIDDEN_TEXT,
    SMALL_PICTURE,
    Item,
    Passage,
    Unread,
    collect,
    numbered,
    struck,
    superscript,
)
from ...common.list_numbers import numeral
from ...common.symbol_fonts import as_shown
from ...common.tables import table
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...formats import HTML
from ...image.glance import is_too_small
from .inline_pictures import picture
from .nodes import children, integer
from .stretches import pages_of
from .styles import Styles
from .tables import rows_of

_KINDS: dict[str, BlockKind] = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    "li": "list-item",
    "pre": "code",
    "caption": "caption",
    "figcaption": "caption",
    "nav": "header",
    "footer": "footer",
}
_MARGINS = ("header", "footer")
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
    gaps: list[Gap] = []
    found = (item for page in pages_of(job, gaps) for item in items(page))
    return collect(attributed(numbered(found)), HTML.decoder, gaps)


def items(
    markup: str, find_quotes: Callable[[LexborHTMLParser], set[int]] | None = None
) -> list[Item]:
    """`find_quotes` names the elements that hold older messages, in a mail."""
    tree = LexborHTMLParser(markup)
    styles = Styles(tree)
    for node in reversed(tree.css(_UNSHOWN)):
        node.decompose()
    quotes = find_quotes(tree) if find_quotes else set[int]()
    return _Flow(styles, quotes).read(tree.root, _Context()) if tree.root else []


class _Context(NamedTuple):
    """What text takes from the elements around it."""

    kind: BlockKind = "paragraph"
    level: int | None = None
    lists: int = 0
    quoted: bool = False

    def within(self, tag: str, is_quote: bool) -> "_Context":
        inner = self._replace(quoted=True) if is_quote else self
        if tag in ("ol", "ul", "menu"):
            return inner._replace(lists=self.lists + 1)
        # Whatever is in a menu or a footer stays marked as such.
        if tag not in _KINDS or self.kind in _MARGINS:
            return inner
        level = int(tag[1]) if _KINDS[tag] == "heading" else max(self.lists, 1)
        return inner._replace(kind=_KINDS[tag], level=level)


@dataclass
class _Flow:
    """Gathers inline text, and ends a passage at the edge of each block element."""

    styles: Styles
    quotes: set[int]
    found: list[Item] = field(default_factory=list[Item])
    pieces: list[str] = field(default_factory=list[str])
    hanging: list[Item] = field(default_factory=list[Item])
    numbers: dict[int, str] = field(default_factory=dict[int, str])
    number: str = ""

    def read(self, root: LexborNode, outer: _Context) -> list[Item]:
        # A stack in place of recursion: unclosed tags can nest thousands deep. An entry with a
        # place in `pieces` is the end of its element.
        stack: list[tuple[LexborNode, _Context, int | None]] = [(root, outer, None)]
        while stack:
            node, context, start = stack.pop()
            tag = node.tag or ""
            if start is not None and tag == "sup":
                self.pieces[start:] = [superscript("".join(self.pieces[start:]))]
            elif start is not None and tag not in BLOCK_TAGS:
                self.pieces.append(" ")
            elif start is not None:
                self._end(context)
                self.number = "" if tag == "li" else self.number
            elif node.mem_id in self.styles.blended:
                self.hanging.append(self.styles.blended[node.mem_id])
            elif node.is_text_node:
                self._write(node, context.kind)
            elif node.is_element_node and self._open(node, tag, context):
                inner = context.within(tag, node.mem_id in self.quotes)
                is_spaced = tag not in BLOCK_TAGS and (
                    tag in _SPACED
                    or (self.styles.display(node) in _SPACED and not _is_drop_cap(node))
                )
                self.pieces += [" "] if is_spaced else []
                if tag in BLOCK_TAGS or tag == "sup" or is_spaced:
                    stack.append((node, inner, len(self.pieces)))
                inside = list(node.iter(include_text=True))
                stack.extend((child, inner, None) for child in reversed(inside))
        self._end(outer)
        return self.found

    def _write(self, node: LexborNode, kind: BlockKind) -> None:
        text = node.text_content or ""
        text = text if kind == "code" else _SPACES.sub(" ", text)
        text = as_shown(text, self.styles.symbolic.get(node.mem_id, ""))
        if node.mem_id in self.styles.struck and text.strip():
            text = struck(text)
            if self.pieces and self.pieces[-1].endswith("~~"):
                self.pieces[-1], text = self.pieces[-1][:-2], text[2:]
        self.pieces.append(text)

    def _open(self, node: LexborNode, tag: str, context: _Context) -> bool:
        """Handle the start of an element, and say whether to go on into it."""
        if self.styles.hides(node):
            self.hanging += [HIDDEN_TEXT] if node.text().strip() else []
            return False
        if tag in BLOCK_TAGS:
            self._end(context)
        if node.mem_id in self.styles.pictured and node.text().strip():
            self.hanging.append(DOUBTFUL_TEXT)
        if node.mem_id in self.styles.worded:
            self.hanging.append(Unread("style_text_not_read"))
        if tag == "table":
            self._table(node, context.within(tag, node.mem_id in self.quotes))
        elif tag in _LINKED:
            source = node.attributes.get("src") or node.attributes.get("data") or ""
            if is_too_small(*(integer(node, side, maxsize) for side in ("width", "height"))):
                self.hanging.append(SMALL_PICTURE)
            elif not source.startswith("cid:"):  # That is one of a mail's attachments.
                self.hanging.append(picture(source))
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

    def _end(self, context: _Context) -> None:
        text = "".join(self.pieces)
        if context.kind == "code":
            texts = [text.strip("\n").rstrip()]
        else:
            # Mail programs and old pages end a paragraph with two line breaks.
            lines = (" ".join(line.split()) for line in text.split("\n"))
            texts = [part.strip() for part in "\n".join(lines).split("\n\n")]
        for text in filter(None, texts):
            self.found.append(
                Passage(
                    self.number + text, context.kind, level=context.level, quoted=context.quoted
                )
            )
            self.number = ""
        self.found += self.hanging
        self.pieces, self.hanging = [], []

    def _table(self, node: LexborNode, context: _Context) -> None:
        def read(part: LexborNode) -> list[Item]:
            return _Flow(self.styles, self.quotes).read(part, _Context(quoted=context.quoted))

        found = [item for caption in children(node, "caption") for item in read(caption)]
        rows, headers = rows_of(node, self.styles, read)
        if (
            node.attributes.get("role") in ("presentation", "none")
            and max(map(len, rows), default=0) < 2
        ):
            found += (item for row in rows for cell in row for item in cell.items)
        else:
            found += table(rows, headers)
        for item in found:
            if isinstance(item, Passage) and context.kind in _MARGINS:
                item = Passage(item.text, context.kind)
            is_quoted = isinstance(item, Passage) and context.quoted
            self.found.append(item._replace(quoted=True) if is_quoted else item)


def _is_drop_cap(node: LexborNode) -> bool:
    rest = node.next.text_content if node.next and node.next.is_text_node else None
    return bool(rest and rest[0].islower() and len(letter := node.text()) == 1 and letter.isupper())


def _list_numbers(node: LexborNode, styles: Styles) -> dict[int, str]:
    entries = list(children(node, "li"))
    step = -1 if "reversed" in node.attributes else 1
    shared = styles.list_style(node) or node.attributes.get("type") or ""
    number = integer(node, "start", 1 if step > 0 else len(entries)) - step
    numbers: dict[int, str] = {}
    for entry in entries:
        number = integer(entry, "value", number + step)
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
