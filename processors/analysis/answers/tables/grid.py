"""A table as values, each with the cells that say what it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import groupby

from .....schemas.evidence import Block, Cell, Document
from ....language.dates import MONTHS, YEAR, years
from ....language.figures import figures
from ....language.tokens import STOP_WORDS, word_stems
from ....structure import Structure, TableCell
from ...extractive.excerpts import FURNITURE
from ...sentences import Sentence

#: "Other", "before tax" and "over 90 days" name rows.
_EMPTY = frozenset(word_stems(" ".join(STOP_WORDS))) - {"other", "befor", "after", "over", "under"}
#: Accounting standards give one line several names.
_SAME = {"sale": "revenu", "turnov": "revenu", "profit": "incom", "expens": "cost"}
_SHORT = {
    **{month[:3].lower(): word_stems(month)[0] for month in MONTHS},
    "sept": "septemb",
    "avg": "averag",
    "pct": "percent",
    "vs": "versus",
}
_QUARTER = re.compile(r"\bQ([1-4])\b", re.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth")
#: As a word, "US" would be taken for "us", and dropped. "US$" names no country.
_STATES = re.compile(r"\bU\.?S\.?A?\b(?!\.? ?(?:\$|[Dd]ollar))")
DATING = frozenset(word_stems(" ".join([*MONTHS, "fiscal fy year period ended"])))
_NOTE = re.compile(
    r"\((?:notes? )?(?:\d\d?|[a-z¹²³⁴-⁹])(?:, ?\d)*\)|(?<=[a-z)]{3})\d\b|[¹²³⁴-⁹]", re.IGNORECASE
)
_ASIDE = re.compile(r"\([^()]*\)")
#: "Common stock (1,200,000 shares issued)" gives no number of shares in its cells.
_PARTICULARS = re.compile(r"\([^()]*[1-9],\d{3}[^()]*\)")
_QUANTITY = re.compile(
    r"(?:[A-Z]{0,3}|Rs\.?)[\s$€£¥(+−–-]*\d[\d.,’' ]*[\s)%€]*(?:[a-zA-Z]{1,3}|[mb]illion)?[\s)*]*"
)
_CODE = re.compile(r"[A-Z]{1,2}\d|[A-Z]{1,3}-\d")
_SCALE = re.compile(r"\b(?:dollars |amounts )?in (?:thousands|millions|billions)\b", re.IGNORECASE)
_FIELD = re.compile(r"([^\W\d][^:\s]{0,30}(?: [^:\s]{1,30}){0,4}): +(\S{1,60}(?: \S{1,40}){0,11})")
_CONTENTS = re.compile(r"\b(?:contents|index|page)\b", re.IGNORECASE)
#: A header that gives a period or a unit is for every column, wherever it was set.
_FOR_ALL = re.compile(
    r"\b(?:ended|as (?:of|at)|fiscal|years?|[0-3]\d)\b|thousand|[mb]illion|000", re.IGNORECASE
)
#: The accounting standards' names for the statements that a report's notes only break down.
_STATEMENT = re.compile(
    r"\b(?:balance sheets?|(?:income|cash flows?) statements?|profit and loss account"
    r"|statements? of (?:\w+ )?(?:operations|income|earnings|cash flows?|financial position"
    r"|profit or loss))\b",
    re.IGNORECASE,
)
_PARENT = re.compile(r"\bparent\b|\bnotes? (?:to|\d)|^company\b", re.IGNORECASE)
_TITLE_LENGTH = 150
#: How many blocks on each side of a table may say what it is about.
_NEARBY = 3


@dataclass(frozen=True)
class LabelTerms:
    terms: tuple[str, ...]
    """In order, and without years."""
    required: frozenset[str]
    """Those that are not in brackets."""
    years: frozenset[int]


@lru_cache(maxsize=2**14)
def wording(text: str) -> LabelTerms:
    plain = _PARTICULARS.sub(" ", _NOTE.sub(" ", text))
    found = label_terms(plain)
    required = label_terms(_ASIDE.sub(" ", plain)) or found
    return LabelTerms(tuple(found), frozenset(required), frozenset(years(plain)))


def is_total(label: str) -> bool:
    return not wording(label).required.isdisjoint(("total", "subtot"))


def label_terms(text: str) -> list[str]:
    return [stem for stem in label_stems(YEAR.sub(" ", text)) if stem not in _EMPTY]


def label_stems(text: str) -> list[str]:
    text = _QUARTER.sub(lambda short: f"{_ORDINALS[int(short[1]) - 1]} quarter", text)
    text = _STATES.sub("United States", text)
    stems = word_stems(re.sub(r"(?i)%|percentage|per cent", " percent ", text))
    return [_SAME.get(stem) or _SHORT.get(stem, stem) for stem in stems]


@lru_cache(maxsize=2**14)
def quantity(text: str) -> Decimal | None:
    """The number that a cell holds and nothing else. In accounts, brackets make it negative."""
    if not _QUANTITY.fullmatch(text) or YEAR.fullmatch(text) or _CODE.match(text):
        return None
    digits = re.search(r"\d(?:[\d.,’' ]*\d)?", text)
    found = figures(digits[0] if digits else "")
    if len(found) != 1:
        return None
    return -found[0].value if re.match(r"\D*[(−–-]", text) else found[0].value


@dataclass(frozen=True, eq=False)
class Row:
    grid: "Grid"
    block: Block
    cells: list[TableCell]
    """Those that are not empty."""
    section: TableCell | None
    """The row above that names a group of rows, such as "Current assets:"."""
    headers: dict[int, list[TableCell]]
    """For each column, from the top down."""

    @cached_property
    def names(self) -> list[TableCell]:
        """The cells by which the row may be asked for: the first, and any with words."""
        return [c for c in self.cells if c.cell.column == 1 or quantity(c.text) is None]


class Grid:
    def __init__(self, document: Document, structure: Structure, blocks: Sequence[Block]) -> None:
        self.document = document
        self._structure = structure
        self._blocks = blocks
        self.rows = list(self._read_rows())

    @property
    def may_answer(self) -> bool:
        """False for a table in quoted mail, and for a table of contents."""
        last = [row.cells[-1].text for row in self.rows]
        pages = [int(text) for text in last if text.isdecimal() and len(text) < 4]
        is_paged = len(pages) > max(3, len(last) / 2) and pages == sorted(pages)
        is_contents = is_paged and _CONTENTS.search(f"{self.title} {self._blocks[0].text}")
        return not (self._blocks[0].quoted or is_contents)

    @cached_property
    def title(self) -> str:
        """Its captions and headings, and the lines that lead up to it."""
        above = [*self._structure.ancestors(self._blocks[0]), *self._before[-2:]]
        return " ".join(block.text[-300:] for block in above)

    @cached_property
    def is_statement(self) -> bool:
        """Whether it is a main statement of the accounts of a whole group."""
        heading = self._structure.headings(self._blocks[0])[-1:]
        lines = [b.text for b in (*heading, *self._before) if len(b.text) < _TITLE_LENGTH]
        titles = [text for text in lines if not text.endswith((".", ":"))]
        return any(map(_STATEMENT.search, titles)) and not any(map(_PARENT.search, titles))

    @cached_property
    def latest(self) -> int:
        """The last year that its labels name."""
        return max((year for label in self._labels for year in label.years), default=0)

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(label_terms(self.title))

    @cached_property
    def nearby(self) -> LabelTerms:
        """All the text around it."""
        return wording(" ".join([self.title, *(b.text for b in (*self._before, *self._after))]))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(term for label in self._labels for term in label.terms)

    @cached_property
    def years(self) -> frozenset[int]:
        return self.nearby.years.union(*(label.years for label in self._labels))

    @cached_property
    def _labels(self) -> list[LabelTerms]:
        cells = (cell for row in self.rows for cell in (*row.names, row.section) if cell)
        headers = {id(row.headers): row.headers for row in self.rows}.values()
        tops = (cell for columns in headers for column in columns.values() for cell in column)
        return [wording(cell.text) for cell in (*cells, *tops)]

    @cached_property
    def scale(self) -> Sentence | None:
        """The words that say that its figures are in thousands or millions."""
        for block in (*self._blocks[:4], *self._before[::-1]):
            if found := _SCALE.search(block.text):
                end = block.text.find(")", found.end(), found.end() + 90)
                return Sentence(self.document, block, found.start(), max(end, found.end()))
        return None

    @property
    def _before(self) -> Sequence[Block]:
        first = self._blocks[0].index
        blocks = self.document.blocks[max(0, first - _NEARBY) : first]
        tables = [n for n, block in enumerate(blocks, 1) if block.table is not None]
        return blocks[max(tables, default=0) :]

    @property
    def _after(self) -> list[Block]:
        after = self._blocks[-1].index + 1
        return [b for b in self.document.blocks[after : after + _NEARBY] if b.table is None]

    def _read_rows(self) -> Iterator[Row]:
        """Many formats mark only one header row, or none, so the cells are heeded too."""
        rows = [[c for c in self._structure.cells(b) if c.text.strip()] for b in self._blocks]
        numeric = {c.cell.column for row in rows for c in row if quantity(c.text) is not None} - {1}
        heading: list[list[TableCell]] = []
        headers: dict[int, list[TableCell]] | None = None
        section = None
        earlier: list[TableCell] = []
        for block, cells in zip(self._blocks, rows, strict=True):
            if not cells:
                continue
            at_top = headers is None
            if len(cells) == 1 and quantity(cells[0].text) is None and not block.header:
                if not at_top or cells[0].cell.column == 1:
                    section = cells[0]
                    earlier = [section, *earlier[:3]]
                    continue
                heading.append(cells)
            elif block.header or _names_columns(cells, numeric, at_top, not heading):
                heading, headers = [*heading, cells] if at_top else [cells], None
            else:
                headers = _by_column(heading) if headers is None else headers
                yield Row(self, block, cells, _summed_up(cells[0], earlier) or section, headers)
                if section and wording(section.text).required <= _total_of(cells[0].text):
                    section = None


def _summed_up(label: TableCell, sections: Sequence[TableCell]) -> TableCell | None:
    """ "Net cash from operating activities" belongs to "Operating activities", not to its parts."""
    ending = wording(label.text).terms[-2:] if sections else ()
    alike = (cell for cell in sections if wording(cell.text).terms[-2:] == ending)
    return next(alike, None) if len(ending) == 2 else None


def _total_of(label: str) -> frozenset[str]:
    required = wording(label).required
    return required if "total" in required else frozenset()


def _names_columns(cells: list[TableCell], numeric: set[int], at_top: bool, first: bool) -> bool:
    """Whether a row has words or years where the others have quantities."""
    if not numeric:
        return at_top and first and len(cells) > 2
    over = [cell.text for cell in cells if cell.cell.column in numeric]
    if any(quantity(text) is not None and not years(text) for text in over):
        return False
    dated = bool(over) and all(map(years, over))
    # In a list of fields, the first value is no header, even if it is a date.
    if len(cells) == 2 and cells[0].cell.column == 1 and re.search(r"\b\d\d?\b", cells[1].text):
        return False
    if at_top:
        worded = any(re.search(r"[^\W\d]{2}|[%$€£]", text) for text in over)
        return dated or (worded and (len(cells) > 2 or cells[0].cell.column > 1 or len(over) > 1))
    return len(over) > 1 and (dated or cells[0].cell.column > 1) and any(map(years, over))


def _by_column(heading: list[list[TableCell]]) -> dict[int, list[TableCell]]:
    """A header that was not merged over its columns still names them all."""
    spans = (range(c.cell.column, c.cell.column + c.cell.columns) for row in heading for c in row)
    columns = sorted({column for span in spans for column in span} - {1})
    headers: dict[int, list[TableCell]] = {column: [] for column in (1, *columns)}
    for row in heading:
        headers[1] += [cell for cell in row if cell.cell.column == 1]
        cells = [cell for cell in row if cell.cell.column > 1]
        is_merged = any(cell.cell.columns > 1 for cell in cells)
        for place, column in enumerate(columns if cells else ()):
            if len(cells) == 1 and _FOR_ALL.search(cells[0].text):
                headers[column] += cells
            elif is_merged or len(cells) in (1, len(columns)):
                headers[column] += [cell for cell in cells if cell.covers(column)]
            elif len(columns) % len(cells) == 0:
                headers[column].append(cells[place * len(cells) // len(columns)])
            else:
                headers[column] += [cell for cell in cells if cell.cell.column <= column][-1:]
    return headers


def grids(document: Document) -> list[Grid]:
    structure = Structure(document.blocks)
    tables = [Grid(document, structure, rows) for rows in structure.tables.values()]
    forms = [Grid(document, structure, rows) for rows in _forms(document.blocks)]
    return [grid for grid in (*tables, *forms) if grid.may_answer]


def _forms(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Each run of lines such as "Due date: 3 May", as the rows of a table with two columns."""
    for is_field, run in groupby(map(_as_row, blocks), bool):
        if is_field:
            yield list(filter(None, run))


def _as_row(block: Block) -> Block | None:
    is_line = block.table is None and block.kind not in ("speech", "subtitle", *FURNITURE)
    field = _FIELD.fullmatch(block.text) if is_line and not block.speaker else None
    if field is None:
        return None
    cells = [Cell(start=field.start(n), end=field.end(n), column=n) for n in (1, 2)]
    return block.model_copy(update={"cells": cells})
