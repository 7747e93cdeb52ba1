"""The name of the section or clause that a block stands in, such as `§12.3(a) Term`."""

import re
from collections.abc import Iterator, Sequence

from ...schemas.evidence import Block

_LONGEST_TITLE = 80

_NUMBERED = re.compile(
    r"(?P<word>§\s*|(?i:section|clause)\s+)?"
    r"(?P<number>\d{1,3}(?:\.\d{1,3})+|\d{1,3}(?=[.):])|\d{1,2})[.):]?\s+(?:[-–—]\s+)?(?=\D)"
)
_LETTERED = re.compile(r"\(?([a-z]|[ivx]{1,4})\)\s")
#: The few words with which a clause names itself, as in "12.3 Term. This agreement…".
_RUN_IN_TITLE = re.compile(r"((?:[^\s.:]+ ){0,6}[^\s.:]+)[.:]\s+\S")


def section_of(blocks: Sequence[Block], block: Block) -> str | None:
    """The nearest clause number, with the nearest title at or above it."""
    number = letters = ""
    for above in _lineage(blocks, block):
        own, title = _label(blocks, above)
        if not (number or own) and (item := _LETTERED.match(above.text)):
            letters = f"({item[1]}){letters}"
        number = number or own
        if title:
            title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
            return f"§{number}{letters} {title}" if number else title
    return f"§{number}{letters}" if number else None


def _lineage(blocks: Sequence[Block], block: Block) -> Iterator[Block]:
    yield block
    while block.parent is not None and block.parent < min(block.index, len(blocks)):
        block = blocks[block.parent]
        yield block


def _label(blocks: Sequence[Block], block: Block) -> tuple[str, str]:
    """A block's own number and title. Either may be empty."""
    text = " ".join(block.text[:300].split())
    numbered = _NUMBERED.match(text)
    number, rest = (numbered["number"], text[numbered.end() :]) if numbered else ("", text)
    if block.is_heading:
        return number, rest.rstrip(".:")
    if not numbered or block.kind not in ("paragraph", "list-item") or rest[0].islower():
        return "", ""
    run_in = _RUN_IN_TITLE.match(rest)
    title = run_in[1] if run_in and _is_title(run_in[1]) else ""
    # Neither the steps of a list nor a sentence that opens with a figure are clauses.
    headings = (above for above in _lineage(blocks, block) if above.is_heading)
    outer = next(filter(None, (_label(blocks, heading)[0] for heading in headings)), None)
    if outer:
        is_clause = number.startswith(f"{outer}.")
    else:
        is_clause = title or ("." in number and block.kind == "list-item")
    return (number, title) if is_clause or numbered["word"] else ("", "")


def _is_title(words: str) -> bool:
    """Three words at most, or set in title case."""
    return words.count(" ") < 3 or not any(w.islower() and len(w) > 4 for w in words.split())
