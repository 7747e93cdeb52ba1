"""Each citation in its source: the text around it, and its page, picture or sound.

The bounds are counts, never clocks or encoded sizes, so every machine picks the same exhibits.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...schemas.analysis import Citation
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Block, Box, Document, Picture
from ..structure import Structure
from .context import HEARD, Context, Marked, context, in_view
from .images import Image
from .pages import Page, Pages, page_number, paint_over, uncited_areas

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
    is_covered: bool = False
    """Whether a part of its image or pages is painted over."""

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
    media = _Media(cited, files, Pages(cited, sources, files))
    structures = {one: Structure(sources[one].blocks) for one in {c.source_id for c in cited}}
    views = {one: in_view(sources[one], media.pages.covered[one]) for one in structures}
    made: dict[Key, Exhibit] = {}
    for number, citation in enumerate(cited, 1):
        document = sources[citation.source_id]
        block = None if citation.block is None else document.blocks[citation.block]
        around = context(document, structures[document.id], citation, views[document.id])
        made[key(citation)] = media.added(Exhibit(f"c{number}", citation, block, around), document)
    return made


@dataclass
class _Media:
    """Makes each image once, and makes nothing past the bounds."""

    cited: Sequence[Citation]
    files: Mapping[str, Path]
    pages: Pages
    pictures: dict[str, Image] = field(default_factory=dict)
    frames: dict[tuple[str, str], Image | None] = field(default_factory=dict)
    covers: dict[tuple[str, str], list[Box]] = field(default_factory=dict)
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
        picture = _picture(document, citation)
        is_pictured = picture or (is_recording and exhibit.is_on_screen)
        covers = self._covers(document, block) if block and is_pictured else []
        if picture and not covers:
            image = self._picture(picture)
            note = "" if image else "This picture is left out, to keep the file small."
            return replace(exhibit, image=image, note=note)
        if not block:
            note = "The model saw this moment in the whole video, which is not part of this file."
            return replace(exhibit, note=note)
        if is_pictured:
            if image := self._frame(document, block, covers):
                return replace(exhibit, image=image, is_covered=bool(covers))
            return replace(exhibit, note="Its picture is left out.")
        if number := page_number(document, citation.location):
            if pages := self.pages.around(citation):
                image = self.pages.drawn[document.id, number].image
                is_covered = any(page.is_covered for page in pages)
                return replace(exhibit, image=image, pages=pages, is_covered=is_covered)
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

    def _covers(self, document: Document, block: Block) -> list[Box]:
        """Nothing, where a statement rests on the picture itself."""
        at = document.id, block.location
        if at not in self.covers:
            own = [citation for citation in self.cited if citation.source_id == document.id]
            beside = [other for other in document.blocks if _shows_with(other, block)]
            cited = {citation.block for citation in own}
            is_seen = any(one.sha256 and one.location == block.location for one in own)
            quoted = [other for other in beside if other.index in cited]
            self.covers[at] = [] if is_seen else uncited_areas(beside, quoted)
        return self.covers[at]

    def _frame(self, document: Document, block: Block, covers: list[Box]) -> Image | None:
        """Drawn from the source, which is all that a saved folder has to draw it again from."""
        from ..readers.common.pictures import rendition
        from ..readers.image.reader import page_of
        from ..readers.video.still import still

        at, path = (document.id, block.location), self.files[document.sha256]
        if at not in self.frames and len(self.frames) < MAX_FRAMES:
            self.frames[at] = None
            with suppress(CitestreamError):
                if block.start_ms is None:
                    drawn = page_of(path, int(block.location.removeprefix("image:")))
                else:
                    drawn = still(path, block.start_ms)
                paint_over(drawn, covers)
                made, data = rendition(drawn, "")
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


def _shows_with(other: Block, block: Block) -> bool:
    """Whether it is in the same picture, or still on screen in the same frame."""
    if block.start_ms is None or other.start_ms is None:
        return other.location == block.location
    is_up = other.start_ms <= block.start_ms < (other.end_ms or other.start_ms + 1)
    return is_up and other.kind not in HEARD


def _picture(document: Document, citation: Citation) -> Picture | None:
    """The pixels that a model saw, or those from which the quote was read."""
    here = (picture for picture in document.pictures if picture.location == citation.location)
    return next((picture for picture in here if citation.sha256 in (None, picture.sha256)), None)
