"""Respells a Word 97-2003 file before it is read, so that its text is what a person sees.

Letters in a symbol font become their symbols, as the `m` of `μg`. Those that may not be seen become
a mark. Each keeps its length, since the file is full of offsets.
"""

import io
import re
from collections.abc import Iterator

import olefile

from ...common.colours import ANY, WHITE, blends
from ...common.symbol_fonts import as_shown, is_symbolic
from .doc_bars import has_a_shape_among_text, near_bars
from .doc_looks import Looks, Stretch

#: Stands for a symbol in text that is stored at a byte a character, where there is no room for it.
LOST = "¤"
#: Stands for a character that may not be seen. A shape behind it could show it: we cannot tell.
UNSEEN = "¸"
#: And for one that a tracked change deletes, which the library reads outside the main text.
DELETED = "¨"
#: Is put nowhere. It tells that a shape lies behind or on some text, and could hide it.
BACKDROP = "backdrop"
#: Nor is this. It tells that a bar may lie on one of the pictures in the text.
COVERED_PICTURE = "covered picture"


def respelled(data: bytes) -> tuple[bytes, set[str]]:
    """The file, and which of these marks it was given."""
    file, marks = io.BytesIO(data), set[str]()
    with olefile.OleFileIO(file) as container:

        def stream(name: str) -> bytes:
            return container.openstream(name).read() if container.exists(name) else b""

        stored = stream("WordDocument")
        looks = Looks(
            stored, stream("1Table" if stored[11] & 2 else "0Table"), lambda: stream("Data")
        )
        marks |= {BACKDROP} if has_a_shape_among_text(looks) else set()
        text, bars = bytearray(stored), list(near_bars(looks)) if marks else []
        if any(paper == ANY and _has_a_picture(looks, span) for span, paper in bars):
            marks.add(COVERED_PICTURE)
        for stretch in (one for whole in looks.stretches() for one in _with_covered(whole, bars)):
            if stretch.is_deleted or _is_unseen(stretch) or is_symbolic(stretch.font):
                codec = "latin-1" if stretch.is_narrow else "utf-16-le"
                shown = _shown(
                    stored[stretch.start : stretch.end].decode(codec, "replace"), stretch
                )
                if len(encoded := shown.encode(codec)) == stretch.end - stretch.start:
                    text[stretch.start : stretch.end] = encoded
                    marks |= {LOST, UNSEEN, DELETED}.intersection(shown)
        if bytes(text) == stored:
            return data, marks & {BACKDROP, COVERED_PICTURE}
        container.write_stream("WordDocument", bytes(text))
        return file.getvalue(), marks


def _has_a_picture(looks: Looks, span: range) -> bool:
    """The first of the control characters stands for one."""
    is_narrow = any(p.is_narrow and span.start in p.offsets(p.span) for p in looks.pieces)
    letters = looks.text[span.start : span.stop]
    return "\1" in letters.decode("latin-1" if is_narrow else "utf-16-le", "replace")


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
