"""What a reader is, what it is given, and what it gives back."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Literal

from pydantic import Field

from ...schemas.base import Model, Sparse
from ...schemas.config import Limits, Speech
from ...schemas.evidence import Block, Blocks, Gap, Picture
from ...schemas.request import Observation


@dataclass(frozen=True)
class Job:
    """One file to read, and everything that affects how."""

    path: Path
    """Has no ending: `media_type` tells the format."""
    media_type: str
    limits: Limits
    speech: Speech
    language: str | None = None
    frames: bool = True
    """False when only a video's sound and subtitles are wanted."""
    observations: list[Observation] | None = None
    transcript: str | None = None
    ocr_engine: str = "rapidocr"
    charset: str | None = None
    """The one that a text file was declared to have."""
    speakers: int | list[str] | None = None
    """How many speak in a recording, or their names."""


class Enclosure(Model):
    """A file inside the one being read, such as an attachment. Its own reader will read it."""

    key: str
    """What the outer reader's `extract` finds it by. No two in a file have the same."""
    name: str
    size: int
    location: str
    """Where it lies in the outer file."""
    gap: str
    """The code of the gap that it leaves if it cannot be read."""
    after: int | None = None
    """How many of the reading's blocks come before it. None if it is no part of their flow."""
    declared: str | None = None
    """Its media type, if its name may not tell."""


class Nesting(Model):
    """The way to an enclosed file, and its share of the source's limits."""

    path: tuple[Enclosure, ...]
    files: int
    bytes: int

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(enclosure.key for enclosure in self.path)


class Piece(Model):
    """A part of the work, such as a range of pages or five minutes of speech."""

    kind: str
    start: int = 0
    end: int = 0
    """With `start`, in pages or milliseconds, as the reader likes."""
    track: int = 0
    slow: bool = False
    """Speech, video and OCR: these run in the slow lane."""
    within: Sparse[Nesting] = None
    """For a piece of an enclosed file. Readers neither set nor see it."""

    @property
    def name(self) -> str:
        name = f"{self.kind}-{self.track}-{self.start}-{self.end}"
        if self.within is None:
            return name
        return f"{hashlib.sha256(repr(self.within.keys).encode()).hexdigest()[:16]}-{name}"


class Reading(Model):
    """What one call read. Blocks are numbered later, when the readings are assembled."""

    blocks: Blocks = []
    pictures: list[Picture] = []
    pixels: dict[str, bytes] = Field(default={}, exclude=True)
    """The bytes of `pictures`, by SHA-256."""
    gaps: list[Gap] = []
    notes: list[str] = []
    duration_ms: int | None = None
    language: str | None = None
    more: list[Piece] = []
    enclosures: list[Enclosure] = []
    extra: Sparse[str] = None
    """The reader's own, for its `finish`."""
    is_provisional: bool = False
    """Read without a model that may be there next time, so the evidence is not reused."""
    within: tuple[str, ...] = ()
    media_type: Sparse[str] = None
    """With `within`, which enclosed file was read. Readers set neither."""


@dataclass(frozen=True)
class Format:
    """A type of file, and how it is recognised."""

    media_type: str
    endings: str
    aliases: str = ""
    """Other names that programs give this type. Like `endings`, separated by spaces."""
    is_text: bool = False
    """Bytes seldom tell text formats apart, so the declared type or the name chooses first."""
    signature: bytes = b""
    """A regular expression for its first bytes, where the `filetype` library does not know them."""
    member: str = ""
    """For a ZIP or OLE file, a regular expression for the name of a part that marks it."""
    container: str = ""
    """Formats in one container cannot be told apart by their first bytes."""

    @property
    def label(self) -> str:
        return self.endings.split()[0].upper()


@dataclass(frozen=True)
class Reader:
    """What a package offers under the entry point `citestream.readers`.

    Every process loads it, so its functions should import their decoder only when they are called.
    """

    formats: tuple[Format, ...]
    read: Callable[[Job, Piece | None], Reading]
    """The first call has no piece and must be quick. It returns the whole reading, or names further
    pieces in `Reading.more`; so may any piece. Pieces run side by side in killable processes, and
    the slow ones are checkpointed, so a piece depends on nothing but the job and its own fields."""
    version: int
    """Raise it when the reader's output changes, so that stored evidence is not reused."""
    libraries: str
    """The distributions whose versions affect a reading, with spaces between. The first decodes."""
    medium: Literal["text", "page", "image", "sound", "video"] = "text"
    """Decides what a request may supply in place of OCR or speech recognition."""
    finish: Callable[[Job, list[Reading]], list[Reading]] | None = None
    """Changes all of one file's readings, before `arrange`. The file is no longer there."""
    arrange: Callable[[list[Block]], list[Block]] | None = None
    """Sees the blocks of all pieces at once. It may set `parent` to a position in its result."""
    extract: Callable[[Job, str, IO[bytes]], None] | None = None
    """Writes out the enclosure that has this key."""
    page_count: Callable[[Path], int] | None = None
    """For the media `page` and `image`."""
    depends_on: Callable[[Job], object] | None = None
    """Whatever else changes a reading, such as a model, as a JSON value."""
    growth: int = 0
    """For one that holds a whole file: the bytes of memory that it may take for each of those."""
    bytes_per_second: int = 100_000
    """At its slowest. A large file is given that much longer than the parse timeout."""
    replaces: bool = False
    """Whether it takes its formats over from another reader that names them."""

    @property
    def decoder(self) -> str:
        """The label on what this reader produces, such as `lxml 6.0.2`."""
        return versioned(self.libraries.split()[0])

    @property
    def is_recording(self) -> bool:
        return self.medium in ("sound", "video")


@cache
def versioned(library: str) -> str:
    return f"{library} {version(library)}"
