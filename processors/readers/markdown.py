"""Markdown: the words without their syntax, located by line."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...schemas.evidence import BlockKind
from . import html
from .charsets import file_text
from .contract import Job, Piece, Reading
from .formats import MARKDOWN
from .passages import HIDDEN_TEXT, LINKED_FILE, Item, Passage, attributed, collect, row_text
from .text import unwrap
from .turns import turn

# The parser drops whatever is nested deeper than `maxNesting`.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?=\n|$)", re.DOTALL)
_TAG = re.compile(r"\s*</?([a-z0-9]+)", re.IGNORECASE)
_HTML_TAGS = html.BLOCK_TAGS | {
    *("a", "abbr", "b", "br", "code", "del", "em", "font", "i", "iframe", "img", "ins", "kbd"),
    *("mark", "picture", "s", "script", "small", "span", "strong", "style", "sub", "sup", "u"),
}
_TICKS = {"[ ] ": "☐ ", "[x] ": "☒ ", "[X] ": "☒ "}
_PLAIN = {"softbreak": "\n", "hardbreak": "\n", "s_open": "~~", "s_close": "~~"}


def read(job: Job, piece: Piece | None) -> Reading:
    located = ((f"line:{line}", item) for line, item in _items(file_text(job)))
    return collect(attributed(located), MARKDOWN.decoder)


def _items(text: str) -> Iterator[tuple[int, Item]]:
    if front := _FRONT_MATTER.match(text):
        yield 2, Passage(front[1], "header")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    line, label = 1, ""
    kind: BlockKind = "paragraph"
    cells: list[str] | None = None
    lists: list[tuple[str, int]] = []
    for token in _PARSER.parse(text):
        line = token.map[0] + 1 if token.map else line
        match token.type:
            case "heading_open":
                kind = "heading"
            case "paragraph_open":
                kind = "list-item" if lists else "paragraph"
            case "ordered_list_open" | "bullet_list_open":
                lists.append(("", 0))
            case "ordered_list_close" | "bullet_list_close":
                lists.pop()
            case "list_item_open" if token.info:
                # Clauses are cited by the number as typed, unless every item says `1.`
                typed, number = lists[-1]
                number = number + 1 if token.info == typed else int(token.info)
                lists[-1], label = (token.info, number), f"{number}{token.markup} "
            case "list_item_close":
                label = ""
            case "tr_open":
                cells = []
            case "tr_close":
                yield line, Passage(row_text(cells or []), "table-row")
                cells = None
            case "fence" | "code_block":
                yield line, Passage(token.content.rstrip(), "code")
            case "html_block":
                yield from ((line, item) for item in _html(token.content))
            case "inline":
                words, others = _inline(token.children or [])
                yield from ((line, item) for item in others)
                if cells is not None:
                    cells.append(words)
                else:
                    words = _TICKS.get(words[:4], words[:4]) + words[4:] if lists else words
                    yield from ((line + n, Passage(t, kind)) for n, t in _turns(label + words))
                    label = ""
            case _:
                pass


def _is_html(markup: str) -> bool:
    """`<Company name>` is a blank to fill in, not a tag."""
    tag = _TAG.match(markup)
    return tag[1].lower() in _HTML_TAGS if tag else markup.lstrip().startswith("<!")


def _html(markup: str) -> list[Item]:
    if not _is_html(markup):
        return [Passage(unwrap(markup.split("\n")))]
    return html.items(markup) + ([HIDDEN_TEXT] if "<!--" in markup else [])


def _inline(tokens: list[Token]) -> tuple[str, list[Item]]:
    """A paragraph's words, and what it leaves out."""
    others: list[Item] = [LINKED_FILE for t in tokens if t.type == "image"]
    pieces = [
        (
            _PLAIN.get(token.type, token.content),
            token.type == "html_inline" and _is_html(token.content),
        )
        for token in tokens
        if token.type != "image"
    ]
    if not any(is_tag for _, is_tag in pieces):
        return "".join(text for text, _ in pieces), others
    markup = "".join(
        text if is_tag else escape(text).replace("\n", "<br>") for text, is_tag in pieces
    )
    found = _html(f"<p>{markup}")
    words = "\n".join(item.text for item in found if isinstance(item, Passage))
    return words, others + [item for item in found if not isinstance(item, Passage)]


def _turns(words: str) -> Iterator[tuple[int, str]]:
    """Wrapped lines are joined, but each `Name: words` line of a transcript stands alone."""
    lines = words.split("\n")
    starts = [0]
    if len(lines) > 1 and turn(lines[0]):
        starts = [number for number, line in enumerate(lines) if turn(line)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield start, unwrap(lines[start:end])
