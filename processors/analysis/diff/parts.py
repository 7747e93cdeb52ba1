"""The sheets and attachments of a version, and which of them only got another name."""

import re
from collections import defaultdict
from collections.abc import Callable

from rapidfuzz import fuzz, process

from ....schemas.evidence import Block, Document

_PART = re.compile(r"^(?:.* > )?(?:sheet:.*!)?")
#: Of 100. "Jan" and "January" have 60.
_LIKE_NAME = 50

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

    A like name proposes it, or else the same place, and most of its text must agree. The text
    cannot choose: two parties' sheets may differ only in the values that they traded.
    """
    old, new = map(_texts, (before, after))
    gone = {was: name_of(was).casefold() for was in old if was not in new}
    come = {now: name_of(now).casefold() for now in new if now not in old}
    found: dict[str, str] = {}
    for now, name in come.items():
        if (was := _likest(name, gone)) and _likest(gone[was], come) == now:
            found[now] = was
    named = {*found, *found.values()}
    rest = [[part for part in own if part not in named] for own in (come, gone)]
    if len(rest[0]) == len(rest[1]):
        found.update(zip(*rest, strict=True))
    return {
        now: was
        for now, was in found.items()
        if 2 * len(old[was] & new[now]) > max(len(old[was]), len(new[now]))
    }


def _likest(name: str, names: dict[str, str]) -> str | None:
    """The part whose name is like this one, and more so than any other's."""
    best = process.extract(name, names, scorer=fuzz.ratio, limit=2, score_cutoff=_LIKE_NAME)
    return best[0][2] if best and all(other[1] < best[0][1] for other in best[1:]) else None


def _texts(document: Document) -> dict[str, set[str]]:
    texts = defaultdict[str, set[str]](set)
    for block in document.blocks:
        if part := part_of(block):
            texts[part].add(block.text)
    return texts
