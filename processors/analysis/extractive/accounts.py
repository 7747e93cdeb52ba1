"""The main points of an annual report: what the business does, its results, and why they moved."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...language.dates import years
from ...language.tokens import words
from .excerpts import Excerpt
from .facets import facets

#: The headline lines of accounts, as the accounting standards name them.
_MEASURES = [
    re.compile(rf"(?:total |consolidated )?(?:{names})", re.IGNORECASE)
    for names in (
        r"(?:net )?revenues?|net sales|turnover",
        r"operating (?:income|profit|loss|margin)|(?:income|profit|loss) from operations",
        r"net (?:income|earnings|profit|loss)|(?:profit|loss) for the (?:year|period)",
        r"(?:net )?cash (?:(?!discontinued)\w+ ){1,3}operating activities",
    )
]
_ASIDE = re.compile(r"\s*/?\([^()]*\)")
_ABOUT_THE_BUSINESS = re.compile(
    r"\b(?:business|overview|background|who we are|about us|general)\W*$", re.IGNORECASE
)
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?%")
#: A shorter source, such as a quarter's letter, is no annual report.
_LEAST_EXCERPTS = 300


def annual_results(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Empty unless the source is long, and has accounts with several headline lines."""
    if len(excerpts) < _LEAST_EXCERPTS:
        return []
    dated = [e for e in excerpts if e.is_figures and e.lead and len(years(e.statement)) > 1]
    rows = [row for measure in _MEASURES if (row := _headline(measure, dated))]
    if len(rows) < 2:
        return []
    sentences = [e for e in excerpts if e.block.table is None and e.may_answer and e.ended]
    about = (e for e in sentences if e.heading and _ABOUT_THE_BUSINESS.search(e.heading.text))
    latest = max(years(rows[0].statement))
    current = [e for e in sentences if latest in (years(e.text) or [latest])]
    return [*rows, *_movements(current), *filter(None, [next(about, None)])]


def _headline(measure: re.Pattern[str], rows: Sequence[Excerpt]) -> Excerpt | None:
    """The whole group's figures recur, and a segment's do not."""
    named: list[tuple[Excerpt, str]] = []
    for row in rows:
        label, *figures = (row.block.text[cell.start : cell.end] for cell in row.block.cells or ())
        if measure.fullmatch(_ASIDE.sub("", label).strip()):
            named.append((row, next(filter(None, (re.sub(r"\D", "", f) for f in figures)), "")))
    counts = Counter(figure for _, figure in named)
    return max(named, key=lambda pair: (counts[pair[1]], len(pair[1])))[0] if named else None


def _movements(sentences: Sequence[Excerpt]) -> Iterator[Excerpt]:
    """For each measure, the first sentence that opens with it and says by how much it moved."""
    for measure in _MEASURES:
        for sentence in sentences:
            text = sentence.text
            if measure.match(text) and _AMOUNT.search(text) and _is_trend(text):
                yield sentence
                break


def _is_trend(text: str) -> bool:
    return facets(text, words(text))["trend"] > 0.5
