"""Cut text into sentences. Offsets are exact; no text is lost."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .markers import CLOSERS

Span = tuple[int, int]

#: Characters. A longer sentence is cut at its clauses, so that a quote stays quick to check.
LONGEST = 500
SHORTEST_CLAUSE = 40

_NOTE_MARKS = r"(?:\[[\d⁰¹²³⁴-⁹, –-]{1,12}\]|[⁰¹²³⁴-⁹†‡]){0,8}"
_END = re.compile(
    rf"""(?<![.!?…])[.!?…]+{CLOSERS}{_NOTE_MARKS}(?=\s+(?P<next>\S))
       | [。！？｡।؟።]+{CLOSERS}
       | \n(?=[ \t]*(?:\n|[-*•]\s))""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?:[\w.]|(?<=[^\W\d])['’](?=\w))+\Z")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]|[^\W\d]")
_NUMBERING = re.compile(
    r"\W*(?:(?:section|article|clause|part|schedule|figure|fig\.|table|step|item)\s+)?"
    r"(?:\d{1,3}(?:\.\d{1,3})*|[ivxl]{1,6}|[a-z])",
    re.IGNORECASE,
)
_LETTERED = re.compile(r"(?:Exhibit|Annex|Appendix|Schedule|Party|Class|Series|Plan) [A-Z]\Z")
_ORDINAL_DAY = re.compile(r"\d\d?\. (?:Jan|Feb|Mär|Apr|Mai|Jun|Jul|Aug|Sep|Okt|Nov|Dez)")
_OPENER = re.compile(r"(?:The|This|These|It|In|If|We|They|He|She|Each|Any|All|No|An?)\s")


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(words.replace(" ", "|"), re.IGNORECASE)


_NEVER_LAST = _any_of(
    r"mr mrs ms messrs dr prof hon rev sr sra mme vs v cf viz approx ca incl excl attn "
    r"e\.g i\.e z\.b bzw vgl ggf inkl gem"
)
_BEFORE_NUMBER = _any_of(
    "no nos nr art arts sec secs sect para paras cl ch fig figs eq eqs tab vol p pp ref refs abs "
    "ext tel rs max min jan feb mar apr jun jul aug sep sept oct nov dec"
)
_SELDOM_LAST = _any_of("inc ltd co corp bros jr esq st ave blvd dept univ al pty pvt")

#: Where to cut an over-long sentence, best first.
_CLAUSE_ENDS = [
    re.compile(pattern)
    for pattern in (
        r"[;；]\s*|:\s+(?=\(?\w{1,4}\))",
        r"(?:[,:]|\band|\bor)\s+(?=\((?:[a-z]|[ivx]{1,4}|\d\d?)\)\s)|\s\|\s"
        r"|(?<!\b[A-Z])[.!?]\s",
        r":\s|,\s(?=(?:and|or|but|provided|except|unless|including|which|whereas|so)\b)",
        r",\s|[，、：]|\n",
        r"\s",
    )
]


def split(text: str, kind: str = "paragraph") -> list[Span]:
    """The spans of a block's sentences, without the white space around them."""
    cuts = [0]
    # A row's cells mean little apart, and a heading's number belongs to its title.
    if kind not in ("table-row", "heading", "equation", "code"):
        for end in _END.finditer(text):
            if _ends_sentence(text, cuts[-1], end):
                cuts.append(end.end())
    cuts.append(len(text))
    spans: list[Span] = []
    for sentence in pairwise(cuts):
        for start, stop in _clauses(text, *sentence):
            piece = text[start:stop]
            if size := len(piece.strip()):
                start += len(piece) - len(piece.lstrip())
                spans.append((start, start + size))
    return spans


def _ends_sentence(text: str, start: int, end: re.Match[str]) -> bool:
    following = end["next"]
    if following is None:
        return True
    if following.islower() or following in ",;:":
        return False
    if end[0][0] != "." or end[0][1:2] not in ("", "["):
        return True
    dot = end.start()
    if dot - start < 30 and _NUMBERING.fullmatch(text, start, dot):
        return False
    last = _LAST_WORD.search(text, max(start, dot - 12), dot)
    if last is None:
        return True
    word = last[0]
    if _NEVER_LAST.fullmatch(word) or _ORDINAL_DAY.match(text, last.start()):
        return False
    if _BEFORE_NUMBER.fullmatch(word) and (following.isdigit() or following == "("):
        return False
    if _SELDOM_LAST.fullmatch(word) or _INITIALS.fullmatch(word):
        lettered = _LETTERED.search(text, max(start, dot - 12), dot)
        return bool(lettered or _OPENER.match(text, end.start("next")))
    return True


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > LONGEST:
        window = start + SHORTEST_CLAUSE, min(start + LONGEST, end - SHORTEST_CLAUSE)
        found = ([cut.end() for cut in ends.finditer(text, *window)] for ends in _CLAUSE_ENDS)
        cut = next((cuts[-1] for cuts in found if cuts), window[1])
        yield start, cut
        start = cut
    yield start, end
