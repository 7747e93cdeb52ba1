"""Many readings to one document, with blocks that are numbered, bounded and safe to store."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ...schemas.evidence import Block, Decoded, nested
from ..language.markers import STOP
from ..paging import spooled
from ..stored import weight
from .contract import Enclosure, Job, Reading
from .failures import blamed
from .outline import Place, outlined
from .recipes import recipe
from .registry import reader_of

MAX_BLOCK_CHARACTERS = 20_000

#: JSON cannot hold half a surrogate pair, and control codes would act on a terminal.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
#: Where to split a long block, best first. Each finds the last such place.
_BOUNDARIES = [re.compile(f"(?s).*(?:{end})") for end in (rf"{STOP}\s|[。！？]", r"\n", r"\s")]


#: The keys that lead to an enclosed file. The source itself has none.
_Within = tuple[str, ...]
#: A block or a table: its file, and its position or number there.
_Key = tuple[_Within, int]
#: These tell where to look or listen in the source, so they are not kept for an enclosed file.
_UNPLACED = dict.fromkeys(("box", "lines", "start_ms", "end_ms", "words"))


class _Placed(NamedTuple):
    block: Block
    key: _Key
    parent: _Key | None
    place: Place


def assemble(job: Job, readings: list[Reading]) -> Decoded:
    """Join the readings, which come depth-first in piece order. The file is not opened."""
    decoded, blocks = assembling(job, readings)
    return decoded.model_copy(update={"blocks": spooled(blocks, weight)})


def assembling(job: Job, readings: list[Reading]) -> tuple[Decoded, Iterator[Block]]:
    """The document without its blocks, and those one by one."""
    files: dict[_Within, list[Reading]] = defaultdict(list)
    for reading in readings:
        files[reading.within].append(reading)
    for within, own in files.items():
        if finish := reader_of(own[0].media_type or job.media_type).finish:
            with blamed(job.media_type):
                files[within] = finish(job, own)
    readings = list(chain.from_iterable(files.values()))
    places: dict[_Within, str] = {}
    for reading in readings:
        for enclosure in reading.enclosures:
            places[*reading.within, enclosure.key] = _located(
                places, reading.within, enclosure.location
            )
    gaps = (
        gap.model_copy(update={"location": _located(places, reading.within, gap.location)})
        for reading in readings
        for gap in reading.gaps
    )
    notes = (
        f"In {places[reading.within]}: {note}" if reading.within else note
        for reading in readings
        for note in reading.notes
    )
    has_recording = any(r.media_type and reader_of(r.media_type).is_recording for r in readings)
    is_provisional = any(reading.is_provisional for reading in readings)

    def blocks() -> Iterator[Block]:
        with blamed(job.media_type):
            yield from _numbered(_placed(job, files, places, (), None))

    decoded = Decoded(
        media_type=job.media_type,
        decoder=reader_of(job.media_type).decoder,
        blocks=[],
        pictures=[picture for reading in readings for picture in reading.pictures],
        gaps=list(dict.fromkeys(gaps)),
        notes=list(dict.fromkeys(map(_safe, notes))),
        duration_ms=max(
            (r.duration_ms for r in readings if r.duration_ms is not None), default=None
        ),
        language=next((reading.language for reading in readings if reading.language), None),
        charset=job.charset,
        hyphenated=sorted(set(_hyphenated(job, files.values()))) or None,
        recipe=None if has_recording or is_provisional else recipe(job),
    )
    return decoded, blocks()


def _hyphenated(job: Job, files: Iterable[list[Reading]]) -> Iterator[str]:
    for own in files:
        if reader_of(own[0].media_type or job.media_type).medium in ("page", "image"):
            from .layout.words import split_words

            yield from split_words(chain.from_iterable(reading.blocks for reading in own))


def _located(places: dict[_Within, str], within: _Within, location: str) -> str:
    return _safe(nested(places[within], location) if within else location)


def _placed(
    job: Job,
    files: dict[_Within, list[Reading]],
    places: dict[_Within, str],
    within: _Within,
    above: _Key | None,
) -> Iterator[_Placed]:
    """One file's blocks, with those of each file that it encloses where that lay."""
    inside: dict[int | None, list[Enclosure]] = defaultdict(list)
    count = 0
    for reading in files[within]:
        for one in reading.enclosures:
            inside[None if one.after is None else count + one.after].append(one)
        count += len(reading.blocks)
    blocks = chain.from_iterable(reading.blocks for reading in files[within])
    if count and (arrange := reader_of(files[within][0].media_type or job.media_type).arrange):
        blocks = arrange(list(blocks))

    def enclosed(position: int | None, heading: _Key | None) -> Iterator[_Placed]:
        for enclosure in inside.pop(position, ()):
            yield from _placed(job, files, places, (*within, enclosure.key), heading)

    yield from enclosed(0, above)
    heading = above
    for position, (block, place) in enumerate(outlined(blocks)):
        parent = above if place.parent is None else (within, place.parent)
        if block.is_heading or block.kind == "paragraph" or place.parent is None:
            heading = (within, position) if block.is_heading else parent
        if within:
            location = nested(places[within], block.location)
            block = block.model_copy(update=_UNPLACED | {"location": location})
        yield _Placed(block, (within, position), parent, place)
        if position + 1 in inside:
            yield from enclosed(position + 1, heading)
    for position in list(inside):
        yield from enclosed(position, above)


def _numbered(placed: Iterable[_Placed]) -> Iterator[Block]:
    """Blocks with their final indexes. A parent that is split is known by its first part."""
    index = 0
    firsts: dict[_Key | None, int] = {}
    tables: dict[_Key, int] = {}
    for block, key, parent, place in placed:
        table = place.table and tables.setdefault((key[0], place.table), len(tables) + 1)
        fields = {
            "level": place.level,
            "parent": firsts.get(parent),
            "table": table,
            "row": place.row,
        }
        for part in _split(_storable(block)):
            if part.text.strip():
                if not table:  # Nothing stands under a row, and there may be millions.
                    firsts.setdefault(key, index)
                yield part.model_copy(update=fields | {"index": index})
                index += 1


def _safe(text: str) -> str:
    """One character for one, so that word offsets stay true."""
    return _UNSTORABLE.sub(lambda match: " " if match[0] < "\xa0" else "\ufffd", text)


def _storable(block: Block) -> Block:
    words = block.text + (block.speaker or "")
    if words.isprintable() or not _UNSTORABLE.search(words):
        return block
    speaker = block.speaker and _safe(block.speaker)
    return block.model_copy(update={"text": _safe(block.text), "speaker": speaker})


def _split(block: Block) -> Iterator[Block]:
    text, start = block.text, 0
    if len(text) <= MAX_BLOCK_CHARACTERS:
        yield block
        return
    while start < len(text):
        end = start + MAX_BLOCK_CHARACTERS
        if end < len(text):
            middle = start + MAX_BLOCK_CHARACTERS // 2
            matches = (boundary.match(text, middle, end) for boundary in _BOUNDARIES)
            end = next((match.end() for match in matches if match), end)
        part = text[start:end].rstrip()
        cells = block.cells and [
            replace(cell, start=max(cell.start - start, 0), end=min(cell.end - start, len(part)))
            for cell in block.cells
            if cell.start <= start + len(part) and cell.end > start
        ]
        words = block.words and [
            (first - start, min(last, end) - start, from_ms, to_ms)
            for first, last, from_ms, to_ms in block.words
            if start <= first < end
        ]
        yield block.model_copy(update={"text": part, "words": words, "cells": cells, "lines": None})
        start = end
