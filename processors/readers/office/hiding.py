"""The one rule for anything opaque in front of text.

What it lies on in every face is withheld, and what it lies on in some is a gap. In a picture, the
part that it lies on is painted out.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ....schemas.evidence import Box
from ..common.backdrops import WHOLE
from ..common.colours import ANY, any_of, in_places, perhaps
from . import reach
from .covers import MURKY, OPAQUE, THINNEST, Cover, area, middle, overlap, share_of
from .page_parts import Block, Drawn, Page
from .typeset import FACES, Setting, Spot

#: The papers of what is withheld, and of what is kept with a gap.
WITHHELD, DOUBTED = perhaps(ANY), in_places(ANY)
#: The attribute in which a paragraph or a picture is given what hides it.
COVERED = "covered"
#: In fractions of the type's size: a cover that is narrower or lower leaves the words legible.
_WIDE, _HIGH = 0.9, 0.5
#: In points: the smallest print in a picture, and a short word.
_SMALL_PRINT, _WORD = 6, 24
#: Lines that fill this share of a short word may leave it illegible. So many places are tried.
_INKED, _TRIES = 0.35, 32


class Hidden(NamedTuple):
    paper: str = ""
    blots: tuple[Box, ...] = ()
    """The parts of a picture that are covered, in fractions of it."""
    doubts: tuple[Box, ...] = ()
    """And those that may be."""
    backdrop: str = ""
    """The paper of the shapes that may lie behind it."""
    veil: float = 0
    """The opacity of what may lie on it, and leaves dark text legible."""

    @property
    def as_a_whole(self) -> str:
        """The paper of what cannot be painted over in part, such as a chart's figures."""
        return self.paper or WITHHELD * (WHOLE in self.blots)

    def written(self) -> str:
        return json.dumps(self)

    @staticmethod
    def of(written: str | None) -> "Hidden":
        paper, blots, doubts, *rest = json.loads(written or '["", [], []]')
        return Hidden(paper, tuple(map(tuple, blots)), tuple(map(tuple, doubts)), *rest)


class _Hit(IntEnum):
    NONE = 0
    PERHAPS = 1
    SURELY = 2
    BARRED = 3


#: By the keys of paragraphs and pictures.
Found = dict[Hashable, Hidden]


def among(drawn: Sequence[Drawn], edge: Box | None = None) -> Found:
    """Of shapes that each lie on those before, on a slide that ends at `edge`."""

    def fill(setting: Setting) -> None:
        setting.add(drawn)
        if edge:
            setting.cut = dict.fromkeys(_past(setting.spots, edge), False)

    found = _hidden(fill) if edge or any(one.covers for one in drawn[1:]) else {}
    return {key: one for key, one in found.items() if one != Hidden()}


def bare(drawn: Iterable[Drawn]) -> list[Drawn]:
    """Only as what they cover."""
    return [Drawn(one.box, one.covers) for one in drawn if one.covers]


def _past(spots: Iterable[Spot], edge: Box) -> Iterator[Hashable]:
    """The paragraphs that reach past it. An editor shows them, so they are only doubted."""
    for spot in spots:
        if spot.size is None or not area(box := spot.box):
            continue
        words = box if spot.is_exact else (*middle(box), *middle(box))
        across, down = (max(edge[n] - words[n], words[n + 2] - edge[n + 2]) for n in (0, 1))
        if across > _WIDE * spot.size or down > _HIGH * spot.size:
            yield spot.key


def in_flow(blocks: Iterable[Block]) -> Found:
    """Of a document's body, which begins with a page."""
    found: Found = {}
    for near in reach.near_shapes(blocks):
        _merge(found, _hidden(lambda setting, near=near: setting.add_flow(near)).items())
        _merge(found, _reached(near, is_margin=False))
    return found


def in_margin(blocks: Sequence[Block], page: Page, room: Box, is_footer: bool) -> Found:
    """A header stands at the top of its `room`, and a footer at the bottom."""
    found = _hidden(lambda setting: setting.add_margin(blocks, page, room, is_footer))
    _merge(found, _reached([page, *blocks], is_margin=True))
    return found


def _reached(blocks: Sequence[Block], is_margin: bool) -> Iterator[tuple[Hashable, Hidden]]:
    yield from ((key, Hidden(WITHHELD)) for key in reach.barred(blocks, is_margin))
    yield from ((key, Hidden(backdrop=paper)) for key, paper in reach.backed(blocks, is_margin))


def _merge(found: Found, more: Iterable[tuple[Hashable, Hidden]]) -> None:
    for key, one in more:
        old = found.get(key, Hidden())
        found[key] = Hidden(
            WITHHELD if old.paper == WITHHELD else one.paper or old.paper,
            old.blots + one.blots,
            old.doubts + one.doubts,
            any_of(*old.backdrop.split("|"), *one.backdrop.split("|")),
            max(old.veil, one.veil),
        )


def _hidden(fill: Callable[[Setting], None]) -> Found:
    """Of what `fill` adds, in each face."""
    hits = defaultdict[Hashable, list[_Hit]](lambda: [_Hit.NONE] * len(FACES))
    parts = defaultdict[Hashable, list[set[Cover]]](lambda: [set() for _ in FACES])
    veils: list[tuple[Hashable, Hidden]] = []
    for number, face in enumerate(FACES):
        fill(setting := Setting(face))
        for key, is_all in setting.cut.items():
            # Boxes are drawn to fit their text, so most are too small for it in the widest face.
            if face != FACES[-1] or key in hits:
                hits[key][number] = _Hit.SURELY if is_all else _Hit.PERHAPS
        for spot, covers in _covered(setting):
            if spot.size is None:
                parts[spot.key][number].update(filter(None, (_part(spot, c) for c in covers)))
            elif hit := max(_hits(spot, spot.size, covers), default=None):
                hits[spot.key][number] = max(hits[spot.key][number], hit)
            elif veil := max((one for one, _ in _veils(spot, spot.size, covers)), default=0):
                veils.append((spot.key, Hidden(veil=veil)))
    found = {
        key: Hidden(WITHHELD if min(each) >= _Hit.SURELY or _Hit.BARRED in each else DOUBTED)
        for key, each in hits.items()
    }
    for key, (first, *others) in parts.items():
        if seen := first.union(*others):
            blots = {part.box for part in first.intersection(*others) if part.is_sure}
            doubts = {part.box for part in seen} - blots
            paper = WITHHELD * any(part.is_bar for part in seen)
            found[key] = Hidden(paper, tuple(sorted(blots)), tuple(sorted(doubts)))
    _merge(found, veils)
    return found


def _covered(setting: Setting) -> Iterator[tuple[Spot, list[Cover]]]:
    """Each spot with the covers in front of it that touch it, or touch its shape."""
    import numpy as np

    spots, found = setting.spots, defaultdict[int, list[Cover]](list)
    near = np.array([(spot.box, spot.frame or spot.box) for spot in spots]).reshape(-1, 2, 4)
    (lefts, tops), (rights, bottoms) = near[..., :2].min(axis=1).T, near[..., 2:].max(axis=1).T
    for lying in setting.covers:
        left, top, right, bottom = lying.cover.box
        touches = (tops < bottom) & (bottoms > top) & (lefts < right) & (rights > left)
        for number in touches.nonzero()[0].tolist():
            if lying.is_over(spots[number]):
                found[number].append(lying.cover)
    return ((spots[number], covers) for number, covers in found.items())


def _hits(spot: Spot, size: float, covers: list[Cover]) -> Iterator[_Hit]:
    """That of each opaque cover, then those of the others where they lie together."""
    yield from filter(None, (_hit(spot, size, one) for one in covers if one.opacity >= OPAQUE))
    for opacity, hit in _veils(spot, size, covers):
        if opacity >= MURKY:
            yield hit if opacity >= OPAQUE else _Hit.PERHAPS
    lines = [cover for cover in covers if cover.ink and area(overlap(cover.box, spot.box))]
    for word in _words(spot, size, lines):
        if sum(one.ink * area(overlap(one.box, word)) for one in lines) > _INKED * area(word):
            yield _Hit.PERHAPS


def _veils(spot: Spot, size: float, covers: list[Cover]) -> Iterator[tuple[float, _Hit]]:
    """How opaque the translucent covers are together, on each of some words."""
    veils = [(c, hit) for c in covers if 0 < c.opacity < OPAQUE and (hit := _hit(spot, size, c))]
    for word in _words(spot, size, [cover for cover, _ in veils]):
        if over := [pair for pair in veils if 2 * area(overlap(pair[0].box, word)) > area(word)]:
            yield 1 - math.prod(1 - cover.opacity for cover, _ in over), min(h for _, h in over)


def _words(spot: Spot, size: float, covers: list[Cover]) -> Iterator[Box]:
    """The places of short words in the spot, each as near as may be to one of the covers."""
    left, top, right, bottom = spot.box
    for cover in covers[:: len(covers) // _TRIES + 1]:
        x, y = middle(overlap(cover.box, spot.box))
        x, y = (
            max(min(x - size, right - 2 * size), left),
            max(min(y - size / 2, bottom - size), top),
        )
        yield overlap(spot.box, (x, y, x + 2 * size, y + size))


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
    if cover.opacity < MURKY or not min(right - left, bottom - top) >= _SMALL_PRINT:
        return None
    cover = cover if cover.opacity >= OPAQUE else cover.doubted()
    if not picture.is_exact:
        return Cover(WHOLE, cover.is_sure and shared == picture.box, cover.is_bar)
    a, b, c, d = (round(edge, 3) for edge in share_of(picture.box, shared))
    return cover.placed((a, b, c, d))
