"""Located text, and the descriptors of the bytes it came from."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import GetPydanticSchema, JsonValue, PlainSerializer

from .base import Confidence, Event, Milliseconds, Model, Sparse

_NO_FIELDS: set[str] = set()

#: Left, top, right and bottom, as fractions of the upright page, slide or picture.
Box = tuple[float, float, float, float]

#: One spoken word: its start and end in the block's text, then its start and end in milliseconds.
Word = tuple[int, int, int, int]

#: How many letters and digits of a block's text a line or cell holds, and its box.
PrintedLine = tuple[int, Box]

BlockKind = Literal[
    "heading",
    "paragraph",
    "list-item",
    "table-row",
    "caption",
    "field",
    "equation",
    "code",
    "header",
    "footer",
    "footnote",
    "comment",
    "note",
    "speech",
    "subtitle",
    "ocr",
    "description",
]


# No `Model`, which takes eight times the memory: a large sheet has millions.
@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell: `text[start:end]` of its row, its column from 1, and what it spans."""

    start: int
    end: int
    column: int
    columns: int = 1
    rows: int = 1

    def __reduce__(self) -> tuple[type[Self], tuple[int, ...]]:
        # Several times as quick as what a frozen dataclass is given.
        return type(self), (self.start, self.end, self.column, self.columns, self.rows)


class Block(Model):
    """A paragraph, row, cue or utterance, and where it stands in its source."""

    index: int = 0
    """Position within the source, from 0."""
    location: str
    """Such as `page:3`, `paragraph:12`, `line:40`, `sheet:Q3!7` or `seconds:12.5-15.1`."""
    text: str
    kind: BlockKind | str = "paragraph"
    """A plugin or a later version may write other kinds. Take those for paragraphs."""
    producer: str
    """The decoder or model, with its version."""
    confidence: Confidence = 1.0
    """1.0 for a text layer; 0.0 when the producer gives none."""
    box: Sparse[Box] = None
    start_ms: Sparse[Milliseconds] = None
    end_ms: Sparse[Milliseconds] = None
    speaker: Sparse[str] = None
    speaker_inferred: Sparse[bool] = None
    """True where the speaker was told by voice, and may be wrong."""
    words: Sparse[list[Word]] = None
    lines: Sparse[list[PrintedLine]] = None
    """For text that OCR read: its lines, in reading order."""
    level: Sparse[int] = None
    """The depth of a heading or list item, from 1."""
    parent: Sparse[int] = None
    """The index of the heading, list item or caption that this block stands under."""
    table: Sparse[int] = None
    """The number of a row's table in the source, from 1. It is the same over page breaks."""
    row: Sparse[int] = None
    """The row's number in its table, from 1."""
    header: Sparse[bool] = None
    """Whether a row is one of its table's header rows."""
    cells: Sparse[list[Cell]] = None
    """A row's cells. One that spans rows is listed in the first of them."""
    quoted: Sparse[bool] = None
    """True for an older message that a mail quotes."""
    folded: Sparse[bool] = None
    """True for a sheet's row that is filtered out or folded away."""
    # Python's dict doubles at a 22nd key, so one more field makes every block a third larger.

    def model_post_init(self, _: object, /) -> None:
        # Each block's own set of the fields that it was given would be a third of its memory.
        object.__setattr__(self, "__pydantic_fields_set__", _NO_FIELDS)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # Every block is copied when it is numbered, and pydantic's way takes four times as long.
        fields = self.__dict__ | dict(update or ())
        return _block(type(self), deepcopy(fields) if deep else fields)

    @classmethod
    def model_construct(cls, _fields_set: set[str] | None = None, **values: Any) -> Self:
        # Pydantic's way takes longer than validation.
        return _block(cls, _defaults(cls) | values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _block, (type(self), self.__dict__)

    @property
    def is_heading(self) -> bool:
        """A heading that was read from pixels has the kind `ocr`, and a level."""
        return self.kind == "heading" or (self.kind == "ocr" and self.level is not None)


B = TypeVar("B", bound=Block)


@cache
def _defaults(kind: type[Block]) -> dict[str, Any]:
    return {name: field.default for name, field in kind.model_fields.items()}


def _block(kind: type[B], fields: dict[str, Any]) -> B:
    block, put = kind.__new__(kind), object.__setattr__
    put(block, "__dict__", fields)
    put(block, "__pydantic_fields_set__", _NO_FIELDS)
    put(block, "__pydantic_extra__", None)
    put(block, "__pydantic_private__", None)
    return block


#: A list when it is parsed or written. Those of a large source are put in by `model_copy`, as a
#: sequence that reads them from a file.
Blocks = Annotated[
    Sequence[Block],
    GetPydanticSchema(lambda _, schema_of: schema_of(list[Block])),
    PlainSerializer(list, return_type=list[Block]),
]


class Chunk(Model):
    """A stretch of one section, of a size to index or to show to a model."""

    text: str
    """As Markdown. Rows of a table come under its header."""
    headings: list[str]
    """Those that it stands under, outermost first."""
    blocks: tuple[int, int]
    """The indexes of its first and last blocks."""
    location: str
    """That of its first block."""
    source: Sparse[str] = None
    """The source's name."""


class Picture(Model):
    """An upright, resized image or video frame: the pixels that a vision model is shown."""

    location: str
    sha256: str
    media_type: str
    bytes: int
    width: int
    height: int
    start_ms: Sparse[Milliseconds] = None


class Gap(Model):
    """A part of a source that was not read."""

    source_id: str = ""
    location: str
    code: str


class Decoded(Event):
    """All that was read from some bytes. It names no task or source, so tasks can share it."""

    media_type: str
    decoder: str
    blocks: Blocks
    pictures: list[Picture] = []
    gaps: list[Gap] = []
    notes: list[str] = []
    """What a reader of the analysis should know, such as hidden text that was left out."""
    duration_ms: Sparse[Milliseconds] = None
    language: Sparse[str] = None
    charset: Sparse[str] = None
    """The one that the source was declared to have."""
    hyphenated: Sparse[list[str]] = None
    """Words that a page split at a line's end, in lower case and with that hyphen: `con-tract`."""
    recipe: Sparse[str] = None
    """Names the readers and settings that read it. Evidence that has none is not reused."""


class Evidence(Event):
    """One part of a source's blocks, on the `evidence` topic."""

    tenant: str
    task_id: str
    source_id: str
    sha256: str
    part: int
    """From 1 to `parts`."""
    parts: int
    blocks: Blocks
    name: Sparse[str] = None
    """The source's name."""
    metadata: Sparse[dict[str, JsonValue]] = None
    """The request's metadata."""
    replaces: Sparse[str] = None
    """The earlier version of the source, as `task/source`."""


class Document(Decoded):
    """One source of a task, decoded."""

    id: str
    name: str
    sha256: str
    replaces: Sparse[str] = None
    """The earlier version of the source, as `task/source`."""

    def envelope(
        self, tenant: str, task_id: str, metadata: dict[str, JsonValue] | None
    ) -> Evidence:
        """What each of its events says, with no blocks."""
        return Evidence(
            tenant=tenant,
            task_id=task_id,
            source_id=self.id,
            sha256=self.sha256,
            part=1,
            parts=1,
            blocks=[],
            name=self.name,
            metadata=metadata or None,
            replaces=self.replaces,
        )


class Media(Event):
    """A snapshot, image or frame in the blob store, on the `media` topic. Never its bytes."""

    tenant: str
    task_id: str
    source_id: str
    kind: Literal["snapshot", "image", "frame"]
    sha256: str
    media_type: str
    bytes: int
    uri: str
    decoder: str
    location: Sparse[str] = None
    width: Sparse[int] = None
    height: Sparse[int] = None


def nested(outer: str, inner: str) -> str:
    """The location of something in an enclosed file, such as `attachment:a.pdf > page:2`."""
    return f"{outer} > {inner}"


def seconds(start_ms: int, end_ms: int | None = None) -> str:
    """The location of a frame (`seconds:12.5`) or of a span (`seconds:12.5-15.1`)."""
    times = [start_ms] if end_ms is None else [start_ms, end_ms]
    return "seconds:" + "-".join(f"{ms / 1000:.2f}".rstrip("0").rstrip(".") for ms in times)
