"""Which parts of a mail are older messages, and not its sender's words."""

import re
from collections.abc import Iterator
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser

from ...common.items import Item, Passage

_MARKS = re.compile(r" {0,3}>(?!From |[=\d])[> ]*")
#: Gmail's outer `div` also holds the answers that people write between the quoted lines.
_ELEMENTS = (
    "blockquote[type=cite], blockquote[cite], blockquote[class*=quote], .gmail_attr, "
    "div.gmail_quote:not(:has(blockquote)), .yahoo_quoted, .protonmail_quote, "
    ".moz-forward-container, blockquote[style*=border-left]"
)
_WROTE = re.compile(
    r"(?is)(?=.*[\d@]).{0,250}(?:\b(?:wrote|writes|a écrit|escribió|escreveu|ha scritto)"
    r"|\b(?:schrieb|schreef|skrev|napisał|писал).{0,120}|写道|書きました) ?[:：]"
)
_DIVIDER = re.compile(
    r"(?i)[-_ ]{2,}(?:original|ursprüngliche|forwarded|weitergeleitete|oorspronkelijk"
    r"|mess?a[gj]+(?:e|io)|mensa[gj]em?)[\w' ’]{3,30}[-_ ]{2,}|begin forwarded message:"
)
#: Outlook repeats the older message's headers, in its user's language, and marks nothing.
_HEADERS = re.compile(
    r"(?i)\*?(?:from|von|de|van|da|från|fra|od|от|发件人|差出人) ?[:：].+"
    r"(?:\n\*?[^\W\d][\w -]{0,14}[:：].*){3}"
)
_DATED = re.compile(r"\d[:/]\d|\d{4}|@")


def quoting_elements(tree: LexborHTMLParser) -> set[int]:
    found = {node.mem_id for node in tree.css(_ELEMENTS)}
    for quote in tree.css("blockquote"):
        before = quote.prev
        while before is not None and not before.text().strip():
            before = before.prev
        if before is not None and _WROTE.fullmatch(before.text().strip()[-250:]):
            found.add(quote.mem_id)
    return found


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """A plain body in stretches, each without its `>` marks, and whether it had any."""
    lines = ((line, _MARKS.match(line)) for line in text.split("\n"))
    for depth, group in groupby(lines, lambda one: one[1][0].count(">") if one[1] else 0):
        yield "\n".join(line[marks.end() :] if marks else line for line, marks in group), depth > 0


def with_history(items: list[Item]) -> list[Item]:
    """Mark the lines that introduce a quotation, and all below an older message's headers."""
    places = [place for place, item in enumerate(items) if isinstance(item, Passage)]
    passages = [item for item in items if isinstance(item, Passage)]
    marked = list(items)
    is_history = False
    for number, (place, passage) in enumerate(zip(places, passages, strict=True)):
        following = passages[number + 1 : number + 5]
        is_introduction = _WROTE.fullmatch(passage.text) is not None
        if not (is_history or passage.quoted):
            is_unmarked = is_introduction and not any(one.quoted for one in following[:1])
            is_history = (is_unmarked and bool(_DATED.search(passage.text))) or _begins_message(
                "\n".join(one.text for one in (passage, *following))
            )
        if is_history or (is_introduction and any(one.quoted for one in following[:1])):
            marked[place] = passage._replace(quoted=True)
    return marked


def _begins_message(text: str) -> bool:
    headers = _HEADERS.match(text)
    return bool((headers and _DATED.search(headers[0])) or _DIVIDER.match(text))
