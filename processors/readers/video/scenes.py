"""Choose the frames of a video: where it changes, at even intervals, and where text may be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from .captions import Captions
from .packets import NEIGHBOUR_MS
from .thumbnails import (
    NOTICEABLE,
    RECOLOURED,
    SLIGHT,
    akin,
    around,
    changed,
    differs,
    distance,
    identical,
    likeness,
    recoloured,
)
from .views import View

#: No more time than this passes with no search for text while anything changes.
_LOOK_MS = 2_100
_GLANCE_MS = 1_000
_SHARPEN_MS = 110
#: The fall in likeness, from one frame to the next, that marks a cut.
_BREAK = 0.25


@dataclass(frozen=True)
class Pick:
    ms: int
    view: View
    reason: Literal["floor", "change", "glance"]
    """A glance is only searched for text, such as a title that fades in within a shot."""


def picks(views: Iterable[View], floor: list[int], interval: int) -> Iterator[Pick]:
    """In order: the first view, each change, the `floor` times, and a view each `interval`."""
    floor = sorted(floor)
    recent: list[View] = []
    captions = Captions()
    shown = glanced = waiting = None
    for view, after in pairwise(chain(views, [None])):
        assert view is not None
        # An encoder sharpens a new picture over its first frames, and a flash is over by then.
        if waiting and not waiting.view.frame.key_frame and view.ms - waiting.ms < _SHARPEN_MS:
            waiting, shown, glanced = replace(waiting, view=view), view, view
        else:
            if waiting:
                yield waiting
            waiting = None
            if glanced and (missed := captions.missed(view, glanced, after is None)):
                glanced = missed
                yield Pick(missed.ms, missed, "glance")
            if not (shown and glanced) or _is_new(recent, view, after, shown, interval):
                if glanced and _merits_a_glance(recent[-1], glanced, _GLANCE_MS):
                    yield Pick(recent[-1].ms, recent[-1], "glance")
                waiting, shown, glanced = Pick(view.ms, view, "change"), view, view
            elif _merits_a_glance(view, glanced, _wait(view, after)):
                glanced = view
                yield Pick(view.ms, view, "glance")
        while floor and (after is None or floor[0] < after.ms):
            if waiting:
                yield waiting
            waiting, glanced, ms = None, view, floor.pop(0)
            yield Pick(ms, replace(view, ms=ms) if view.ms <= ms < view.until else view, "floor")
        recent = [*recent[-3:], view] if recent and _adjoins(recent[-1], view) else [view]
    if waiting:
        yield waiting


def _wait(view: View, after: View | None) -> int:
    """How long after the last look this view is due, so that the next would not come too late."""
    if after is None:
        return _GLANCE_MS
    wait = _LOOK_MS + 1 - (after.ms - view.ms)
    return min(wait, _GLANCE_MS) if view.still or identical(view.small, after.small) else wait


def _merits_a_glance(view: View, last: View, wait: int) -> bool:
    return view.ms - last.ms >= wait and not identical(view.small, last.small)


def _is_new(recent: list[View], view: View, after: View | None, shown: View, interval: int) -> bool:
    # A sparse slide costs so few bytes that their count does not show how still it is.
    is_a_step = (
        after and identical(recent[-1].small, shown.small) and identical(view.small, after.small)
    )
    is_due = view.still or is_a_step or view.early or view.ms - shown.ms >= interval
    if is_due and differs(view.small, shown.small):
        return True
    # A dissolve or a long pan has no one moment of change.
    if view.frame.key_frame and recoloured(view.small, shown.small) > 1.25 * RECOLOURED:
        return distance(view.small, shown.small) > 15
    if not _adjoins(recent[-1], view):
        return not akin(recent[-1].small, view.small)
    return _is_cut(recent, view) or (view.ms - shown.ms >= 1_000 and _is_slide(recent, view, after))


def _is_cut(recent: list[View], view: View) -> bool:
    """A step far larger than the movement before it, or to other outlines."""
    step = distance(recent[-1].small, view.small)
    if step < SLIGHT:
        return False
    steps = [distance(one.small, other.small) for one, other in pairwise(recent)] or [10]
    return step > min(28 + steps[-1], 10 + 2 * max(steps)) or _breaks_off(recent, view)


def _breaks_off(recent: list[View], view: View) -> bool:
    """Outlines that followed from frame to frame no longer do, however fast the camera moved."""
    now = likeness(recent[-1].small, view.small)
    before = (likeness(one.small, other.small) for one, other in pairwise(recent))
    return now < 1 - _BREAK and now < min(before, default=0.8) - _BREAK


def _is_slide(recent: list[View], view: View, after: View | None) -> bool:
    """A change where nothing moves just before or after, such as beside a speaker's picture."""
    if len(recent) < 3 or not after or not _adjoins(view, after):
        return False
    stark = changed(recent[-1].small, view.small, by=40)
    if np.count_nonzero(stark) <= NOTICEABLE * stark.size:
        return False
    calm = ~around(changed(recent[0].small, recent[-1].small) | changed(view.small, after.small))
    return bool(calm.mean() > 0.7 and (stark & calm).mean() > NOTICEABLE)


def _adjoins(before: View, view: View) -> bool:
    return before.until == view.ms or view.ms - before.ms <= NEIGHBOUR_MS
