"""Choose the frames of a video: where it changes, at even intervals, and where text may be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .video_packets import NEIGHBOUR_MS
from .video_views import View

# Levels, out of 255, that compression alone does not move a thumbnail's pixel by.
_NOISE = 20
# The share of a thumbnail that a short line of text covers.
_NOTICEABLE = 0.0015
_HELD_MS = 500
_GLANCE_MS = 4000

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Pick:
    ms: int
    view: View
    reason: Literal["floor", "change", "glance"]
    """A glance is only searched for text, such as a title that fades in within a shot."""


def picks(views: Iterable[View], floor: list[int], interval: int) -> Iterator[Pick]:
    """In order: the first view, each change, the `floor` times, and a view each `interval`."""
    shown = glanced = None
    waiting: Pick | None = None
    floor = sorted(floor)
    earlier = before = None
    for view, after in pairwise(chain(views, [None])):
        assert view is not None
        # Encoders sharpen a new picture over its first frames, and a flash is over by then.
        if waiting and not waiting.view.frame.key_frame and view.ms - waiting.ms < 200:
            waiting, shown, glanced = replace(waiting, view=view), view, view
        else:
            if waiting:
                yield waiting
            waiting = None
            if not (shown and glanced and before) or _is_new(earlier, before, view, after, shown):
                if before and glanced and _merits_a_glance(before, glanced, _GLANCE_MS // 2):
                    yield Pick(before.ms, before, "glance")
                waiting, shown, glanced = Pick(view.ms, view, "change"), view, view
            elif _merits_a_glance(view, shown, interval):
                waiting, shown, glanced = Pick(view.ms, view, "change"), view, view
            elif _merits_a_glance(view, glanced, _GLANCE_MS) or (
                view.still and view.ms - glanced.ms >= 1000 and not same_text_likely(view, glanced)
            ):
                glanced = view
                yield Pick(view.ms, view, "glance")
        while floor and (after is None or floor[0] < after.ms):
            if waiting:
                yield waiting
            waiting, glanced, ms = None, view, floor.pop(0)
            yield Pick(ms, replace(view, ms=ms) if view.ms <= ms < view.until else view, "floor")
        earlier, before = before, view
    if waiting:
        yield waiting


def same_text_likely(one: View, other: View) -> bool:
    """Stricter than `differs`: one figure on a slide is only a few pixels of a thumbnail."""
    return bool(np.abs(one.thumbnail[0] - other.thumbnail[0]).max() <= _NOISE // 2)


def differs(one: View, other: View) -> bool:
    return bool(_changed(one, other).mean() > _NOTICEABLE)


def _merits_a_glance(view: View, last: View, wait: int) -> bool:
    return view.ms - last.ms >= wait and differs(view, last)


def _is_new(
    earlier: View | None, before: View, view: View, after: View | None, shown: View
) -> bool:
    if (view.still or view.early) and differs(view, shown):
        return True
    if not _adjoins(before, view):
        # Movement over the frames between shifts things about, but keeps their colours.
        return _distance(before, view) > 15 and _recoloured(before, view) > 0.25
    changed = _changed(before, view)
    if changed.mean() <= _NOTICEABLE:
        return False
    moved = earlier is not None and _adjoins(earlier, before)
    usual = _distance(earlier, before) if earlier and moved else 0
    if _distance(before, view) - usual > min(25, 10 + usual):
        return True
    # A slide beside a speaker: a change where nothing moves just before or just after.
    busy = np.zeros_like(changed)
    for one, other in ((earlier, before), (view, after)):
        if one and other and not _adjoins(one, other):
            return False
        if one and other and other.ms - one.ms < _HELD_MS:
            busy |= _changed(one, other)
    return bool((changed & ~_around(busy)).mean() > _NOTICEABLE) and differs(view, shown)


def _adjoins(before: View, view: View) -> bool:
    return before.until == view.ms or view.ms - before.ms <= NEIGHBOUR_MS


def _changed(one: View, other: View) -> Mask:
    return (np.abs(one.thumbnail - other.thumbnail) > _NOISE).any(axis=0)


def _distance(one: View, other: View) -> float:
    """The mean difference, in the plane where it is largest."""
    return float(np.abs(one.thumbnail - other.thumbnail).mean(axis=(1, 2)).max())


def _recoloured(one: View, other: View) -> float:
    """The share of pixels that would have to change colour to make one view from the other."""

    def colours(view: View) -> NDArray[np.intp]:
        y, u, v = view.thumbnail
        return np.bincount(
            (y // 32 * 256 + (u + 8) // 16 % 16 * 16 + (v + 8) // 16 % 16).ravel(), minlength=2048
        )

    return float(np.abs(colours(one) - colours(other)).sum() / 2 / one.thumbnail[0].size)


def _around(mask: Mask) -> Mask:
    """The tiles of 8 pixels that the mask touches, and their neighbours."""
    tiles = np.pad(mask.reshape(len(mask) // 8, 8, -1, 8).any(axis=(1, 3)), 1)
    near = np.lib.stride_tricks.sliding_window_view(tiles, (3, 3)).any(axis=(2, 3))
    return near.repeat(8, axis=0).repeat(8, axis=1)
