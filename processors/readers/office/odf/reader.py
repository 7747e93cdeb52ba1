"""OpenDocument files. odfdo's own text has comments, deletions and hidden words run into it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from zipfile import ZipFile

from odfdo import Element

from .....schemas.errors import CitestreamError
from .....schemas.evidence import BlockKind
from ...common.colours import WHITE, any_of, perhaps
from ...common.items import HIDDEN_SHEET, Item, Passage, collect, numbered
from ...common.sheets import with_stale_note
from ...common.titles import with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...formats import ODF
from ...sizes import check_size
from ..hiding import in_flow, in_margin
from . import backdrops
from .document import Document
from .drawn import Canvas, mark
from .flow import Flow
from .pages import body_blocks, page_in
from .slides import slides
from .spreadsheet import printed_margins, sheet_items
from .styles import Styles, attribute

#: Of type that is given none.
_TEXT_SIZE = 12
_MARGINS: tuple[BlockKind, ...] = ("header", "footer")
_SHOWN_MARGINS = (
    "//style:master-page/*[starts-with(local-name(), '{}')][not(@style:display='false')]"
)
#: Any of these may put another colour behind the text.
_BACKDROPS = (
    "//style:background-image[@xlink:href] | //*[@style:run-through='background' and "
    "@style:wrap='run-through'] | //*[local-name()='conditional-format']"
    "| //style:page-layout-properties[@fo:background-color!='#ffffff']"
)
_SHAPES = "//draw:*[@svg:width or @svg:x1]"
_EXACT_ROWS = "//*[@style:row-height]"


def read(job: Job, piece: Piece | None) -> Reading:
    with ZipFile(job.path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), job)
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise CitestreamError(
                "password_protected",
                "The file is protected by a password. Send a copy without one.",
            )
        document = Document(archive, job.limits)
        shared, own = Styles([document.shared]), Styles([document.shared, document.opening])
        paper, pictured, has_shapes = WHITE, "", False
        for part in chain([document.shared], document.content()):
            paper = perhaps(WHITE) if part.get_elements(_BACKDROPS) else paper
            if document.kind != "office:presentation":
                styles = shared if part is document.shared else own
                pictured = any_of(pictured, backdrops.of_part(part, styles, archive))
                has_shapes |= bool(part.get_elements(_SHAPES))
                has_shapes |= document.kind == "office:text" and bool(
                    part.get_elements(_EXACT_ROWS)
                )
        flow = Flow(own, archive, paper, {}, set(), pictured=pictured, has_shapes=has_shapes)
        match document.kind:
            case "office:spreadsheet":
                located = _sheets(document, flow, job)
            case "office:presentation":
                located = slides(document, flow)
            case _:
                located = attributed(numbered(_text(document, flow, shared)))
        is_stale = document.setting("AutoCalculate") == "false" and any(
            sheet.get_elements("(.//*[@table:formula])[1]")
            for sheet in document.elements("table:table")
        )
        return with_stale_note(collect(located, ODF.decoder), is_stale)


def _text(document: Document, flow: Flow, shared: Styles) -> Iterator[Item]:
    page, pitch = page_in(document.shared)
    notes_follow = document.setting("ContinuousEndnotes") == "true"

    def items(text: Element, flow: Flow) -> Iterator[Item]:
        if flow.has_shapes:
            canvas = Canvas(flow.styles, flow.archive, _TEXT_SIZE, pitch)
            blocks = body_blocks(canvas, text, page, notes_follow)
            if text.tag == "office:text":
                mark(in_flow(blocks))
            else:
                mark(in_margin(blocks[1:], page, page.room, "footer" in text.tag))
        return flow.inside(text)

    texts = (text for part in document.content() for text in part.get_elements("office:body/*"))
    body = (item for text in texts for item in items(text, flow))
    yield from with_bold_titles(body, flow.bold)
    margins = replace(flow, styles=shared)
    yield from dict.fromkeys(
        Passage(item.text, kind) if isinstance(item, Passage) else item
        for kind in _MARGINS
        for margin in document.shared.get_elements(_SHOWN_MARGINS.format(kind))
        for item in items(margin, margins)
    )


def _sheets(document: Document, flow: Flow, job: Job) -> Iterator[tuple[str, Item]]:
    margins = printed_margins(document, flow.archive)
    for sheet, rest in document.sheets():
        name = f"sheet:{attribute(sheet, 'table:name')}"
        look = flow.styles.look("table", attribute(sheet, "table:style-name"))
        if look.get("table:display") == "false":
            yield name, HIDDEN_SHEET
        else:
            items = sheet_items(chain([sheet], rest), flow, margins, job)
            yield from ((f"{name}!{row}", item) for row, item in items)
