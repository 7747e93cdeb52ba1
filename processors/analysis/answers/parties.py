"""Name a contract's parties: a fitted model scores each run of words in its preamble."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...language.tokens import words
from ..extractive.excerpts import Excerpt
from .linear import Features, load
from .mentions import Span, around, edges, names, shape, written

#: The parties may be named this many sentences from the one that is found.
_PREAMBLE = 2
#: The least probability of a name that shows where the parties are, and of a third party.
_POSSIBLE, _FURTHER = 0.1, 0.7
#: The names are given as a value if each is this likely.
CLEAR = 0.7
_PLAINLY_NAMED = 0.8
_FORMS = (
    r"inc|incorporated|corp|corporation|company|co|ltd|limited|l\.?l\.?[cp]|l\.?p|plc|gmbh"
    r"|a\.?[bgs]|s\.?a|[bn]\.?v|n\.a|s\.?r\.?l|s\.?p\.?a|pty|bhd|partnership"
)
_NAME = rf"[A-Z][\w&'’-]*(?: [A-Z&][\w&'’-]*){{1,5}}(?:\.?,? (?i:{_FORMS})\b)*(?![\w&'’-]| [A-Z])"
_BETWEEN = re.compile(rf"\bbetween ({_NAME})\.?(?:(?:, [a-z][^()]*)? \([^()]*\))?,? and ({_NAME})")
#: The short name that a contract gives to a party, as in `(the "Seller")`.
_ALIAS = re.compile(r"\([^()\"“]{0,40}[\"“](\w[^\"”]{0,40})[\"”]")
_ALIAS_REACH = 300
_LEGAL_FORM = re.compile(rf"\b(?:{_FORMS})\b", re.IGNORECASE)
#: As in ", a Delaware corporation" and "whose office is at".
_DESCRIBED = re.compile(r"\.?,? \(?(?:an?|with|having|whose|located|of|residing|herein\w*)\b")
#: What leads to a name: "between (1) The", or the "and" after the last party's short name.
_INTRODUCED = re.compile(
    r"(?:(?P<between>between|among(?:st)?)|(?P<next>\)[,;. ]*(?:and|&)|\)[,;])|(?P<joined>and)|^)"
    r"[: ]*(?:\(?\w[.)] )?(?:the )?\Z",
    re.IGNORECASE,
)
#: So much of a contract shows which words it also writes in lower case.
_SAMPLE = 30_000


class Party(NamedTuple):
    probability: float
    name: str
    line: Excerpt


def named(excerpts: Sequence[Excerpt], first: Excerpt, text: str) -> list[Party]:
    """The parties around a sentence of a contract, in their order. `text` is all of it."""
    lines, used = preamble(excerpts, first), usage(text)
    kept: dict[str, Party] = {}
    found = [party for line, offset in lines.items() for party in _in_line(line, offset, used)]
    # Once two are named, what follows is recitals, which name other companies too.
    clear = {
        party.name.lower()
        for party in found
        if party.probability > CLEAR and lines[party.line] <= 0
    }
    found = [party for party in found if len(clear) < 2 or lines[party.line] <= 0]
    for party in sorted(found, key=lambda party: -party.probability):
        key = " ".join(words(party.name))
        is_new = not any(key in other or other in key for other in kept)
        if is_new and (len(kept) < 2 or party.probability > _FURTHER):
            kept[key] = party
    return sorted(kept.values(), key=lambda p: (lines[p.line], p.line.text.find(p.name)))


def clarity(parties: Sequence[Party]) -> float:
    """One name alone would pass for the whole list."""
    return min(party.probability for party in parties) if len(parties) > 1 else 0


def preamble(excerpts: Sequence[Excerpt], first: Excerpt) -> dict[Excerpt, int]:
    """The sentences around one, each with how far after it they stand."""
    start = excerpts.index(first)
    places = range(max(0, start - _PREAMBLE), min(len(excerpts), start + 1 + _PREAMBLE))
    return {excerpts[place]: place - start for place in places}


def usage(text: str) -> Counter[str]:
    """How often a contract has each word, as it is written."""
    return Counter(re.findall(r"\w+", text[:_SAMPLE]))


def _in_line(line: Excerpt, offset: int, used: Counter[str]) -> list[Party]:
    model, text = load("parties"), line.text
    scored = [
        (model.probability(features), span) for span, features in candidates(text, offset, used)
    ]
    taken: dict[Span, float] = {}
    for odds, span in sorted(scored, key=lambda pair: -pair[0]):
        if odds > _POSSIBLE and all(span.end <= t.start or t.end <= span.start for t in taken):
            taken[span] = odds
    is_unclear = not offset and sum(odds > CLEAR for odds in taken.values()) < 2
    if is_unclear and (plain := _BETWEEN.search(text)):
        return [Party(_PLAINLY_NAMED, name, line) for name in plain.groups()]
    return [Party(odds, written(text, span), line) for span, odds in taken.items()]


def candidates(text: str, offset: int, used: Counter[str]) -> Iterator[tuple[Span, Features]]:
    for span in names(text):
        before, after = around(text, span)
        marks = [
            f"sentence {offset}",
            *edges(text, span),
            *(f"soon {word.lower()}" for word in after[:5]),
            *(f"near {word.lower()}" for word in before[:4]),
            *_party_marks(text, span),
            *_bounds(text, span),
            *_own_words(text[span.start : span.end], before, after, used),
        ]
        yield span, dict.fromkeys(marks, 1)


def _bounds(text: str, span: Span) -> list[str]:
    """A whole name runs from the words that introduce it to its legal form, or its description."""
    name = text[span.start : span.end]
    lead = _INTRODUCED.search(text, max(0, span.start - 30), span.start)
    opening = f"introduced by {lead.lastgroup}" if lead else "not introduced"
    forms = list(_LEGAL_FORM.finditer(name))
    marks = ["runs past a legal form"] * any(len(name) - form.end() > 9 for form in forms)
    marks += ["only a legal form"] * bool(forms and not forms[0].start())
    closings = ["legal form"] * bool(forms and forms[-1].end() == len(name))
    closings += ["cut before a legal form"] * bool(
        _LEGAL_FORM.match(text[span.end : span.end + 16].lstrip("., "))
    )
    closings += ["described"] * bool(_DESCRIBED.match(text, span.end))
    closings += ["bracket"] * text[span.end : span.end + 4].lstrip("., ").startswith("(")
    return [*marks, opening, *closings, *(f"{opening}, {closing}" for closing in closings)]


def _own_words(name: str, before: list[str], after: list[str], used: Counter[str]) -> list[str]:
    """A name's words are seldom written in lower case. A role, such as "Agent", is all over."""

    def kind(word: str) -> str:
        if not word[0].isupper():
            return shape(word)
        often = used[word.title()] + used[word.upper()] > 8
        return f"{'common' if used[word.lower()] else 'proper'}{', often' * often}"

    own = [kind(word) for word in re.findall(r"\w+", name)]
    return [
        f"starts {own[0]}",
        f"ends {own[-1]}",
        *[f"only {own[0]}"] * (len(own) == 1),
        *["nothing proper"] * (not any(one.startswith("proper") for one in own)),
        *(f"follows {kind(word)}" for word in before[:1]),
        *(f"precedes {kind(word)}" for word in after[:1]),
    ]


def _party_marks(text: str, span: Span) -> list[str]:
    """A party is introduced in the sentence that binds it, and is then given a short name."""
    name, before = words(text[span.start : span.end]), text[: span.start]
    marks = ["after between"] * ("between" in before.lower())
    marks += ["in a recital"] * ("whereas" in before.lower())
    marks += ["in brackets"] * (before.rfind("(") > before.rfind(")"))
    if alias := _ALIAS.search(text, span.end, span.end + _ALIAS_REACH):
        short, between = words(alias[1]), words(text[span.end : alias.start()])
        marks += [f"alias after {min(len(between), 16).bit_length()}"]
        marks += ["opens as its alias"] * (short[:1] == name[:1])
        marks += ["holds its alias"] * (not set(short).isdisjoint(name[1:]))
        marks += ["spells its alias"] * "".join(w[0] for w in name).startswith("".join(short))
        marks += ["alias is another's"] * (not set(short[:1]).isdisjoint(between))
        marks += ["alias is of what precedes"] * (
            not set(short[:1]).isdisjoint(words(before[-40:]))
        )
    return marks
