"""The pictures that may lie behind an OpenDocument file's text, as papers."""

from collections.abc import Iterable
from zipfile import ZipFile

from odfdo import Element

from ...common.backdrops import paper_of
from ...common.colours import any_of, in_places
from ..lengths import points
from .styles import Look, Styles, attribute

_FRAMES = ".//draw:frame[draw:image]"


def of_part(part: Element, styles: Styles, archive: ZipFile) -> str:
    """Where on the pages or sheets they lie is not worked out."""
    pictures = part.get_elements("//style:background-image")
    for frame in part.get_elements(_FRAMES):
        look = styles.look("graphic", attribute(frame, "draw:style-name"))
        if look.get("style:wrap") == "run-through" or attribute(frame, "table:table-background"):
            pictures += frame.get_elements("draw:image")
    return _paper(pictures, archive)


def of_fill(look: Look, styles: Styles, archive: ZipFile) -> str:
    """Of a slide's background."""
    return in_places(paper_of(archive, styles.picture(look)))


def under(shape: Element, sheets: Iterable[Element], archive: ZipFile) -> str:
    """Of the pictures on a slide and its master that a shape overlaps."""
    frames = (frame for sheet in sheets for frame in sheet.get_elements(_FRAMES))
    near = (frame for frame in frames if not _are_apart(shape, frame))
    return _paper((one for frame in near for one in frame.get_elements("draw:image")), archive)


def _paper(pictures: Iterable[Element], archive: ZipFile) -> str:
    members = dict.fromkeys(attribute(one, "xlink:href") for one in pictures)
    return in_places(any_of(*(paper_of(archive, member) for member in members if member)))


def _length(shape: Element, name: str) -> float:
    return points(attribute(shape, f"svg:{name}"))


def _are_apart(one: Element, other: Element) -> bool:
    return any(
        _length(first, start) + _length(first, size) <= _length(second, start)
        for start, size in (("x", "width"), ("y", "height"))
        for first, second in ((one, other), (other, one))
    )
