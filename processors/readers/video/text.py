"""The text in a video's frames, with OCR spared wherever it could show nothing new."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from ....schemas.evidence import Block, seconds
from ..contract import Reading
from ..image import ocr
from ..image.engines import ocr_engine
from .slides import cleared, wording
from .thumbnails import FAINT, SHAPE, Mask, Thumbnail, around, changed
from .views import View

#: OCR's work is counted in lines, and finding them is worth a few. A span may use so many at once,
#: and so many more for each second, so that a screen that never rests cannot run for hours.
_FINDING, _AT_ONCE, _A_SECOND = 8, 800, 12
#: The characters in a line.
_LINE = 60


class Screen:
    """Follows the frames of one span, in order."""

    def __init__(self, engine: str, start: int) -> None:
        self._engine = engine
        self._last: Thumbnail | None = None
        self._known: set[str] | None = None
        self.illegible: list[int] = []
        """The times of frames with text that could not be read."""
        self.skipped: list[int] = []
        """And of those that were not read, because the text changed too fast."""
        self._paid_until = float(start)
        self._restless: Mask = np.zeros(SHAPE, np.bool_)
        """Where the picture changed and its text did not, such as a speaker beside a slide."""

    def read(self, view: View, draw: Callable[[View], Image.Image], until: int) -> list[Block]:
        """All the frame's text if that has changed, and else nothing. It shows `until` then."""
        moved = ~self._restless if self._last is None else changed(self._last, view.small, FAINT)
        if not moved.any():
            return []
        image, is_spent = draw(view), self._paid_until > until + 1000 * _AT_ONCE / _A_SECOND
        if not (
            (moved & ~self._restless).any() or is_spent or self._has_new_text(moved, view, image)
        ):
            return []
        # A still frame is likely a slide. Camera footage seldom shows text, and gets a quick look.
        if not (view.still or ocr_engine(self._engine).sees_text(image)):
            reading = Reading()
        elif is_spent:
            self.skipped.append(view.ms)
            return []
        else:
            reading = ocr.recognize(image, seconds(view.ms), self._engine)
            self._pay(view, _FINDING, [line.text for line in reading.blocks])
        lines = reading.blocks
        self.illegible += [view.ms] if reading.gaps else []
        now = set(map(wording, lines))
        restless = (self._restless | around(moved)) & ~_under(lines, view.frame.rotation)
        is_same_slide = bool(now and now == self._known and restless.mean() < 0.2)
        self._last, self._restless = view.small, restless & is_same_slide
        has_changed, self._known = now != self._known, now
        timed = [line.model_copy(update={"start_ms": view.ms}) for line in lines]
        return (timed or [cleared(view.ms)]) if has_changed else []

    def _pay(self, view: View, finding: float, texts: Sequence[str]) -> None:
        work = finding + sum(map(len, texts)) / _LINE
        self._paid_until = max(self._paid_until, view.ms) + 1000 * work / _A_SECOND

    def _has_new_text(self, moved: Mask, view: View, image: Image.Image) -> bool:
        """In the small part that keeps changing, such as a name under the speaker."""
        upright = np.rot90(around(moved), view.frame.rotation // 90)
        rows, columns = np.nonzero(upright)
        edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        part = image.crop(tuple((edges / (upright.shape[::-1] * 2) * (image.size * 2)).tolist()))
        found = [line.text for line in ocr_engine(self._engine).read(part)]
        self._pay(view, _FINDING * part.width * part.height / (image.width * image.height), found)
        texts = (text.casefold().split() for text in found)
        known = "\n".join(self._known or ())
        return any(len(text) > 1 and text not in known for text in map("".join, texts))


def _under(lines: Sequence[Block], rotation: int) -> Mask:
    """Where the lines lie in a thumbnail, which is not turned upright."""
    mask = np.zeros(SHAPE, np.bool_)
    upright = np.rot90(mask, rotation // 90)
    for line in filter(lambda line: line.box, lines):
        left, top, right, bottom = (np.array(line.box) * (upright.shape[::-1] * 2)).astype(int)
        upright[top : bottom + 1, left : right + 1] = True
    return mask
