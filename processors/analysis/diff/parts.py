"""The sheets and attachments of a version, and which of them only got another name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from ....schemas.evidence import Block, Document

_PART = re.compile(r"^(?:.* > )?(?:sheet:.*!)?")
#: Text in more parts than this, such as a header row, tells none of them apart.
_MOST_HOLDERS = 3

#: Gives a block's part, by its name in the old version.
PartOf = Callable[[Block], str]


def part_of(block: Block) -> str:
    """The start of its location, which names its attachment and sheet. The body has none."""
    return _PART.findall(block.location)[0]


def name_of(part: str) -> str:
    return part.removesuffix(" > ").rpartition(" > ")[2].partition(":")[2].removesuffix("!")


def renamed(before: Document, after: Document) -> dict[str, str]:
    """Each part that only `after` has, with the one of `before` that has most of its text."""
    old, new = map(_texts, (before, after))
    holders = defaultdict[str, list[str]](list)
    for was in old.keys() - new.keys():
        for text in old[was]:
            holders[text].append(was)
    shared = Counter(
        (now, was)
        for now in new.keys() - old.keys()
        for text in new[now]
        if len(holders[text]) <= _MOST_HOLDERS
        for was in holders[text]
    )
    found: dict[str, str] = {}
    for now, was in sorted(shared, key=lambda pair: (-shared[pair], pair)):
        is_free = now in new and was in old
        if is_free and 2 * len(old[was] & new[now]) > max(len(old[was]), len(new[now])):
            found[now] = was
            del old[was], new[now]
    return found


def _texts(document: Document) -> dict[str, set[str]]:
    texts = defaultdict[str, set[str]](set)
    for block in document.blocks:
        if part := part_of(block):
            texts[part].add(block.text)
    return texts
