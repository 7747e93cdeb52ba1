"""Each citation in its source: the text around it, and its page, picture or sound.

The bounds are counts, never clocks or encoded sizes, so every machine picks the same exhibits.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...schemas.analysis import Citation
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Block, Document, Picture

if TYPE_CHECKING:
    import pymupdf

MAX_EXHIBITS = 1_000
MAX_PAGES = 40
MAX_PICTURE_BYTES = 12 * 2**20
MAX_SOUND_MS = 600_000
MAX_CLIP_MS = 60_000

PDF = "application/pdf"

_CONTEXT_CHARACTERS = 400
_NEIGHBOURS = 3
_PAGE_PIXELS = 1_300
#: Words' times are approximate, so a clip starts a little early and ends a little late.
_MARGIN_MS = 250
#: What opening and seeking cost, in the sound's own measure. It bounds the number of clips.
_SHORTEST_CLIP_MS = 3_000

Key = tuple[str, str, int | None, int | None, int | None]


def key(citation: Citation) -> Key:
    return citation.source_id, citation.location, citation.block, citation.start, citation.end


@dataclass(frozen=True)
class Image:
    anchor: str
    media_type: str
    data: bytes
    width: int
    height: int


@dataclass(frozen=True)
class ShownBlock:
    """A block, or as much of it as lies near the quote."""

    block: Block
    before: str
    quote: str = ""
    after: str = ""


@dataclass(frozen=True)
class Exhibit:
    anchor: str
    citation: Citation
    lines: list[ShownBlock]
    image: Image | None
    sound: bytes | None
    """MP3."""
    note: str
    """What is left out, and why."""

    @property
    def text_only(self) -> bool:
        return bool(self.note) and not self.sound


def exhibits(
    citations: Iterable[Citation], documents: Sequence[Document], files: Mapping[str, Path]
) -> dict[Key, Exhibit]:
    """Exhibits for the earliest citations, as many as the bounds allow."""
    sources = {document.id: document for document in documents}
    made: dict[Key, Exhibit] = {}
    with ExitStack() as stack:
        media = _Media(files, stack)
        for citation in citations:
            if len(made) < MAX_EXHIBITS and key(citation) not in made:
                document = sources[citation.source_id]
                made[key(citation)] = _exhibit(f"c{len(made) + 1}", citation, document, media)
    return made


def _exhibit(anchor: str, citation: Citation, document: Document, media: "_Media") -> Exhibit:
    image, sound, note = None, None, ""
    if _is_heard(document, citation):
        start, end = citation.start_ms or 0, citation.end_ms or 0
        sound = media.clip(document, start, min(end, start + MAX_CLIP_MS))
        if not sound:
            note = "This passage is shown as text only."
        elif end - start > MAX_CLIP_MS:
            note = "The clip holds the first minute of this passage."
    elif picture := _picture(document, citation):
        image = media.picture(picture)
        note = "" if image else "This picture is left out, to keep the file small."
    elif citation.block is None:
        note = "The model saw this moment in the whole video, which is not part of this file."
    elif document.media_type == PDF and citation.location.startswith("page:"):
        image = media.page(document, int(citation.location.removeprefix("page:")))
        note = "" if image else "This page is shown as text only."
    return Exhibit(anchor, citation, _context(document, citation), image, sound, note)


def _picture(document: Document, citation: Citation) -> Picture | None:
    """The pixels that a model saw, or those from which the quote was read."""
    here = (picture for picture in document.pictures if picture.location == citation.location)
    return next((picture for picture in here if citation.sha256 in (None, picture.sha256)), None)


def _is_heard(document: Document, citation: Citation) -> bool:
    return (
        document.media_type.startswith(("audio/", "video/"))
        and citation.block is not None
        and citation.end_ms is not None
        and document.blocks[citation.block].kind in ("speech", "subtitle")
    )


def _context(document: Document, citation: Citation) -> list[ShownBlock]:
    if (at := citation.block) is None:
        return []
    block, start, end = document.blocks[at], citation.start or 0, citation.end or 0
    before, after = block.text[:start], block.text[end:]
    room = _CONTEXT_CHARACTERS
    lines = [ShownBlock(block, _tail(before, room), citation.quote, _head(after, room))]

    room = _CONTEXT_CHARACTERS - len(before)
    for other in reversed(document.blocks[max(0, at - _NEIGHBOURS) : at]):
        if room > 40:
            lines.insert(0, ShownBlock(other, _tail(other.text, room)))
        room -= len(other.text)
    room = _CONTEXT_CHARACTERS - len(after)
    for other in document.blocks[at + 1 : at + 1 + _NEIGHBOURS]:
        if room > 40:
            lines.append(ShownBlock(other, _head(other.text, room)))
        room -= len(other.text)
    return lines


def _head(text: str, room: int) -> str:
    return text if len(text) <= room else text[:room].rsplit(" ", 1)[0] + " …"


def _tail(text: str, room: int) -> str:
    return text if len(text) <= room else "… " + text[-room:].split(" ", 1)[-1]


@dataclass
class _Media:
    """Makes each image once, and makes nothing past the bounds."""

    files: Mapping[str, Path]
    stack: ExitStack
    pdfs: dict[str, "pymupdf.Document"] = field(default_factory=dict)
    pages: dict[tuple[str, int], Image | None] = field(default_factory=dict)
    pictures: dict[str, Image] = field(default_factory=dict)
    picture_bytes: int = 0
    sound_ms: int = 0

    def picture(self, picture: Picture) -> Image | None:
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

    def page(self, document: Document, number: int) -> Image | None:
        from ..readers.pdf.document import opened

        digest = document.sha256
        if (digest, number) not in self.pages and len(self.pages) < MAX_PAGES:
            if digest not in self.pdfs:
                self.pdfs[digest] = self.stack.enter_context(opened(self.files[digest]))
            anchor = f"page{len(self.pages) + 1}"
            self.pages[digest, number] = _drawn(anchor, self.pdfs[digest], number)
        return self.pages.get((digest, number))

    def clip(self, document: Document, start_ms: int, end_ms: int) -> bytes | None:
        self.sound_ms += max(end_ms - start_ms, _SHORTEST_CLIP_MS)
        if self.sound_ms > MAX_SOUND_MS:
            return None
        from ..readers.audio.clip import clip

        # Supplied observations may describe a recording that cannot be decoded.
        with suppress(CitestreamError):
            path = self.files[document.sha256]
            return clip(path, max(0, start_ms - _MARGIN_MS), end_ms + _MARGIN_MS)


def _drawn(anchor: str, pdf: "pymupdf.Document", number: int) -> Image | None:
    """A page that cannot be drawn costs its picture, not the report."""
    import PIL.Image
    from pymupdf import Matrix, mupdf

    try:
        page = pdf[number - 1]
        scale = _PAGE_PIXELS / max(page.rect.width, page.rect.height)
        pixels = page.get_pixmap(matrix=Matrix(scale, scale))
    except (IndexError, RuntimeError, ValueError, mupdf.FzErrorBase):
        return None
    file = io.BytesIO()
    size = pixels.width, pixels.height
    PIL.Image.frombytes("RGB", size, pixels.samples_mv).save(file, "JPEG", quality=65)
    return Image(anchor, "image/jpeg", file.getvalue(), *size)
