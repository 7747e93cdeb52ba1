"""The sheets and attachments of a version, and which of them only got another name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

from ....schemas.evidence import Block, Document

_PART = re.compile(r"^(?:.* > )?(?:sheet:.*!)?")
_WORD = re.compile(r"\d+|[^\W\d_]+")
_ENDING = re.compile(r"\.[a-z]{2,4}(?= > |$)")

#: Gives a block's part, by its name in the old version.
PartOf = Callable[[Block], str]


def part_of(block: Block) -> str:
    """The start of its location, which names its attachment and sheet. The body has none."""
    return _PART.findall(block.location)[0]


def name_of(part: str) -> str:
    steps = part.removesuffix(" > ").removesuffix("!").split(" > ")
    return " > ".join(step.partition(":")[2] for step in steps)


def renamed(before: Document, after: Document) -> dict[str, str]:
    """Each part that only `after` has, with the one of `before` that it was.

    A longer or shorter form of the name proposes it, or else the same place, and most of its text
    must agree. The text cannot choose: two parties' sheets may have traded their only differences.
    """
    old, new = map(_texts, (before, after))
    gone, come = [one for one in old if one not in new], [one for one in new if one not in old]
    alike = {*_lengthened(come, gone), *((now, was) for was, now in _lengthened(gone, come))}
    counts = Counter(chain.from_iterable(alike))
    found = {now: was for now, was in alike if counts[now] == counts[was] == 1}
    named = {*found, *found.values()}
    rest = [[part for part in own if part not in named] for own in (come, gone)]
    if len(rest[0]) == len(rest[1]):
        found.update(zip(*rest, strict=True))
    return {
        now: was
        for now in come
        if (was := found.get(now))
        and 2 * len(old[was] & new[now]) > max(len(old[was]), len(new[now]))
    }


def _lengthened(parts: list[str], others: list[str]) -> Iterator[tuple[str, str]]:
    """Each part with the others whose names go on from its own: "Jan" with "January 2025"."""
    words = {
        part: _WORD.findall(_ENDING.sub("", name_of(part)).casefold()) for part in parts + others
    }
    stems = {part: tuple(w if w.isdigit() else w[:3] for w in own) for part, own in words.items()}
    holders = defaultdict[tuple[str, ...], list[str]](list)
    for part in parts:
        holders[stems[part]].append(part)
    for other in others:
        for size in range(1, len(stems[other]) + 1):
            for part in holders.get(stems[other][:size], ()):
                if all(map(str.startswith, words[other], words[part])):
                    yield part, other


def _texts(document: Document) -> dict[str, set[str]]:
    texts = defaultdict[str, set[str]](set)
    for block in document.blocks:
        if part := part_of(block):
            texts[part].add(block.text)
    return texts
