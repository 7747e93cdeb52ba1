"""The text that a master puts on its slides, which is read once."""

from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZipFile

from odfdo import Element

from ...common.items import DOUBTFUL_TEXT, HIDDEN_TEXT, Item, Passage
from ..hiding import among
from .document import Document
from .drawn import Canvas, mark
from .flow import Flow
from .styles import Look, Styles, attribute


class Footers:
    def __init__(self, document: Document, archive: ZipFile, type_size: float) -> None:
        styles = Styles([document.shared])
        self._flow = Flow(styles, archive, "", {}, set(), has_shapes=True)
        self._declared = {
            attribute(one, "presentation:name"): one.text or ""
            for one in document.elements("presentation:footer-decl")
        }
        self._passed: set[Item] = set()
        canvas = Canvas(styles, archive, type_size)
        for master in document.shared.get_elements("//style:master-page"):
            mark(among([one for shape in master.children for one in canvas.drawn(shape)]))

    def new_on(self, page: Element, master: Element, look: Look, paper: str) -> Iterator[Item]:
        """`look` and `paper` are the slide's."""
        if master is page or look.get("presentation:background-objects-visible") == "false":
            return
        for item in self._items(page, master, look, replace(self._flow, paper=paper)):
            if item not in self._passed:
                self._passed.add(item)
                yield item

    def _items(self, page: Element, master: Element, look: Look, flow: Flow) -> Iterator[Item]:
        # Other placeholders are drawn only through the slide's own.
        kinds = ("", "footer") if look.get("presentation:display-footer") == "true" else ("",)
        declared = self._declared.get(attribute(page, "presentation:use-footer-name"), "")
        for shape in master.get_elements("draw:*"):
            if attribute(shape, "presentation:class") not in kinds:
                continue
            if shape.get_elements(".//presentation:footer"):
                yield Passage(declared, "footer")
            for item in flow.items(shape):
                if isinstance(item, Passage):
                    yield Passage(item.text, "footer")
                elif item in (DOUBTFUL_TEXT, HIDDEN_TEXT):
                    yield item
