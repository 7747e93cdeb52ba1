"""A sheet's tick boxes and buttons. Whether they show, and are ticked, is told only in VML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lxml.etree import XMLPullParser

from ...common.items import HIDDEN_TEXT, Item, Passage
from ...sizes import XML_GROWTH, check_memory
from .. import drawings
from ..ooxml import Element, Part

_SHAPE_ID = "{urn:schemas-microsoft-com:office:office}spid"
_HIDDEN = re.compile(r"visibility:\s*hidden")


@dataclass
class Controls:
    sheet: Part

    def label(self, shape: Element) -> Iterator[Item]:
        """Of the DrawingML shape that stands in for one."""
        if not (text := " ".join(one.text for one in drawings.paragraphs(shape)).strip()):
            return
        own = self._shapes.get(next(shape.iter("{*}compatExt")).get("spid", ""))
        if own is None or _HIDDEN.search(own.get("style", "")):
            yield HIDDEN_TEXT
        elif own.xpath("*[@ObjectType='Checkbox' or @ObjectType='Radio']"):
            is_ticked = own.findtext("*/{*}Checked", "").strip() == "1"
            yield Passage(f"{'☒' if is_ticked else '☐'} {text}")
        else:
            yield Passage(text)

    @cached_property
    def _shapes(self) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for part in self.sheet.parts("vmlDrawing"):
            check_memory(part.size, XML_GROWTH, part.limits)
            # Excel leaves its `<br>` open, which would put the rest of a shape inside it.
            xml = part.archive.read(part.uri.membername).replace(b"<br>", b"<br/>")
            parser = XMLPullParser(tag="{*}shape", recover=True, resolve_entities=False)
            parser.feed(xml)
            found |= {s.get(_SHAPE_ID) or s.get("id", ""): s for _, s in parser.read_events()}
        return found
