"""A version as comparison reads it: sentences as tokens, less what its layout put there."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ....schemas.evidence import Block, Document
from ...language.markers import MARKER, ends_sentence
from ...language.tokens import MARKS, UNSPACED
from ..extractive.excerpts import FURNITURE, Excerpt
from ..sentences import Sentence, sentences
from .pairing import Entry, Tokens
from .parts import PartOf

_TOKEN = re.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}])[\w{MARKS}])+|\S")
_SPACED_TOKEN = re.compile(rf"[\w{MARKS}]+|\S")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")
_INNER_HYPHEN = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-‐‑] ?(?=([^\W\d_]+))")
_HYPHENATED = re.compile(r"\b[^\W\d]+(?:[-‐‑] ?[^\W\d]+)+")
_LAYOUT = re.compile(r"^[-*+–]\s|[|•◦▪‣·●○■\uf0b7]")
_TYPOGRAPHY = str.maketrans("‘’‚“”„‐‑–—−", "'''\"\"\"-----")
_PAGE_NUMBER = re.compile(
    r"(?:\b(?:page|p\.|seite|página|pagina)\s*\d*|^\W*\d+(?=\s*(?:of|/|von)\s))"
    r"(?:\s*(?:of|/|von|de|sur)\s*\d*)?\b|^\W*(?:\d{1,4}|[ivx]{1,6})\W*$",
    re.IGNORECASE,
)
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")

#: A sentence, or a label with the short value under it: "Buyer:", "Ann Lee".
Unit = list[Sentence]


@dataclass(frozen=True)
class Lens:
    """What is the format's doing, and not the author's."""

    formats_differ: bool
    hyphenated: frozenset[str]
    """Words that a line's end split, so that the page does not show if they have a hyphen."""

    @classmethod
    def between(cls, before: Document, after: Document) -> Self:
        words = frozenset((*(before.hyphenated or ()), *(after.hyphenated or ())))
        return cls(before.media_type != after.media_type, words)

    def unhyphenated(self, text: str) -> str:
        def joined(found: re.Match[str]) -> str:
            return found[1] if f"{found[1]}-{found[2]}".lower() in self.hyphenated else found[0]

        return _INNER_HYPHEN.sub(joined, text)

    def tokens(self, text: str) -> Tokens:
        if not text.isascii():
            text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        if self.hyphenated:
            text = self.unhyphenated(text)
        if self.formats_differ:
            text = unicodedata.normalize("NFKC", _LAYOUT.sub(" ", text)).translate(_TYPOGRAPHY)
        return tuple((_TOKEN if _IS_UNSPACED.search(text) else _SPACED_TOKEN).findall(text))


def cells_of(row: Block) -> dict[int, str]:
    """The text of each column that has any."""
    return {c.column: row.text[c.start : c.end] for c in row.cells or () if c.start < c.end}


def rehyphenated(pairs: Sequence[tuple[Unit, Unit]], lens: Lens) -> Iterator[str]:
    """Words that one side writes with a hyphen and the other without, as in "re-sign/resign"."""
    for pair in pairs:
        texts = [" ".join(sentence.text for sentence in unit) for unit in pair]
        for own, other in (texts, texts[::-1]) if texts[0] != texts[1] else ():
            for word in _HYPHENATED.findall(own):
                if word not in other and (whole := lens.unhyphenated(word)) in other:
                    yield f"{word}/{whole}"


def units_of(
    document: Document,
    outline: Sequence[Excerpt],
    margins: dict[Tokens, Unit],
    lens: Lens,
    part: PartOf,
) -> tuple[list[Unit], list[Entry]]:
    """The body's units, then the margins', and what is compared of each."""
    units: list[Unit] = []
    tokens: list[Tokens] = []
    label = False
    for sentence in sentences(document, (b for b in document.blocks if b.kind not in FURNITURE)):
        text, block = sentence.text, sentence.block
        # A cue's speaker is not in its text, but another speaker is a change.
        voiced = block.speaker and not sentence.start and block.speaker not in text
        if not (own := lens.tokens(f"{block.speaker}: {text}" if voiced else text)):
            continue
        # A value under another label is a changed value. A sentence under another lead-in moved.
        if label and block.kind != "list-item" and _is_value(text):
            units[-1].append(sentence)
            tokens[-1] += own
        else:
            units.append([sentence])
            tokens.append(own)
        label = text[-1] in ":?：？"
    units += margins.values()
    tokens += margins
    above = {s.block.index: e.lead or e.heading for e in outline for s in e.pieces}
    titles = {e: _wording(e.pieces[0], lens.tokens(e.text), lens) for e in {*above.values()} if e}

    def entry(unit: Unit, own: Tokens) -> Entry:
        block = unit[0].block
        under = titles[title] if (title := above.get(block.index)) else ()
        first, bar, _ = unit[0].text.partition(" | ")
        is_labelled = bar and not unit[0].start
        label = lens.tokens(first if is_labelled else "") if block.kind == "table-row" else None
        return Entry(own, _wording(unit[0], own, lens), part(block), under, label)

    return units, list(map(entry, units, tokens))


def _wording(first: Sentence, tokens: Tokens, lens: Lens) -> Tokens:
    marker = None if first.start else MARKER.match(first.text)
    number = lens.tokens(marker[0]) if marker else ()
    wording = tokens[len(number) :] if tokens[: len(number)] == number else tokens
    return wording or tokens


def _is_value(text: str) -> bool:
    is_sentence = ends_sentence(text) and len(text.split()) > 2
    return len(text) < 40 and text[-1] not in ":?：？" and not is_sentence


def margins_of(documents: Sequence[Document], lens: Lens) -> list[dict[Tokens, Unit]]:
    """For each version, its headers and footers: each once, whatever the number of the page."""
    found = [
        {
            _PAGE_NUMBER.sub("", sentence.text).strip(): sentence
            for sentence in reversed(sentences(d, (b for b in d.blocks if b.kind in FURNITURE)))
        }
        for d in documents
    ]
    # A bare number is the page's if it varies within a version. Otherwise it may be a revision's.
    variants = [Counter(_OUTER_NUMBER.sub("", text) for text in texts) for texts in found]

    def tokens(text: str) -> Tokens:
        bare = _OUTER_NUMBER.sub("", text)
        paged = any(counts[bare] > 1 for counts in variants)
        return lens.tokens((bare if paged else text).strip(" -–—|·"))

    return [
        {key: [sentence] for text, sentence in reversed(texts.items()) if (key := tokens(text))}
        for texts in found
    ]
