"""Find the sentences that bear on a question: by their words first, then by a cross-encoder."""

import heapq
import math
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import mul

from ...language.tokens import asked_terms, bm25, is_english, rarity, terms
from .excerpts import Excerpt, in_english
from .related import related

#: How many sentences the cross-encoder reads: the cost of most questions, at any length.
FIRST_LOOK = 10
#: How many it reads when none of those answers, as when the question is in another language.
SECOND_LOOK = 160

# The least logits of an answer, and of a related sentence: alone, and where words are shared.
_ANSWER, _ANSWER_WITH_WORDS = -3.5, -8.5
_RELATED, _RELATED_WITH_WORDS = -5.5, -9.5
#: When nothing answers, a sentence is still listed above this logit, or this cosine of embeddings.
_NEAR_LOGIT, _NEAR_COSINE = -9.0, 0.3
#: Among those, what the best match of words and a cosine of 1 are worth in logits.
_NEAR_WORDS_WEIGHT, _NEAR_COSINE_WEIGHT = 3.0, 20.0
#: The best match of words is worth this many logits.
_WORDS_WEIGHT = 10.0
_RELATED_WEIGHT = 0.3
#: A sentence may name its subject only as "it", so its paragraph speaks for it.
_BLOCK_WEIGHT = 0.4
#: Talk stays on a topic for a while, so the sentences around a spoken one speak for it.
_NEARBY = 12
_SHORT_BLOCK = 200


@dataclass(frozen=True)
class Hit:
    excerpt: Excerpt
    place: int
    """In the index."""
    match: float
    """How well its words match, as a share of the best match."""
    coverage: float
    """The share of the question's terms that it holds, counting its context and related terms."""
    logit: float

    @property
    def answers(self) -> bool:
        return self.logit > (_ANSWER_WITH_WORDS if self.coverage > 0.6 else _ANSWER)

    @property
    def related(self) -> bool:
        return self.coverage > 0.6 or self.logit > (
            _RELATED_WITH_WORDS if self.match > 0.4 else _RELATED
        )


class ExcerptIndex:
    """Excerpts, ready for any number of questions."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        known: dict[Excerpt | None, list[str]] = {e: terms(e.text) for e in excerpts}
        # A heading is found through what stands under it, and a repeated sentence only once.
        headings = {excerpt.heading for excerpt in excerpts}
        distinct: dict[tuple[str, str], tuple[Excerpt, list[str]]] = {}
        for excerpt, own in _with_replies(excerpts, known):
            if own and excerpt not in headings:
                key = excerpt.pieces[0].document.id, excerpt.statement
                distinct.setdefault(key, (excerpt, own))
        self.excerpts = [excerpt for excerpt, _ in distinct.values()]
        self._own = [own for _, own in distinct.values()]
        self._in_context = [
            [*own, *known.get(e.heading, ()), *known.get(e.lead, ()), *terms(e.block.speaker or "")]
            for e, own in distinct.values()
        ]
        self._holders = Counter(term for found in self._in_context for term in set(found))
        self._english = in_english(self.excerpts)
        blocks: dict[int, list[str]] = defaultdict(list)
        for excerpt, own in zip(self.excerpts, self._own, strict=True):
            blocks[id(excerpt.block)] += own
        self._blocks = blocks
        self._last: tuple[str, list[float]] | None = None

    def has(self, term: str) -> bool:
        return term in self._holders

    def share(self, term: str) -> float:
        """Of the excerpts that hold a term."""
        return self._holders[term] / len(self.excerpts)

    def rarity(self, term: str) -> float:
        return rarity(max(1, self._holders[term]), len(self.excerpts))

    def search(self, question: str) -> list[Hit]:
        """The sentences that are related to the question, best first."""
        return self.listed(question, self.look(question))

    def look(
        self,
        question: str,
        also: Sequence[Excerpt] = (),
        sizes: tuple[int, int] = (FIRST_LOOK, SECOND_LOOK),
    ) -> list[Hit]:
        """Have the cross-encoder read `also` and the best matches of words, and more if needed."""
        matches = self.matches(question)
        order = heapq.nlargest(sizes[1], range(len(matches)), key=matches.__getitem__)
        given = [n for n, excerpt in enumerate(self.excerpts) if excerpt in also] if also else []
        first = list(dict.fromkeys([*order[: sizes[0]], *given]))
        hits = self._read(question, matches, first)
        if not any(hit.answers for hit in hits):
            hits += self._read(question, matches, [n for n in order if n not in first])
        return hits

    def score(self, question: str, place: int) -> Hit:
        return self._read(question, self.matches(question), [place])[0]

    def listed(self, question: str, hits: Sequence[Hit], embedded: int = SECOND_LOOK) -> list[Hit]:
        """Those of the hits that are worth showing, best first.

        If none answers, the `embedded` likeliest are compared by their meaning too.
        """
        if not any(hit.answers for hit in hits):
            return _nearest(question, heapq.nlargest(embedded, hits, key=_nearness))
        by_words = [hit for hit in hits if hit.related]
        by_both = sorted(
            by_words, key=lambda hit: (not hit.answers, -hit.logit - _WORDS_WEIGHT * hit.match)
        )
        # The cross-encoder is better at the first place, but fills the next with sentences that
        # merely sound alike. Those go to the best matches of words.
        runners_up = [hit for hit in by_words[:3] if hit.answers]
        return list(dict.fromkeys([*by_both[:1], *runners_up, *by_both]))

    def closest(self, text: str, most: int, least: float = 0.4) -> list[Excerpt]:
        """The best matches by words alone, which needs no model."""
        matches = self.matches(text)
        order = heapq.nlargest(most, range(len(matches)), key=matches.__getitem__)
        return [self.excerpts[n] for n in order if matches[n] > least]

    def around(self, place: int, size: int) -> range:
        """A sentence's place with its neighbours', under one heading and in `size` characters."""
        centre, first, last = self.excerpts[place], place, place
        size -= len(centre.text)
        for step in (-1, 1, -1, 1, -1):
            n = first - 1 if step < 0 else last + 1
            other = self.excerpts[n] if 0 <= n < len(self.excerpts) else None
            if other and len(other.text) <= size and _runs_with(centre, other):
                first, last, size = min(first, n), max(last, n), size - len(other.text)
        return range(first, last + 1)

    def matches(self, question: str) -> list[float]:
        """How well each excerpt's words match, as a share of the best match."""
        if self._last is None or self._last[0] != question:
            self._last = question, self._matches(question)
        return self._last[1]

    def _matches(self, question: str) -> list[float]:
        asked = asked_terms(question)
        in_block = dict(zip(self._blocks, bm25(asked, list(self._blocks.values())), strict=True))
        scores = [
            (own + in_context) / 2
            + (0 if e.spoken else _RELATED_WEIGHT * similar + _BLOCK_WEIGHT * in_block[id(e.block)])
            for e, own, in_context, similar in zip(
                self.excerpts,
                bm25(asked, self._own),
                bm25(asked, self._in_context),
                bm25(related(asked), self._own),
                strict=True,
            )
        ]
        scores = [
            score + sum(scores[max(0, n - _NEARBY) : n + _NEARBY + 1]) / _NEARBY
            if score and self.excerpts[n].spoken
            else score
            for n, score in enumerate(scores)
        ]
        best = max(scores, default=0.0) or 1.0
        return [score / best for score in scores]

    def _read(self, question: str, matches: Sequence[float], chosen: Sequence[int]) -> list[Hit]:
        if not chosen:
            return []
        from ...inference import reranker

        english = self._english and is_english(question)
        logits = reranker.relevance(
            reranker.ENGLISH if english else reranker.MULTILINGUAL,
            question,
            [self.excerpts[n].shown for n in chosen],
        )
        meanings = [{term, *related([term])} for term in asked_terms(question)]

        def coverage(n: int) -> float:
            held = sum(not meaning.isdisjoint(self._in_context[n]) for meaning in meanings)
            # One shared word is too little to go on.
            return held / max(2, len(meanings))

        return [
            Hit(self.excerpts[n], n, matches[n], coverage(n), logit)
            for n, logit in zip(chosen, logits, strict=True)
        ]


def _nearness(hit: Hit) -> float:
    return hit.logit + _NEAR_WORDS_WEIGHT * hit.match


def _nearest(question: str, hits: Sequence[Hit]) -> list[Hit]:
    """Embeddings know that "leftovers" are "surplus food", where the cross-encoder does not."""
    cosines = _cosines(question, [hit.excerpt.shown for hit in hits])
    scores = {
        hit: _nearness(hit) + _NEAR_COSINE_WEIGHT * cosine
        for hit, cosine in zip(hits, cosines, strict=True)
        if hit.related or hit.logit > _NEAR_LOGIT or cosine > _NEAR_COSINE
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _cosines(question: str, passages: Sequence[str]) -> list[float]:
    """0 for what has no embedding, such as text that is not English."""
    from ...inference.embedding import embed

    def direction(text: str) -> list[float]:
        vector = memoryview(b64decode(embed(text) or "")).cast("b").tolist()
        length = math.hypot(*vector)
        return [part / length for part in vector]

    asked = direction(question)
    return [sum(map(mul, asked, direction(text))) if asked else 0.0 for text in passages]


def _runs_with(one: Excerpt, other: Excerpt) -> bool:
    """A paragraph of several sentences stands alone. Lines and list items need each other."""
    if one.block is other.block:
        return True
    return (
        one.pieces[0].document is other.pieces[0].document
        and one.heading is other.heading
        and one.block.quoted == other.block.quoted
        and one.block.table == other.block.table
        and not other.is_figures
        and len(one.block.text) < _SHORT_BLOCK
    )


def _with_replies(
    excerpts: Sequence[Excerpt], known: dict[Excerpt | None, list[str]]
) -> Iterator[tuple[Excerpt, list[str]]]:
    """Each excerpt with its terms. A question in the source is found as the reply to it."""
    asking = None
    for n, excerpt in enumerate(excerpts, 1):
        if asking:
            yield replace(excerpt, lead=asking), known[asking] + known[excerpt]
            asking = None
        elif _is_asking(excerpt) and n < len(excerpts) and _can_reply(excerpt, excerpts[n]):
            asking = excerpt
        else:
            yield excerpt, known[excerpt]


def _is_asking(excerpt: Excerpt) -> bool:
    return excerpt.text.endswith(("?", "？")) and not excerpt.titles


def _can_reply(asking: Excerpt, reply: Excerpt) -> bool:
    return (
        reply.pieces[0].document is asking.pieces[0].document
        and reply.block.kind == asking.block.kind != "table-row"
        and not (_is_asking(reply) or reply.titles)
    )
