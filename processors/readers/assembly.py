"""Many readings to one document, with blocks that are numbered, bounded and safe to store."""

import re
from collections.abc import Iterator

from ...schemas.evidence import Block, Decoded
from ..language.markers import STOP
from . import formats
from .contract import Job, Reading
from .outline import Place, outlined

MAX_BLOCK_CHARACTERS = 20_000

#: JSON cannot hold half a surrogate pair, and control codes would act on a terminal.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
#: Where to split a long block, best first. Each finds the last such place.
_BOUNDARIES = [re.compile(f"(?s).*(?:{end})") for end in (rf"{STOP}\s|[。！？]", r"\n", r"\s")]


def assemble(job: Job, readings: list[Reading]) -> Decoded:
    """Join the readings, which come depth-first in piece order. The file is not opened."""
    reader = formats.BY_TYPE[job.media_type].reader
    blocks = [block for reading in readings for block in reading.blocks]
    if arrange := getattr(reader.load(), "arrange", None):
        blocks = arrange(blocks)
    gaps = dict.fromkeys(gap for reading in readings for gap in reading.gaps)
    return Decoded(
        media_type=job.media_type,
        decoder=reader.decoder,
        blocks=_numbered(blocks),
        pictures=[picture for reading in readings for picture in reading.pictures],
        gaps=list(gaps),
        notes=list(dict.fromkeys(_safe(note) for reading in readings for note in reading.notes)),
        duration_ms=max(
            (r.duration_ms for r in readings if r.duration_ms is not None), default=None
        ),
        language=next((reading.language for reading in readings if reading.language), None),
    )


def _numbered(blocks: list[Block]) -> list[Block]:
    """Blocks with their final indexes. A parent that is split is known by its first part."""
    parts: list[tuple[Block, Place]] = []
    firsts: dict[int | None, int] = {}
    for position, (block, place) in enumerate(outlined(blocks)):
        for part in _split(_storable(block)):
            if part.text.strip():
                firsts.setdefault(position, len(parts))
                parts.append((part, place))
    return [
        part.model_copy(
            update=place._asdict() | {"index": index, "parent": firsts.get(place.parent)}
        )
        for index, (part, place) in enumerate(parts)
    ]


def _safe(text: str) -> str:
    """One character for one, so that word offsets stay true."""
    return _UNSTORABLE.sub(lambda match: " " if match[0] < "\xa0" else "\ufffd", text)


def _storable(block: Block) -> Block:
    if not _UNSTORABLE.search(block.text + (block.speaker or "")):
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
            cell.model_copy(
                update={
                    "start": max(cell.start - start, 0),
                    "end": min(cell.end - start, len(part)),
                }
            )
            for cell in block.cells
            if cell.start <= start + len(part) and cell.end > start
        ]
        words = block.words and [
            (first - start, min(last, end) - start, from_ms, to_ms)
            for first, last, from_ms, to_ms in block.words
            if start <= first < end
        ]
        yield block.model_copy(update={"text": part, "words": words, "cells": cells})
        start = end
