"""A document's words as Markdown that shows them, and does nothing else."""

import re

#: Only what could be taken for syntax, so that the text stays easy to read and to search.
_INLINE = re.compile(
    r"""\\(?=[^\w\s]|_|$) | ` | <(?=[A-Za-z/!?]|\S*@) | &(?=\#?\w+;) | \](?=[(\[:])
      | (?<!\s)\* | \*(?!\s) | (?<![^\W_])_ | _(?![^\W_])""",
    re.VERBOSE | re.MULTILINE,
)
_LINE_START = re.compile(r"^(?=#{1,6}(?:\s|$)|>|[-+*](?:\s|$)|[-=|:][-=|:\s]*$|~~~)", re.MULTILINE)
_NUMBERED = re.compile(r"^(\d{1,9})(?=[.)](?:\s|$))", re.MULTILINE)


def inline(text: str) -> str:
    """On one line, as in a heading or a cell."""
    return _INLINE.sub(r"\\\g<0>", " ".join(text.split()))


def lines(text: str) -> str:
    escaped = "\n".join(filter(None, map(inline, text.splitlines())))
    return _NUMBERED.sub(r"\1\\", _LINE_START.sub(r"\\", escaped))
