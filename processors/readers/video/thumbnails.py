"""Frames made small enough to compare cheaply, and the ways in which two can differ."""

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SHAPE = 96, 160

#: Y, U and V planes of that shape.
Thumbnail = NDArray[np.uint8]
Mask = NDArray[np.bool_]

#: The share of a thumbnail that a short line of text covers.
NOTICEABLE = 0.0015
#: Movement shifts things about, but seldom changes more of a picture's colours than this.
RECOLOURED = 0.4
#: Levels, out of 255, that a thumbnail's pixel moves by when a figure on a slide changes.
FAINT = 10
#: A distance that grain or a step of a fade can cause.
SLIGHT = 4

# Levels that compression alone does not move a pixel by.
_NOISE = 20
_TILE = 8
# The likeness of two moments of a quiet shot.
_AKIN = 0.6


def thumbnail(frame: av.VideoFrame, scaler: VideoReformatter) -> Thumbnail:
    small = scaler.reformat(frame, SHAPE[1], SHAPE[0], "yuv444p", interpolation="AREA", threads=1)
    return np.ascontiguousarray(small.to_ndarray(), np.uint8)


def changed(one: Thumbnail, other: Thumbnail, by: int = _NOISE) -> Mask:
    return _difference(one, other).max(axis=0) > by


def differs(one: Thumbnail, other: Thumbnail) -> bool:
    return np.count_nonzero(changed(one, other)) > NOTICEABLE * one[0].size


def identical(one: Thumbnail, other: Thumbnail) -> bool:
    """Stricter than not to differ: one figure on a slide is only a few pixels here."""
    return bool(_difference(one[0], other[0]).max() <= FAINT)


def distance(one: Thumbnail, other: Thumbnail) -> float:
    """The mean difference, in the plane where it is largest."""
    return int(_difference(one, other).sum(axis=(1, 2), dtype=np.uint32).max()) / one[0].size


def recoloured(one: Thumbnail, other: Thumbnail) -> float:
    """The share of pixels that would have to change colour to make one from the other."""
    return float(np.abs(_colours(one) - _colours(other)).sum() / 2)


def likeness(one: Thumbnail, other: Thumbnail) -> float:
    """How well the outlines match, up to 1, where the camera may have moved by a sixth."""
    middle = _outlines(other)[8:-8, 13:-13]
    return float(cv2.matchTemplate(_outlines(one), middle, cv2.TM_CCOEFF_NORMED).max())


def akin(one: Thumbnail, other: Thumbnail) -> bool:
    """Whether both surely show one shot."""
    if recoloured(one, other) > RECOLOURED * 0.75:
        return False
    return distance(one, other) < SLIGHT or likeness(one, other) > _AKIN


def around(mask: Mask) -> Mask:
    """The tiles that the mask touches, and their neighbours."""
    tiles = np.pad(mask.reshape(len(mask) // _TILE, _TILE, -1, _TILE).any(axis=(1, 3)), 1)
    near = sliding_window_view(tiles, (3, 3)).any(axis=(2, 3))
    return near.repeat(_TILE, axis=0).repeat(_TILE, axis=1)


def _difference(one: Thumbnail, other: Thumbnail) -> Thumbnail:
    return np.maximum(one, other) - np.minimum(one, other)


def _outlines(small: Thumbnail) -> NDArray[np.float32]:
    grey = cv2.pyrDown(small[0].astype(np.float32))
    return np.asarray(grey - cv2.blur(grey, (7, 7)), np.float32)


def _colours(small: Thumbnail) -> NDArray[np.float64]:
    y, u, v = small[:, ::2, ::2].astype(np.uint16)
    # Grey lies in the middle of a bin, so that noise does not tip it over an edge.
    bins = y // 32 * 289 + (u + 8) // 16 * 17 + (v + 8) // 16
    return np.bincount(bins.ravel(), minlength=8 * 289) / y.size
