"""The values that a chart prints, told from the ticks of its axes."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from ....schemas.evidence import Block, Box
from ...language.figures import figures
from ...printing import stretches

_UNIT = re.compile(r"(?<=\d) ?[^\W\d]+")
_NAMED = re.compile(r"(?<!\w)[^\W\d]\d+\b")


class _Label(NamedTuple):
    box: Box
    values: frozenset[Decimal]


def printed_values(blocks: Sequence[Block]) -> set[float]:
    """The figures among one picture's blocks. When in doubt, a figure is a tick."""
    labels = [label for block in blocks for label in _labels(block)]
    for across in (0, 1):
        ticks = {label for axis in _axes(labels, across) for label in axis}
        labels = [label for label in labels if label not in ticks]
    return {float(value) for label in labels for value in label.values}


def _labels(block: Block) -> Iterator[_Label]:
    """Reading joins labels that stand side by side. Each keeps its own box in `lines`."""
    if block.box:
        for start, end, box in stretches(block.text, block.lines or [(len(block.text), block.box)]):
            text = _NAMED.sub(";", block.text[start:end])  # "Q3" is no value.
            # A model may give "1.2M" as 1200000 or as 1.2.
            found = figures(text) + figures(_UNIT.sub(";", text))
            yield _Label(
                box, frozenset(v for figure in found for v in (figure.value, *figure.others))
            )


def _axes(labels: list[_Label], across: int) -> Iterator[list[_Label]]:
    """The columns (`across` is 0) or rows (1) of labels that are axes.

    OCR misses and misreads ticks, so the outermost line counts whether or not it rises evenly.
    """

    def middle(label: _Label) -> float:
        return (label.box[across] + label.box[across + 2]) / 2

    def in_line(one: _Label, other: _Label) -> bool:
        return any(
            a.box[across] < middle(b) < a.box[across + 2] for a, b in ((one, other), (other, one))
        )

    lines = [
        [other for other in labels if in_line(label, other)] for label in sorted(labels, key=middle)
    ]
    lines = [line for line in lines if len(line) > 1]
    # Axes stand at the left and the foot. At the right and the top, so do values.
    usual, opposite = (lines[-1:], lines[:1]) if across else (lines[:1], lines[-1:])
    for line in lines:
        values = {max(label.values, key=abs) for label in line if label.values}
        outermost = len(values) >= (2 if line in usual else 3) and line in usual + opposite
        if outermost or 2 * len(_evenly_stepped(values)) > len(values):
            yield line


def _evenly_stepped(values: set[Decimal]) -> set[Decimal]:
    rising = sorted(values)
    return {
        value
        for low, middle, high in zip(rising, rising[1:], rising[2:], strict=False)
        if middle - low == high - middle or (middle, high) == (low * 10, low * 100)
        for value in (low, middle, high)
    }
