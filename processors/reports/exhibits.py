"""Each citation in its source: the text around it, and its page, picture or sound.

The bounds are counts, never clocks or encoded sizes, so every machine picks the same exhibits.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...schemas.analysis import Citation
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Block, Document, Picture
from ..structure import Structure
from .context import HEARD, Context, Marked, context
from .images import Image
from .pages import Page, Pages, page_number

MAX_EXHIBITS = 1_000
MAX_PICTURE_BYTES = 12 * 2**20
MAX_FRAMES = 40
MAX_SOUND_MS = 600_000
MAX_CLIP_MS = 60_000

#: Words' times are approximate, so a clip starts a little early and ends a little late.
_MARGIN_MS = 250
#: What opening and seeking cost, in the sound's own measure. It bounds the number of clips.
_SHORTEST_CLIP_MS = 3_000

Key = tuple[str, str, int | None, int | None, int | None]


def key(citation: Citation) -> Key:
    return citation.source_id, citation.location, citation.block, citation.start, citation.end


@dataclass(frozen=True)
class Sound:
    mp3: bytes
    start_ms: int
    end_ms: int


@dataclass(frozen=True)
class Exhibit:
    anchor: str
    citation: Citation
    block: Block | None
    context: Context
    image: Image | None = None
    """The cited picture, frame or page."""
    pages: Sequence[Page] = ()
    """The cited page, among its neighbours."""
    sound: Sound | None = None
    note: str = ""
    """What is left out, and why."""

    @property
    def text_only(self) -> bool:
        return bool(self.note) and not self.sound

    @property
    def is_on_screen(self) -> bool:
        return bool(self.block and self.block.kind == "ocr" and self.block.start_ms is not None)

    @property
    def paragraph(self) -> Marked:
        """The quote, with the rest of its own block."""
        own = (shown.text for shown in self.context.blocks if shown.text.quote)
        return next(own, Marked("", self.citation.quote))

    @property
    def line_height(self) -> int:
        """Of the quoted text, in the image's pixels, or 0. It tells how far to enlarge that."""
        if not (self.image and self.block):
            return 0
        boxes = [w.box for page in self.pages for w in page.words if w.block == self.block.index]
        lines = map(self.image.pixels, boxes or [box for _, box in self.block.lines or ()])
        return min(max(((line.width, line.height) for line in lines), key=max, default=[0]))


def exhibits(
    citations: Iterable[Citation], documents: Sequence[Document], files: Mapping[str, Path]
) -> dict[Key, Exhibit]:
    """Exhibits for the earliest citations, as many as the bounds allow."""
    sources = {document.id: document for document in documents}
    cited = list({key(citation): citation for citation in citations}.values())[:MAX_EXHIBITS]
    media = _Media(files, Pages(cited, sources, files))
    structures = {one: Structure(sources[one].blocks) for one in {c.source_id for c in cited}}
    made: dict[Key, Exhibit] = {}
    for number, citation in enumerate(cited, 1):
        document = sources[citation.source_id]
        block = None if citation.block is None else document.blocks[citation.block]
        around = context(
            document, structures[document.id], citation, media.pages.covered[document.id]
        )
        made[key(citation)] = media.added(Exhibit(f"c{number}", citation, block, around), document)
    return made


@dataclass
class _Media:
    """Makes each image once, and makes nothing past the bounds."""

    files: Mapping[str, Path]
    pages: Pages
    pictures: dict[str, Image] = field(default_factory=dict)
    frames: dict[tuple[str, int], Image | None] = field(default_factory=dict)
    picture_bytes: int = 0
    sound_ms: int = 0

    def added(self, exhibit: Exhibit, document: Document) -> Exhibit:
        citation, block = exhibit.citation, exhibit.block
        start, end = citation.start_ms or 0, citation.end_ms
        is_recording = document.media_type.startswith(("audio/", "video/"))
        if is_recording and block and block.kind in HEARD and end is not None:
            sound = self._clip(document, start, min(end, start + MAX_CLIP_MS))
            cut = "The clip holds the first minute of this passage." * (end - start > MAX_CLIP_MS)
            note = cut if sound else "This passage is shown as text only."
            return replace(exhibit, sound=sound, note=note)
        if picture := _picture(document, citation):
            image = self._picture(picture)
            note = "" if image else "This picture is left out, to keep the file small."
            return replace(exhibit, image=image, note=note)
        if not block:
            note = "The model saw this moment in the whole video, which is not part of this file."
            return replace(exhibit, note=note)
        if is_recording and exhibit.is_on_screen:
            image = self._frame(document, start)
            return replace(exhibit, image=image, note="" if image else "Its frame is left out.")
        if number := page_number(document, citation.location):
            if pages := self.pages.around(citation):
                image = self.pages.drawn[document.id, number].image
                return replace(exhibit, image=image, pages=pages)
            return replace(exhibit, note="This page is shown as text only.")
        return exhibit

    def _picture(self, picture: Picture) -> Image | None:
        digest = picture.sha256
        if digest not in self.pictures and self.picture_bytes + picture.bytes <= MAX_PICTURE_BYTES:
            self.picture_bytes += picture.bytes
            self.pictures[digest] = Image(
                f"picture{len(self.pictures) + 1}",
                picture.media_type,
                self.files[digest].read_bytes(),
                picture.width,
                picture.height,
            )
        return self.pictures.get(digest)

    def _frame(self, document: Document, ms: int) -> Image | None:
        from ..readers.common.pictures import rendition
        from ..readers.video.still import still

        at = document.id, ms
        if at not in self.frames and len(self.frames) < MAX_FRAMES:
            self.frames[at] = None
            with suppress(CitestreamError):
                made, data = rendition(still(self.files[document.sha256], ms), "")
                anchor = f"frame{len(self.frames)}"
                self.frames[at] = Image(anchor, made.media_type, data, made.width, made.height)
        return self.frames.get(at)

    def _clip(self, document: Document, start_ms: int, end_ms: int) -> Sound | None:
        self.sound_ms += max(end_ms - start_ms, _SHORTEST_CLIP_MS)
        if self.sound_ms > MAX_SOUND_MS:
            return None
        from ..readers.audio.clip import clip

        span = max(0, start_ms - _MARGIN_MS), end_ms + _MARGIN_MS
        # Supplied observations may describe a recording that cannot be decoded.
        with suppress(CitestreamError):
            return Sound(clip(self.files[document.sha256], *span), *span)


def _picture(document: Document, citation: Citation) -> Picture | None:
    """The pixels that a model saw, or those from which the quote was read."""
    here = (picture for picture in document.pictures if picture.location == citation.location)
    return next((picture for picture in here if citation.sha256 in (None, picture.sha256)), None)
