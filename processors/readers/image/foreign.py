"""Words in letters that the OCR network cannot write: read by Tesseract, or marked as unread."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np
from PIL import Image, ImageOps

from ...inference import ocr_scripts, tesseract
from ...inference.ocr_models import Letters, Pixels, read_line
from ...inference.tesseract import Word

ILLEGIBLE = "[illegible]"

_HALF_GREEK = re.compile(r"[A-Za-z]{4}[Α-ω]|[A-Za-z]{2}[Α-ω][^\W\d_]{3}")
_ACCENTED = re.compile("[À-ɏ]")

#: How likely two neighbouring steps must be to show a foreign letter: in any picture, and in one
#: that is known to hold some.
_SURE, SUSPECT = 0.97, 0.6
#: And in one that is known to hold that very script.
_SUSPECT_OF_ITS_SCRIPT = 0.3
#: The tips of the next line can look like the dot under a letter such as ṣ.
_SURE_OF_A_DOT, _STEPS_OF_A_LETTER = 0.997, 4
#: In doubt, a line is read again at these widths. A foreign letter shows at most of them, by this
#: much on average, and a blot does not. A narrow one fills two steps only when it is widened.
_WIDTHS, _PERSISTS, _SURE_IF_WIDENED = (1.25, 1.5), 0.78, 0.94
#: Past this share of foreign words, the rest of a line is likely to be lookalikes too.
_MOSTLY = 0.5
#: Tesseract's confidence below which a word is not believed.
_BELIEVED = 0.8
#: The height of a line that it reads best, and another.
_HEIGHTS = 56, 38


@dataclass(frozen=True)
class Judged:
    """A line's words, each with the probability that it holds a foreign letter."""

    words: list[tuple[Word, float]]
    script: str
    foreign_steps: int
    persists: bool = False
    least: float = SUSPECT
    """The probability past which a word is not taken as the network read it."""

    @property
    def foreignness(self) -> float:
        return max(odds for _, odds in self.words)

    def among(self, scripts: Container[str]) -> "Judged":
        """As it stands in a picture that surely holds these."""
        is_its_own = self.script in scripts and self.script in ocr_scripts.SCRIPTS
        return replace(self, least=_SUSPECT_OF_ITS_SCRIPT) if is_its_own else self

    def is_surely_foreign(self, is_crowded: bool) -> bool:
        is_a_dot = (
            self.script not in ocr_scripts.SCRIPTS and self.foreign_steps <= _STEPS_OF_A_LETTER
        )
        if is_a_dot and is_crowded:
            return self.foreignness > _SURE_OF_A_DOT
        return self.foreignness > _SURE or self.persists


def judge(line: Pixels, letters: Letters) -> Judged:
    first = _judged(letters)
    if not first.foreign_steps or first.foreignness > _SURE:
        return first
    wider = [_judged(read_line(line, width)) for width in _WIDTHS]
    clearest = max(wider, key=lambda look: look.foreignness)
    if clearest.foreignness > _SURE_IF_WIDENED and clearest.script in ocr_scripts.SCRIPTS:
        return replace(clearest, persists=True)
    looks = [first, *wider]
    return replace(first, persists=fmean(look.foreignness for look in looks) > _PERSISTS)


def _judged(letters: Letters) -> Judged:
    odds = ocr_scripts.classify(letters.states)[:, ocr_scripts.OTHER :]
    count, foreign = len(odds), odds.sum(axis=1)
    pairs = np.minimum(foreign, np.roll(foreign, -1))[:-1]
    # A word reaches from space to space, since its foreign letters may have left no trace.
    found = list(re.finditer(r"\S+", letters.text))
    cuts = [0, *(int(letters.steps[word.end()]) for word in found[:-1]), count]
    words = [
        (
            Word(text, start / count, end / count, letters.confidence),
            pairs[start:end].max(initial=0),
        )
        for text, (start, end) in zip([w[0] for w in found] or [""], pairwise(cuts), strict=True)
    ]
    # The network has the Greek letters of formulas, and spells a Greek word with those and twins.
    if any(_HALF_GREEK.search(word.text) for word, _ in words):
        return Judged(
            [(w, 1 if _HALF_GREEK.search(w.text) else o) for w, o in words], "Greek", count
        )
    likeliest = int((odds * foreign[:, None] ** 4).sum(axis=0).argmax())
    return Judged(
        words, ocr_scripts.CLASSES[ocr_scripts.OTHER + likeliest], int((foreign > SUSPECT).sum())
    )


def reread(lines: Sequence[tuple[Pixels, Judged]]) -> list[list[Word]]:
    """The words of lines that hold foreign letters. One that cannot be read is `ILLEGIBLE`."""
    second: dict[int, list[Word]] = {}
    for script in {judged.script for _, judged in lines}:
        numbers = [n for n, (_, judged) in enumerate(lines) if judged.script == script]
        pictures = [_for_tesseract(lines[n][0], height) for n in numbers for height in _HEIGHTS]
        read = tesseract.read(pictures, script)
        second.update(zip(numbers, map(_agreed, read[::2], read[1::2]), strict=True))
    return [_merged(judged, second[number]) for number, (_, judged) in enumerate(lines)]


def joined(words: list[Word]) -> tuple[str, float]:
    """A line's text and confidence. Of a line that is mostly unread, nothing is delivered."""
    read = [word for word in words if word.text != ILLEGIBLE]
    if _length(read) <= _length(words) * (1 - _MOSTLY):
        return "", 0
    runs = groupby((word.text for word in words), ILLEGIBLE.__eq__)
    text = " ".join(ILLEGIBLE if is_unread else " ".join(run) for is_unread, run in runs)
    return text, fmean(word.confidence for word in read)


def _agreed(words: list[Word], again: list[Word]) -> list[Word]:
    """Tesseract is sure of many a wrong mark, but seldom makes the same one at two sizes."""
    text = "".join([word.text for word in again])
    return [
        word if word.confidence >= _BELIEVED and word.text in text else _unread(word)
        for word in words
    ]


def _merged(judged: Judged, second: list[Word]) -> list[Word]:
    if _length([word for word, odds in judged.words if odds > judged.least]) > _MOSTLY:
        return second

    def is_doubted(pair: tuple[Word, float]) -> bool:
        """Among Vietnamese words, one with any accent may have lost another."""
        is_accented = judged.script == "Vietnamese" and _ACCENTED.search(pair[0].text)
        return pair[1] > judged.least or bool(is_accented)

    merged: list[Word] = []
    for is_foreign, group in groupby(judged.words, is_doubted):
        words = [word for word, _ in group]
        if is_foreign:
            start, end = words[0].start, words[-1].end
            within = [word for word in second if start <= (word.start + word.end) / 2 < end]
            words = within or [_unread(word) for word in words]
        merged += words
    return merged


def _unread(word: Word) -> Word:
    return word._replace(text=ILLEGIBLE)


def _length(words: list[Word]) -> float:
    return sum(word.end - word.start for word in words)


def _for_tesseract(line: Pixels, height: int) -> Image.Image:
    """Dark on light."""
    grey = ImageOps.autocontrast(Image.fromarray(line).convert("L"))
    grey = ImageOps.invert(grey) if np.median(np.asarray(grey)) < 128 else grey
    return grey.resize((max(1, grey.width * height // grey.height), height))
