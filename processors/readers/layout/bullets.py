"""Bullets and tick boxes that are drawn as shapes, or that OCR passes over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ....schemas.evidence import Box
from .fragments import Fragment, overlaps

#: With more, they are a plot's points.
MOST_DOTS = 80


def bullets(dots: Sequence[Box], printed: Sequence[Fragment]) -> Iterator[Fragment]:
    """One for each dot that stands just before words, with nothing just before it."""
    for box in dict.fromkeys(dots) if len(dots) <= MOST_DOTS else ():
        left, top, right, bottom = box
        level = [p for p in printed if 0.15 < (p.base - (top + bottom) / 2) / p.size < 0.55]
        near = [p for p in level if p.right > left - p.size and p.left < right + 1.5 * p.size]
        if len(near) == 1 and (item := near[0]).left > right + 2 and item.text[1:]:
            yield replace(item, left=left, right=right, text="•", box=box, glyphs=[("•", box)])


def ticks(drawn: Mapping[Box, str], printed: Sequence[Fragment]) -> Iterator[Fragment]:
    """Each tick box, as its character, touching the label that is nearest to it."""
    for box, text in drawn.items():
        left, top, right, bottom = box
        beside = [part for part in printed if top - 2 < part.base - part.size / 3 < bottom + 2]
        if not beside or any(part.kind == "field" and overlaps(part.box, box) for part in beside):
            continue
        label = min(beside, key=lambda part: max(part.left - right, 1.2 * (left - part.right)))
        if 0 < label.left - right < 2 * label.size:
            right = label.left - 0.3 * label.size
        elif 0 < left - label.right < 2 * label.size:
            left = label.right + 0.3 * label.size
        yield Fragment(left, right, label.base, label.size, text, box, glyphs=[(text, box)])
