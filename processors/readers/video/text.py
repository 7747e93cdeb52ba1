"""The text in a video's frames, with OCR spared wherever it could show nothing new."""

import numpy as np
from PIL import Image

from ....schemas.evidence import Block, seconds
from ..image import ocr
from ..image.engines import ocr_engine
from .slides import wording
from .thumbnails import FAINT, SHAPE, Mask, Thumbnail, around, changed
from .views import View


class Screen:
    """Follows the frames of one span, in order."""

    def __init__(self, engine: str) -> None:
        self._engine = engine
        self._last: Thumbnail | None = None
        self._known: set[str] = set()
        self._restless: Mask = np.zeros(SHAPE, np.bool_)
        """Where the picture changed and its text did not, such as a speaker beside a slide."""

    def read(self, view: View, image: Image.Image) -> list[Block]:
        """All the frame's text if any of it is new, and else nothing."""
        moved = ~self._restless if self._last is None else changed(self._last, view.small, FAINT)
        if not (moved & ~self._restless).any():
            return []
        lines = _recognize(view, image, self._engine)
        now = set(map(wording, lines))
        restless = (self._restless | around(moved)) & ~_under(lines, view.frame.rotation)
        is_same_slide = bool(now and now == self._known and restless.mean() < 0.2)
        self._last, self._restless = view.small, restless & is_same_slide
        is_news, self._known = not now <= self._known, now or self._known
        return [line.model_copy(update={"start_ms": view.ms}) for line in lines] if is_news else []


def _recognize(view: View, image: Image.Image, engine: str) -> list[Block]:
    """A still frame is likely a slide. Camera footage seldom shows text, and gets a quick look."""
    if view.still or ocr_engine(engine).sees_text(image):
        return ocr.recognize(image, seconds(view.ms), engine).blocks
    return []


def _under(lines: list[Block], rotation: int) -> Mask:
    """Where the lines lie in a thumbnail, which is not turned upright."""
    mask = np.zeros(SHAPE, np.bool_)
    upright = np.rot90(mask, rotation // 90)
    for line in lines:
        left, top, right, bottom = (np.array(line.box) * (upright.shape[::-1] * 2)).astype(int)
        upright[top : bottom + 1, left : right + 1] = True
    return mask
