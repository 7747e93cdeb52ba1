"""The groups of an RTF file's text, once its payloads are lifted out."""

import re
from collections.abc import Iterable

#: Bytes after the last group that hold none of these are only what the disk or a database left.
MORE_TEXT = r"\\[a-z]{3}|\}\s*\Z"

_BRACE = re.compile(r"\\[\\{}]|[{}]")
#: Old versions of OpenOffice write `\*` before a run's style, where it begins no group.
_STRAY_STAR = re.compile(r"\\\\|\{\s*\\\*|(\\\*)(?=\\[a-z]+\d)")
#: The word that puts the headers and footers of left pages to use, and that for first pages.
_IN_USE = {"l": re.compile(r"\\facingp(?![a-z0])"), "f": re.compile(r"\\titlepg(?![a-z0])")}
_MARGIN = re.compile(r"(?<!\\)\{\\(?:header|footer)([lf])(?![a-z\d])")


def is_cut_short(rtf: str) -> bool:
    braces = _BRACE.findall(rtf)
    return braces.count("{") > braces.count("}")


def group_end(rtf: str, at: int) -> int:
    """Where the brace stands that closes the group which is open at this place."""
    depth = 1
    for brace in _BRACE.finditer(rtf, at):
        if not (depth := depth + (brace[0] == "{") - (brace[0] == "}")):
            return brace.start()
    return len(rtf)


def without_tail(rtf: str) -> str:
    end = group_end(rtf, rtf.find("{") + 1) + 1
    return rtf if re.compile(MORE_TEXT).search(rtf, end) else rtf[:end]


def without_stray_stars(rtf: str) -> str:
    """anydoc would pass over the rest of the group."""
    return _STRAY_STAR.sub(lambda star: "" if star[1] else star[0], rtf)


def unused_margins(texts: Iterable[str]) -> set[str]:
    """The last letters of the kinds of header and footer that no page shows. Word keeps them."""
    used = {kind for text in texts for kind, word in _IN_USE.items() if word.search(text)}
    return _IN_USE.keys() - used


def without_margins(rtf: str, kinds: set[str]) -> str:
    kept, done = list[str](), 0
    for margin in _MARGIN.finditer(rtf):
        if margin[1] in kinds and margin.start() >= done:
            kept += rtf[done : margin.start()], "{"
            done = group_end(rtf, margin.end())
    return "".join([*kept, rtf[done:]])
