"""The one rule for anything opaque in front of text.

What it lies on in every face is withheld, and what it lies on in some is a gap. In a picture, the
part that it lies on is painted out.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ....schemas.evidence import Box
from ..common.backdrops import WHOLE
from ..common.colours import ANY, in_places, perhaps
from .covers import Cover, area, overlap, share_of
from .reach import THINNEST
from .typeset import FACES, Drawn, Setting, Spot

#: The papers of what is withheld, and of what is kept with a gap.
WITHHELD, DOUBTED = perhaps(ANY), in_places(ANY)
#: The attribute in which a paragraph or a picture is given what hides it.
COVERED = "covered"
#: In fractions of the type's size: a cover that is narrower or lower leaves the words legible.
_WIDE, _HIGH = 0.9, 0.5
#: In points: the smallest print in a picture, and a short word.
_SMALL_PRINT, _WORD = 6, 24


class Hidden(NamedTuple):
    paper: str = ""
    blots: tuple[Box, ...] = ()
    """The parts of a picture that are covered, in fractions of it."""
    doubts: tuple[Box, ...] = ()
    """And those that may be."""

    @property
    def as_a_whole(self) -> str:
        """The paper of what cannot be painted over in part, such as a chart's figures."""
        return self.paper or WITHHELD * (WHOLE in self.blots)

    def written(self) -> str:
        return json.dumps(self)

    @staticmethod
    def of(written: str | None) -> "Hidden":
        paper, blots, doubts = json.loads(written or '["", [], []]')
        return Hidden(paper, tuple(map(tuple, blots)), tuple(map(tuple, doubts)))


class _Hit(IntEnum):
    NONE = 0
    PERHAPS = 1
    SURELY = 2
    BARRED = 3


def among(drawn: Sequence[Drawn]) -> dict[Hashable, Hidden]:
    """Of shapes that each lie on those before."""
    return hidden(lambda setting: setting.add(drawn)) if any(d.covers for d in drawn[1:]) else {}


def hidden(fill: Callable[[Setting], None]) -> dict[Hashable, Hidden]:
    """By the keys of the paragraphs and pictures that `fill` adds, in each face."""
    hits = defaultdict[Hashable, list[_Hit]](lambda: [_Hit.NONE] * len(FACES))
    parts = defaultdict[Hashable, list[set[Cover]]](lambda: [set() for _ in FACES])
    for number, face in enumerate(FACES):
        fill(setting := Setting(face))
        for spot, cover in _pairs(setting):
            if spot.size is not None:
                hits[spot.key][number] = max(hits[spot.key][number], _hit(spot, spot.size, cover))
            elif (part := _part(spot, cover)) is not None:
                parts[spot.key][number].add(part)
    found = {
        key: Hidden(WITHHELD if min(each) >= _Hit.SURELY or _Hit.BARRED in each else DOUBTED)
        for key, each in hits.items()
        if any(each)
    }
    for key, (first, *others) in parts.items():
        seen = first.union(*others)
        blots = {part.box for part in first.intersection(*others) if part.is_sure}
        doubts = {part.box for part in seen} - blots
        paper = WITHHELD * any(part.is_bar for part in seen)
        found[key] = Hidden(paper, tuple(sorted(blots)), tuple(sorted(doubts)))
    return found


def _pairs(setting: Setting) -> Iterator[tuple[Spot, Cover]]:
    """Each spot with the covers in front of it that touch it, or touch its shape."""
    import numpy as np

    spots = setting.spots
    near = np.array([(spot.box, spot.frame or spot.box) for spot in spots]).reshape(-1, 2, 4)
    starts, ends = near[..., :2].min(axis=1), near[..., 2:].max(axis=1)
    for cover, level, home in setting.covers:
        touches = ((starts < cover.box[2:]) & (ends > cover.box[:2])).all(axis=1)
        for spot in (spots[number] for number in np.flatnonzero(touches)):
            if level > spot.level and home in (0, spot.home):
                yield spot, cover


def _hit(spot: Spot, size: float, cover: Cover) -> _Hit:
    if cover.is_bar and spot.frame and _is_aimed_at(spot.frame, cover.box):
        return _Hit.BARRED
    left, top, right, bottom = shared = overlap(spot.box, cover.box)
    if right - left <= max(min(_WIDE * size, 0.7 * (spot.box[2] - spot.box[0])), 0):
        return _Hit.NONE
    if bottom - top < _HIGH * size:
        return _Hit.NONE
    if cover.is_bar and spot.is_exact:
        return _Hit.BARRED
    is_on_words = spot.is_exact or area(shared) > 0.9 * area(spot.box)
    return _Hit.SURELY if cover.is_sure and is_on_words else _Hit.PERHAPS


def _is_aimed_at(frame: Box, bar: Box) -> bool:
    """A bar on a text box is meant for its words, wherever we take them to stand."""
    left, top, right, bottom = shared = overlap(frame, bar)
    is_wide = right - left >= max(_WORD, bottom - top)
    return is_wide and bottom - top >= THINNEST and 2 * area(shared) > area(bar)


def _part(picture: Spot, cover: Cover) -> Cover | None:
    left, top, right, bottom = shared = overlap(picture.box, cover.box)
    if not min(right - left, bottom - top) >= _SMALL_PRINT:
        return None
    if not picture.is_exact:
        return Cover(WHOLE, cover.is_sure and shared == picture.box, cover.is_bar)
    a, b, c, d = (round(edge, 3) for edge in share_of(picture.box, shared))
    return cover.placed((a, b, c, d))
