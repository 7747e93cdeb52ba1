"""Choose a source's main points: sentences that stand alone, on its subject, and not alike."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, groupby, islice, takewhile, zip_longest
from pathlib import Path

from ...language.markers import MARKER
from ...language.tokens import stems, words
from . import cues
from .accounts import annual_results
from .excerpts import FURNITURE, Excerpt
from .facets import facets

MOST = 10
CHATTER = Path(__file__).with_name("weights") / "chatter.txt"
#: The final choice is made among this many, so that it costs the same for any length.
_SHORTLIST = 100
#: A sentence less fit than this is chosen only when a source has nothing better.
_SOUND = 0.3
#: Past the third point, one that scores less than this share of the best is padding.
_PADDING = 0.3
#: What a contract's main term gains, beside the weight of its facet.
_MAIN_TERM = 0.3

#: What a sentence gains by each facet, in a contract and elsewhere. The gain wears with use.
_IN_CONTRACTS = {
    "parties": 1.2,
    "term": 1.2,
    "law": 1.2,
    "payment": 1.0,
    "termination": 0.9,
    "duty": 0.7,
    "liability": 0.7,
    "purpose": 0.6,
    "return": 0.6,
    "provision": 0.5,
}
_ELSEWHERE = {
    "contribution": 1.0,
    "payment": 1.0,
    "result": 0.9,
    "advice": 0.8,
    "decision": 0.8,
    "request": 0.7,
    "trend": 0.7,
    "risk": 0.5,
}
#: The facets that only a contract's sentences have. `clause` is any that is of no note.
CONTRACTUAL = {"clause", *_IN_CONTRACTS.keys() - _ELSEWHERE.keys()}
#: These count only beside a figure.
_NUMERIC = {"term", "trend", "payment"}
#: A source is a contract if, in a sample of its sentences, this share is so likely to be clauses.
_SAMPLE, _CLAUSES, _LIKELY = 30, 0.2, 0.75
#: A sentence's facets count when together they are likelier than this.
_POSSIBLE = 0.5

_KINDS = {
    "paragraph": 1.0,
    "speech": 1.0,
    "subtitle": 1.0,
    "ocr": 0.9,
    "list-item": 0.9,
    "description": 0.7,
    "note": 0.7,
    "field": 0.15,
    "caption": 0.15,
}
_TITLE_FIELD = re.compile(r"(?:Subject|[Tt]itle): ")
#: A copyright line, a contents line, or a form's tick box.
_APPARATUS = re.compile(r"[©☐☒☑]|\.{4}|\. \. \.")
#: A transcriber's mark, such as "{cough}", which counts as a hesitation.
_NOISE = re.compile(r"\{\w+\}")
_DIGIT = re.compile(r"\d")

#: Finds a contract's main terms, each with its facet.
Finder = Callable[[Sequence[Excerpt]], dict[Excerpt, str]]


@dataclass(slots=True, eq=False)
class _Candidate:
    excerpt: Excerpt
    place: int
    words: list[str]
    terms: set[str]
    fitness: float = 0.0
    """How well it would read as a point on its own, from 0 to 1."""
    standing: float = 0.0
    """How much its place in the source speaks for it."""
    centrality: float = 0.0
    """How much it is on the source's subject, from 0 to 1."""
    facets: dict[str, float] = field(default_factory=dict)
    """The probability of each that counts."""


def key_points(
    excerpts: Sequence[Excerpt], most: int = MOST, find: Finder | None = None
) -> list[Excerpt]:
    """One source's main points, best first. Any source with text has at least one."""
    if results := annual_results(excerpts):
        return results[:most]
    rows = [excerpt for excerpt in excerpts if excerpt.block.kind == "table-row"]
    candidates = _candidates(excerpts)
    sound = [candidate for candidate in candidates if candidate.fitness >= _SOUND]
    wanted = min(most, max(3, round(1.5 * math.sqrt(len(sound)))))
    named = title(excerpts)
    _mark_centrality(sound, named)
    chosen = list(_choose(list(_with_facets(sound, excerpts, find)), wanted))
    if len(rows) > 3 * len(sound):
        return [*islice(_telling_rows(rows), max(1, min(6, most - len(chosen)))), *chosen][:most]
    if not chosen:
        # A form or a slide has no sentences: its points are its lines.
        lines = [c for c in candidates if c.fitness > 0.1 and c.excerpt is not named]
        _mark_centrality(lines or candidates, None)
        chosen = list(_choose(_shortlist(lines or candidates), min(most, 5 if lines else 1)))
    return chosen or list(excerpts[:1])


def title(excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """A mail's subject, the heading that opens a source, or a first line that reads like one."""
    body = (excerpt for excerpt in excerpts[:100] if excerpt.block.kind not in FURNITURE)
    opening = list(takewhile(lambda e: e.titles or not e.ended or len(e.text) < 30, body))
    fields = (e for e in opening if _TITLE_FIELD.match(e.text))
    headings = [e for e in opening if e.titles and cues.section(e.text) == "body"]
    # "Chapter 1" and an issue's number name no subject.
    headings.sort(key=lambda e: len(e.text) < 12 and bool(_DIGIT.search(e.text)))
    # Many lines before the first heading are a web page's menus.
    menus = headings and headings[0].block.index > 10
    lines = (
        e
        for e in opening[: 0 if menus else 1]
        if e.block.kind in ("paragraph", "ocr") and not (e.spoken or e.titles or e.ended)
        if len(e.text) < 120 and " " in e.text and e.text[-1] not in ",:"
    )
    return next(chain(fields, lines, headings), None)


def title_text(named: Excerpt) -> str:
    label = _TITLE_FIELD.match(named.text)
    return named.text[label.end() :] if label else named.text


def _telling_rows(rows: Sequence[Excerpt]) -> Iterator[Excerpt]:
    """From each table in turn: its total, its first row of values, and its last."""
    picks: list[list[Excerpt]] = []
    for _, group in groupby(rows, lambda row: row.block.table):
        table = list(group)
        values = [row for row in table if not row.block.header] or table
        totals = [row for row in values if cues.TOTAL.match(row.text)]
        picks.append([*totals[-1:], *(values if len(values) <= 6 else (values[0], values[-1]))])
    return iter(dict.fromkeys(row for turn in zip_longest(*picks) for row in turn if row))


def _candidates(excerpts: Sequence[Excerpt]) -> list[_Candidate]:
    found: list[_Candidate] = []
    seen: set[str] = set()
    section, annexed, in_section, in_source = "body", False, 0, 0
    for place, excerpt in enumerate(excerpts):
        if excerpt.titles:
            section, in_section = cues.section(excerpt.text), 0
            annexed |= section == "apparatus" and place > len(excerpts) / 2
        if excerpt.block.kind in (*FURNITURE, "table-row") or excerpt.text in seen:
            continue
        seen.add(excerpt.text)
        said = words(_NOISE.sub(" um ", excerpt.text) if excerpt.spoken else excerpt.text)
        candidate = _Candidate(excerpt, place, said, set(stems(said)))
        candidate.fitness = _fitness(candidate) * (0.02 if section == "apparatus" else 1)
        if candidate.fitness >= _SOUND and not excerpt.spoken:
            candidate.standing = (
                (cues.STANDING.get(section, 0.0) if in_section < 15 else 0.0)
                + 0.2 * (excerpt.heading is not None and in_section == 0)
                + 0.1 * excerpt.opens_block
                + 0.6 / (1 + in_source / 2)
                + 0.15 * _has_figure(candidate)
                - 0.5 * annexed
            )
            in_section += 1
            in_source += excerpt.ended
        found.append(candidate)
    return found


def _shortlist(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    return heapq.nlargest(_SHORTLIST, candidates, lambda c: c.fitness * (c.centrality + c.standing))


def _with_facets(
    sound: Sequence[_Candidate], excerpts: Sequence[Excerpt], find: Finder | None
) -> Iterator[_Candidate]:
    """The shortlist and a contract's main terms, each with its facets, less routine phrases."""
    is_contract = _is_contract(sound)
    clauses = find(excerpts) if find and is_contract else {}
    for c in dict.fromkeys([*_shortlist(sound), *(c for c in sound if c.excerpt in clauses)]):
        if c.excerpt in clauses:
            c.facets = {clauses[c.excerpt]: 1.0}
            c.standing += _MAIN_TERM
            yield c
            continue
        shares, has_figure = facets(c.excerpt.text, c.words), _has_figure(c)
        counted = shares.keys() & (_IN_CONTRACTS if is_contract else _ELSEWHERE)
        if c.excerpt.spoken or len(sound) > 60:
            counted.discard("request")
        if not has_figure:
            counted -= _NUMERIC
        if math.fsum(shares[facet] for facet in counted) > _POSSIBLE:
            c.facets = {f: share for f, share in shares.items() if f in counted and share > 0.05}
        # Thanks for "your order of 40 pumps" state a fact too.
        if has_figure or shares["routine"] < _POSSIBLE:
            yield c


def _is_contract(sound: Sequence[_Candidate]) -> bool:
    sample = [facets(c.excerpt.text, c.words) for c in sound[:: len(sound) // _SAMPLE + 1]]
    legal = (math.fsum(shares.get(facet, 0.0) for facet in CONTRACTUAL) for shares in sample)
    return sum(share > _LIKELY for share in legal) > len(sample) * _CLAUSES


def _has_figure(candidate: _Candidate) -> bool:
    text = candidate.excerpt.text
    marker = MARKER.match(text)
    digit = _DIGIT.search(text, marker.end() if marker else 0)
    return bool(digit) or not cues.NUMBERS.isdisjoint(candidate.words)


def _fitness(candidate: _Candidate) -> float:
    excerpt, said = candidate.excerpt, candidate.words
    text, kind = excerpt.text, excerpt.block.kind
    if not candidate.terms:
        return 0.001
    if excerpt.titles or kind not in _KINDS or kind == "field":
        return 0.12 if excerpt.titles else _KINDS.get(kind, 0.05)
    fitness = _KINDS[kind] * min(1.0, len(candidate.terms) / (10 if excerpt.spoken else 6))
    if sum(len(word) for word in said if len(word) > 1) < len(text) * 0.5:
        fitness *= 0.25
    if said[0] in cues.LEANING or text[-1] in "?？":
        fitness *= 0.65
    if excerpt.spoken:
        whole = excerpt.ended and not text[0].islower()
        return fitness * 0.85 ** sum(word in cues.FILLERS for word in said) * (1 if whole else 0.6)
    if not cues.BOILERPLATE.isdisjoint(said) or _APPARATUS.search(text):
        fitness *= 0.15
    if not cues.POINTING.isdisjoint(said) or cues.CITING.search(text):
        fitness *= 0.6
    bulleted = kind == "list-item" or excerpt.block.location.startswith("slide:")
    listed = excerpt.lead or (bulleted and excerpt.opens_block)
    if text[0].islower() and not listed and text != text.lower():
        return fitness * 0.28
    if text[-1] in ":：":
        return fitness * 0.5
    if not (excerpt.ended or listed):
        return fitness * (0.7 if text[-1] in ";；" or len(text) > 100 else 0.28)
    return fitness


def _term_weights(candidates: Sequence[_Candidate], named: Excerpt | None) -> dict[str, float]:
    """A term is on the subject when it recurs, though not when it is in nearly every sentence."""
    counts = Counter(term for candidate in candidates for term in candidate.terms)
    idle = _chatter() if any(candidate.excerpt.spoken for candidate in candidates) else ()
    weights = {
        term: math.log(1 + count) ** 1.5 * math.log(1 + len(candidates) / count)
        for term, count in counts.items()
        if len(term) > 1 and term not in idle
    }
    for term in weights.keys() & stems(words(named.text if named else "")):
        weights[term] *= 1.5
    return weights


@cache
def _chatter() -> frozenset[str]:
    return frozenset([*CHATTER.read_text().split(), *stems(cues.FILLERS)])


def _mark_centrality(candidates: Sequence[_Candidate], named: Excerpt | None) -> None:
    weights = _term_weights(candidates, named)
    means = [
        math.fsum(weights.get(term, 0.0) for term in c.terms) / (len(c.terms) + 8)
        for c in candidates
    ]
    top = max(means, default=0.0) or 1.0
    for candidate, mean in zip(candidates, means, strict=True):
        candidate.centrality = mean / top


def _choose(candidates: Sequence[_Candidate], wanted: int) -> Iterator[Excerpt]:
    """Take the best, then count for less whatever would say the same again."""
    gains = _IN_CONTRACTS | _ELSEWHERE
    novelty = dict.fromkeys(candidates, 1.0)

    def score(c: _Candidate) -> float:
        gain = sum(gains[facet] * share for facet, share in c.facets.items()) if c.facets else 0.0
        return c.fitness * novelty[c] * (c.centrality + c.standing + gain)

    left = sorted(candidates, key=score, reverse=True)
    least = _PADDING * score(left[0]) if left else 0.0
    for taken in range(min(wanted, len(left))):
        best = max(left, key=score)
        if taken >= 3 and score(best) < least:
            return
        yield best.excerpt
        for facet, share in best.facets.items():
            gains[facet] *= (0.3 if facet in CONTRACTUAL else 0.7) ** share
        left.remove(best)
        for other in left:
            shared = len(best.terms & other.terms)
            novelty[other] *= 1 - 0.9 * shared**2 / max(1, len(best.terms) * len(other.terms))
            if other.excerpt.heading is best.excerpt.heading:
                novelty[other] *= 1 - 0.1 / (1 + abs(other.place - best.place) / 10)
