"""Blocks as Markdown."""

import re
from collections.abc import Iterator, Sequence

from ...schemas.evidence import Block
from ..language.markers import BULLETS, DASH
from ..structure import Structure
from .escaping import inline, lines
from .tables import table

_BULLET = re.compile(rf"[{BULLETS}■●○]\s*|{DASH}\s+")
_NUMBER = re.compile(r"(\d{1,9})[.)] ")


def markdown(blocks: Sequence[Block]) -> str:
    """A whole source. A table that runs over pages is written once, where it begins."""
    return f"{written(blocks, Structure(blocks))}\n" if blocks else ""


def written(blocks: Sequence[Block], structure: Structure) -> str:
    """Any of a source's blocks. Rows come under their table's header."""
    return "".join(_pieces(blocks, structure)).lstrip("\n")


def _pieces(blocks: Sequence[Block], structure: Structure) -> Iterator[str]:
    bodies: dict[int, list[Block]] = {}
    for block in blocks:
        if block.table is not None:
            bodies.setdefault(block.table, []).extend([] if block.header else [block])
    items = _List()
    for block in blocks:
        if block.table is not None and block.table not in bodies:
            continue
        is_item = block.kind == "list-item"
        yield "\n" if is_item and items.is_open else "\n\n"
        items = items if is_item else _List()
        if block.table is not None:
            text = table([*structure.header_rows(block), *bodies.pop(block.table)], structure)
        else:
            text = items.add(block) if is_item else _block(block)
        yield re.sub(r"(?m)^", "> ", text) if block.quoted else text


def _block(block: Block) -> str:
    if block.is_heading:
        title = re.sub(r"#$", r"\\#", inline(block.text))
        return f"{'#' * min(block.level or 1, 6)} {title}"
    if block.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{block.text}\n{fence}"
    is_unnamed = block.speaker and block.speaker not in block.text[: len(block.speaker) + 40]
    return lines(f"{block.speaker}: {block.text}" if is_unnamed else block.text)


class _List:
    """Indents each item under the one before it that has a lower level."""

    def __init__(self) -> None:
        self._open: list[tuple[int, int, int | None]] = []
        """Of each open item: its level, where its text begins, and the number that it shows."""

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    def add(self, item: Block) -> str:
        level, due = item.level or 1, None
        while self._open and self._open[-1][0] >= level:
            shown = self._open.pop()[2]
            due = None if shown is None else shown + 1
        indent = self._open[-1][1] if self._open else 0
        typed = _NUMBER.match(item.text)
        # Markdown counts on from a list's first number, and a nested list must begin at 1.
        if typed and int(typed[1]) == (due or (1 if self._open else int(typed[1]))):
            marker, text, number = typed[0], item.text[typed.end() :], int(typed[1])
        else:
            bullet = _BULLET.match(item.text)
            marker, text, number = "- ", item.text[bullet.end() if bullet else 0 :], None
        self._open.append((level, indent + len(marker), number))
        return " " * indent + marker + lines(text).replace("\n", "\n" + " " * self._open[-1][1])
