"""An OpenDocument presentation: each slide's title, its other shapes, then its master's text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from odfdo import Element

from .....schemas.evidence import Box
from ...common.colours import any_of, perhaps
from ...common.items import BESIDE_SLIDE, HIDDEN_SLIDE, Item, Passage
from ...common.masters import Masters
from ..covers import are_apart, bounds, corners_of
from ..hiding import among, bare
from ..page_parts import Drawn
from . import backdrops
from .document import Document
from .drawn import Canvas, mark
from .flow import Flow
from .pages import page_in
from .styles import Styles, attribute

#: Of type that is given none.
_SIZE = 18


def slides(document: Document, flow: Flow) -> Iterator[tuple[str, Item]]:
    shared, masters = document.shared, Masters()
    named = {
        attribute(one, "style:name"): one for one in shared.get_elements("//style:master-page")
    }
    footers = {
        attribute(one, "presentation:name"): one.text or ""
        for one in document.elements("presentation:footer-decl")
    }
    edge = page_in(shared)[0].paper if shared.get_elements("//*[@fo:page-width]") else None
    flow, styles = replace(flow, has_shapes=True), Styles([shared])

    def repeated(sheet: Element, footer: str | None, on: Flow, over: list[Drawn]) -> Iterator[Item]:
        shapes, on = _fixed_shapes(sheet.clone, footer), replace(on, styles=styles)
        yield from _items(shapes, _marked(shapes, on, edge, over)[1], [sheet], on)

    for number, page in enumerate(document.elements("draw:page"), 1):
        slide, name = f"slide:{number}", attribute(page, "draw:master-page-name")
        look = flow.styles.look("drawing-page", attribute(page, "draw:style-name"))
        if look.get("presentation:visibility") == "hidden":
            yield slide, HIDDEN_SLIDE
            continue
        sheets, backdrop = [named.get(name, page), page], flow
        for sheet in sheets:
            backdrop = backdrop.styled("drawing-page", attribute(sheet, "draw:style-name"))
        ground = backdrops.of_fill(backdrop.look, flow.styles, flow.archive)
        own, shapes = replace(flow, paper=perhaps(backdrop.paper), pictured=ground), page.children
        drawn, beside = _marked(shapes, own, edge)
        yield from ((slide, item) for item in _items(shapes, beside, sheets, own))
        if name in named and look.get("presentation:background-objects-visible") != "false":
            footer = footers.get(attribute(page, "presentation:use-footer-name"), "")
            footer = footer if look.get("presentation:display-footer") == "true" else None
            items = repeated(named[name], footer, own, bare(drawn))
            yield from ((slide, item) for item in masters.new_on(slide, (name, footer), items))
    yield from masters.never_seen()


def _fixed_shapes(master: Element, footer: str | None) -> list[Element]:
    """Placeholders but the footer are drawn only through the slide's own."""
    for field in master.get_elements(".//presentation:footer"):
        field.tail = (footer or "") + (field.tail or "")
    kinds = ("",) if footer is None else ("", "footer")
    shapes = master.get_elements("draw:*")
    return [shape for shape in shapes if attribute(shape, "presentation:class") in kinds]


def _marked(
    shapes: list[Element], flow: Flow, edge: Box | None, over: Sequence[Drawn] = ()
) -> tuple[list[Drawn], list[Element]]:
    """Mark what is covered or cut off. Gives what is drawn, and the shapes beside the slide."""
    canvas, drawn, beside = Canvas(flow.styles, flow.archive, _SIZE), list[Drawn](), list[Element]()
    for shape in shapes:
        own = list(canvas.drawn(shape))
        if own and all(are_apart(bounds(corners_of(one.box)), edge) for one in own):
            beside.append(shape)
        else:
            drawn += own
    mark(among([*drawn, *over], edge))
    return drawn, beside


def _items(
    shapes: list[Element], beside: list[Element], sheets: list[Element], flow: Flow
) -> Iterator[Item]:
    for shape in sorted(shapes, key=lambda one: attribute(one, "presentation:class") != "title"):
        pictured = any_of(flow.pictured, backdrops.under(shape, sheets, flow.archive))
        items = list(replace(flow, pictured=pictured).items(shape))
        is_blank = all(isinstance(item, Passage) and not item.text for item in items)
        yield from [BESIDE_SLIDE] * (not is_blank) if shape in beside else items
