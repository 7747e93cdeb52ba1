"""The text that a master puts on its slides, which is read once."""

from collections.abc import Iterator
from zipfile import ZipFile

from odfdo import Element

from ...common.colours import WHITE, perhaps
from ...common.items import Passage
from .document import Document
from .flow import Flow
from .styles import Look, Styles, attribute


class Footers:
    def __init__(self, document: Document, archive: ZipFile) -> None:
        self._flow = Flow(Styles([document.shared]), archive, perhaps(WHITE), {}, set())
        self._declared = {
            attribute(one, "presentation:name"): one.text or ""
            for one in document.elements("presentation:footer-decl")
        }
        self._passed: set[str] = set()

    def new_on(self, page: Element, master: Element, look: Look) -> Iterator[Passage]:
        for text in self._texts(page, master, look) if master is not page else ():
            if text not in self._passed:
                self._passed.add(text)
                yield Passage(text, "footer")

    def _texts(self, page: Element, master: Element, look: Look) -> Iterator[str]:
        if look.get("presentation:background-objects-visible") == "false":
            return
        # Other placeholders are drawn only through the slide's own.
        kinds = ("", "footer") if look.get("presentation:display-footer") == "true" else ("",)
        for shape in master.get_elements("draw:*"):
            if attribute(shape, "presentation:class") in kinds:
                if shape.get_elements(".//presentation:footer"):
                    yield self._declared.get(attribute(page, "presentation:use-footer-name"), "")
                yield from (one.text for one in self._flow.items(shape) if isinstance(one, Passage))
