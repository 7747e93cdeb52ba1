"""Markdown: the words without their syntax, located by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import chain, islice
from typing import Any

from pyromark import Options, events_with_range

from ....schemas.evidence import BlockKind, Gap
from ..common.items import HIDDEN_TEXT, Item, Passage, collect, is_flow
from ..common.stretches import file_lines, text_stretches
from ..common.tables import DocumentCell, table
from ..common.turns import attributed, name_lines, turn
from ..contract import Job, Piece, Reading
from ..formats import MARKDOWN
from .html import reader as html
from .html.inline_pictures import picture
from .plain import unwrap

_DIALECT = (
    Options.ENABLE_TABLES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_FOOTNOTES
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?=\n|$)", re.DOTALL)
#: `[Ann]: Agreed.` has the form of a link's definition, which would not be shown.
_NO_LINK = re.compile(
    r"^( {0,3}\[[^\]^\n]+\])(?=: +[\w'’,-]*(?:[a-z\d]|\w[.!?]+) *$)", re.MULTILINE
)
_LABEL = re.compile(r"\[([^][\n]+)\]")
_DEFINITION = re.compile(f" {{0,3}}{_LABEL.pattern}:")
_GROWTH = 100
_PRODUCT = re.compile(rb"(?<=\d)\*+(?=\d)")
_NUMBER = re.compile(rb"\s*(\d+)([.)])")
_TAG = re.compile(r"\s*</?([a-z0-9]+)", re.IGNORECASE)
_HTML_TAGS = html.BLOCK_TAGS | {
    *("a", "abbr", "b", "br", "code", "del", "em", "font", "i", "iframe", "img", "ins", "kbd"),
    *("mark", "picture", "s", "script", "small", "span", "strong", "style", "sub", "sup", "u"),
}
_INLINE = {"Emphasis", "Strong", "Link", "Strikethrough", "Image"}
_KINDS: dict[str, BlockKind] = {
    "Heading": "heading",
    "Item": "list-item",
    "CodeBlock": "code",
    "FootnoteDefinition": "footnote",
}


class _Tag(str):
    """Inline HTML, among a paragraph's words."""


@dataclass
class _Block:
    """An element that is open."""

    name: str
    kind: BlockKind
    line: int
    level: int | None = None
    cells: list[str] = field(default_factory=list[str])
    rows: dict[int, list[str]] = field(default_factory=dict[int, list[str]])
    """A table's rows, by line."""
    typed: bytes = b""
    number: int = 0
    """With `typed`, a list's latest number: as it is shown, and as it was written."""


def read(job: Job, piece: Piece | None) -> Reading:
    gaps: list[Gap] = []
    located = ((f"line:{line}", item) for line, item in _stretchwise(job, gaps))
    return collect(attributed(located), MARKDOWN.decoder, gaps)


def _stretchwise(job: Job, gaps: list[Gap]) -> Iterator[tuple[int, Item]]:
    stretches = text_stretches(job, gaps, _last_block, _GROWTH)
    first, rest = next(stretches)[1], list(islice(stretches, 1))
    if front := _FRONT_MATTER.match(first):
        yield 2, Passage(front[1], "header")
        first = "\n" * front[0].count("\n") + first[front.end() :]
    defined = _definitions(job) if rest else {}
    for passed, text in chain([(0, first)], rest, stretches):
        # A link or a footnote may be defined in any stretch. What is added here is not given.
        used = dict.fromkeys(map(str.casefold, _LABEL.findall(text))) if defined else ()
        added = "".join(f"\n{defined[label]}\n" for label in used if label in defined)
        last = text.count("\n") + 1
        for line, item in _items(f"{text}\n{added}" if added else text):
            yield from [(passed + line, item)] * (line <= last)


def _last_block(text: str) -> int:
    """Where the last of the outermost elements begins, which may go on past the text's end."""
    depth = start = 0
    for action, _, _, offset, _ in _events(text):
        start = offset if action == "Start" and not depth else start
        depth += (action == "Start") - (action == "End")
    return text.rfind("\n", 0, len(text.encode()[:start].decode())) + 1


def _definitions(job: Job) -> dict[str, str]:
    """The line that defines each label. Of a footnote, only that it exists."""
    lines = (line for line in file_lines(job, [], _GROWTH) if _DEFINITION.match(line))
    labelled = ((_LABEL.findall(line)[0].casefold(), line) for line in lines)
    return {label: f"[{label}]: -" if label[0] == "^" else line for label, line in labelled}


def _items(text: str) -> Iterator[tuple[int, Item]]:
    text = _NO_LINK.sub("\\1\ufeff", text)
    source = text.encode()
    blocks = [_Block("", "paragraph", 1)]
    pieces: list[str] = []
    line, counted, cell_end, label, images = 1, 0, 0, "", 0
    for action, value, about, start, end in _events(text):
        if start > counted:
            line, counted = line + source.count(b"\n", counted, start), start
        is_edge = action in ("Start", "End")
        if is_edge and value == "Image":
            images += 1 if action == "Start" else -1
            if action == "Start":
                yield line, picture(about["dest_url"])
        elif is_edge and value == "Strikethrough":
            pieces.append("~~" if source.startswith(b"~~", start) else "~")
        elif is_edge and value in _INLINE and (stars := _PRODUCT.match(source, start)):
            pieces.append(stars[0].decode())  # `2*3*4` is not 234.
        elif images or (is_edge and value in _INLINE):
            continue
        elif not is_edge and action != "Rule":
            blocks[-1].line = blocks[-1].line if pieces or blocks[-1].name != "Item" else line
            pieces.append(_piece(action, value))
        else:
            if pieces or blocks[-1].name == "TableCell":
                yield from _leaf(blocks, pieces, label)
                pieces, label = [], ""
            if action == "Start":
                label += _label(blocks[-1], source, start) if value == "Item" else ""
                level = int(about["level"][1]) if value == "Heading" else blocks[-1].level
                if value == "Item":
                    level = sum(block.name == "List" for block in blocks)
                blocks.append(_Block(value, _KINDS.get(value, blocks[-1].kind), line, level))
            elif action == "End":
                block = blocks.pop()
                label = "" if value == "Item" else label
                if block.cells:
                    # The parser drops the cells that its table has no heading for.
                    extra = source[cell_end:end].decode().strip().strip("|")
                    blocks[-1].rows[block.line] = [*block.cells, extra]
                yield from _table(block.rows) if block.rows else ()
                cell_end = end


def _events(text: str) -> Iterator[tuple[str, Any, Any, int, int]]:
    """Each event's name, its content or element, the element's details, and its span in bytes."""
    events: Iterator[Any] = events_with_range(text, options=_DIALECT)
    for event, place in events:
        [(action, value)] = [(event, "")] if isinstance(event, str) else event.items()
        about = None
        if action in ("Start", "End") and not isinstance(value, str):
            [(value, about)] = value.items()
        yield action, value, about, place["start"], place["end"]


def _table(rows: dict[int, list[str]]) -> Iterator[tuple[int, Item]]:
    """Markdown has no table without a header, so people leave the header empty."""
    filled = {line: row for line, row in rows.items() if "".join(row).strip()}
    cells = [
        [DocumentCell([Passage(text)], column) for column, text in enumerate(row, 1)]
        for row in filled.values()
    ]
    found = table(cells, headers=int(min(rows) in filled))
    return zip(filled, filter(is_flow, found), strict=True)


def _piece(action: str, value: Any) -> str:
    match action:
        case "SoftBreak" | "HardBreak":
            return "\n"
        case "TaskListMarker":
            return "☒ " if value else "☐ "
        case "FootnoteReference":
            return ""
        case _:
            is_tag = action == "InlineHtml" and _is_html(value)
            return _Tag(value) if is_tag else value.replace("\ufeff", "")


def _label(parent: _Block, source: bytes, start: int) -> str:
    """Clauses are cited by the number as typed, unless every item says `1.`"""
    if not (typed := _NUMBER.match(source, start)):
        return ""
    parent.number = parent.number + 1 if typed[1] == parent.typed else int(typed[1])
    parent.typed = typed[1]
    return f"{parent.number}{typed[2].decode()} "


def _leaf(blocks: list[_Block], pieces: list[str], label: str) -> Iterator[tuple[int, Item]]:
    """The text that the innermost block has gathered."""
    block = blocks[-1]
    if block.name == "CodeBlock":
        yield block.line, Passage("".join(pieces).rstrip(), "code")
    elif block.name == "HtmlBlock":
        yield from ((block.line, item) for item in _html("".join(pieces)))
    else:
        words, others = _inline(pieces)
        yield from ((block.line, item) for item in others)
        if block.name == "TableCell":
            blocks[-2].cells.append(words)
        else:
            for offset, text in _turns(label + words):
                yield block.line + offset, Passage(text, block.kind, level=block.level)


def _is_html(markup: str) -> bool:
    """`<Company name>` is a blank to fill in, not a tag."""
    tag = _TAG.match(markup)
    return tag[1].lower() in _HTML_TAGS if tag else markup.lstrip().startswith("<!")


def _html(markup: str) -> list[Item]:
    if not _is_html(markup):
        return [Passage(unwrap(markup.split("\n")))]
    return html.items(markup) + ([HIDDEN_TEXT] if "<!--" in markup else [])


def _inline(pieces: list[str]) -> tuple[str, list[Item]]:
    """A paragraph's words, and what it leaves out."""
    if not any(isinstance(piece, _Tag) for piece in pieces):
        return "".join(pieces), []
    markup = "".join(p if isinstance(p, _Tag) else escape(p).replace("\n", "<br>") for p in pieces)
    found = _html(f"<p>{markup}")
    words = "\n".join(item.text for item in found if isinstance(item, Passage))
    return words, [item for item in found if not isinstance(item, Passage)]


def _turns(words: str) -> Iterator[tuple[int, str]]:
    """Wrapped lines are joined, but each `Name: words` line of a transcript stands alone."""
    lines = words.split("\n")
    starts = [0, 1] if len(lines) > 1 and 0 in name_lines(lines) else [0]
    if len(lines) > 1 and turn(lines[0]):
        starts = [number for number, line in enumerate(lines) if turn(line)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield start, unwrap(lines[start:end])
