"""Recall: what a scope holds on a query, cited, within a budget of tokens."""

import re
from collections.abc import Iterator

from ...schemas.commands import Recall
from ...schemas.evidence import Block, Picture
from ...schemas.memory import Asset, Cited, Claim, Coverage, Item, Observed, Recollection, Working
from ..language.tokens import UNSPACED
from . import claims, moments, partials
from .entries import moment
from .index import resting_on
from .query_terms import asked, held
from .quoting import LONGEST, best_span
from .rendering import Room, markdown
from .search import search
from .view import CONFIDENT, Memory

_MOST_CLAIMS = 200


def recall(
    memory: Memory, command: Recall, vector: str | None, limitations: list[str]
) -> Recollection:
    wanted = asked(command.query)
    hits = search(memory.index, memory.owner, wanted, vector)
    groups, superseded = _claims(memory, wanted, hits[:20])
    working = _partials(memory, command, wanted)
    room = Room(command.budget, limitations)
    known = [claim for group in groups if room.take(*group) for claim in group]
    said = [one for one in working[::-1] if room.take(one, share=0.5 if hits else 1)][::-1]
    omitted = sum(map(len, groups)) - len(known) + len(working) - len(said)

    items: list[Item] = []
    seen: set[object] = set()
    for place, hit in enumerate(hits):
        if (observed := memory.observation(hit)) is None or _same(memory, observed) in seen:
            continue
        company = [
            one for one in moments.company(memory, observed) if _same(memory, one) not in seen
        ]
        forms = _forms(memory, observed, company, wanted, superseded)
        if (item := next(filter(room.take, forms), None)) is None:
            omitted += len(hits) - place
            break
        items.append(item)
        seen.update(_same(memory, one) for one in [observed, *company[: len(item.moment)]])

    coverage = _coverage(wanted, known, items, said)
    found = Recollection(
        coverage="partial" if omitted and coverage == "none" else coverage,
        claims=known,
        observations=items,
        partials=said,
        omitted=omitted,
        limitations=limitations,
    )
    return found.model_copy(update={"markdown": markdown(found)})


def citations(found: Recollection) -> Iterator[Cited]:
    for claim in found.claims:
        yield from claim.citations
    for item in found.observations:
        yield from (one.citation for one in (item, *item.moment))
    yield from (one.citation for one in found.partials)


def _claims(
    memory: Memory, wanted: set[str], hits: list[str]
) -> tuple[list[list[Claim]], dict[str, str]]:
    """The approved claims on a query, each with its rivals; and the evidence they overrule."""
    # A claim may share no word with the query, while its evidence does.
    found = claims.matching(memory, [*wanted, *map(resting_on, hits)], _MOST_CLAIMS)
    approved = [one for one in found if claims.status(one) == "approved"]

    def match(history: claims.History) -> int:
        texts = (f"{one.statement} {one.subject or ''}" for one in history)
        return max(len(wanted.intersection(held(text))) for text in texts)

    superseded: dict[str, str] = {}
    groups: list[list[Claim]] = []
    taken: set[str] = set()
    best = max(map(match, approved), default=0)
    for history in sorted(approved, key=lambda one: (match(one), one[-1].at, one[0].id))[::-1]:
        earlier = {one.observation_id for revision in history for one in revision.support}
        earlier -= {one.observation_id for one in history[-1].support}
        superseded |= dict.fromkeys(earlier, history[0].id)
        weak = match(history) < best / 2 and earlier.isdisjoint(hits)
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


def _same(memory: Memory, observed: Observed) -> object:
    """Equal for an observation that was remembered twice."""
    asset = memory.asset(observed.id)
    return asset and asset.sha256, observed.block.location, observed.block.text


def _forms(
    memory: Memory,
    observed: Observed,
    company: list[Observed],
    wanted: set[str],
    superseded: dict[str, str],
) -> Iterator[Item]:
    """An item in full, then shorter and shorter."""

    def item(one: Observed, longest: int) -> Item:
        asset = memory.asset(one.id)
        assert asset
        return Item(
            citation=memory.cite(one, *best_span(one.block, wanted, longest)),
            kind=one.block.kind,
            speaker=one.block.speaker,
            producer=one.block.producer,
            confidence=one.block.confidence,
            origin=one.origin,
            trusted=_is_trusted(asset),
            agent=one.scope.agent,
            session=one.scope.session,
            at=moment(asset.at_ms),
            superseded_by=superseded.get(one.id),
            frame=_frame(asset, one),
            headers=memory.cite_headers(one) or None,
        )

    for longest, most in ((LONGEST, len(company)), (0, 2), (0, 0)):
        others = [item(one, longest) for one in company[:most]]
        yield item(observed, longest).model_copy(update={"moment": others})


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


def _words(item: Item) -> str:
    quotes = (one.quote for one in (*(item.headers or ()), item.citation))
    return " ".join([item.speaker or "", *quotes])


def _coverage(
    wanted: set[str], known: list[Claim], items: list[Item], said: list[Working]
) -> Coverage:
    """`supported` takes one sure thing that holds most of the query, and no conflict."""
    if any(claim.conflicts_with for claim in known):
        return "partial"
    texts = [f"{claim.statement} {claim.subject or ''}" for claim in known]
    for item in items:
        sure = (o for o in (item, *item.moment) if o.confidence >= CONFIDENT)
        texts.append(" ".join(_words(one) for one in sure if not one.superseded_by))
    most = max((len(wanted.intersection(held(text))) for text in texts), default=0)
    # Where words are not spaced, some pairs of characters straddle two words, and match nothing.
    needed = sum(0.4 if re.match(f"[{UNSPACED}]", term) else 0.51 for term in wanted)
    if most and most >= needed:
        return "supported"
    heard = any(not wanted.isdisjoint(held(one.citation.quote)) for one in said)
    return "partial" if known or items or heard else "none"
