"""Whole words from broken lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ....schemas.evidence import Block
from ..common.rows import GridCell, join_row
from .fragments import Fragment

#: Stands for a hyphen at a line's end until `mend` has seen how the document spells the word.
BREAK = "\u00ad"

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
#: The end of a line at which more than a space may be needed.
_JOINT = re.compile(r"(?a)\n(?:(?<![\w,.;:)]\n)(?<![\w,.;:)] \n)|[^ -~])")
_HANGUL = re.compile(r"[\uac00-\ud7af]")
_WORD = re.compile(r"[^\W\d_]*")
_PUNCTUATION = "\"'“”‘’„«»()[].,;:!?"
_CONJUNCTIONS = {"and", "und", "oder"}
_LINKS = {"the", "of", "to", "by", "and", "a"}
#: English words that nearly always keep their hyphen when they begin a longer one.
_KEEP = re.compile(
    "self|non|well|third|half|cross|long|short|full|one|two|three|"
    "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
_ENDINGS = {"er", "est", "en", "ened", "ening", "ed", "es", "ing", "ly", "age", "ish", "self"}
#: Words that are also the first or last syllables of many others.
_AFFIXES = {"able", "less", "over", "under", "with", "there", "where", "here", "some", "ever"}


def unwrap(lines: Sequence[Fragment]) -> str:
    """The lines as one, with single spaces."""
    if len(lines) == 1:
        return _single_spaced(lines[0].text.replace(BREAK, "-"))
    texts = [line.text for line in lines]
    plain = "\n".join(texts)
    if BREAK not in plain and not _JOINT.search(plain):
        return _single_spaced(plain.replace(" \n", " ").replace("\n", " "))
    for index, text in enumerate(texts):
        # What is struck through over a line's end is marked once.
        if text[0] == "~" and index and text[1:2] == "~" and texts[index - 1].rstrip()[-2:] == "~~":
            texts[index - 1 : index + 1] = texts[index - 1].rstrip()[:-2], text[2:]
    pieces = [_ending(text, following[:1]) for text, following in pairwise(texts)]
    pieces.append(texts[-1].replace(BREAK, "-"))
    return _single_spaced("".join(pieces))


def _single_spaced(text: str) -> str:
    text = text.strip()
    return " ".join(text.split()) if "  " in text else text


def _ending(text: str, following: str) -> str:
    """A line, ended as it must be for the next one's first character to follow."""
    line = text.rstrip().replace(BREAK, "-")
    last, before = line[-1:], line[-2:-1]
    if last in "-‐" and before.isalnum():
        # Some programs record every hyphen as a soft one, so that says nothing.
        same_case = following.islower() or (following.isupper() and line[-3:].isupper())
        return line[:-1] + BREAK if before.isalpha() and same_case else line
    if last in "/–—" and before != " ":
        return line
    if last > "\u0dff" or following > "\u0dff":
        # Korean has spaces but breaks anywhere, so only the line itself can tell.
        if _HANGUL.match(following):
            return text
        if _UNSPACED.match(last) or _UNSPACED.match(following):
            return line
    return line + " "


def mend(blocks: list[Block]) -> list[Block]:
    """Rejoin words that were split at a line's end, and keep the hyphens of compounds."""
    if not any(BREAK in block.text for block in blocks):
        return blocks
    tokens: set[str] = set()
    for block in blocks:
        tokens.update(block.text.split(" "))
    known = {token.strip(_PUNCTUATION) for token in " ".join(tokens).lower().split(" ")}
    return [
        _mended_block(block, known)
        if BREAK in block.text and block.producer != "supplied"
        else block
        for block in blocks
    ]


def split_words(blocks: Iterable[Block]) -> Iterator[str]:
    """Those that `mend` will join, in lower case and with a hyphen where they are split."""
    for text in (block.text for block in blocks if BREAK in block.text):
        yield from ("-".join(_halves(*pieces)) for pieces in pairwise(text.split(BREAK)))


def _mended_block(block: Block, known: set[str]) -> Block:
    if not block.cells:
        return block.model_copy(update={"text": _mended(block.text, known)})
    text, cells = join_row(
        cell._replace(text=_mended(cell.text, known)) for cell in cells_of(block)
    )
    return block.model_copy(update={"text": text, "cells": cells})


def cells_of(row: Block) -> list[GridCell]:
    return [
        GridCell(row.text[c.start : c.end], c.column, c.columns, c.rows) for c in row.cells or ()
    ]


def _mended(text: str, known: set[str]) -> str:
    pieces = text.split(BREAK)
    mended = pieces[:1]
    for before, after in pairwise(pieces):
        head, tail = _halves(before, after)
        if head + tail in known:
            joint = ""
        elif tail in _CONJUNCTIONS and after.startswith(" ", len(tail)):
            joint = "- "
        else:
            words = all(
                len(word) > 3 and word in known and word not in _AFFIXES for word in (head, tail)
            )
            # Typesetters do not split a word that has a hyphen already.
            chained = before[: -len(head)].endswith("-") and (head in _LINKS or tail in known)
            prefixed = _KEEP.fullmatch(head) and tail not in _ENDINGS
            joint = "-" if f"{head}-{tail}" in known or words or chained or prefixed else ""
        mended += joint, after
    return "".join(mended)


def _halves(before: str, after: str) -> tuple[str, str]:
    return _first_word(before[:-40:-1])[::-1], _first_word(after)


def _first_word(text: str) -> str:
    match = _WORD.match(text)
    return match[0].lower() if match else ""
