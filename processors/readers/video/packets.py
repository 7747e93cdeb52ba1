"""Which frames are worth decoding, judged from keyframes and from the sizes of packets.

A frame that differs from the one before costs the encoder many bytes, and a still one almost none.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .thumbnails import (
    FAINT,
    NOTICEABLE,
    SHAPE,
    Mask,
    Thumbnail,
    akin,
    around,
    changed,
    distance,
)

#: Frames this close are compared as neighbours.
NEIGHBOUR_MS = 300

#: No more time than this passes unseen while anything changes.
_LOOK_MS = 250
_STILL_MS = 600
_SPIKE = 2.5

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Listing:
    """A span's packets, in decoding order."""

    times: Numbers
    sizes: Numbers
    keys: Flags
    pixels: int
    keyframes: dict[int, Thumbnail]
    """By packet number. Where every frame is a keyframe, only a few a second."""


@dataclass(frozen=True)
class Plan:
    """Flags for each packet."""

    watched: Flags
    """Frames that must be seen. Of the others, any that no frame is built from are skipped."""
    needed: Flags
    """Packets to hand the decoder: from a keyframe up to the last frame of interest after it."""
    still: Flags
    """Nothing moves for a while after this frame."""
    early: Flags
    """Keyframes ahead of the usual interval, where the encoder saw a cut."""
    searches: dict[int, Thumbnail | None]
    """Keyframes that a cut may follow, each with the next keyframe: look until it is like that."""


def plan(listing: Listing, also: list[int]) -> Plan:
    """`also` lists times whose frames are wanted whatever they show."""
    times, sizes, keys = listing.times, listing.sizes, listing.keys
    starts = np.flatnonzero(keys)
    intervals = np.diff(times[starts])
    all_keys = len(intervals) > 0 and np.median(intervals) < NEIGHBOUR_MS
    early = np.zeros_like(keys)
    if len(intervals) and not all_keys:
        early[starts[1:]] = intervals < 0.93 * _usual(intervals)
    moves = (sizes > np.median(sizes[keys]) / 200) & (~keys | all_keys)
    still = _still(times, moves)

    over_either, over_both = _spikes(listing)
    suspect = moves & (over_both > _SPIKE)
    watched = moves & ~keys & still
    watched[list(listing.keyframes)] = True
    restless = _restless(list(listing.keyframes.values()))
    searches: dict[int, Thumbnail | None] = {}
    for first, after in pairwise([] if all_keys else [*starts.tolist(), len(times)]):
        group, age = slice(first, after), times[first:after] - times[first]
        one, other = listing.keyframes.get(first), listing.keyframes.get(after)
        if sizes[first] < 1500 + listing.pixels / 400:
            # Flat colour costs so few bytes that a change to another does not show in them.
            watched[group] = True
        elif one is None or other is None or not akin(one, other):
            searches |= {first: other} if moves[group].any() else {}
        elif moves[group].any() and _writes(one, other, restless):
            searches[first] = None
        elif distance(one, other) > 30 or age.max() > 4000:
            # A cut to like colours, or away and back, costs nearly as much as a keyframe.
            suspect[group] |= (over_either[group] > 1.5) & (sizes[group] > sizes[first] / 2)
    watched[_looks(listing)] = True
    for time in also:
        watched |= times == times[times <= time].max(initial=times.min())

    # A change is judged by what follows it, too.
    suspects = np.sort(times[suspect])
    near = np.searchsorted(suspects, times - 150) < np.searchsorted(suspects, times, "right")
    return Plan(watched, _needed(keys, watched | near), still, early, searches)


def _looks(listing: Listing) -> list[int]:
    """Frames between distant keyframes: a caption or a changed figure need cause no spike."""
    order = np.argsort(listing.times, kind="stable")
    times, sizes, keys = listing.times[order], listing.sizes[order], listing.keys[order]
    # A frame in which nothing changes costs an encoder always the same few bytes.
    stirs = ~keys & (sizes > min(2 * sizes.min() + 16, np.median(sizes[keys]) / 200))
    following = np.append(times[1:], times[-1] + _LOOK_MS)
    looks: list[int] = []
    seen, is_stirred = times[0], False
    for number, time, is_key, stir, then in zip(order, times, keys, stirs, following, strict=True):
        is_stirred |= stir
        if is_key or (is_stirred and then > seen + _LOOK_MS):
            looks += [] if is_key else [int(number)]
            seen, is_stirred = time, False
        elif not is_stirred:
            seen = time
    return looks


def _usual(intervals: Numbers) -> float:
    """The encoder's own keyframe interval: that of most, or else the longest if it recurs."""
    for interval, least in ((np.median(intervals), len(intervals) * 0.6), (intervals.max(), 2)):
        if np.count_nonzero(np.abs(intervals - interval) < 0.07 * interval) >= least:
            return float(interval)
    return np.inf if len(intervals) > 3 else intervals.max()


def _restless(keyframes: list[Thumbnail]) -> Mask:
    """Where most keyframes differ from the last, as a speaker's picture does."""
    counts = sum((changed(*pair) for pair in pairwise(keyframes)), np.zeros(SHAPE))
    return around(counts > max(2, len(keyframes) / 2))


def _writes(one: Thumbnail, other: Thumbnail, restless: Mask) -> bool:
    """Whether a screen that is otherwise the same gained or lost something, such as a line."""
    is_screen = changed(one, other, FAINT).mean() < 0.15
    return bool(is_screen and (changed(one, other) & ~restless).mean() > NOTICEABLE)


def _still(times: Numbers, moves: Flags) -> Flags:
    # What follows the last packet is unknown, unless frames were being held anyway.
    last_step = np.diff(np.sort(times)[-2:]).sum()
    moments = np.append(np.sort(times[moves]), times.max() + last_step + 1)
    return moments[np.searchsorted(moments, times, "right")] > times + _STILL_MS


def _spikes(listing: Listing) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How many times each packet outweighs those on one side, and on both. B-frames count as 0."""
    times, keys = listing.times, listing.keys
    anchors = np.flatnonzero(~keys & (times >= np.maximum.accumulate(times)))
    over_either, over_both = np.zeros(len(keys)), np.zeros(len(keys))
    if len(anchors):
        sizes = listing.sizes[anchors]
        usual = np.median(sliding_window_view(np.pad(sizes, 5, "reflect"), 5), axis=1)
        over_either[anchors] = sizes / np.minimum(usual[:-6], usual[6:])
        over_both[anchors] = sizes / np.maximum(usual[:-6], usual[6:])
    return over_either, over_both


def _needed(keys: Flags, watched: Flags) -> Flags:
    group = np.cumsum(keys)
    last = np.full(group[-1] + 1, -1)
    np.maximum.at(last, group[watched], np.flatnonzero(watched))
    return (np.arange(len(keys)) <= last[group]) & (group > 0)
