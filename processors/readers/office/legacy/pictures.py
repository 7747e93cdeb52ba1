"""The pictures of a .doc or RTF file, as far as they are shown."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from struct import pack
from typing import IO

from ...common.items import LINKED_FILE, PICTURE, Enclosed, Item
from ...contract import Job
from ..enclosed import View, write_view
from .compound import Buffer
from .shapes import CROPS, Shape

#: The size of each version of a bitmap's header. Office stores no file's header before it.
_BITMAPS = tuple(pack("<I", size) for size in (12, 40, 108, 124))


def enclosed(address: str, size: int, crop: Sequence[float]) -> Enclosed:
    """`crop` has the fractions that are cut from its left, top, right and bottom."""
    margins = ",".join(str(min(max(one, 0), 1)) for one in crop) if max(crop) > 0 else ""
    return Enclosed(f"{margins}:{address}", "The picture", size, PICTURE.code)


class Repeats:
    """A picture is stored as often as it is pasted, but need be read only once."""

    def __init__(self) -> None:
        self._known: dict[tuple[bytes, str], Item] = {}

    def first(self, item: Item, parts: Iterable[Buffer | memoryview]) -> Item:
        """That has the same bytes and margins."""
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
    if margins := key.partition(":")[0]:
        view = View(tuple(map(float, margins.split(","))))
        write_view(job, b"".join([first, *parts]), view, out)
    else:
        out.write(first)
        out.writelines(parts)


def pictures(shape: Shape) -> Iterator[tuple[str, Item]]:
    """Those of a shape or of its members, each after its address."""
    own = shape.properties
    if own.get("fHidden"):
        return
    drawn = [(place, found) for place, one in enumerate(shape.members) for found in pictures(one)]
    if drawn:
        # Where the members lie is not worked out, so a bar may be on any that is under it.
        top = max((place for place, one in enumerate(shape.members) if one.is_bar), default=0)
        yield from ((at, PICTURE if place < top else item) for place, (at, item) in drawn)
    if shape.picture.data:
        crop = [own.get(name, 0) / 2**16 for name in CROPS]
        yield shape.picture.address, enclosed(shape.picture.address, len(shape.picture.data), crop)
    elif shape.picture_number or shape.has_word_art:
        yield "", PICTURE
    elif own.get("pibFlags", 0) & 8:
        yield "", LINKED_FILE
