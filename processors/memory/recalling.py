"""Recall: what a scope holds on a query, cited, within a budget of tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...schemas.commands import Recall
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Block, Picture
from ...schemas.memory import Asset, Cited, Claim, Item, Observed, Recollection, Working
from ..language.sentences import Span
from . import claims, currency, moments, partials
from .entries import moment
from .index import UNEMBEDDED, resting_on
from .query import Query
from .query_terms import held
from .quoting import LONGEST, best_span
from .rendering import Room
from .search import Hit
from .view import Memory

_MOST_CLAIMS = 200
#: But for the best one's, neighbours take what room is left once this many hits have theirs.
_FIRST = 10

_UNEMBEDDED = (
    "Some English text is matched by its words alone: its source has over 5,000 blocks, or was "
    "remembered while the embedding model could not be downloaded."
)


def recall(
    memory: Memory, command: Recall, query: Query, hits: list[Hit], limitations: list[str]
) -> Recollection:
    """All but its coverage and its Markdown, which `coverage.judged` adds with no index."""
    if query.vector is not None and memory.index.is_held(memory.owner, UNEMBEDDED):
        limitations = [*limitations, _UNEMBEDDED]
    try:
        ids, later = _latest_first(currency.chains(memory, query, hits), hits)
    except CitestreamError as error:
        ids, later = _latest_first([], hits)
        limitations = [*limitations, f"Nothing was checked for being outdated. {error.message}"]
    groups, superseded = _claims(memory, query.terms, ids[:20])
    working = _partials(memory, command, query.terms)
    room = Room(command.budget, limitations)
    known = [claim for group in groups if room.take(*group) for claim in group]
    said = [one for one in working[::-1] if room.take(one, share=0.5 if hits else 1)][::-1]
    items, omitted = _Items(memory, query.terms, room, superseded, later).fitting(ids)
    return Recollection(
        coverage="none",
        claims=known,
        observations=items,
        partials=said,
        omitted=omitted + sum(map(len, groups)) - len(known) + len(working) - len(said),
        limitations=limitations,
    )


def citations(found: Recollection) -> Iterator[Cited]:
    for claim in found.claims:
        yield from claim.citations
    for item in found.observations:
        yield from (one.citation for one in (item, *item.moment, *(item.neighbours or ())))
    yield from (one.citation for one in found.partials)


def _latest_first(
    chains: Iterable[list[currency.Statement]], hits: list[Hit]
) -> tuple[list[str], dict[str, tuple[Span, str]]]:
    """The hits' ids, each after those that outdate it; and which sentence gave way to which id."""
    before: dict[str, list[str]] = {}
    later: dict[str, tuple[Span, str]] = {}
    for chain in chains:
        ids = [one.observed.id for one in chain]
        before[ids[0]] = ids[:0:-1]
        later |= {one.observed.id: (one.span, by) for one, by in zip(chain, ids[1:], strict=False)}
    ordered = (name for hit in hits for name in (*before.get(hit.id, ()), hit.id))
    return list(dict.fromkeys(ordered)), later


def _claims(
    memory: Memory, wanted: set[str], hits: list[str]
) -> tuple[list[list[Claim]], dict[str, tuple[Span, str]]]:
    """The approved claims on a query, each with its rivals; and the sentences they overrule."""
    # A claim may share no word with the query, while its evidence does.
    found = claims.matching(memory, [*wanted, *map(resting_on, hits)], _MOST_CLAIMS)
    approved = [one for one in found if claims.status(one) == "approved"]

    def match(history: claims.History) -> int:
        texts = (f"{one.statement} {one.subject or ''}" for one in history)
        return max(len(wanted.intersection(held(text))) for text in texts)

    superseded: dict[str, tuple[Span, str]] = {}
    groups: list[list[Claim]] = []
    taken: set[str] = set()
    best = max(map(match, approved), default=0)
    for history in sorted(approved, key=lambda one: (match(one), one[-1].at, one[0].id))[::-1]:
        earlier = claims.overruled(memory, history)
        superseded |= {path: (span, history[0].id) for path, span in earlier.items()}
        weak = match(history) < best / 2 and earlier.keys().isdisjoint(hits)
        if weak or history[0].id in taken:
            continue
        group = [history, *claims.rivals(memory, history[-1], {"approved"})]
        shown = [claims.shown(memory, one, {"approved"}) for one in group if one[0].id not in taken]
        groups.append([claim for claim in shown if claim.citations])
        taken.update(one[0].id for one in group)
    return groups, superseded


def _partials(memory: Memory, command: Recall, wanted: set[str]) -> list[Working]:
    """The asking session's, whatever they say. With no session named, those that match."""
    asking = command.scope
    found: list[Working] = []
    for one in partials.sort_out(memory)[0]:
        asset, scope = memory.asset(one.id), one.scope
        ours = asking.agent in (None, scope.agent) and asking.session in (None, scope.session)
        matches = asking.session or not wanted.isdisjoint(held(one.text))
        if ours and matches and asset and asset.sha256 not in memory.damaged:
            block = Block(location="line:1", text=one.text, producer="supplied")
            citation = memory.cite_block(one.id, block)
            found.append(Working(citation=citation, agent=scope.agent, session=scope.session))
    return found


@dataclass(frozen=True)
class _Items:
    memory: Memory
    wanted: set[str]
    room: Room
    superseded: dict[str, tuple[Span, str]]
    outdated: dict[str, tuple[Span, str]]
    """Each by observation: the sentence that no longer holds, and the id of what replaced it."""

    def fitting(self, ids: list[str]) -> tuple[list[Item], int]:
        """The items that there is room for, and how many are left."""
        items: list[Item] = []
        seen: set[str] = set()
        omitted = joined = 0
        for place, hit in enumerate(ids):
            if hit in seen or (observed := self.memory.observation(hit)) is None:
                continue
            company = [o for o in moments.company(self.memory, observed) if o.id not in seen]
            if (item := next(filter(self.room.take, self._forms(observed, company)), None)) is None:
                omitted = len(ids) - place
                break
            items.append(item)
            seen.update(one.citation.observation_id for one in (item, *item.moment))
            if len(items) == 1 or len(items) >= _FIRST:
                items[joined:], joined = map(self._with_neighbours, items[joined:]), len(items)
        return [*items[:joined], *map(self._with_neighbours, items[joined:])], omitted

    def _with_neighbours(self, item: Item) -> Item:
        if self.room.is_full:
            return item
        taken: list[Item] = []
        # The reply is worth more than what led up to a turn.
        for side, one in self.memory.neighbours(item.citation.observation_id)[::-1]:
            if len(one.block.text) > LONGEST or self.room.may_hold(one.id, one.block.text):
                turn = self._item(one, LONGEST).model_copy(update={"turn": side})
                taken += [turn] if self.room.take(turn) else []
        return item.model_copy(update={"neighbours": taken[::-1] or None})

    def _forms(self, observed: Observed, company: list[Observed]) -> Iterator[Item]:
        """An item in full, then shorter and shorter."""
        for longest, most in ((LONGEST, len(company)), (0, 2), (0, 0)):
            others = [self._item(one, longest) for one in company[:most]]
            yield self._item(observed, longest).model_copy(update={"moment": others})

    def _item(self, one: Observed, longest: int) -> Item:
        asset = self.memory.asset(one.id)
        assert asset
        marks = self.superseded.get(one.id), self.outdated.get(one.id)
        # The rest of a paragraph still holds, so it is quoted apart from a sentence that does not.
        start, end = best_span(one.block, self.wanted, 0 if any(marks) else longest)
        claim, later = (m[1] if m and start < m[0][1] and m[0][0] < end else None for m in marks)
        return Item(
            citation=self.memory.cite(one, start, end),
            kind=one.block.kind,
            speaker=one.block.speaker,
            producer=one.block.producer,
            confidence=one.block.confidence,
            origin=one.origin,
            trusted=_is_trusted(asset),
            agent=one.scope.agent,
            session=one.scope.session,
            at=moment(asset.at_ms),
            superseded_by=claim,
            outdated_by=later,
            frame=_frame(asset, one),
            headers=self.memory.cite_headers(one) or None,
        )


def _is_trusted(asset: Asset) -> bool:
    return asset.origin == "user" and asset.media_type in ("text/plain", "text/markdown")


def _frame(asset: Asset, observed: Observed) -> Picture | None:
    start, end = observed.block.start_ms, observed.block.end_ms
    if start is None:
        return None
    middle = (start + (end or start)) // 2 if moments.is_heard(observed) else start
    frames = [one for one in asset.pictures if one.start_ms is not None]
    before = [one for one in frames if (one.start_ms or 0) <= middle] or frames[:1]
    return before[-1] if before else None
