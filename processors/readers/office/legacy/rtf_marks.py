"""Restates, in RTF that anydoc reads, what it would otherwise lose.

It ignores hidden and deleted text, raised digits, symbol fonts, comments and headers. So italics,
which evidence does not keep, are made to stand for text that cannot be seen, and comments, headers
and footers become footnotes that begin with a mark of their kind. So does a list item's number,
since it miscounts them. And so does a text box, which it would put in the middle of the sentence
that it hangs on.
"""

import re
from collections.abc import Callable

from .....schemas.evidence import BlockKind
from ...common.colours import leaves_out
from ...common.items import DOUBTFUL_TEXT, superscript
from ...common.symbol_fonts import as_shown, is_symbolic
from ..fields import CALCULATED, CLOSING, OPENING, WORDED, drawn_from
from ..hiding import Hidden
from .rtf_groups import group_end
from .rtf_lists import Lists
from .rtf_looks import Run, rewritten

KINDS: dict[str, BlockKind] = {"\ue000": "comment", "\ue001": "header", "\ue002": "footer"}
#: Begins text that may or may not be seen.
DOUBTED = "\ue003"
#: And such text that is read all the same.
KEPT = "\ue004"
LABEL = "\ue005"
BOX = "\ue006"

#: An escaped backslash is matched first, so that the letters after it are never a control word.
_WORD = r"\\\\|\\(?:{})(?![a-z\d])"
_ITALIC = re.compile(_WORD.format(r"a?i\d?"))
_UNSEEN = re.compile(_WORD.format(r"(?:v|deleted)(\d?)"))
_CLOCK = re.compile(_WORD.format("(chdate|chdp[al]|chtime)") + " ?")
_ASIDE = re.compile(r"\{(?:\\\*)?\\(annotation|header|footer)[lrf]?(?![a-z\d]) ?")
_BOX = re.compile(r"\{\\shptxt(?![a-z\d]) ?")
_CELL = re.compile(r"(?<!\\)\\cell(?![a-z])")
_FONT = re.compile(r"\\f(\d+)(?:\\\w++ ?|\{[^{}]*+\}|\s){1,12}+([\w ]{1,40}+)(?:\{[^{}]*+\})*+;")
_STYLE = re.compile(_WORD.format(r"s(\d+)"))
_HEADING_STYLE = re.compile(r"\{\\s(\d+)\\[^{};]* (?i:heading ([1-9])|title);")
#: anydoc gives the paragraphs of such a style as plain text, hidden words and all.
_CODE_STYLE = re.compile(r"(?i:html preformatted|source code|preformatted text)")
_STYLESHEET = re.compile(r"\\stylesheet(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+")
_FIELD = r"\{\\field(?:\\fld[a-z]+|\s)*+\{\\\*\\fldinst(?=(?:[\s{}]|\\[a-z]++-?\d*+)*+(?i:%s)\b)"
_CONTROLS = re.compile(r"\\(\\)|\\[a-z]+-?\d* ?|[{}\r\n]")
_BREAK = re.compile(r"(?<!\\)\\par(?![a-z])")
_REMOVED = re.compile(r"(?<!\\)\\i1?(?![a-z\d])")
_FORMS = "FORMCHECKBOX|FORMDROPDOWN"
_CHOICE, _UNCHOSEN = re.compile(r"\\ff(res|defres)(\d{1,5})"), 25
_ENTRY = re.compile(r"\\ffl(?![a-z]) ?((?:\\.|[^\\{}])*+)", re.DOTALL)
#: A character, in any of its three spellings, or a control word.
_TOKEN = re.compile(
    r"\\u(?P<code>-?\d{1,10}) ?(?:\\'..|[^\\])?|\\'(?P<byte>[\da-fA-F]{2})|\\[a-z]+-?\d* ?|\\."
    r"|(?P<plain>[^\r\n])"
)


def italicised(rtf: str) -> str:
    # Italics become a word that does nothing, since `\i0` would end a stretch of hidden text.
    rtf = _ITALIC.sub(lambda word: word[0] if word[0] == "\\\\" else r"\expnd0", rtf)
    return _UNSEEN.sub(lambda word: word[0] if word[1] is None else rf"\i{word[1]}", rtf)


def with_instructions(rtf: str) -> str:
    """Those whose words are shown become marked text, so that anydoc decodes them."""
    start, end = (rf"{{\plain{spelled(mark)}}}" for mark in (OPENING, CLOSING))
    rtf = _fields_replaced(rtf, _FORMS, _chosen)
    date = f"{{{spelled(drawn_from('DATE'))}}}"
    rtf = _CLOCK.sub(lambda word: date if word[1] else word[0], rtf)
    names = f"{WORDED}|{CALCULATED}"
    return _fields_replaced(rtf, names, lambda words: rf"{start}{{\expnd0{words}}}{end}")


def _chosen(instruction: str) -> str:
    """Of a tick box or a drop-down list. It takes the place, and so the look, of the name."""
    given = dict(_CHOICE.findall(instruction))
    chosen = int(given.get("res", _UNCHOSEN))
    chosen = int(given.get("defres", 0)) if chosen == _UNCHOSEN else chosen
    entry = "".join(_ENTRY.findall(instruction)[chosen:][:1])
    shown = spelled("☒" if chosen else "☐") if "CHECKBOX" in instruction else f"{{{entry}}}"
    return "{" + re.sub(f"(?i) {{0,9}}(?:{_FORMS}) *", lambda _: shown, instruction, count=1) + "}"


def _fields_replaced(rtf: str, names: str, change: Callable[[str], str]) -> str:
    """`change` is given the instruction of each that has no result."""
    kept, done, start = list[str](), 0, re.compile(_FIELD % names)
    while field := start.search(rtf, done):
        end = group_end(rtf, field.end())
        after, instruction = group_end(rtf, end + 1) + 1, _BREAK.sub(" ", rtf[field.end() : end])
        if _CONTROLS.sub("", rtf[end:after].replace("\\*", "")).strip():
            kept.append(rtf[done:after])
        else:
            kept += rtf[done : field.start()], change(instruction)
        done = after
    return "".join([*kept, rtf[done:]])


def _symbol(instruction: str) -> str:
    is_shown = not _REMOVED.search(instruction)
    return spelled(drawn_from(_CONTROLS.sub(r"\1", instruction)) * is_shown)


def restated(rtf: str, page: str, barred: Callable[[int], Hidden], lists: Lists) -> str:
    """Of text that is `italicised`."""
    # The table of fonts comes first. A style's entry, later, can look like a font's.
    fonts = {number: font.strip() for number, font in reversed(_FONT.findall(rtf))}

    def label(listed: int, level: int, saved: str, is_apart: bool) -> str:
        counted = lists.advance(listed, level)
        number = saved or spelled(counted)
        if is_apart:
            return rf"{{{number} }}" * bool(counted or re.search(r"\w[.)]", saved))
        return rf"{{\footnote\plain {spelled(LABEL)}{number}}}"

    rtf = rewritten(rtf, page, barred, lambda run: _as_seen(run, fonts.get(run.font, "")), label)
    rtf = _fields_replaced(rtf, "SYMBOL", _symbol)
    levels = {style: int(level or 1) for style, level in _HEADING_STYLE.findall(rtf)}
    rtf = _STYLE.sub(lambda word: _outlined(word[0], levels.get(word[1])), rtf)
    rtf = _BOX.sub(_set_apart, rtf)
    rtf = _STYLESHEET.sub(lambda sheet: _CODE_STYLE.sub("Fixed", sheet[0]), rtf)
    marks: dict[str, str] = dict(zip(("annotation", "header", "footer"), KINDS, strict=True))
    return _ASIDE.sub(lambda aside: r"{\footnote " + spelled(marks[aside[1]]), rtf)


def _set_apart(box: re.Match[str]) -> str:
    """A footnote would lose a table's cells, so such a box only begins a new paragraph."""
    if _CELL.search(box.string, box.end(), group_end(box.string, box.end())):
        return rf"{box[0]}\par "
    return rf"{{\shptxt\footnote {spelled(BOX)}"


def _outlined(style: str, level: int | None) -> str:
    """anydoc knows a heading by its outline level, which LibreOffice may leave out."""
    return style if level is None else rf"{style}\outlinelevel{level - 1}"


def _as_seen(run: Run, font: str) -> str:
    if leaves_out(run.unseen):
        mark = spelled(DOUBTED) if run.unseen is DOUBTFUL_TEXT else ""
        return rf"{{\i {mark}{run.rtf}}}"
    mark = spelled(KEPT) if run.unseen else ""
    if is_symbolic(font):
        return mark + _changed(run.rtf, lambda text: as_shown(text, font))
    return mark + (_changed(run.rtf, superscript) if run.is_raised else run.rtf)


def _changed(rtf: str, change: Callable[[str], str]) -> str:
    def token(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        if found["code"]:
            character = chr(int(found["code"]) % 2**16)
        else:
            character = found["plain"] or chr(int(found["byte"], 16))
        return found[0] if change(character) == character else spelled(change(character))

    return _TOKEN.sub(token, rtf)


def spelled(text: str) -> str:
    units = text.encode("utf-16-le")
    codes = (int.from_bytes(units[at : at + 2], "little") for at in range(0, len(units), 2))
    return r"{\uc0" + "".join(rf"\u{code} " for code in codes) + "}"
