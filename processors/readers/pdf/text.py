"""A drawing's lines as fragments for layout, in plain letters."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from statistics import median

import pymupdf

from ....schemas.evidence import Box
from ..layout import RIGHT_TO_LEFT, is_right_to_left
from ..layout.fragments import SLANTED, Fragment, Glyph, Turns, cut, enclose, upright
from .bidi import logical
from .content import Span, TextLine

_MONOSPACED = pymupdf.TEXT_FONT_MONOSPACED
_TEXT = itemgetter("text")
_SIZE = itemgetter("size")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ACCENTS = dict(
    zip(
        "¨´ˆ˜¯˘˙˚˝ˇ¸",
        "\u0308\u0301\u0302\u0303\u0304\u0306\u0307\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_LOOSE_ACCENT = re.compile("([¨ˆ˜¯˘˙˚˝ˇ¸]|´(?=[aeiouıyAEIOU]))([A-Za-zı])")
#: Ligatures, Arabic letter shapes and the radicals that fonts give for Chinese characters.
_SHAPED = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
_UNKNOWN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_ODD = re.compile(
    r"[\x00-\x1f\x7f-\xad¯´¸ˆ-˝↵\u0300-\u036f\u0590-\u08ff\u200b-\u200f\u2028\u2029\u2f00-\u2fdf\ue000-\uffff]"
)
_PLAIN = bytes([ord("\n"), *range(32, 127)])
_SILENT = re.compile(r"[\u200b\u200e\u200f\ufeff]|\u00ad(?! *$)")
_SPACED_OUT = re.compile(r"(?:[A-Za-zÀ-ž] +){4}(?:[^\d ] +)*[^\d ] *")
_INITIAL = re.compile(r"[\"“‘«]?[A-ZÀ-ÞΑ-ΩА-Я] ?")
_TYPED_GAP = re.compile(r"(?<=[^\s.:?!]) {3,}(?=\S)|(?<=\S) {5,}(?=\S)")
_STRIKES_MEET = re.compile(r"~~( *)~~")
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|^(?:CM|SF|EC)(?:SS)?BX|-Medi(?!um)|[-.]Bd?$")
_LEADER = re.compile(r"(?:\. ?){5,}")
#: What becomes of TeX's ff when macOS saves the file again.
_LOST_FF = re.compile(r"(?<=[A-Za-z])↵(?=[a-z-])")
_SYMBOLS = re.compile(r"[!\"#$%&'*+<>?@\\^`{|}~]")


def unusual_letters(text: str) -> str:
    """All but printable ASCII and line ends, which leaves a pattern little to search."""
    data = text.encode(errors="surrogatepass")
    return data.translate(None, _PLAIN).decode(errors="surrogatepass")


def needs_glyphs(lines: list[TextLine], texts: list[str], unusual: str) -> bool:
    """Whether some line cannot be read without knowing where each of its letters stands."""
    return (
        bool(RIGHT_TO_LEFT.search(unusual))
        or any(_SPACED_OUT.fullmatch(text) for text in texts if text[1:2] == " ")
        or any(
            _is_backward(line)
            for line in lines
            if line["spans"] and line["spans"][0]["origin"][0] > line["bbox"][0] + 1
        )
    )


def fragments(lines: list[TextLine], texts: list[str]) -> tuple[Turns, list[tuple[Box, int]]]:
    """The legible text by turn, and the place and length of the rest. `texts` are the lines'."""
    turns: defaultdict[int, list[Fragment]] = defaultdict(list)
    whole = "\n".join(texts)
    if len(whole) > 60 and _is_soup(whole):
        return {}, [(enclose(line["bbox"] for line in lines), len(whole))]
    odd = _ODD.search(unusual_letters(whole))
    right_to_left = bool(odd) and is_right_to_left(whole)
    # Without any, the spaces at which lines broke were dropped, and Korean needs them back.
    padding = "" if " \n" in whole else " "
    has_strikes = "~~" in whole
    has_leaders = "....." in whole or ". . . . ." in whole or "…" in whole
    illegible: list[tuple[Box, int]] = []
    for order, (line, text) in enumerate(zip(lines, texts, strict=True), 1):
        if not text or text.isspace():
            continue
        spans, box = line["spans"], line["bbox"]
        main = longer = spans[0]
        is_bold = _is_heavy(main["font"], main["flags"])
        if len(spans) > 1:
            main, text = _styled(spans, text)
            longer = spans[-1] if len(spans[-1]["text"]) > len(main["text"]) else main
            is_bold = is_bold and all(map(_is_bold, spans))
        glyphs: Sequence[Glyph] = ()
        if "chars" in main:
            glyphs = [(char["c"], char["bbox"]) for span in spans for char in span.get("chars", [])]
            if RIGHT_TO_LEFT.search(text):
                glyphs = logical(glyphs, right_to_left or is_right_to_left(text), line["dir"])
                text = "".join([char for char, _ in glyphs])
            elif _SPACED_OUT.fullmatch(text):
                text = _closed_up(glyphs)
            elif _is_backward(line):
                glyphs = sorted(glyphs, key=lambda glyph: glyph[1][0])
                text = _worded(glyphs, 0.15 * main["size"])
        if odd and not (text.isascii() and text.isprintable()) and _ODD.search(text):
            if _is_garbled(text):
                illegible.append((box, len(text) if len(text) > 7 else 1))
                continue
            if not (text := _plain(text)).strip():
                continue
        if has_strikes:
            text = _STRIKES_MEET.sub(r"\1", text)
        if has_leaders and (text := _LEADER.sub(" … ", text)).strip() == "…":
            continue
        turn, left, right, base, size = 0, box[0], box[2], main["origin"][1], main["size"]
        if size < 3 or line["dir"][0] < 0.98:
            turn, left, right, base, size = _placed(line, main)
        is_typed = main["flags"] & _MONOSPACED
        if text[0] == " " or text[-1] == " ":
            left, right = _without_spaces(
                text, left, right, size if is_typed else 0.28 * size, right_to_left
            )
            text = text.lstrip()
        if padding and "\uac00" <= text[-1] <= "\ud7af":
            text += padding
        part = Fragment(left, right, base, size, text, box, order, is_bold, glyphs)
        part.face = longer["font"], longer["color"]
        if is_typed and "   " in text:
            turns[turn] += _typed_cells(part)
        else:
            turns[turn].append(part)
    return {turn: _with_drop_caps(parts) for turn, parts in turns.items()}, illegible


def _typed_cells(part: Fragment) -> Iterator[Fragment]:
    """A typewriter or a line printer makes its columns with spaces."""
    while gap := _TYPED_GAP.search(part.text):
        first, part = cut(part, gap.end())
        yield first
    yield part


def _styled(spans: list[Span], text: str) -> tuple[Span, str]:
    """The span that sets a line's size and baseline, and the line's text."""
    main, sizes = spans[0], set(map(_SIZE, spans))
    if len(sizes) > 1 or main["origin"][1] != spans[-1]["origin"][1]:
        lengths = list(map(len, map(_TEXT, spans)))
        main = spans[lengths.index(max(lengths))]
    return _with_superscripts(spans, main) if min(sizes) < 0.85 * max(sizes) else (main, text)


def _is_bold(span: Span) -> bool:
    """A stop or a note's mark need not be, in a bold line."""
    return _is_heavy(span["font"], span["flags"]) or len(span["text"].strip(" .:")) < 2


@lru_cache(256)
def _is_heavy(font: str, flags: int) -> bool:
    return bool(flags & pymupdf.TEXT_FONT_BOLD or _BOLD.search(font))


def _is_backward(line: TextLine) -> bool:
    """Whether letters were drawn from last to first, which is how MuPDF then reports them."""
    spans, box = line["spans"], line["bbox"]
    if not spans or spans[0]["origin"][0] < box[0] + 1 or line["dir"][0] < 0.99:
        return False
    x, y = spans[0]["origin"]
    # An accent or a formula's raised symbol can come before what stands to its left.
    is_plain = all(span["origin"][1] == y and not _ODD.search(span["text"]) for span in spans)
    return is_plain and x > box[2] - 1.1 * spans[0]["size"]


def _placed(line: TextLine, main: Span) -> tuple[int, float, float, float, float]:
    """A line's turn and, with it stood upright, its left, right, baseline and size."""
    left, top, right, bottom = line["bbox"]
    turn, base, size = 0, main["origin"][1], main["size"]
    if line["dir"][0] < 0.98:
        x, y = line["dir"]
        turn = 1 if y > 0.98 else 2 if x < -0.98 else 3 if y < -0.98 else SLANTED
        left, top, right, bottom = upright(line["bbox"], turn)
        base = upright((*main["origin"], *main["origin"]), turn)[1]
    # Some bitmap fonts state a size that has nothing to do with their letters.
    if size < 3 and bottom - top >= 6 * size:
        size = max(bottom - top, 1)
    return turn, left, right, base, size


def _without_spaces(
    text: str, left: float, right: float, widest: float, mirrored: bool
) -> tuple[float, float]:
    """The extent of a line's ink, given the most that a space can take."""
    space = min(widest, (right - left) / len(text))
    before, after = len(text) - len(text.lstrip()), len(text) - len(text.rstrip())
    if mirrored:
        before, after = after, before
    return left + before * space, right - after * space


def _closed_up(glyphs: list[Glyph]) -> str:
    """S P A C E D letters as words, which part where a gap is wider than most."""
    letters = [glyph for glyph in glyphs if glyph[0] != " "]
    gaps = [after[1][0] - before[1][2] for before, after in pairwise(letters)]
    return _worded(letters, 1.4 * median(gaps))


def _worded(glyphs: list[Glyph], widest: float) -> str:
    """Glyphs from left to right, with a space wherever a gap is wider than `widest`."""
    return glyphs[0][0] + "".join(
        " " + char if box[0] - before[2] > widest else char
        for (_, before), (char, box) in pairwise(glyphs)
    )


def _with_drop_caps(parts: list[Fragment]) -> list[Fragment]:
    """A large initial begins the first of the lines that stand beside it."""
    caps = [p for p in parts if p.size > 16 and _INITIAL.fullmatch(p.text)]
    for cap in caps[:20]:
        beside = [
            line
            for line in parts
            if cap.size > 1.8 * line.size
            and -line.size < line.left - cap.right < 1.5 * line.size
            and -0.5 * line.size < cap.base - line.base < cap.size
        ]
        first = min(beside, key=lambda line: line.base, default=None)
        if (
            first
            and len(beside) > (first.base > cap.base - 0.7 * first.size)
            and first.text[0].isalpha()
        ):
            first.text, first.glyphs = _initial(cap.text) + first.text, [*cap.glyphs, *first.glyphs]
            first.box = enclose([first.box, (cap.box[0], *first.box[1:])])
            for line in beside:
                line.left = cap.left
            parts = [part for part in parts if part is not cap]
    return parts


def _initial(text: str) -> str:
    """Only these letters are words by themselves."""
    return text if text.rstrip()[-1] in "AIO" else text.rstrip()


def _with_superscripts(spans: list[Span], main: Span) -> tuple[Span, str]:
    """Raised digits are written as such, so that a footnote's mark does not change a figure."""
    largest = max(spans, key=_SIZE)
    if largest["size"] < 1.8 * main["size"] and abs(largest["origin"][1] - main["origin"][1]) > 1:
        main = largest
    small, high = 0.85 * main["size"], main["origin"][1] - 0.15 * main["size"]
    text = ""
    for span in spans:
        piece, base = span["text"], span["origin"][1]
        is_first_mark = not text and piece.isdigit() and base < main["origin"][1] + 1
        if span["size"] < small and (base < high or is_first_mark):
            # Searching and checking read ² as 2, so a space must keep it from the figure.
            if piece[0].isdigit() and text[-2:].isdigit() and text[-3:].lstrip(" ×·(") != "10":
                text += " "
            piece = piece.translate(_RAISED)
        text += piece
    return main, text


def _is_garbled(text: str) -> bool:
    """Its font does not say which letters its glyphs are."""
    unknown = len(_UNKNOWN.findall(text))
    if unknown == 1 and "\ue000" <= text.lstrip()[0] <= "\uf8ff":
        return False
    return unknown > 0.4 * len(text.strip()) or (unknown > 2 and " " not in text.strip())


def _is_soup(text: str) -> bool:
    """A font whose glyphs are numbered in order of use can pass them off as punctuation."""
    sample = text[:600]
    symbols = _SYMBOLS.findall(sample)
    return (
        len(symbols) > len(sample) / 4
        and len(set(symbols)) > 5
        and sample.count(" ") < len(sample) / 12
    )


def _plain(text: str) -> str:
    # Symbol fonts keep their bullets among the private characters.
    text = re.sub(r"^ *[\ue000-\uf8ff](?= |$)", "•", _SILENT.sub("", text))
    text = _LOST_FF.sub("ff", re.sub(r"[\t-\r\xa0\u2028\u2029]", " ", text))
    text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
    text = _LOOSE_ACCENT.sub(lambda pair: pair[2].replace("ı", "i") + _ACCENTS[pair[1]], text)
    return unicodedata.normalize("NFC", _UNKNOWN.sub("\ufffd", text))
