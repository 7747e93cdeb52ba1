"""What the readers of structured documents find, before it is given a location."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeGuard

from ....schemas.evidence import Block, BlockKind, Box, Cell, Gap
from ..contract import Reading
from ..text.turns import speakers_of


class Passage(NamedTuple):
    """A block that has no location yet. Its fields mean what those of `Block` do."""

    text: str
    kind: BlockKind = "paragraph"
    speaker: str | None = None
    box: Box | None = None
    is_aside: bool = False
    """A footnote or comment: it stands beside the text that it hangs on, and shares its place."""
    level: int | None = None
    """Left out, that of a heading or a list item is told from its number or marker."""
    table: int | None = None
    """Any number that a table's rows share with no others in the file. Assembly renumbers them."""
    header: bool = False
    cells: list[Cell] | None = None
    quoted: bool = False
    confidence: float = 1.0

    def block(self, location: str, producer: str) -> Block:
        return Block(
            location=location,
            text=self.text,
            kind=self.kind,
            producer=producer,
            confidence=self.confidence,
            box=self.box,
            speaker=self.speaker,
            level=self.level,
            table=self.table,
            header=None if self.table is None else self.header,
            cells=self.cells,
            quoted=self.quoted or None,
        )


class Unread(NamedTuple):
    """Content that a person would see and we do not. It becomes a gap."""

    code: str


class Omitted(NamedTuple):
    """Content that is left out on purpose. It becomes a note."""

    what: str


Item = Passage | Unread | Omitted

HIDDEN_TEXT = Omitted("Hidden text")
LINKED_FILE = Omitted("A linked picture or file")
PICTURE = Unread("picture_not_read")
EMBEDDED_FILE = Unread("embedded_file_not_read")

_SUPERSCRIPTS = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")


def superscript(text: str) -> str:
    """Keeps 10⁶ from being read as 106."""
    return text.translate(_SUPERSCRIPTS)


def struck(text: str) -> str:
    """Crossed-out words can be seen, so they stay; marked, since they no longer apply."""
    return f"~~{text}~~" if text.strip() else text


def row_text(cells: Iterable[str]) -> str:
    """Empty cells keep their place, so that a value can be matched with its column's heading."""
    texts = [" ".join(cell.split()) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return " | ".join(texts).lstrip()


def row_texts(rows: Sequence[Mapping[int, str]]) -> Iterator[str]:
    """Each row's text, from its cells by column. Columns that are empty throughout are dropped."""
    used = sorted({column for row in rows for column, text in row.items() if text.strip()})
    places = {column: place for place, column in enumerate(used)}
    for row in rows:
        filled = {places[column]: text for column, text in row.items() if column in places}
        yield row_text([filled.get(place, "") for place in range(max(filled, default=-1) + 1)])


def table(rows: Sequence[Mapping[int, list[Item]]]) -> Iterator[Item]:
    """A passage for each row, followed by whatever hangs on its cells."""
    texts = [
        {column: _cell_text(list(filter(_is_flow, items))) for column, items in row.items()}
        for row in rows
    ]
    for row, text in zip(rows, row_texts(texts), strict=True):
        items = [item for cell in row.values() for item in cell]
        if any(_is_layout(list(filter(_is_flow, cell)), len(row)) for cell in row.values()):
            yield from items
        else:
            yield Passage(text, "table-row")
            yield from (item for item in items if not _is_flow(item))


def _cell_text(cell: list[Passage]) -> str:
    """On one line, yet with a nested table's rows apart, and `30` above `600` not as `30 600`."""
    texts = [p.text for p in cell[:1]]
    for above, below in pairwise(cell):
        are_figures = above.text[-1].isdigit() and below.text[0].isdigit()
        texts += ["; " if are_figures or above.kind == "table-row" else " ", below.text]
    return "".join(texts)


def _is_layout(cell: list[Passage], cells_in_row: int) -> bool:
    """Whether the cell frames a stretch of the document, rather than holding a value."""
    return len(cell) > 1 and (
        cells_in_row == 1
        or any(passage.kind == "heading" for passage in cell)
        or sum(len(passage.text) for passage in cell) > 1500
    )


def _is_flow(item: Item) -> TypeGuard[Passage]:
    return isinstance(item, Passage) and not item.is_aside and bool(item.text)


def numbered(items: Iterable[Item]) -> Iterator[tuple[str, Item]]:
    """Locate items as `paragraph:N`, counting the paragraphs and rows that hold text."""
    count = 0
    for item in items:
        count += _is_flow(item)
        yield f"paragraph:{max(count, 1)}", item


def attributed(located: Iterable[tuple[str, Item]]) -> Iterator[tuple[str, Item]]:
    """Name each paragraph's speaker, if the document is evidently a transcript."""
    located = list(located)
    flow = {place: item.text for place, (_, item) in enumerate(located) if _is_flow(item)}
    places = list(flow)
    speakers = {places[n]: name for n, name in speakers_of(list(flow.values())).items()}
    for place, (location, item) in enumerate(located):
        if place in speakers and isinstance(item, Passage) and item.kind == "paragraph":
            item = item._replace(speaker=speakers[place])
        yield location, item


def collect(located: Iterable[tuple[str, Item]], producer: str) -> Reading:
    blocks: list[Block] = []
    gaps: list[Gap] = []
    omitted: dict[str, dict[str, None]] = {}
    for location, item in located:
        if isinstance(item, Unread):
            gaps.append(Gap(location=location, code=item.code))
        elif isinstance(item, Omitted):
            omitted.setdefault(item.what, {})[location] = None
        elif item.text:
            blocks.append(item.block(location, producer))
    return Reading(blocks=blocks, gaps=gaps, notes=[_note(w, [*at]) for w, at in omitted.items()])


def _note(what: str, places: list[str]) -> str:
    rest = f" and {len(places) - 5:,} more places" if len(places) > 5 else ""
    return f"{what} was left out, at {', '.join(places[:5])}{rest}."
