"""Which observations were made about the time that a query names."""

import re
from collections.abc import Iterator

import numpy as np

from ..language.dates import MONTHS, When, moments, years

#: People tell of a day for about this many days after it.
TOLD_WITHIN = 10

_MONTH = re.compile(rf"\b(?:in|of|during|since) ({'|'.join(MONTHS)})\b", re.IGNORECASE)
_DAY_MS = 86_400_000


def named(text: str) -> list[When]:
    """The days, or else the months or years, that a query names."""
    if dates := [when for _, readings in moments(text)[0] for when in readings if when.month]:
        return dates
    months = [When(month=MONTHS.index(name.lower()) + 1) for name in _MONTH.findall(text)]
    return months or [When(year=year) for year in years(text)]


def about(times: list[When], ms: np.ndarray, after: int = TOLD_WITHIN) -> np.ndarray:
    """For each moment, whether it is in one of the times, or at most so many days after it."""
    found = np.zeros(len(ms), bool)
    if times and len(ms):
        days = ms // _DAY_MS
        first, last = (
            np.array([days.min() - after, days.max()], "M8[D]").astype("M8[Y]").astype(int)
        )
        for start, end in _days(times, range(1970 + first, 1971 + last)):
            found |= (start <= days) & (days <= end + after)
    return found


def _days(times: list[When], known: range) -> Iterator[tuple[int, int]]:
    """The first and last day of each, counted from 1970. With no year, it is in every known one."""
    for when in times:
        for year in [when.year] if when.year else known[-100:]:
            month = (year - 1970) * 12 + (when.month or 1) - 1
            months = np.array([month, month + (1 if when.month else 12)], "M8[M]")
            start, end = months.astype("M8[D]").astype(int).tolist()
            # In another time zone it was still the day before.
            yield (start + when.day - 2, start + when.day - 1) if when.day else (start, end - 1)
