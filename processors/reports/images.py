"""A picture that is part of `report.html`."""

from dataclasses import dataclass
from typing import NamedTuple

from ...schemas.evidence import Box
from ..printing import turned


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Image:
    anchor: str
    media_type: str
    data: bytes
    width: int
    height: int
    turn: int = 0
    """The degrees by which it was turned clockwise from how the source has it."""

    def pixels(self, box: Box) -> Rectangle:
        left, top, right, bottom = turned(box, self.turn)
        across, down = self.width, self.height
        sizes = left * across, top * down, (right - left) * across, (bottom - top) * down
        return Rectangle(*map(round, sizes))
