"""What a reader is given, and what it gives back.

A reader is a module with:

    def read(job: Job, piece: Piece | None) -> Reading

The first call has no piece and must be quick. It returns the whole reading, or names further
pieces in `Reading.more`; so may any piece. Pieces run side by side in killable processes, and the
slow ones are checkpointed, so a piece depends on nothing but the job and its own fields.

A reader whose pieces need putting in order, or a look at the whole, also has:

    def arrange(blocks: list[Block]) -> list[Block]
"""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from ...schemas.base import Model
from ...schemas.config import Limits, Speech
from ...schemas.evidence import Block, Gap, Picture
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


class Piece(Model):
    """A part of the work, such as a range of pages or five minutes of speech."""

    kind: str
    start: int = 0
    end: int = 0
    """With `start`, in pages or milliseconds, as the reader likes."""
    track: int = 0
    slow: bool = False
    """Speech, video and OCR: these run in the slow lane."""

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.track}-{self.start}-{self.end}"


class Reading(Model):
    """What one call read. Blocks are numbered later, when the readings are assembled."""

    blocks: list[Block] = []
    pictures: list[Picture] = []
    pixels: dict[str, bytes] = Field(default={}, exclude=True)
    """The bytes of `pictures`, by SHA-256."""
    gaps: list[Gap] = []
    notes: list[str] = []
    duration_ms: int | None = None
    language: str | None = None
    more: list[Piece] = []
