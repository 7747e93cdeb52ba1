"""PowerPoint: each slide's title, its shapes in their reading order, its notes and comments."""

from collections.abc import Iterable, Iterator
from typing import cast

from pptx.package import Package
from pptx.shapes.base import BaseShape
from pptx.slide import Slide

from ...schemas.errors import CitestreamError
from ...schemas.evidence import BlockKind, Box
from . import drawings
from .contract import Job, Piece, Reading
from .formats import PPTX
from .ooxml import Element, Part, R, Related, choose_alternatives, local_name, main_part
from .passages import EMBEDDED_FILE, HIDDEN_TEXT, Item, Omitted, Passage, collect

_PLACEHOLDERS: dict[str, BlockKind] = {
    "title": "heading",
    "ctrTitle": "heading",
    "hdr": "header",
    "ftr": "footer",
    "dt": "footer",
    "sldNum": "footer",
}


def read(job: Job, piece: Piece | None) -> Reading:
    with main_part(job) as main:
        # `pptx.Presentation` would refuse slide shows and templates, which differ only in name.
        deck = Package.open(str(job.path)).main_document_part.presentation
        entries = main.xml().findall("{*}sldIdLst/{*}sldId")
        if len(entries) > job.limits.max_pages:
            raise CitestreamError(
                "limit_exceeded",
                f"The file has {len(entries):,} slides, and the limit is "
                f"{job.limits.max_pages:,}. Split it, or raise the `max_pages` limit.",
            )
        size = (deck.slide_width or 1, deck.slide_height or 1)
        authors = _authors(main)
        located = (
            (f"slide:{number}", item)
            for number, (slide, entry) in enumerate(zip(deck.slides, entries, strict=True), 1)
            for item in _slide(slide, main.links[entry.get(f"{R}id", "")][1], size, authors)
        )
        return collect(located, PPTX.decoder)


def _slide(
    slide: Slide, part: Part, size: tuple[int, int], authors: dict[str, str]
) -> Iterator[Item]:
    if choose_alternatives(slide.element).get("show") in ("0", "false"):
        yield Omitted("A hidden slide")
        return
    shapes: Iterable[BaseShape] = slide.shapes
    for shape in sorted(shapes, key=lambda shape: _kind(shape.element) != "heading"):
        box = _box(shape, size)
        items = list(_shape(shape.element, part.related))
        if box and (box[0] == 1 or box[1] == 1 or box[2] == 0 or box[3] == 0):
            yield from [Omitted("Content beside a slide")] if items else []
        else:
            yield from (i._replace(box=box) if isinstance(i, Passage) else i for i in items)
    for notes in part.parts("notesSlide"):
        for element in notes.xml().iter("{*}sp"):
            if element.find("*/{*}nvPr/{*}ph[@type='body']") is not None:
                yield from (Passage(p.text, "note") for p in drawings.paragraphs(element))
    for comments in part.parts("comments"):
        for comment in comments.xml().iter("{*}cm", "{*}reply"):
            lines = [
                p.text for body in comment.iterfind("{*}txBody") for p in drawings.paragraphs(body)
            ]
            text = comment.findtext("{*}text") or "\n".join(lines)
            yield Passage(text.strip(), "comment", authors.get(comment.get("authorId", "")))


def _shape(element: Element, related: Related) -> Iterator[Item]:
    about = element.find("*/{*}cNvPr")
    name = local_name(element)
    if about is not None and about.get("hidden") in ("1", "true"):
        yield from [HIDDEN_TEXT] if any(drawings.paragraphs(element)) else []
    elif name == "grpSp":
        for child in element.iterchildren("*"):
            yield from _shape(child, related)
    elif name == "sp":
        kind = _kind(element)
        yield from (p._replace(kind=kind or p.kind) for p in drawings.paragraphs(element))
    elif name == "pic":
        is_recording = next(element.iter("{*}videoFile", "{*}audioFile"), None) is not None
        yield EMBEDDED_FILE if is_recording else drawings.picture(element)
    elif name == "graphicFrame":
        for data in element.iterfind("*/{*}graphicData"):
            yield from drawings.graphic(data, related)


def _kind(element: Element) -> BlockKind | None:
    placeholder = element.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else _PLACEHOLDERS.get(placeholder.get("type", ""))


def _box(shape: BaseShape, size: tuple[int, int]) -> Box | None:
    """The shape's place, which a placeholder inherits from its layout, cut to the slide."""
    if local_name(shape.element) == "contentPart":
        return None
    place = cast(list[int | None], [shape.left, shape.top, shape.width, shape.height])
    left, top, width, height = (value or 0 for value in place)
    if not (width and height):
        return None

    def fraction(value: int, whole: int) -> float:
        return round(min(max(value / whole, 0), 1), 4)

    across, down = size
    return (
        fraction(left, across),
        fraction(top, down),
        fraction(left + width, across),
        fraction(top + height, down),
    )


def _authors(main: Part) -> dict[str, str]:
    parts = main.parts("commentAuthors") + main.parts("authors")
    return {a.get("id", ""): a.get("name", "") for part in parts for a in part.xml()}
