"""Headings that were typed, not marked as such."""

from collections.abc import Container, Iterable, Iterator, Sequence

from ...language.markers import MARKER, dotted_depth, ends_clause
from .items import Item, Passage, is_flow, text_of
from .stretches import in_context

_MOST_WORDS, _LONGEST = 10, 90


def may_be_title(text: str) -> bool:
    """A few words that begin with a capital and are no sentence, after a clause's number if any."""
    marker = MARKER.match(text)
    if len(text) > _LONGEST or (marker and not dotted_depth(text)):
        return False
    words = text[marker.end() if marker else 0 :]
    # A numbered clause's title may have a full stop: `12. Governing Law.`
    if marker and (words.istitle() or words.isupper()):
        words = words.removesuffix(".")
    return (
        words[:1].isupper()
        and len(words.split()) <= _MOST_WORDS
        and not (ends_clause(words) or words.endswith(","))
        and not any(mark in words for mark in (": ", "\n", "\t", "  ", "|", "__"))
    )


def titled(passages: Sequence[Passage], stand_out: Sequence[bool]) -> Iterator[Passage]:
    """Those that stand out and may be titles become headings, if a sentence follows."""
    is_title = [
        stands and not passage.speaker and may_be_title(passage.text)
        for passage, stands in zip(passages, stand_out, strict=True)
    ]
    for place in reversed(range(len(passages))):
        if is_title[place]:
            following = passages[place + 1] if place + 1 < len(passages) else Passage("")
            is_title[place] = _introduces(
                passages[place], following, any(is_title[place + 1 : place + 2])
            )
    for passage, is_heading in zip(passages, is_title, strict=True):
        level = dotted_depth(passage.text) or passage.level
        yield passage._replace(kind="heading", level=level) if is_heading else passage


def with_bold_titles(items: Iterable[Item], bold: Container[Passage]) -> Iterator[Item]:
    """Many people make their headings bold, and use no style."""
    headings = 0
    for stretch, own in in_context(items, text_of):
        flow = {place: item for place, item in enumerate(stretch) if is_flow(item)}
        headings += sum(one.kind == "heading" for place, one in flow.items() if place in own)
        if headings < 2:
            passages = list(flow.values())
            stand_out = [passage.table is None and passage in bold for passage in passages]
            flow = dict(zip(flow, titled(passages, stand_out), strict=True))
        yield from (flow.get(place, stretch[place]) for place in own)


def _introduces(title: Passage, following: Passage, is_title_too: bool) -> bool:
    depth, next_depth = dotted_depth(title.text), dotted_depth(following.text)
    if depth and next_depth and next_depth <= depth:
        return False  # The next item of a list.
    is_prose = ends_clause(following.text) or len(following.text) > _LONGEST
    return is_title_too or is_prose or following.table is not None
