"""What the readers of structured documents find, before it is given a location."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeGuard

from ....schemas.evidence import Block, BlockKind, Box, Cell, Gap
from ...paging import spooled
from ...stored import weight
from ..contract import Enclosure, Reading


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
    start_ms: int | None = None
    folded: bool = False

    def block(self, location: str, producer: str) -> Block:
        return Block(
            location=location,
            text=self.text,
            kind=self.kind,
            producer=producer,
            confidence=self.confidence,
            box=self.box,
            start_ms=self.start_ms,
            speaker=self.speaker,
            level=self.level if self.kind in ("heading", "list-item", "ocr") else None,
            table=self.table,
            header=None if self.table is None else self.header,
            cells=self.cells,
            quoted=self.quoted or None,
            folded=self.folded or None,
        )


class Unread(NamedTuple):
    """Content that a person would see and we do not. It becomes a gap."""

    code: str


class Omitted(NamedTuple):
    """Content that is left out on purpose. It becomes a note."""

    what: str


class Enclosed(NamedTuple):
    """A picture or a file that another reader will read. It becomes an `Enclosure`."""

    key: str
    name: str
    size: int
    gap: str
    location: str | None = None
    """For one that has a place of its own, outside the flow of the text."""
    declared: str | None = None


Item = Passage | Unread | Omitted | Enclosed

HIDDEN_TEXT = Omitted("Hidden text")
HIDDEN_ROW = Omitted("A hidden row")
HIDDEN_COLUMN = Omitted("A hidden column")
HIDDEN_SHEET = Omitted("A hidden sheet")
HIDDEN_SLIDE = Omitted("A hidden slide")
BESIDE_SLIDE = Omitted("Content beside a slide")
SMALL_PICTURE = Omitted("A small picture")
DOUBTFUL_TEXT = Unread("text_may_be_hidden")
LINKED_FILE = Unread("linked_file_not_read")
PICTURE = Unread("picture_not_read")
EMBEDDED_FILE = Unread("embedded_file_not_read")

_NOTED = 5
_FOLDED = "A row that is filtered out or folded away was read"
_NUMBERED = re.compile(r"((?!sheet:)\w+:|sheet:.*!)(\d+)")
_SUPERSCRIPTS = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")


def content_key(encoded: str) -> str:
    """A key for a picture that has no name, from its bytes in base64."""
    return f"data:{hashlib.sha256(''.join(encoded.split()).encode()).hexdigest()[:16]}"


def superscript(text: str) -> str:
    """Keeps 10⁶ from being read as 106."""
    return text.translate(_SUPERSCRIPTS)


def struck(text: str) -> str:
    """Crossed-out words can be seen, so they stay; marked, since they no longer apply."""
    return f"~~{text}~~" if text.strip() else text


def is_flow(item: Item) -> TypeGuard[Passage]:
    return isinstance(item, Passage) and not item.is_aside and bool(item.text)


def text_of(item: Item) -> str:
    return item.text if isinstance(item, Passage) else ""


def numbered(items: Iterable[Item]) -> Iterator[tuple[str, Item]]:
    """Locate items as `paragraph:N`, counting the paragraphs and rows that hold text."""
    count = 0
    for item in items:
        count += is_flow(item)
        yield f"paragraph:{max(count, 1)}", item


def collect(
    located: Iterable[tuple[str, Item]], producer: str, unread: Iterable[Gap] = ()
) -> Reading:
    """`unread` may still grow while `located` is gone through."""
    gaps: list[Gap] = []
    enclosures: dict[str, Enclosure] = {}
    noted: dict[str, dict[str, None]] = {}

    def blocks() -> Iterator[Block]:
        count = 0
        for location, item in located:
            if isinstance(item, Unread):
                gaps.append(Gap(location=location, code=item.code))
            elif isinstance(item, Omitted):
                noted.setdefault(f"{item.what} was left out", {})[location] = None
            elif isinstance(item, Enclosed):
                # A logo that is on every slide is read once.
                place = {} if item.location else {"location": location, "after": count}
                enclosures.setdefault(item.key, Enclosure.model_validate(item._asdict() | place))
            elif item.text:
                count += 1
                if item.folded:
                    noted.setdefault(_FOLDED, {})[location] = None
                yield item.block(location, producer)

    found = spooled(blocks(), weight)
    notes = [_note(what, places) for what, places in noted.items()]
    reading = Reading(gaps=[*unread, *gaps], notes=notes, enclosures=list(enclosures.values()))
    return reading.model_copy(update={"blocks": found})


def _note(what: str, places: Iterable[str]) -> str:
    spans = _ranges(places)
    rest = f" and {len(spans) - _NOTED:,} more places" if len(spans) > _NOTED else ""
    return f"{what}, at {', '.join(spans[:_NOTED])}{rest}."


def _ranges(locations: Iterable[str]) -> list[str]:
    """Locations that follow each other as one, such as `paragraph:3-7`."""
    runs: list[tuple[str, str, str]] = []
    for location in locations:
        numbered = _NUMBERED.fullmatch(location)
        unit, number = numbered.groups() if numbered else (location, "")
        if number and runs and runs[-1][0] == unit and runs[-1][2] == str(int(number) - 1):
            runs[-1] = unit, runs[-1][1], number
        else:
            runs.append((unit, number, number))
    return [unit + (first if first == last else f"{first}-{last}") for unit, first, last in runs]
