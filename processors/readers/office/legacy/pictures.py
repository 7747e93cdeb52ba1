"""The pictures of a .doc or RTF file, as far as they are shown."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from struct import pack
from typing import IO

from ...common.items import LINKED_FILE, PICTURE, Enclosed, Item
from ...contract import Job
from ..enclosed import pictured, write_view
from ..hiding import Found, Hidden
from .compound import Buffer
from .shapes import CROPS, WHOLE, Shape

#: The size of each version of a bitmap's header. Office stores no file's header before it.
_BITMAPS = tuple(pack("<I", size) for size in (12, 40, 108, 124))


def enclosed(address: str, size: int, crop: Sequence[float], found: Found) -> Iterator[Item]:
    """`crop` has the fractions that are cut from its left, top, right and bottom."""

    def enclose(gap: str, view: str) -> Enclosed:
        return Enclosed(f"{view}:{address}", "The picture", size, gap)

    return pictured(enclose, found.get(address, Hidden()), crop, False)


class Repeats:
    """A picture is stored as often as it is pasted, but need be read only once."""

    def __init__(self) -> None:
        self._known: dict[tuple[bytes, str], Item] = {}

    def first(self, item: Item, parts: Iterable[Buffer | memoryview]) -> Item:
        """That has the same bytes and view."""
        if not isinstance(item, Enclosed):
            return item
        digest = sha256()
        for part in parts:
            digest.update(part)
        return self._known.setdefault((digest.digest(), item.key.partition(":")[0]), item)


def address_of(key: str) -> str:
    return key.partition(":")[2]


def write(job: Job, key: str, parts: Iterator[bytes], out: IO[bytes]) -> None:
    first = next(filter(None, parts), b"")
    first = b"BM" + bytes(12) + first if first.startswith(_BITMAPS) else first
    if view := key.partition(":")[0]:
        write_view(job, b"".join([first, *parts]), view, out)
    else:
        out.write(first)
        out.writelines(parts)


def shown(shape: Shape) -> Iterator[tuple[Shape, bool]]:
    """It and its members, each with whether a bar may lie on it within the group."""
    if not shape.properties.get("fHidden"):
        top = max((place for place, one in enumerate(shape.members) if one.is_bar), default=0)
        yield shape, False
        for place, member in enumerate(shape.members):
            yield from ((one, place < top) for one, _ in shown(member))


def has_word_art(whole: Shape) -> bool:
    return any(shape.is_word_art for shape, _ in shown(whole))


def crop_of(shape: Shape) -> list[float]:
    return [shape.properties.get(name, 0) / WHOLE for name in CROPS]


def pictures(whole: Shape, found: Found) -> Iterator[Item]:
    """Those of a shape or of its members."""
    for shape, is_barred in shown(whole):
        if shape.picture.data and not is_barred:
            address, size = shape.picture.address, len(shape.picture.data)
            yield from enclosed(address, size, crop_of(shape), found)
        elif shape.picture_number or shape.is_word_art:
            yield PICTURE
        elif shape.properties.get("pibFlags", 0) & 8:
            yield LINKED_FILE
