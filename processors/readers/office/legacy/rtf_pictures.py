"""What stands for each picture of an RTF file."""

from ...common.items import PICTURE, Item
from .compound import Buffer, release
from .pictures import Repeats, enclosed
from .rtf_layout import Layout
from .rtf_payloads import Picture, content, stand_ins


class Pictures:
    def __init__(self, source: Buffer, layout: Layout) -> None:
        self._source, self._layout, self._repeats = source, layout, Repeats()

    def within(self, rtf: str) -> dict[int, list[Item]]:
        """What stands for each of a stretch's, by where it is stored."""
        found = {one.picture.at: self._items(one.picture, one.crop) for _, one in stand_ins(rtf)}
        release(self._source)
        return found

    def _items(self, picture: Picture, crop: list[float]) -> list[Item]:
        address, layout = str(picture.at), self._layout
        if address in layout.unread:
            return [PICTURE] * layout.unread[address]
        # Word crops a shape, and LibreOffice the picture in it.
        items = enclosed(address, picture.size, layout.crops.get(address, crop), layout.found)
        return [self._repeats.first(item, content(self._source, picture.at)) for item in items]
