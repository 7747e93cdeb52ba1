"""Restates, in RTF that anydoc reads, what it would otherwise lose.

It ignores hidden and deleted text, raised digits, symbol fonts, comments and headers. So italics,
which evidence does not keep, are made to stand for text that cannot be seen, and comments, headers
and footers become footnotes that begin with a mark of their kind.
"""

import re
from collections.abc import Callable

from .....schemas.evidence import BlockKind
from ...common.items import superscript
from ...common.symbol_fonts import as_shown, is_symbolic

KINDS: dict[str, BlockKind] = {"\ue000": "comment", "\ue001": "header", "\ue002": "footer"}

#: An escaped backslash is matched first, so that the letters after it are never a control word.
_WORD = r"\\\\|\\(?:{})(?![a-z\d])"
_ITALIC = re.compile(_WORD.format(r"a?i\d?"))
_UNSEEN = re.compile(_WORD.format(r"(?:v|deleted)(\d?)"))
_ASIDE = re.compile(r"\{(?:\\\*)?\\(annotation|header|footer)[lrf]?(?![a-z\d]) ?")
_FONT = re.compile(r"\\f(\d+)(?:\\\w++ ?|\{[^{}]*+\}|\s){1,12}+([\w ]{1,40}+)(?:\{[^{}]*+\})*+;")
_SYMBOL_FIELD = re.compile(
    r'\{\\field\s*\{\\\*\\fldinst[^{}]*?SYMBOL (\d+) \\\\f "([\w ]+)"[^{}]*\}\{\\fldrslt[^{}]*\}\}'
)
_COLOURS = re.compile(r"\{\\colortbl([^{}]*)\}")
_SHADING = re.compile(r"\\(?:clcbpat|cbpat|chcbpat|cb|highlight)[1-9]|\\shp\b|\\background")
#: A character, in any of its three spellings, or a control word.
_TOKEN = re.compile(
    r"\\u(?P<code>-?\d+) ?(?:\\'..|[^\\])?|\\'(?P<byte>..)|\\[a-z]+-?\d* ?|\\.|(?P<plain>[^\r\n])"
)


def restated(rtf: str) -> str:
    # Italics become a word that does nothing, since `\i0` would end a stretch of hidden text.
    rtf = _ITALIC.sub(lambda word: word[0] if word[0] == "\\\\" else r"\expnd0", rtf)
    rtf = _UNSEEN.sub(lambda word: word[0] if word[1] is None else rf"\i{word[1]}", rtf)
    rtf = _SYMBOL_FIELD.sub(lambda field: _spelled(as_shown(chr(int(field[1])), field[2])), rtf)
    for number, font in _FONT.findall(rtf):
        if is_symbolic(font := font.strip()):
            rtf = _respelled(rtf, f"f{number}", r"f\d", lambda text, f=font: as_shown(text, f))
    rtf = _respelled(rtf, "super", r"nosupersub|sub\b|super0", superscript)
    # A black marker hides text. So does white ink, unless something could lie behind it.
    for number, colour in enumerate("".join(_COLOURS.findall(rtf)[:1]).split(";")):
        if number and r"\red0\green0\blue0" in colour:
            rtf = _run(f"highlight{number}", r"highlight|cf[1-9]").sub(r"\1{\\i \2}", rtf)
        elif r"\red255\green255\blue255" in colour and not _SHADING.search(rtf):
            rtf = _run(f"cf{number}", r"cf\d").sub(r"\1{\\i \2}", rtf)
    marks: dict[str, str] = dict(zip(("annotation", "header", "footer"), KINDS, strict=True))
    return _ASIDE.sub(lambda aside: r"{\footnote " + _spelled(marks[aside[1]]), rtf)


def _run(word: str, ends: str) -> re.Pattern[str]:
    """A control word outside the table of fonts, and the text that it is sure to apply to."""
    until = rf"(?!\\(?:{ends}|plain|par|cell|row))"
    start = rf"\\{word}(?![a-z\d]|\\f[a-z]{{3}}| ?(?:Symbol|Wingdings)[ 2]*;) ?"
    return re.compile(rf"({start})((?:{until}(?:\\[\\{{}}]|[^{{}}]))*+)")


def _respelled(rtf: str, word: str, ends: str, change: Callable[[str], str]) -> str:
    def token(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        if found["code"]:
            character = chr(int(found["code"]) % 2**16)
        else:
            character = found["plain"] or chr(int(found["byte"], 16))
        return found[0] if change(character) == character else _spelled(change(character))

    return _run(word, ends).sub(lambda run: run[1] + _TOKEN.sub(token, run[2]), rtf)


def _spelled(text: str) -> str:
    units = text.encode("utf-16-le")
    codes = (int.from_bytes(units[at : at + 2], "little") for at in range(0, len(units), 2))
    return r"{\uc0" + "".join(rf"\u{code} " for code in codes) + "}"
