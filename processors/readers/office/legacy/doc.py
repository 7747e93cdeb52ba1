"""Word 97-2003 documents, as Word shows them with every tracked change accepted.

No library at hand keeps their clauses' numbers, their nested tables or the places of their text.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import accumulate, pairwise, takewhile
from typing import IO, NamedTuple

from .....schemas.config import Limits
from .....schemas.errors import CitestreamError
from ...common.colours import WHITE, concealment, leaves_out, perhaps
from ...common.items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Passage,
    collect,
    numbered,
)
from ...common.tables import DocumentCell, table
from ...common.titles import may_be_title, with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...failures import damaged
from ...formats import DOC
from ..field_numbers import FieldNumbers
from ..fields import Fields
from ..hiding import Hidden
from ..numbering import Counts
from .compound import Buffer, Compound, opened, release
from .doc_layout import layers
from .doc_lists import lists
from .doc_looks import Looks, Run
from .doc_properties import BOLD, DELETED, ON, VANISH, Paragraph, over
from .doc_runs import results, shown, unseen
from .doc_stories import BODY, COMMENTS, DRAWINGS, Note, Stories, form_value, in_line
from .doc_tables import Table, blocks
from .pictures import Repeats, address_of, pictures, write
from .shapes import Shape

#: How the stream `WordDocument` begins, and two of the flags in its twelfth byte.
_WORD_97, _WORD_6, _IS_ENCRYPTED, _IN_TABLE_1 = b"\xec\xa5", b"\xdc\xa5", 1, 2
_IS_HEADER_ROW = 0x3404
#: In twips. Cells whose sides are no further apart stand in one column.
_NEAR = 10
#: The pages that were looked at are given back after so many paragraphs and tables.
_RELEASE = 1000
_SEEN = Hidden()


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job) as file:
        return collect(attributed(numbered(_items(file))), DOC.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    name, start, stop = address_of(key).split()
    with opened(job) as file:
        name = _tables(file.between("WordDocument", range(12))) if name == "Table" else name
        write(job, key, iter([file.between(name, range(int(start), int(stop)))]), out)


def _items(file: Compound) -> Iterator[Item]:
    yield from _Document(_looks(file), file.job.limits).items()
    if any(path[0] == "ObjectPool" for path in file.container.listdir()):
        yield from (PICTURE, EMBEDDED_FILE)


def _tables(text: Buffer) -> str:
    """The name of their stream."""
    return "1Table" if text[11] & _IN_TABLE_1 else "0Table"


def _looks(file: Compound) -> Looks:
    text = file.stream("WordDocument")
    if text[:2] == _WORD_6:
        message = "The document is from Word 6 or 95. Save it as .docx."
        raise CitestreamError("unsupported_type", message)
    if text[:2] != _WORD_97 or len(text) < 12:
        raise damaged(file.job.media_type, "it does not begin as one")
    if text[11] & _IS_ENCRYPTED:
        message = "The file is protected by a password. Send a copy without one."
        raise CitestreamError("password_protected", message)
    table = file.stream(_tables(text))
    looks = Looks(text, table, cache(lambda: file.stream("Data")))
    if not looks.holds(looks.stories[0]):
        raise damaged(file.job.media_type, "some of its text is missing")
    return looks


class _Ground(NamedTuple):
    """What a paragraph has from the story and the cell that it stands in."""

    paper: str
    counts: Counts
    fields: Fields
    floating: str = ""
    """The paper of the shapes that may lie behind all of it."""
    shade: str | None = None


class _Document:
    """One pass through a document, with what must be remembered along the way."""

    def __init__(self, looks: Looks, limits: Limits) -> None:
        self._looks, self._limits, self._stories = looks, limits, Stories(looks)
        self._layers = layers(looks, self._stories, limits)
        self._lists, self._repeats = dict(enumerate(lists(looks), 1)), Repeats()
        self._page = perhaps(WHITE) if looks.part(DRAWINGS) else WHITE
        self._counts = defaultdict[int, Counts](Counts)
        """Each story has its own."""
        self._numbers = FieldNumbers(self._counts[BODY])
        self._bold: set[Passage] = set()
        self._plain = 0
        """How many runs of words were not bold."""

    def items(self) -> Iterator[Item]:
        stories = self._stories
        hung = {s.id for one in stories.floats.values() for s in (one.shape, *one.shape.members)}
        loose = [span for number, span in stories.boxes.items() if number not in hung]
        body = self._story(self._looks.stories[BODY], self._page, self._layers.backdrop)
        yield from with_bold_titles(body, self._bold)
        yield from (item for span in loose for item in self._story(span, self._page))
        yield from dict.fromkeys(
            Passage(item.text, kind) if isinstance(item, Passage) else item
            for kind, span in stories.margins
            for item in self._story(span, self._page)
        )
        yield from [DOUBTFUL_TEXT] * self._layers.is_doubted

    def _story(self, span: range, paper: str, floating: str = "") -> Iterator[Item]:
        looks = self._looks
        story = sum(one.stop <= span.start for one in looks.stories)
        ground = _Ground(paper, self._counts[story], Fields(), floating)
        for place, item in enumerate(
            self._blocks(blocks(looks.paragraphs(span), self._limits), ground), 1
        ):
            yield item
            if not place % _RELEASE:
                release(looks.text, looks.table)
        # A field that is never closed has taken the rest with it.
        yield from [DOUBTFUL_TEXT] * ground.fields.in_instruction

    def _blocks(self, found: Iterable[Paragraph | Table], ground: _Ground) -> Iterator[Item]:
        text, after, plain = "", list[Item](), self._plain
        for block in found:
            if isinstance(block, list):
                yield from (*self._unended(text), *after, *self._table(block, ground))
            else:
                for run in self._looks.runs(block.span):
                    text += self._run(run, block, ground, after)
                if self._runs_on(block, text) or ground.fields.in_instruction:
                    continue
                yield from self._paragraph(text, block, ground.counts, is_bold=plain == self._plain)
                # Asides come first, to share the paragraph's location and not a text box's.
                yield from sorted(after, key=lambda i: not (isinstance(i, Passage) and i.is_aside))
            text, after, plain = "", [], self._plain
        yield from (*self._unended(text), *after)

    def _unended(self, text: str) -> list[Item]:
        text, gaps = self._numbers.filled(text)
        return [Passage(text), *gaps]

    def _runs_on(self, paragraph: Paragraph, text: str) -> bool:
        """Whether the mark that ends it is deleted, or is hidden with all its words."""
        removing = (DELETED,) if text.strip() else (DELETED, VANISH)
        marks = self._looks.runs(paragraph.span[-1:])
        return any(mark.properties.get(sprm) in ON for mark in marks for sprm in removing)

    def _paragraph(self, text: str, own: Paragraph, counts: Counts, is_bold: bool) -> list[Item]:
        text, number, depth = text.strip().replace("~~~~", ""), "", None
        is_section_break = own.span.stop in self._looks.sections and not text
        if (listed := self._lists.get(own.list_number)) and not is_section_break:
            number = counts.advance(listed, own.level)
            depth = own.level + 1 if number or listed.levels[own.level].style != "none" else None
        item = counts.last if listed else None
        text, gaps = self._numbers.filled(text, counts is self._counts[BODY], own.heading, item)
        text = f"{number} {text}" if number and text else text
        kind = "caption" if own.is_caption else "list-item" if depth else "paragraph"
        passage = Passage(text, "heading" if own.heading else kind, level=own.heading or depth)
        if is_bold and not own.heading and may_be_title(text):
            self._bold.add(passage)
        return [passage, *gaps]

    def _run(self, run: Run, paragraph: Paragraph, ground: _Ground, after: list[Item]) -> str:
        """Its text. What hangs on it is added to `after`."""
        look = over(paragraph.properties, run.properties)
        hiding = partial(unseen, look, ground.shade, ground.paper, ground.floating)
        text = results(run.text, look, ground.fields, lambda: not leaves_out(hiding(_SEEN)))
        if look.get(DELETED) in ON:
            return ""
        text += form_value(self._looks, look) if "\1" in run.text else ""
        hanging = [item for at in self._stories.within(run.span) for item in self._hanging(at)]
        if "\1" in text and (found := in_line(self._looks, look)):
            stored = [found[0].picture.data]
            hanging += (
                self._repeats.first(i, stored) for i in pictures(found[0], self._layers.found)
            )
            release(self._looks.data())
        if look.get(VANISH) in ON:
            # Word hides the mark of a comment, not the comment.
            hanging = [
                i if isinstance(i, Passage) and i.kind == "comment" else HIDDEN_TEXT
                for i in hanging
            ]
        after += hanging
        if not (text := shown(text, look, self._looks.fonts)).strip():
            return text
        hidden = self._layers.found.get(paragraph.span.start, _SEEN)
        for why in filter(None, [hiding(hidden), concealment("", hidden.paper)]):
            after += [] if why in after[-1:] else [why]
            if leaves_out(why):
                self._numbers.leave_out(text)
                return ""
        self._plain += look.get(BOLD) not in ON
        return text

    def _hanging(self, at: int) -> Iterator[Item]:
        """Each is read once, so that no damaged file can make one hang on itself."""
        plain = self._plain
        if note := self._stories.notes.pop(at, None):
            yield from self._note(note)
        if one := self._stories.floats.pop(at, None):
            yield from pictures(one.shape, self._layers.found)
            for shape in (one.shape, *one.shape.members):
                is_hidden = any(s.properties.get("fHidden") for s in (one.shape, shape))
                yield from [HIDDEN_TEXT] * shape.has_words if is_hidden else self._box(shape)
        self._plain = plain

    def _note(self, note: Note) -> Iterator[Item]:
        kind = "comment" if note.story == COMMENTS else "footnote"
        for item in self._story(note.span, self._page):
            is_text = isinstance(item, Passage)
            yield Passage(item.text, kind, note.author, is_aside=True) if is_text else item

    def _box(self, shape: Shape) -> Iterator[Item]:
        paper = perhaps(shape.colour) if shape.properties.get("fFilled", 1) else self._page
        return self._story(self._stories.boxes.get(shape.id, range(0)), paper)

    def _table(self, rows: Table, ground: _Ground) -> Iterator[Item]:
        sides = sorted({side for row in rows for c in row.cells for side in (c.left, c.right)})
        gaps = (right - left > _NEAR for left, right in pairwise(sides))
        columns = dict(zip(sides, accumulate(gaps, initial=1), strict=False))
        grid: list[list[DocumentCell]] = []
        merging: dict[int, tuple[list[DocumentCell], int]] = {}
        for row in rows:
            grid.append(cells := [])
            above, merging, end = merging, {}, 1
            for cell in row.cells:
                column = max(columns[cell.left], end)
                end, plain = max(columns[cell.right], column + 1), self._plain
                if cell.joins_above and column in above:
                    owner, place = merging[column] = above[column]
                    owner[place] = owner[place]._replace(rows=owner[place].rows + 1)
                elif cell.joins_left and cells:
                    cells[-1] = cells[-1]._replace(columns=end - cells[-1].column)
                else:
                    # A table's style may shade a cell too.
                    shade = ground.shade if cell.shade is None else cell.shade
                    own = ground._replace(shade=shade, paper=perhaps(ground.paper))
                    items, merging[column] = (
                        list(self._blocks(cell.blocks, own)),
                        (cells, len(cells)),
                    )
                    cells.append(DocumentCell(items, column, end - column, 1, plain == self._plain))
        headers = len(list(takewhile(lambda row: row.properties.get(_IS_HEADER_ROW) in ON, rows)))
        return table(grid, headers if headers < len(rows) else 0)
