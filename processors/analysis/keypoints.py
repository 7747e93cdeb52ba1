"""Choose a source's main points: sentences that stand alone, on its subject, and not alike."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import cues
from .excerpts import FURNITURE, MARKER, Excerpt
from .terms import stems, vocabulary, words

MOST = 10
#: The final choice is made among this many, so that it costs the same for any length.
_SHORTLIST = 300


def _titled(names: str) -> re.Pattern[str]:
    choices = "|".join(name.strip() for name in names.split(","))
    return re.compile(rf"[\W\dIVX]*(?:{choices})\W*(?:$|(?:and|und|et|y|&)\s)", re.IGNORECASE)


_SUMMING_UP = _titled(
    """abstract, (?:executive )?summary, conclusions?, concluding remarks, key \\w+, highlights,
    overview, recommendations?, zusammenfassung, fazit, résumé, resumen, resumo, conclusi\\w+,
    摘\\s*要, 结\\s*论, 結論, 概要, 要旨, まとめ,
    요\\s*약, 초\\s*록, 결\\s*론, аннотация, выводы, ملخص"""
)
_BACK_MATTER = _titled(
    """references?, bibliograph\\w+, works cited, acknowledge?ments?, (?:table of )?contents, index,
    external links, see also, further reading, citations, ccs concepts, keywords,
    acm reference \\w+, literatur(?:verzeichnis)?, inhalt(?:sverzeichnis)?,
    stichwortverzeichnis, références, referencias,
    参考文献, 目\\s*录, 目次, 참고\\s*문헌, литература, المراجع"""
)
_BOILERPLATE = re.compile(
    r"©|https?://|www\.|\S@\w|\.{5}|(?:\. ){4}|\b(?:all rights reserved|permission to make|isbn"
    r"|doi|arxiv|in proceedings|unsubscribe|intended recipient|sent from my|in witness whereof)\b"
)
#: A sentence that opens so, or points at a figure, leans on something that is not quoted.
_LEANING = vocabulary(
    """it its they their them he she these those that such however but and or also thus hence
    therefore moreover furthermore additionally then here instead otherwise nevertheless second
    third lastly likewise consequently yet so dies daher also aber jedoch dabei cependant sin"""
)
_POINTING = vocabulary("figure fig table tab eq equation appendix al abbildung abb tabelle")
_FILLERS = vocabulary("um uh er erm mm hmm mhm yeah yep okay ok oh ah gap vocalsound disfmarker")
_NUMBERS = vocabulary("one two three four five six seven eight nine ten twelve thirty sixty ninety")
_CONTRACT_WORDS = vocabulary(
    "agreement contract lease party parties shall hereby vertrag vertrags contrat contrato"
)
_TOTALS = vocabulary("total totals sum overall summe gesamt 合计 合計 总计 합계")
_KINDS = {
    "paragraph": 1.0,
    "speech": 1.0,
    "subtitle": 1.0,
    "ocr": 0.9,
    "list-item": 0.9,
    "description": 0.7,
    "note": 0.7,
    "field": 0.3,
    "table-row": 0.25,
    "caption": 0.2,
}
_DIGIT = re.compile(r"\d")
#: Below this, a sentence is chosen only when a source has nothing better.
_SOUND = 0.3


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
    facets: frozenset[str] = frozenset()


def key_points(excerpts: Sequence[Excerpt], most: int = MOST) -> list[Excerpt]:
    """One source's main points, best first. Any source with text has at least one."""
    candidates = _candidates(excerpts)
    sound = [candidate for candidate in candidates if candidate.fitness >= _SOUND]
    wanted = min(most, max(3, round(1.3 * math.sqrt(len(sound)))))
    weights = _term_weights(sound or candidates, title(excerpts))
    chosen = list(_choose(sound, weights, wanted))
    if len(chosen) < min(most, 3):
        # A table, a form or a slide has few sentences: its points are its rows and lines.
        rest = [c for c in candidates if c.fitness < _SOUND and (c.fitness > 0.1 or not chosen)]
        chosen += _choose(rest, _term_weights(candidates, None), min(most, 5) - len(chosen))
    return [candidate.excerpt for candidate in chosen] or list(excerpts[:1])


def title(excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """A mail's subject, the heading that opens a source, or a first line that reads like one."""
    opening = [excerpt for excerpt in excerpts[:12] if excerpt.block.kind not in FURNITURE]
    subjects = (e for e in opening if e.text.startswith("Subject: "))
    headings = (
        e
        for e in opening[:4]
        if e.titles and not (_SUMMING_UP.match(e.text) or _BACK_MATTER.match(e.text))
    )
    lines = (
        e
        for e in opening[:1]
        if e.block.kind in ("paragraph", "ocr") and not e.block.speaker and len(e.text) < 120
        if not e.ended and e.text[-1] not in ",:"
    )
    return next(subjects, None) or next(lines, None) or next(headings, None)


def _candidates(excerpts: Sequence[Excerpt]) -> list[_Candidate]:
    found: list[_Candidate] = []
    seen: set[str] = set()
    heading, summing_up, back_matter, rank = None, False, False, 0
    for place, excerpt in enumerate(excerpts):
        if excerpt.titles:
            heading, rank = excerpt, 0
            summing_up = bool(_SUMMING_UP.match(heading.text))
            back_matter = bool(_BACK_MATTER.match(heading.text))
        if excerpt.block.kind in FURNITURE or excerpt.text in seen:
            continue
        seen.add(excerpt.text)
        said = words(excerpt.text)
        candidate = _Candidate(excerpt, place, said, set(stems(said)))
        candidate.fitness = _fitness(candidate) * (0.02 if back_matter else 1)
        if candidate.fitness >= _SOUND and not excerpt.spoken:
            candidate.standing = (
                0.7 * (summing_up and rank < 15)
                + 0.25 * (heading is not None and rank == 0)
                + 0.1 * excerpt.opens_block
            )
            rank += 1
        elif _TOTALS.intersection(said[:2]):
            candidate.standing = 1.0
        found.append(candidate)
    written = (c for c in found if c.fitness > 0.1 and not c.excerpt.spoken)
    for early, candidate in zip(range(30), written, strict=False):
        candidate.standing += 0.5 / (1 + early / 2)
    _mark_facets(found)
    return found


def _mark_facets(candidates: Sequence[_Candidate]) -> None:
    legal = sum(not _CONTRACT_WORDS.isdisjoint(candidate.words) for candidate in candidates)
    excluded = set() if legal > len(candidates) / 6 else cues.CONTRACTUAL
    for candidate in candidates:
        if candidate.fitness >= _SOUND and (facets := cues.facets(candidate.words) - excluded):
            if not _has_figure(candidate):
                facets -= cues.NUMERIC
            if candidate.place > 15:
                facets.discard("parties")
            if candidate.excerpt.spoken or not excluded:
                facets.discard("request")
            candidate.facets = frozenset(facets)


def _has_figure(candidate: _Candidate) -> bool:
    text = candidate.excerpt.text
    marker = MARKER.match(text)
    digit = _DIGIT.search(text, marker.end() if marker else 0)
    return bool(digit) or not _NUMBERS.isdisjoint(candidate.words)


def _fitness(candidate: _Candidate) -> float:
    excerpt, said = candidate.excerpt, candidate.words
    text, kind = excerpt.text, excerpt.block.kind
    if not candidate.terms:
        return 0.001
    fitness = 0.12 if excerpt.titles else _KINDS.get(kind, 0.05)
    if kind in ("table-row", "field"):
        return fitness * (0.4 if excerpt.lead is None and kind == "table-row" else 0.8)
    fitness *= min(1.0, len(candidate.terms) / (10 if excerpt.spoken else 6))
    if _BOILERPLATE.search(text.lower()):
        fitness *= 0.15
    if sum(len(word) for word in said if len(word) > 1 and word.isalpha()) < len(text) * 0.45:
        fitness *= 0.25
    if excerpt.spoken:
        return (
            fitness * 0.85 ** sum(word in _FILLERS for word in said) * (0.5 if "?" in text else 1)
        )
    if text[0].islower() and excerpt.lead is None and text != text.lower():
        fitness *= 0.28
    elif text.endswith((":", "：")):
        fitness *= 0.5
    elif not excerpt.ended and kind != "list-item" and excerpt.lead is None:
        fitness *= 0.7 if text[-1] in ";,；" else 0.28
    if said[0] in _LEANING or text.endswith("?"):
        fitness *= 0.65
    if not _POINTING.isdisjoint(said):
        fitness *= 0.6
    return fitness


def _term_weights(candidates: Sequence[_Candidate], named: Excerpt | None) -> dict[str, float]:
    """A term is on the subject when it recurs, though not when it is in nearly every sentence."""
    counts = Counter(term for candidate in candidates for term in candidate.terms)
    weights = {
        term: math.log(1 + count) ** 1.5 * math.log(1 + len(candidates) / count)
        for term, count in counts.items()
        if len(term) > 1 and term not in _FILLERS
    }
    for term in weights.keys() & stems(words(named.text if named else "")):
        weights[term] *= 1.5
    return weights


def _choose(
    candidates: Sequence[_Candidate], weights: dict[str, float], wanted: int
) -> Iterator[_Candidate]:
    """Take the best, then count for less whatever would say the same again."""
    centrality = {
        c: math.fsum(weights.get(term, 0.0) for term in c.terms) / (len(c.terms) + 8)
        for c in candidates
    }
    top = max(centrality.values(), default=0.0) or 1.0
    bonus = dict(cues.WEIGHTS)
    novelty = dict.fromkeys(candidates, 1.0)

    def score(c: _Candidate) -> float:
        cued = max((bonus[facet] for facet in c.facets), default=0.0)
        return c.fitness * novelty[c] * (centrality[c] / top + c.standing + cued)

    left = heapq.nlargest(_SHORTLIST, candidates, key=score)
    while left and wanted > 0:
        best = max(left, key=score)
        yield best
        wanted -= 1
        for facet in best.facets:
            bonus[facet] *= 0.1 if facet in cues.CONTRACTUAL else 0.5
        left.remove(best)
        for other in left:
            alike = len(best.terms & other.terms) / max(1, min(len(best.terms), len(other.terms)))
            novelty[other] *= 1 - 0.9 * alike**2
            if other.excerpt.heading is best.excerpt.heading or other.excerpt.spoken:
                novelty[other] *= 1 - 0.15 / (1 + abs(other.place - best.place) / 10)
