"""A brief phrase in another language, amid speech that was heard as all of one.

Whisper skips such a phrase, translates it or makes up words for it, and may lose what follows too.
Each leaves speech without words, or with unsure ones. Only there is the language asked for again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import fmean

from ..samples import PER_MS, Samples
from .voice import Heard, Span, Spoken
from .windows import Region, Window

#: Few words take this long, and none the second, unless each digit of a figure adds the third.
#: Whisper stretches a word over what it skips.
_WORDLESS_MS, _SKIPPED_MS, _DIGIT_MS = 900, 1600, 500
#: A word that was clearly heard takes at least this long for each of its letters.
_LETTER_MS = 40
#: The mean probability of three words in a row below which they may be made up.
_UNSURE = 0.65
#: A sample of the language, the least that tells any, and the step from one sample to the next.
_SAMPLE_MS, _LEAST_MS, _STEP_MS = 1200, 550, 300
#: The probability of the surrounding language below which a sample is of another, and so is a
#: whole phrase.
_OTHER, OTHER_IN_FULL = 0.2, 0.35
#: A phrase is delivered if its language is this likely, and its words on average the other.
_SURE, _CLEAR = 0.95, 0.8

Odds = dict[str, float]


@dataclass(frozen=True)
class Ears:
    samples: Samples
    glance: Callable[[list[Samples]], list[Odds]]
    """The language of each of some brief clips. It is quick, and can mislead."""
    identify: Callable[[Window], Odds]
    hear: Callable[[Window, str], Iterator[Heard]]


def mended(heard: Heard, regions: list[Region], ears: Ears) -> Iterator[Heard]:
    """The same, or else each phrase and the speech round it. What is still skipped is a gap."""
    for one in _heard_apart(heard, regions, ears):
        yield one
        for region in regions if one.parts else ():
            speech = max(region.speech[0], one.span[0]), min(region.speech[1], one.span[1])
            yield from (Heard(span, None, None) for span in _wordless(speech, one, _SKIPPED_MS))


def _heard_apart(heard: Heard, regions: list[Region], ears: Ears) -> Iterator[Heard]:
    language, (start, end) = heard.language, heard.span
    own = [region for region in regions if start <= region.speech[0] < end]
    if heard.parts is None or language is None:
        yield heard
        return
    pieces = [one for region in own for one in _pieces(region, heard, language, ears)]
    if all(odds is None for _, odds in pieces):
        yield heard
        return
    for odds, run in groupby(pieces, lambda piece: piece[1]):
        window = Window([region for region, _ in run])
        yield from ears.hear(window, language) if odds is None else _phrase(window, odds, ears)


def _phrase(window: Window, odds: Odds, ears: Ears) -> Iterator[Heard]:
    code = max(odds, key=odds.__getitem__)
    again = list(ears.hear(window, code)) if odds[code] > _SURE else []
    for one in again or [Heard(window.span, None, None)]:
        is_clear = one.parts and fmean(word.confidence for word in one.parts) > _CLEAR
        yield one if is_clear else replace(one, parts=None)


def _pieces(
    region: Region, heard: Heard, language: str, ears: Ears
) -> Iterator[tuple[Region, Odds | None]]:
    """The region, cut round its phrases. Each of those comes with its likely languages."""
    rest = region
    for start, end in _foreign(region.speech, heard, language, ears):
        start = rest.heard[0] if start - rest.speech[0] < _LEAST_MS else start
        end = rest.heard[1] if rest.speech[1] - end < _LEAST_MS else end
        phrase = _cut(rest, start, end)
        odds = ears.identify(Window([phrase])) if phrase.length >= _LEAST_MS else {language: 1.0}
        if odds[language] >= OTHER_IN_FULL:
            continue
        if start > rest.heard[0]:
            yield _cut(rest, rest.heard[0], start), None
        yield phrase, odds
        if end == rest.heard[1]:
            return
        rest = _cut(rest, end, rest.heard[1])
    yield rest, None


def _cut(region: Region, start: int, end: int) -> Region:
    return Region((max(start, region.speech[0]), min(end, region.speech[1])), (start, end))


def _foreign(speech: Span, heard: Heard, language: str, ears: Ears) -> list[Span]:
    """Doubtful places are sampled. If any sounds foreign, so is all of the speech, closely."""

    def others(spans: list[Span]) -> list[Span]:
        clips = [Window([Region(span, span)]).samples(ears.samples) for span in spans]
        sampled = zip(spans, ears.glance(clips), strict=True)
        return [span for span, odds in sampled if odds[language] < _OTHER]

    if speech[1] - speech[0] < _LEAST_MS:
        return []
    doubts, samples = list(_doubts(speech, heard)), _samples(speech, _SAMPLE_MS * 2 // 3)
    doubted = [one for one in samples if any(2 * _shared(one, d) > _LEAST_MS for d in doubts)]
    if not others(doubted):
        return []
    found: list[Span] = []
    for start, end in others(_samples(speech, _STEP_MS)):
        found.append((found.pop()[0] if found and found[-1][1] >= start else start, end))
    return [(_pause(ears.samples, start), _pause(ears.samples, end)) for start, end in found]


def _doubts(speech: Span, heard: Heard) -> Iterator[Span]:
    start, end = speech
    words = [word for word in heard.parts or [] if start <= word.start < end]
    is_sparse = len(words) * _WORDLESS_MS < end - start
    yield from [speech] if is_sparse else _wordless(speech, heard, _WORDLESS_MS)
    for first in range(max(1, len(words) - 2) if words else 0):
        run = words[first : first + 3]
        if fmean(word.confidence for word in run) < _UNSURE:
            yield run[0].start, run[-1].end


def _wordless(speech: Span, heard: Heard, least: int) -> Iterator[Span]:
    start, end = speech
    words = [(word.start, _needs(word)) for word in heard.parts or [] if start <= word.start < end]
    for (since, needed), (until, _) in pairwise([(start, 0), *words, (end, 0)]):
        if until - since > least + needed:
            yield since, until


def _needs(word: Spoken) -> int:
    """How much of the time until the next word is its own."""
    letters = sum(map(str.isalpha, word.text)) if word.confidence > _CLEAR else 0
    return _DIGIT_MS * sum(map(str.isdigit, word.text)) + _LETTER_MS * letters


def _samples(speech: Span, step: int) -> list[Span]:
    start, end = speech
    last = max(start, end - _SAMPLE_MS)
    return [(at, min(at + _SAMPLE_MS, end)) for at in (*range(start, last, step), last)]


def _shared(one: Span, other: Span) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])


def _pause(samples: Samples, near: int) -> int:
    """The quietest moment within a step and a half."""
    times = range(max(near - 450, 30), min(near + 450, len(samples) // PER_MS - 30), 10)
    return min(times, key=lambda at: samples[(at - 30) * PER_MS : (at + 30) * PER_MS].std())
