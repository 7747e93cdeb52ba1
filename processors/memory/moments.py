"""Speech and frames from one moment."""

from ...schemas.memory import Asset, Observed
from .entries import task_of
from .index import under
from .view import Memory

#: A frame and an utterance this close still belong together.
_SLACK_MS = 1500
_MOST = 6

_START = "coalesce(json_extract(body, '$.block.startMs'), 0)"
_END = f"coalesce(json_extract(body, '$.block.endMs'), {_START})"
_HEARD_KINDS = ("speech", "subtitle")
_HEARD = f"json_extract(body, '$.block.kind') IN {_HEARD_KINDS}"


def is_heard(observed: Observed) -> bool:
    return observed.block.kind in _HEARD_KINDS


def company(memory: Memory, observed: Observed) -> list[Observed]:
    """What was seen while this was said, or said while this was seen, the closest first.

    Sources of one episode share a clock when each has a `capturedAt`.
    """
    own = memory.asset(observed.id)
    if own is None or not _is_media(own):
        return []
    start = observed.block.start_ms or 0
    end = observed.block.end_ms or start
    if not is_heard(observed) and observed.block.end_ms is None:
        # A sampled frame stands for the video until the next one.
        end = next((p.start_ms for p in own.pictures if (p.start_ms or 0) > start), None) or start
    found: list[tuple[int, Observed]] = []
    for asset in memory.assets(task_of(observed.id)) if own.captured_at else [own]:
        if asset.id == own.id or (asset.captured_at and _is_media(asset)):
            shift = own.at_ms - asset.at_ms
            found += _during(memory, asset, not is_heard(observed), start + shift, end + shift)
    found.sort(key=lambda pair: (pair[0], pair[1].block.start_ms or 0, pair[1].block.index))
    # What only borders on the moment counts when nothing lies within it.
    within = [one for gap, one in found if gap < 0] or [one for _, one in found]
    return [one for one in within[:_MOST] if memory.observation(one.id)]


def _is_media(asset: Asset) -> bool:
    return asset.media_type.startswith(("audio/", "video/", "image/"))


def _during(
    memory: Memory, asset: Asset, heard: bool, start: int, end: int
) -> list[tuple[int, Observed]]:
    """Observations near a span, each with its distance from it: negative when they overlap."""
    if asset.media_type.startswith("image/" if heard else "audio/"):
        return []
    found = memory.index.entries(
        Observed,
        "owner = ? AND type = 'observation' AND id BETWEEN ? AND ? AND +state = 0 "
        f"AND ({_HEARD}) = ? AND {_START} <= ? AND {_END} >= ?",
        memory.owner,
        *under(asset.id),
        heard,
        end + _SLACK_MS,
        start - _SLACK_MS if heard else min(start - _SLACK_MS, _showing(asset, start)),
    )

    def gap(one: Observed) -> int:
        first = one.block.start_ms or 0
        last = one.block.end_ms or first
        if first == last and first == _showing(asset, start):
            last = start + 1
        return max(first - max(end, start + 1), start - max(last, first + 1))

    return [(gap(one), one) for one in found if gap(one) <= _SLACK_MS]


def _showing(asset: Asset, at: int) -> int:
    """When the frame that stands for this time was sampled."""
    times = (one.start_ms for one in asset.pictures if one.start_ms is not None)
    return max((time for time in times if time <= at), default=at)
