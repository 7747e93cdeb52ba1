"""A long XML part as several trees, each with some of its content inside the same elements."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import IO

from lxml import etree

from ....schemas.config import Limits
from ..sizes import XML_GROWTH, check_memory, stretch_size
from .ooxml import Element

#: The attribute of an outer element whose content began in an earlier tree.
CONTINUED = "continued"


def chunks(file: IO[bytes], limits: Limits) -> Iterator[bytes]:
    """Each ends before a tag, so that no attribute is cut."""
    rest = b""
    for chunk in iter(partial(file.read, stretch_size(XML_GROWTH, limits)), b""):
        head, mark, tail = chunk.rpartition(b"<")
        yield rest + (head if mark else tail)
        rest = mark + tail if mark else b""
    yield rest


def stretches(
    xml: Iterable[bytes], is_outer: Callable[[Element], bool], limits: Limits
) -> Iterator[Element]:
    """Only the root, and the elements that are `is_outer`, are ever parted."""
    parser = etree.XMLPullParser(["start"], tag="{*}body", resolve_entities=False)
    root, held = None, 0
    for chunk in xml:
        if root is not None and (finished := _finished(root, is_outer)) is not None:
            yield finished
            held = min(held, stretch_size(XML_GROWTH, limits))
        check_memory(held := held + len(chunk), XML_GROWTH, limits)
        parser.feed(chunk)
        for _, body in parser.read_events():
            root = body.getroottree().getroot()
    yield parser.close()


def _finished(root: Element, is_outer: Callable[[Element], bool]) -> Element | None:
    """Takes out of a growing tree all that the parser has done with, if the innermost has any."""
    spine = [root]
    while len(spine[-1]) and is_outer(spine[-1][-1]):
        spine.append(spine[-1][-1])
    if len(spine[-1]) < 2:
        return None
    copies = [etree.Element(one.tag, dict(one.attrib), one.nsmap) for one in spine]
    for one, copy in zip(spine, copies, strict=True):
        copy.extend(one[:-1])
        one.set(CONTINUED, "true")
    for parent, child in pairwise(copies):
        parent.append(child)
    return copies[0]
