"""Stretches of speech, grouped by how alike their voices sound."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel, TypeAdapter

from ..speech.voice import Span

#: From this likeness on, two groups are one person. A piece joins only what is `CLEARLY` so.
SAME, CLEARLY = 0.6, 0.9
#: A voiceprint of this much speech is half voice and half chance.
_HALF_SURE_MS = 2000
#: Less speech than this is too little to tell that it is somebody new.
LEAST_MS = 1000
#: Anybody sounds different now and then, so a person with less speech must be `_UNLIKE` the rest.
#: With `_AMPLE_MS` that is a small share of a long recording, `_APART` will do.
_AMPLE_MS, _AMPLE_SHARE, _UNLIKE, _APART = 4000, 0.01, 0.45, 0.52
#: Scraps of speech sound alike whoever says them, so turns that are briefer than this on average
#: must be `_STRANGE` to everybody.
_SCRAP_MS, _STRANGE = 800, 0.35


class Talker(BaseModel):
    """Speech that seems to be one person's."""

    channel: str | None
    spans: list[Span]
    """In milliseconds into the recording."""
    sampled_ms: int
    """How much of the speech the voiceprint was taken from."""
    voiceprint: list[float]


#: How a piece hands them on, in `Reading.extra`.
TALKERS = TypeAdapter(list[Talker])


def grouped(talkers: Sequence[Talker], likeness: float) -> list[Talker]:
    """The most alike are joined, again and again, until none are as alike as this."""
    groups = dict(enumerate(talkers))
    if len(groups) < 2:
        return list(talkers)
    vectors = _vectors(talkers)
    channels = np.array([str(talker.channel) for talker in talkers])
    is_open = (channels[:, None] == channels) & ~np.eye(len(talkers), dtype=bool)
    scores = np.where(is_open, vectors @ vectors.T, -np.inf)
    while scores.flat[best := int(scores.argmax())] >= likeness:
        kept, gone = divmod(best, len(talkers))
        groups[kept] = _joined(groups[kept], groups.pop(gone))
        vectors[kept] = _vectors([groups[kept]])[0]
        scores[gone] = scores[:, gone] = -np.inf
        row = np.where(np.isfinite(scores[kept]), vectors @ vectors[kept], -np.inf)
        scores[kept] = scores[:, kept] = row
    return list(groups.values())


def is_same(one: Talker, other: Talker) -> bool:
    first, second = _vectors([one, other])
    return bool(first @ second >= SAME)


def people(talkers: Sequence[Talker], count: int | None) -> list[Talker]:
    """A talker for each person, or for at most `count`, in the order in which they first speak."""
    groups = grouped(talkers, SAME)
    for likeness in (SAME + 0.1, SAME + 0.2):
        if count and sum(group.sampled_ms >= LEAST_MS for group in groups) < count:
            groups = grouped(talkers, likeness)
    groups.sort(key=lambda group: -group.sampled_ms)
    ample_ms = max(_AMPLE_MS, _AMPLE_SHARE * sum(group.sampled_ms for group in groups))
    spare = (count or len(groups)) - len({group.channel for group in groups})
    kept: list[Talker] = []
    for group in groups:
        own = [n for n, one in enumerate(kept) if one.channel == group.channel]
        if not own:
            kept.append(group)
            continue
        likenesses = _vectors([kept[n] for n in own]) @ _vectors([group])[0]
        is_distinct = count or _is_distinct(group, float(likenesses.max()), ample_ms)
        if spare > 0 and group.sampled_ms >= LEAST_MS and is_distinct:
            spare -= 1
            kept.append(group)
        else:
            nearest = own[int(likenesses.argmax())]
            kept[nearest] = _joined(kept[nearest], group)
    return sorted(kept, key=lambda person: min(person.spans))


def _is_distinct(group: Talker, likeness: float, ample_ms: float) -> bool:
    if fmean(end - start for start, end in group.spans) < _SCRAP_MS:
        return likeness < _STRANGE
    unlike = _APART if group.sampled_ms >= _AMPLE_MS else _UNLIKE
    return group.sampled_ms >= ample_ms or likeness < unlike


def _vectors(talkers: Sequence[Talker]) -> np.ndarray:
    """Their products are likenesses: cosines, made up for what brevity takes from them."""
    prints = np.array([talker.voiceprint for talker in talkers], np.float32)
    lengths = np.array([[talker.sampled_ms] for talker in talkers], np.float32)
    sureness = np.sqrt(lengths / (lengths + _HALF_SURE_MS))
    return prints / np.linalg.norm(prints, axis=1, keepdims=True) / sureness


def _joined(one: Talker, other: Talker) -> Talker:
    lengths = [one.sampled_ms, other.sampled_ms]
    mean = np.average([one.voiceprint, other.voiceprint], axis=0, weights=lengths)
    return Talker(
        channel=one.channel,
        spans=one.spans + other.spans,
        sampled_ms=sum(lengths),
        voiceprint=mean.round(4).tolist(),
    )
