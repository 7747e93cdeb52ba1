"""Where a redrawn chart's axes, bars and lines lie."""

import math
from dataclasses import dataclass

from ..outline import Chart

LEFT, RIGHT, TOP, HEIGHT = 44, 314, 10, 240

_CHARACTER = 5.6
_MOST_LABELS = 16
_THINNEST_BAR = 3


@dataclass(frozen=True)
class Bar:
    """One value. Drawn as a line instead, it passes through `centre` at the height `tip`."""

    centre: float
    tip: float
    left: float
    top: float
    width: float
    height: float
    estimated: bool


@dataclass(frozen=True)
class Drawing:
    ticks: list[tuple[float, str]]
    """The height and the text of each."""
    labels: list[tuple[float, str]]
    slanted: bool
    lines: bool
    """Whether there are too many values for bars."""
    bottom: float
    series: dict[str, list[Bar]]
    width: int = 320
    height: int = HEIGHT
    left: int = LEFT
    right: int = RIGHT


def draw(chart: Chart) -> Drawing:
    labels = {label: n for n, label in enumerate(dict.fromkeys(p.label for p in chart.items))}
    names = {name: n for n, name in enumerate(dict.fromkeys(p.series for p in chart.items))}
    slot = (RIGHT - LEFT) / len(labels)
    slanted = max(map(len, labels)) * _CHARACTER > slot
    bottom = HEIGHT - (62 if slanted else 22)
    ticks = _ticks([point.value for point in chart.items])

    def height(value: float) -> float:
        return round(bottom - (value - ticks[0]) / (ticks[-1] - ticks[0]) * (bottom - TOP), 1)

    series: dict[str, list[Bar]] = {name: [] for name in names}
    width, zero = slot * 0.72 / len(names), height(0)
    for point in chart.items:
        centre, tip = LEFT + slot * (labels[point.label] + 0.5), height(point.value)
        left = centre + width * (names[point.series] - len(names) / 2)
        sizes = centre, tip, left, min(tip, zero), width, abs(tip - zero)
        centre, tip, left, top, across, tall = (round(size, 1) for size in sizes)
        series[point.series].append(Bar(centre, tip, left, top, across, tall, point.estimated))

    every = math.ceil(len(labels) / _MOST_LABELS)
    return Drawing(
        ticks=[(height(tick), _short(tick)) for tick in ticks],
        labels=[
            (
                round(LEFT + slot * (n + 0.5), 1),
                f"{label[:12]}…" if slanted and label[13:] else label,
            )
            for label, n in labels.items()
            if n % every == 0
        ],
        slanted=slanted,
        lines=width < _THINNEST_BAR,
        bottom=bottom,
        series=series,
    )


def _ticks(values: list[float]) -> list[float]:
    """Round figures that span the values and zero, so that no bar is out of proportion."""
    low, high = min(0, *values), max(0, *values)
    rough = min(max(high / 5 - low / 5, 1e-300), 1e307) if high > low else 0.2
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * n for n in (1, 2, 2.5, 5, 10) if power * n >= rough or n == 10)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _short(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"
