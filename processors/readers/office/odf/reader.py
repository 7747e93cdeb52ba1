"""OpenDocument files. odfdo's own text has comments, deletions and hidden words run into it."""

import io
from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZipFile

from odfdo import Document, Element

from .....schemas.errors import CitestreamError
from .....schemas.evidence import BlockKind
from ...common.colours import WHITE, any_of, perhaps
from ...common.items import HIDDEN_SHEET, HIDDEN_SLIDE, Item, Passage, collect, numbered
from ...common.titles import with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...formats import ODF
from ...sizes import XML_GROWTH, check_memory, check_size, file_bytes
from . import backdrops
from .flow import Flow
from .spreadsheet import sheet_items
from .styles import attribute, styles_of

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


def read(job: Job, piece: Piece | None) -> Reading:
    with ZipFile(job.path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), job)
        texts = (one.file_size for one in archive.infolist() if one.filename.endswith(".xml"))
        check_memory(sum(texts), XML_GROWTH / 2, job.limits)
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise CitestreamError(
                "password_protected",
                "The file is protected by a password. Send a copy without one.",
            )
        document = Document(io.BytesIO(file_bytes(job)))
        parts = (document.content.root, document.styles.root)
        paper = perhaps(WHITE) if any(part.get_elements(_BACKDROPS) for part in parts) else WHITE
        flow = Flow(styles_of(document), archive, paper, {}, set())
        if document.body.tag != "office:presentation":
            styles = flow.styles, styles_of(document, for_body=False)
            flow = replace(flow, pictured=backdrops.of_document(parts, styles, archive))
        match document.body.tag:
            case "office:spreadsheet":
                located = _sheets(document.body, flow, job)
            case "office:presentation":
                located = _slides(document, flow)
            case _:
                located = attributed(numbered(_text(document, flow)))
        return collect(located, ODF.decoder)


def _text(document: Document, flow: Flow) -> Iterator[Item]:
    yield from with_bold_titles(list(flow.inside(document.body)), flow.bold)
    margins = replace(flow, styles=styles_of(document, for_body=False))
    yield from dict.fromkeys(
        Passage(item.text, kind) if isinstance(item, Passage) else item
        for kind in _MARGINS
        for margin in document.styles.root.get_elements(_SHOWN_MARGINS.format(kind))
        for item in margins.inside(margin)
    )


def _sheets(body: Element, flow: Flow, job: Job) -> Iterator[tuple[str, Item]]:
    for sheet in body.get_elements("table:table"):
        name = f"sheet:{attribute(sheet, 'table:name')}"
        look = flow.styles.look("table", attribute(sheet, "table:style-name"))
        if look.get("table:display") == "false":
            yield name, HIDDEN_SHEET
        else:
            yield from ((f"{name}!{row}", item) for row, item in sheet_items(sheet, flow, job))


def _slides(document: Document, flow: Flow) -> Iterator[tuple[str, Item]]:
    masters = {
        attribute(master, "style:name"): master
        for master in document.styles.root.get_elements("//style:master-page")
    }
    for number, page in enumerate(document.body.get_elements("draw:page"), 1):
        look = flow.styles.look("drawing-page", attribute(page, "draw:style-name"))
        shapes = sorted(page.children, key=lambda s: attribute(s, "presentation:class") != "title")
        sheets, backdrop = [masters.get(attribute(page, "draw:master-page-name"), page), page], flow
        for sheet in sheets:
            backdrop = backdrop.styled("drawing-page", attribute(sheet, "draw:style-name"))
        ground = backdrops.of_fill(backdrop.look, document.styles.root, flow.archive)
        items: list[Item] = []
        for shape in shapes:
            pictured = any_of(ground, backdrops.under(shape, sheets, flow.archive))
            items += replace(flow, paper=perhaps(backdrop.paper), pictured=pictured).items(shape)
        shown = [HIDDEN_SLIDE] if look.get("presentation:visibility") == "hidden" else items
        yield from ((f"slide:{number}", item) for item in shown)
