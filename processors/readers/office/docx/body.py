"""A Word document's body, of which only a stretch is held at a time."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property

from lxml import etree

from ...common.stretches import with_margins
from ...sizes import XML_GROWTH, is_short
from ..ooxml import Element, Part, choose_alternatives, transitional
from ..xml_stretches import chunks, stretches
from .styles import W

_OUTER = {f"{W}body", f"{W}sdt", f"{W}sdtContent"}


class Body:
    def __init__(self, main: Part) -> None:
        self._main = main
        self.is_short = is_short(main.size, XML_GROWTH, main.limits)

    @cached_property
    def settings(self) -> Element:
        """A document with all the sections' settings, the background and the endnotes' marks."""
        if self.is_short:
            return choose_alternatives(self._main.xml())
        root, sections = etree.Element(f"{W}document"), dict[bytes, Element]()
        for stretch in self._trees():
            root.extend(stretch.findall(f"{W}background"))
            root.extend(stretch.findall(f".//{W}endnoteReference"))
            for section in stretch.iter(f"{W}sectPr"):
                sections.setdefault(etree.tostring(section), deepcopy(section))
        etree.SubElement(root, f"{W}body").extend(sections.values())
        return root

    def stretches(self) -> Iterator[tuple[Element, list[Element]]]:
        """Each one's blocks, in a document that has those around them too."""
        if self.is_short:
            yield self.settings, self.settings.findall(f"{W}body/*")
            return
        for before, own, after in with_margins(one.findall(f"{W}body/*") for one in self._trees()):
            root = deepcopy(self.settings)
            root[-1][:0] = before + own + after
            yield root, own

    def _trees(self) -> Iterator[Element]:
        main = self._main
        with main.archive.open(main.uri.membername) as file:
            xml = map(transitional, chunks(file, main.limits))
            yield from map(choose_alternatives, stretches(xml, _is_outer, main.limits))


def _is_outer(element: Element) -> bool:
    return element.tag in _OUTER
