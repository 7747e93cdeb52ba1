"""Respells a Word 97-2003 file before it is read, so that its text is what a person sees.

Letters in a symbol font become their symbols, as the `m` of `μg`. Those that may not be seen become
a mark. Each keeps its length, since the file is full of offsets.
"""

import io
import re
from collections.abc import Callable
from functools import partial

import olefile

from ...common.colours import WHITE, blends
from ...common.symbol_fonts import as_shown, is_symbolic
from .doc_bars import has_a_shape_among_text, under_bars
from .doc_looks import Looks, Stretch

#: Stands for a symbol in text that is stored at a byte a character, where there is no room for it.
LOST = "¤"
#: Stands for a character that may not be seen. A shape behind it could show it: we cannot tell.
UNSEEN = "¸"
#: And for one that a tracked change deletes, which the library reads outside the main text.
DELETED = "¨"
#: Is put nowhere. It tells that a shape lies behind or on some text, and could hide it.
BACKDROP = "backdrop"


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
        text = bytearray(stored)

        def respell(span: range, is_narrow: bool, change: Callable[[str], str]) -> None:
            codec = "latin-1" if is_narrow else "utf-16-le"
            shown = change(text[span.start : span.stop].decode(codec, "replace"))
            if len(encoded := shown.encode(codec)) == len(span):
                text[span.start : span.stop] = encoded
                marks.update({LOST, UNSEEN, DELETED}.intersection(shown))

        for stretch in looks.stretches():
            if stretch.is_deleted or _is_unseen(stretch) or is_symbolic(stretch.font):
                span = range(stretch.start, stretch.end)
                respell(span, stretch.is_narrow, partial(_shown, stretch=stretch))
        if has_a_shape_among_text(looks):
            marks.add(BACKDROP)
            for span, is_narrow in under_bars(looks):
                respell(span, is_narrow, _unseen)
        if bytes(text) == stored:
            return data, marks & {BACKDROP}
        container.write_stream("WordDocument", bytes(text))
        return file.getvalue(), marks


def _is_unseen(stretch: Stretch) -> bool:
    paper = WHITE if stretch.shade is None else stretch.shade
    # Word turns text of the automatic colour white on dark shading, but not under a marker.
    return stretch.is_unseen or blends(stretch.ink or ("black" if stretch.is_marked else ""), paper)


def _marked(letters: str, mark: str, kept: str) -> str:
    return re.sub(f"[^{kept}]", lambda letter: mark * (1 + (letter[0] > "\uffff")), letters)


def _unseen(letters: str) -> str:
    return _marked(letters, UNSEEN, r"\0- ")


def _shown(letters: str, stretch: Stretch) -> str:
    if stretch.is_deleted:
        return _marked(letters, DELETED, r"\0-\x1f")
    if _is_unseen(stretch):
        return _unseen(letters)
    shown = "".join([as_shown(c, stretch.font) if c > " " else c for c in letters])
    if stretch.is_narrow:
        shown = shown.translate({ord("μ"): "µ", ord("−"): "-"})
        return "".join([c if c <= "\xff" else LOST for c in shown])
    return shown
