"""Which frames are worth decoding, judged from the sizes of their packets alone.

A frame that differs from the one before costs the encoder many bytes, and a still one almost none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

#: Frames this close are compared as neighbours.
NEIGHBOUR_MS = 300
_STILL_MS = 600
_SPIKE = 2.0

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Plan:
    """A flag for each packet, in decoding order."""

    watched: Flags
    """Frames to look at."""
    needed: Flags
    """Frames to look at, and those that they may be built from."""
    still: Flags
    """Nothing moves for a while after this frame."""
    early: Flags
    """Keyframes ahead of the usual interval, where the encoder saw a cut."""


def plan(
    times: NDArray[np.int64], sizes: NDArray[np.int64], keys: Flags, pixels: int, also: list[int]
) -> Plan:
    """`also` lists times whose frames are wanted whatever they show."""
    key_times = times[keys]
    intervals = np.diff(key_times)
    every_frame_is_whole = len(intervals) > 0 and np.median(intervals) < NEIGHBOUR_MS
    moves = (sizes > np.median(sizes[keys]) / 200) & (~keys | every_frame_is_whole)
    # What follows the last packet is unknown, unless frames were being held anyway.
    last_step = np.diff(np.sort(times)[-2:]).sum()
    moments = np.append(np.sort(times[moves]), times.max() + last_step + 1)
    still = moments[np.searchsorted(moments, times, "right")] > times + _STILL_MS

    suspects = np.sort(times[moves & ~keys & (still | _spikes(times, sizes, keys))])
    since = np.searchsorted(suspects, times - NEIGHBOUR_MS)
    watched = since < np.searchsorted(suspects, times + NEIGHBOUR_MS, "right")
    for time in also:
        watched |= times == times[times <= time].max(initial=times.min())
    watched[np.flatnonzero(keys)[np.unique(key_times // 200, return_index=True)[1]]] = True

    group = np.cumsum(keys)
    # A picture of flat colour costs so few bytes that a change to another does not show in them.
    is_flat = np.append(False, sizes[keys] < 1500 + pixels / 400)
    watched = (watched | is_flat[group]) & (group > 0)
    last = np.full(group[-1] + 1, -1)
    np.maximum.at(last, group[watched], np.flatnonzero(watched))
    early = np.zeros_like(keys)
    if len(intervals) and not every_frame_is_whole:
        early[np.flatnonzero(keys)[1:]] = intervals < 0.85 * intervals.max()
    return Plan(watched, np.arange(len(times)) <= last[group], still, early)


def _spikes(times: NDArray[np.int64], sizes: NDArray[np.int64], keys: Flags) -> Flags:
    """Predicted frames far larger than those before or after. B-frames are always small."""
    anchors = np.flatnonzero(~keys & (times >= np.maximum.accumulate(times)))
    found = np.zeros_like(keys)
    if len(anchors):
        usual = np.median(sliding_window_view(np.pad(sizes[anchors], 5, "reflect"), 5), axis=1)
        found[anchors] = sizes[anchors] > _SPIKE * np.minimum(usual[:-6], usual[6:])
    return found
