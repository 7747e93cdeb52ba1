"""Respells a Word 97-2003 file before it is read, so that its text is what a person sees.

Letters in a symbol font become their symbols, as the `m` of `μg`. Those that may not be seen become
a mark. Each keeps its length, since the file is full of offsets.
"""

import re
from collections.abc import Iterator, Sequence

from ...common.colours import ANY, WHITE, blends
from ...common.symbol_fonts import as_shown, is_symbolic
from .bars import Cover
from .doc_looks import Looks, Stretch

#: Stands for a symbol in text that is stored at a byte a character, where there is no room for it.
LOST = "¤"
#: Stands for a character that may not be seen. A shape behind it could show it: we cannot tell.
UNSEEN = "¸"
#: And for one that a tracked change deletes, which the library reads outside the main text.
DELETED = "¨"


def respell(looks: Looks, covers: Sequence[Cover]) -> set[str]:
    """Changes `looks.text`, and tells which of these marks it was given."""
    marks = set[str]()
    coming = [(at, one.paper) for one in covers if one.paper for _, at in looks.located(one.span)]
    coming.sort(key=lambda bar: -bar[0].start)
    bars: list[tuple[range, str]] = []
    for whole in looks.stretches():
        while coming and coming[-1][0].start < whole.end:
            bars.append(coming.pop())
        bars = bars and [bar for bar in bars if bar[0].stop > whole.start]
        for stretch in _with_covered(whole, bars):
            if stretch.is_deleted or _is_unseen(stretch) or is_symbolic(stretch.font):
                codec = "latin-1" if stretch.is_narrow else "utf-16-le"
                letters = looks.text[stretch.start : stretch.end].decode(codec, "replace")
                shown = _shown(letters, stretch)
                if len(encoded := shown.encode(codec)) == stretch.end - stretch.start:
                    looks.text[stretch.start : stretch.end] = encoded
                    marks |= {LOST, UNSEEN, DELETED}.intersection(shown)
    return marks


def _with_covered(stretch: Stretch, bars: list[tuple[range, str]]) -> Iterator[Stretch]:
    """The stretch, and then each part of it that a bar may hide."""
    yield stretch
    for span, paper in bars:
        start, end = max(stretch.start, span.start), min(stretch.end, span.stop)
        is_backed = stretch.shade is None and blends(stretch.ink or "black", paper)
        if start < end and (paper == ANY or is_backed):
            yield stretch._replace(start=start, end=end, is_unseen=True)


def _is_unseen(stretch: Stretch) -> bool:
    paper = WHITE if stretch.shade is None else stretch.shade
    # Word turns text of the automatic colour white on dark shading, but not under a marker.
    return stretch.is_unseen or blends(stretch.ink or ("black" if stretch.is_marked else ""), paper)


def _shown(letters: str, stretch: Stretch) -> str:
    if stretch.is_deleted or _is_unseen(stretch):
        mark, kept = (DELETED, r"\0-\x1f") if stretch.is_deleted else (UNSEEN, r"\0- ")
        return re.sub(f"[^{kept}]", lambda letter: mark * (1 + (letter[0] > "\uffff")), letters)
    shown = "".join([as_shown(c, stretch.font) if c > " " else c for c in letters])
    if stretch.is_narrow:
        shown = shown.translate({ord("μ"): "µ", ord("−"): "-"})
        return "".join([c if c <= "\xff" else LOST for c in shown])
    return shown
