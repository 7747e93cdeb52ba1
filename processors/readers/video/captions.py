"""Text that comes and goes between two searches, told by sharp, close strokes that stand still."""

from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from .thumbnails import Mask
from .views import View

#: Frames are compared this far apart, in which time whatever was filmed has moved.
_STEP_MS = 160
_SIDE = 640
#: Levels, out of 255, between the ink and the ground of a stroke, and of a trace of one.
_SHARP, _TRACE = 56, 28
#: And those by which a slope alters with its figure.
_ALTERED = 84
#: The room of a short word and of a figure, and the share of it that each side of a stroke takes.
_WORD, _FIGURE, _DENSE = (32, 12), (10, 12), 0.1
#: The share around a figure, which may end its line.
_BESIDE = 0.04

#: The steps in brightness from each pixel to the next but one along the lines of text.
Slopes = NDArray[np.int16]


class _Held(NamedTuple):
    view: View
    slopes: Slopes
    is_new: Mask
    """Where it stands still, and differs from the view that was last searched."""


class Captions:
    """Follows a span's views in order. Text that stays, as typing does, waits for a search."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()
        self._earlier: tuple[int, Slopes] | None = None
        self._searched: tuple[View, Slopes] | None = None
        self._held: _Held | None = None

    def missed(self, view: View, searched: View, is_last: bool) -> View | None:
        """An earlier view with text that this one has lost, and the last `searched` one lacked."""
        if self._searched is None or self._searched[0] is not searched:
            self._searched, self._held = (searched, self._slopes(searched.frame)), None
        is_due = view.still or not self._earlier or view.ms - self._earlier[0] >= _STEP_MS
        if not (is_due or self._held):
            return None
        now, held, lost = self._slopes(view.frame), self._held, None
        if held and (is_last or _has_text(held.slopes, held.is_new, now)):
            self._searched, self._held, lost = (held.view, held.slopes), None, held.view
        if is_due:
            self._hold(view, now, self._searched[1])
        return lost

    def _hold(self, view: View, now: Slopes, searched: Slopes) -> None:
        before = now if view.still else self._earlier[1] if self._earlier else searched
        self._earlier = view.ms, now
        if now.shape == before.shape == searched.shape:
            is_steady = np.abs(now - before) < _TRACE
            if _has_text(now, is_steady, self._held.slopes if self._held else searched):
                self._held = _Held(view, now, is_steady & (np.abs(now - searched) > _TRACE))

    def _slopes(self, frame: av.VideoFrame) -> Slopes:
        scale = min(1, _SIDE / max(frame.width, frame.height))
        size = max(round(frame.width * scale), 3), max(round(frame.height * scale), 3)
        grey = self._scaler.reformat(frame, *size, "gray", interpolation="AREA", threads=1)
        near = np.ascontiguousarray(np.rot90(grey.to_ndarray(), frame.rotation // 90))
        # Below it goes a copy from afar, in which large letters have close strokes too.
        far = cv2.resize(near, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
        below = np.pad(far, ((0, 0), (0, near.shape[1] - far.shape[1])), "edge")
        both = np.vstack([near, below]).astype(np.int16)
        return both[:, 2:] - both[:, :-2]


def _has_text(slopes: Slopes, where: Mask, other: Slopes) -> bool:
    """That the other frame lacks."""
    if slopes.shape != other.shape:
        return True
    rising, falling = slopes > _SHARP, slopes < -_SHARP
    if _is_word(where & rising & (other < _TRACE), where & falling & (other > -_TRACE)).any():
        return True
    # A new figure shares strokes with the old one, but stands among letters that stay.
    change = np.abs(slopes - other)
    altered, stays = _is_dense(where & (change > _ALTERED), _FIGURE), change < _TRACE
    return bool(
        altered.any() and (altered & _is_word(rising & stays, falling & stays, _BESIDE)).any()
    )


def _is_word(rising: Mask, falling: Mask, share: float = _DENSE) -> Mask:
    return _is_dense(rising, _WORD, share) & _is_dense(falling, _WORD, share)


def _is_dense(strokes: Mask, room: tuple[int, int], share: float = _DENSE) -> Mask:
    return np.asarray(cv2.blur(strokes.view(np.uint8) * np.uint8(255), room)) > 255 * share
