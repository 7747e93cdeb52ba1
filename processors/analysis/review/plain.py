"""Decide a rule in plain words. `weights/README.md` says how the decisions were fitted."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...inference import entailment
from ...inference.embedding import DIMENSIONS, embed
from ...language.tokens import is_english
from ..answers.clauses import Clause, Clauses
from ..answers.intents import direction
from ..answers.linear import Features
from ..extractive.excerpts import Excerpt
from ..extractive.ranking import ExcerptIndex
from ..verification.meaning import Case, weigh
from ..verification.values import unsupported
from .provisions import Demand, Provision, demand, fitted, provisions, statement
from .verdict import RuleVerdict

#: How likely it must be that a text has a provision, says the opposite, or is silent on it.
SURE = {"usual": 0.75, "opposite": 0.85, "absent": 0.85}
#: The same, for a rule to pass because a clause was not found.
SURE_OF_ABSENCE = 0.95
#: With no fitted finder, the score at which one sentence passes a rule.
BORNE_OUT = 0.9
#: How many sentences with a rule's words the entailment model reads.
NEAREST = 2
#: How many sentences the finder, and a search by words, each offer for a provision.
POOL = 12


class Candidate(NamedTuple):
    """A sentence, held against a provision."""

    excerpt: Excerpt
    probability: float
    """That it is a clause of the kind, by the finder."""
    likeness: float
    entailment: entailment.Entailment


class PlainRules:
    """The text under review, for rules that have no mechanical test."""

    def __init__(self, excerpts: Sequence[Excerpt], index: ExcerptIndex) -> None:
        self._excerpts = excerpts
        self._index = index

    @cached_property
    def _clauses(self) -> Clauses:
        return Clauses(self._excerpts)

    @cached_property
    def _is_english(self) -> bool:
        sample = self._excerpts[:: len(self._excerpts) // 40 + 1]
        return bool(sample) and is_english(" ".join(excerpt.text for excerpt in sample))

    def decide(self, rule: str) -> RuleVerdict:
        if not (self._is_english and is_english(rule)):
            return _in_doubt("It takes a person or a model to judge this rule.")
        asked = demand(rule)
        found = self._clauses.find(provisions()[asked.provision].finder, POOL) if asked else []
        likely = _less_lead_ins(clause.excerpt for clause in found[:2] if clause.probability > 0.3)
        if asked and found and asked.stance != "detail":
            verdict = self._by_provision(asked, found)
        else:
            verdict = self._by_reading(rule, likely)
        return verdict or _in_doubt("The text does not clearly settle it.", likely)

    def bearing(self, rule: str) -> list[Excerpt]:
        """The sentences that `decide` would weigh."""
        near = self._index.closest(statement(rule), NEAREST + 1, least=0)
        if not (asked := demand(rule) if is_english(rule) else None):
            return near
        provision = provisions()[asked.provision]
        found = self._clauses.find(provision.finder, POOL)
        return [*near, *(_weighed(provision, found, self._index) if found else ())]

    def _by_provision(self, asked: Demand, found: list[Clause]) -> RuleVerdict | None:
        provision = provisions()[asked.provision]
        read = candidates(provision, found, self._index)
        odds = fitted("presence").logits(describe_presence(provision.finder, found))[0]
        states = fitted("states").shares(describe_state(provision, float(odds), read))
        if not provision.is_deniable:
            states["absent"] += states.pop("opposite")
        state, name = max(states, key=states.__getitem__), provision.name
        if states[state] < SURE[state]:
            return None
        if state == "absent":
            return _absent(provision, asked, states[state], read)
        side = "follows" if state == "usual" else "contradicts"
        weights = {
            one.excerpt: one.probability + one.likeness * math.exp(getattr(one.entailment, side))
            for one in read
        }
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        shown = _less_lead_ins(one for one in ranked[:2] if weights[one] > 0.5)
        shown = shown or _less_lead_ins(ranked)[:1] or ranked[:1]
        if (state == "usual") == (asked.stance == "wants"):
            return RuleVerdict("passed", f"The clause on {name} meets the rule.", shown)
        return RuleVerdict("violation", f"The clause on {name} goes against the rule.", shown)

    def _by_reading(self, rule: str, likely: list[Excerpt]) -> RuleVerdict | None:
        """Only a sentence that plainly says what the rule does, or denies it, settles it."""
        said = statement(rule)
        read = [*dict.fromkeys([*likely, *self._index.closest(said, NEAREST, least=0)])]
        weights = {excerpt: weigh(Case(said, [excerpt.shown])) for excerpt in read}
        against = [excerpt for excerpt in read if weights[excerpt].verdict == "contradicted"]
        meeting = [
            excerpt
            for excerpt in read
            if weights[excerpt].score > BORNE_OUT and not unsupported(said, [excerpt.shown])
        ]
        if meeting and not against:
            return RuleVerdict("passed", "The text says what the rule asks.", meeting)
        return _in_doubt("The text may go against the rule.", against) if against else None


def _less_lead_ins(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """Words such as "This does not include:" show nothing alone, and their items cite them."""
    return [excerpt for excerpt in excerpts if not excerpt.text.endswith(":")]


def _in_doubt(why: str, nearest: Sequence[Excerpt] = ()) -> RuleVerdict:
    return RuleVerdict("needs-review", why, nearest)


def _absent(
    provision: Provision, asked: Demand, chance: float, read: list[Candidate]
) -> RuleVerdict | None:
    said = f"No clause on {provision.name} was found."
    if asked.stance != "bars":
        return RuleVerdict("missing", said)
    if hints := [one.excerpt for one in read if one.entailment.follows > math.log(0.5)]:
        return _in_doubt(f"This may bear on {provision.name}.", hints)
    is_sure = provision.is_burden and chance >= SURE_OF_ABSENCE
    return RuleVerdict("passed", said) if is_sure else None


def candidates(
    provision: Provision, found: Sequence[Clause], index: ExcerptIndex
) -> list[Candidate]:
    odds = {clause.excerpt: clause.probability for clause in found}
    return [
        Candidate(e, odds.get(e, 0), likeness, entailment.entailment(e.shown, provision.sense))
        for e, likeness in _weighed(provision, found, index).items()
    ]


def _weighed(
    provision: Provision, found: Sequence[Clause], index: ExcerptIndex
) -> dict[Excerpt, float]:
    """The finder's best two sentences and the nearest in meaning, each with how near it is.

    A finder knows a clause's usual wordings. The embedding may see it in others.
    """
    usual = list(dict.fromkeys(clause.excerpt for clause in found))
    pool = [*usual, *index.closest(provision.sense, POOL)]
    near = {excerpt: _likeness(excerpt.statement, provision.sense) for excerpt in pool}
    return {excerpt: near[excerpt] for excerpt in (*usual[:2], max(near, key=near.__getitem__))}


def _likeness(one: str, other: str) -> float:
    return float(_direction(one) @ _direction(other))


@lru_cache(maxsize=1024)
def _direction(text: str) -> np.ndarray:
    vector = embed(text)
    return np.array([*direction(vector).values()]) if vector else np.zeros(DIMENSIONS)


def describe_presence(finder: str, found: Sequence[Clause]) -> Features:
    first, second = [*(_odds(clause.probability) for clause in found), _odds(0)][:2]
    return {finder: 1, f"{finder} first": first / 4, "first": first, "second": second}


def describe_state(provision: Provision, presence: float, read: Sequence[Candidate]) -> Features:
    """`presence` is the odds, by the finder alone, that the text has such a clause."""
    follows = [_odds(math.exp(one.entailment.follows)) / 4 for one in read]
    # The entailment model finds contradictions everywhere. They count only in a clause of the kind.
    denies = [math.exp(one.entailment.contradicts) * one.probability for one in read]
    likeness = max(one.likeness for one in read)
    return {
        provision.finder: 1,
        f"{provision.finder} follows": max(follows) / 2,
        f"{provision.finder} likeness": 3 * (likeness - 0.5),
        "presence": presence,
        "follows": max(follows),
        "first follows": follows[0],
        "follows and is like": max(math.exp(o.entailment.follows) * o.likeness for o in read) * 3,
        "likeness": 8 * (likeness - 0.5),
        "denies": 4 * max(denies),
        "first denies": 4 * denies[0],
    }


def _odds(probability: float) -> float:
    return math.log((probability + 0.001) / (1.001 - probability))
