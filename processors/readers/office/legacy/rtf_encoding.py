"""RTF that holds UTF-8, as scripts and templates write it. anydoc would read it as a code page."""

import re
from collections.abc import Iterable

from .rtf_marks import spelled

_RAW = re.compile(r"[\x80-\xff]+")
_ESCAPED = re.compile(r"\\\\|\\'([89a-fA-F][\da-fA-F])")
_STRAY = re.compile(r"([\udc80-\udcff]+)")
#: After `\u` comes a letter for programs that do not know that word.
_LETTERS = re.compile(r"\\\\|(\\u-?\d+ ?)?([\x80-\xff]+)")
_DECLARED = r"\ansicpg65001"


def unescaped(rtf: str) -> str:
    """Where UTF-8 is the declared code page, its bytes may be spelled out too."""
    if _DECLARED not in rtf:
        return rtf
    return _ESCAPED.sub(lambda byte: chr(int(byte[1], 16)) if byte[1] else byte[0], rtf)


def census(texts: Iterable[str]) -> tuple[int, int]:
    """Of all that is not ASCII, how many letters are UTF-8 and how many bytes are not."""
    letters = strays = 0
    for text in (text for text in texts if not text.isascii()):
        decoded = "".join(map(_decoded, _RAW.findall(text)))
        known = len(_STRAY.sub("", decoded))
        letters, strays = letters + known, strays + len(decoded) - known
    return letters, strays


def from_utf8(rtf: str) -> str:
    """Stray bytes are left to the file's code page."""

    def respelled(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        text = _decoded(found[2])
        parts = _STRAY.split(text[1:] if found[1] else text)
        parts[::2] = (part and spelled(part) for part in parts[::2])
        raw = "".join(parts).encode("ascii", "surrogateescape").decode("latin-1")
        return f"{found[1]}?{raw}" if found[1] else raw

    return _LETTERS.sub(respelled, rtf)


def _decoded(raw: str) -> str:
    return raw.encode("latin-1").decode(errors="surrogateescape")
