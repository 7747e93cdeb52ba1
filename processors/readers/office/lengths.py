"""Lengths that are written as in CSS, such as `2.5cm`."""

import math
import re

#: In Office's units.
POINT = 12_700

_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75, "": 0.75}
_LENGTH = re.compile(rf"\s*(-?\d*\.?\d+)({'|'.join(_POINTS)})\s*")


def points(written: str) -> float:
    """NaN for one that is not understood, so that no comparison with it holds."""
    found = _LENGTH.fullmatch(written)
    return float(found[1]) * _POINTS[found[2]] if found else math.nan


def number(written: str | None, usual: float = 0) -> float:
    """`usual` for one that is not given or not understood."""
    try:
        return value if math.isfinite(value := float(written or "")) else usual
    except ValueError:
        return usual
