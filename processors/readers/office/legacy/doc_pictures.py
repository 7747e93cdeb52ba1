"""Where a Word 97-2003 file shows pictures, and where it stores them, as in [MS-DOC].

office-oxide gives only those within the lines: whole, deleted ones too, and at no place.
"""

from collections.abc import Sequence
from struct import unpack_from

from ...common.colours import ANY
from ...common.items import PICTURE, Item
from .bars import Cover, Float
from .compound import release
from .doc_looks import Looks
from .doc_properties import ON, integer
from .pictures import Repeats, pictures
from .shapes import Shape, shapes, stored_pictures

#: Of a run: where its `PICF` is, and whether that holds a field's data or names an object instead.
_LOCATION, _IS_DATA, _IS_OBJECT = 0x6A03, 0x0806, 0x080A
_HEAD, _SHAPE, _NAMED_SHAPE = 0x44, 0x64, 0x66


def placed(
    looks: Looks, floats: Sequence[Float], covers: Sequence[Cover]
) -> list[tuple[int, Item]]:
    """Each after its place in the text, in order."""
    hiding = [cover for cover in covers if cover.paper == ANY]
    found: list[tuple[int, Item]] = []
    repeats = Repeats()
    boxed = {cover.span for cover in hiding if cover.is_boxed}
    for one in floats:
        if not looks.is_removed(one.at):
            is_covered = one.words in boxed
            found += ((one.at, PICTURE if is_covered else item) for _, item in pictures(one.shape))
    for at in looks.places_of("\1"):
        own = looks.run(at)
        is_picture = _LOCATION in own and all(own.get(s) not in ON for s in (_IS_DATA, _IS_OBJECT))
        if is_picture and not looks.is_removed(at):
            shape, is_covered = (
                _inline(looks, integer(own[_LOCATION])),
                any(at in one.span for one in hiding),
            )
            for _, item in pictures(shape):
                found.append(
                    (at, PICTURE if is_covered else repeats.first(item, [shape.picture.data]))
                )
            release(looks.data())
    return sorted(found, key=lambda pair: pair[0])


def _inline(looks: Looks, at: int) -> Shape:
    """A rule has no picture, nor has what keeps the room for a drawing within the line."""
    data, unknown = looks.data(), Shape({"pib": 1})
    if at + _HEAD >= len(data):
        return unknown
    size, head, kind = unpack_from("<IHH", data, at)
    if head != _HEAD or kind not in (_SHAPE, _NAMED_SHAPE):
        return unknown
    start = at + _HEAD + (kind == _NAMED_SHAPE) * (1 + data[at + _HEAD])
    stored = memoryview(data)[start : at + size]
    shape = next(iter(shapes(stored, [])), unknown)
    # Its picture follows it, whatever number it gives that.
    shape.picture = next(iter(stored_pictures(stored, "Data", start)), shape.picture)
    return shape
