"""Text, places, times and names, as a report prints them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...schemas.analysis import Citation
from ...schemas.evidence import Block, Gap
from ...schemas.outcome import SourceSummary
from ..gaps import explain

#: Between where a file lay and a place in it, as in `attachment:a.pdf > page:1`.
_INSIDE = re.compile(r" > (?=[a-z]+:)")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_MOST_GAPS = 50


def one_line(text: str) -> str:
    """With no line break, and no control character for a terminal to act on."""
    return _CONTROLS.sub("\ufffd", " ".join(text.split()))


def percent(confidence: float) -> str:
    """Nothing that is measured is certain."""
    return f"{min(round(confidence * 100), 99)}%"


def clock(ms: int) -> str:
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def span(start_ms: int, end_ms: int | None) -> str:
    return "–".join(dict.fromkeys([clock(start_ms), clock(end_ms or start_ms)]))


def place(location: str) -> str:
    """`page:3` is "page 3", `sheet:Q3!7` is "Q3, row 7" and `seconds:75` is "1:15"."""
    return ", ".join(map(_step, _INSIDE.split(location)))


def _step(location: str) -> str:
    unit, _, where = location.partition(":")
    if unit == "sheet" and "!" in where:
        return ", row ".join(where.rsplit("!", 1))
    if unit == "seconds":
        start, _, end = where.partition("-")
        if (start + end).replace(".", "").isdecimal():
            return span(int(float(start) * 1000), int(float(end or start) * 1000))
    return f"{unit} {where}".strip()


def cited_place(citation: Citation) -> str:
    """A quote in a recording is timed by its own words, more closely than its block is."""
    timed = citation.start_ms is not None and span(citation.start_ms, citation.end_ms)
    return ", ".join(filter(None, [timed or place(citation.location), citation.section]))


def speaker(block: Block) -> str:
    """Who says a block, unless its text begins with that, as in a typed transcript."""
    name = block.speaker or ""
    label = rf"[^a-z]{{0,24}}{re.escape(name)}\s*(?:[:：]|[\[(]?\d+:\d\d)"
    return "" if re.match(label, block.text) else name


def said(block: Block) -> str:
    return f"{name}: {block.text}" if (name := speaker(block)) else block.text


def source_names(sources: Sequence[SourceSummary]) -> dict[str, str]:
    """A name for each source id. Two versions of one file are told apart by their ids."""
    uses = Counter(source.name for source in sources)
    return {s.id: s.name if uses[s.name] == 1 else f"{s.name} ({s.id})" for s in sources}


def unread_parts(gaps: Sequence[Gap]) -> Iterator[tuple[str, str]]:
    """A source's id, and such words as "page 2, page 3 (the page is damaged)"."""
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in gaps:
        places[gap.source_id, gap.code].append(place(gap.location))
    for (source, code), where in places.items():
        yield source, f"{listed(where, _MOST_GAPS)} ({explain(code)})"


def listed(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
