"""An OpenDocument file's styles and content, of which only a stretch is held at a time."""

import re
from collections.abc import Iterator
from itertools import groupby
from zipfile import ZipFile

from odfdo import Element

from .....schemas.config import Limits
from ...sizes import XML_GROWTH, is_short
from .. import ooxml
from ..xml_stretches import CONTINUED, chunks, stretches

_CONTENT, _SETTINGS = "content.xml", "settings.xml"
_MOST_SETTINGS = 2**23
_OUTER = {"body", "text", "spreadsheet", "presentation", "section"}
_SHEET = {"table", "table-row-group", "table-rows"}


class Document:
    def __init__(self, archive: ZipFile, limits: Limits) -> None:
        self._archive, self._limits = archive, limits
        self._is_short = is_short(archive.getinfo(_CONTENT).file_size, XML_GROWTH, limits)
        [self.shared] = self._trees("styles.xml")
        self.opening = next(self._trees(_CONTENT))
        """The first stretch of the content, which has its own styles."""
        self.kind = next((one.tag for one in self.opening.get_elements("office:body/*")), None)

    def content(self) -> Iterator[Element]:
        return iter([self.opening]) if self._is_short else self._trees(_CONTENT)

    def elements(self, name: str) -> Iterator[Element]:
        """Those of this name that the body is made of."""
        for part in self.content():
            yield from part.get_elements(f"office:body/*/{name}")

    def setting(self, name: str) -> str:
        """One of those that LibreOffice keeps beside the content. Empty if it is not there."""
        if _SETTINGS not in self._archive.NameToInfo:
            return ""
        with self._archive.open(_SETTINGS) as file:
            found = re.search(f':name="{name}"[^>]*>(\\w*)'.encode(), file.read(_MOST_SETTINGS))
        return found[1].decode() if found else ""

    def sheets(self) -> Iterator[tuple[Element, Iterator[Element]]]:
        """Each sheet's first stretch, and its others."""
        number = 0

        def sheet_number(part: Element) -> int:
            nonlocal number
            number += part.get_attribute_string(CONTINUED) is None
            return number

        for _, parts in groupby(self.elements("table:table"), sheet_number):
            yield next(parts), parts  # noqa: B031

    def _trees(self, member: str) -> Iterator[Element]:
        with self._archive.open(member) as file:
            xml = (
                [file.read()]
                if self._is_short and member == _CONTENT
                else chunks(file, self._limits)
            )
            trees = stretches(xml, _is_outer, self._limits)
            yield from map(Element.from_tag, trees)


def _is_outer(element: ooxml.Element) -> bool:
    """A table in a text is read as one."""
    name = ooxml.local_name(element)
    in_workbook = any(True for _ in element.iterancestors("{*}spreadsheet"))
    return name in _OUTER or (name in _SHEET and in_workbook)
