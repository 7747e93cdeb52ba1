"""An OpenDocument text's pages, and what is anchored to them. Lengths are in points."""

from collections.abc import Sequence

from odfdo import Element

from ..page_parts import Anchored, Block, Page, Paragraph, Position, page_break
from ..reach import PAGEFUL
from ..typeset import FACES, Setting
from .drawn import Canvas
from .styles import attribute, count, length, settings_of

_ENDNOTES = ".//text:note[@text:note-class='endnote']/text:note-body"
#: A page seldom holds fewer paragraphs.
_FEW = 10


def body_blocks(canvas: Canvas, text: Element, page: Page, notes_follow: bool) -> list[Block]:
    """Endnotes begin a page of their own, unless `notes_follow` the text."""
    loose: dict[int, list[Anchored]] = {}
    for shape in text.get_elements("draw:*"):
        number = count(shape, "text:anchor-page-number")
        loose.setdefault(number, []).extend(canvas.anchored(shape))
    blocks: list[Block] = [page, _holder(loose.get(1, []))]
    pages, start, usual = 1, len(blocks), canvas.styles.usual
    for block in canvas.blocks(text, usual):
        blocks.append(block)
        if len(blocks) > 3 and page_break([block]) is not None:
            pages, start = pages + 1, len(blocks)
            blocks.append(_holder(loose.get(pages, [])))
    notes = [one for note in text.get_elements(_ENDNOTES) for one in canvas.blocks(note, usual)]
    if notes and not notes_follow:
        blocks.append(page)
        left, top, right, bottom = page.room
        # Its number is known only if the text took no further page that is not marked.
        if Setting(FACES[1]).height(blocks[start:], right - left) <= bottom - top:
            pages, start = pages + 1, len(blocks)
            blocks.append(_holder(loose.get(pages, [])))
    blocks += notes
    # Where the file does not mark its pages, a shape may be on any that follows.
    if late := [one for number, shapes in loose.items() if number > pages for one in shapes]:
        lost = [
            one._replace(position=one.position and (one.position[0], Position(None)))
            for one in late
        ]
        end = min(start + PAGEFUL * (max(loose) - pages + 1), len(blocks))
        for at in range(end, start - 1, -_FEW):
            blocks.insert(at, _holder(lost))
    return blocks


def _holder(shapes: Sequence[Anchored]) -> Paragraph:
    """Shapes hang only on paragraphs, so those of a page are given one with no height."""
    return Paragraph(None, "", 0, shapes=shapes)


def page_in(shared: Element) -> tuple[Page, float]:
    """That of the first master page, and the pitch of its grid."""
    names = [
        attribute(one, "style:page-layout-name")
        for one in shared.get_elements("//style:master-page")
    ]
    layouts = {
        attribute(one, "style:name"): one for one in shared.get_elements("//style:page-layout")
    }
    layout = layouts.get(next(iter(names), ""))
    look = {
        k: v for one in (layout.children if layout else ()) for k, v in settings_of(one).items()
    }
    width, height = length(look, "fo:page-width", 595), length(look, "fo:page-height", 842)
    a, b, c, d = (
        length(look, f"fo:margin-{side}", 57) for side in ("left", "top", "right", "bottom")
    )
    has_columns = bool(layout and layout.get_elements("*/style:columns[@fo:column-count > 1]"))
    has_grid = look.get("style:layout-grid-mode", "none") != "none"
    pitch = has_grid * sum(length(look, f"style:layout-grid-{n}-height") for n in ("base", "ruby"))
    return Page((0, 0, width, height), (a, b, width - c, height - d), has_columns), pitch
