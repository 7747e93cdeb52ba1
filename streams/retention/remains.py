"""Where a task has things: what its checkpoints and blobs tell of, while they are still there."""

import asyncio

from ...processors.stored import Stored, size_of
from ...schemas import steps
from ...schemas.checkpoints import Binding, Ref
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Decoded
from ...schemas.memory import Remains
from ...schemas.request import Request, Scope
from ..runtime.blobs.checksums import sha256
from ..runtime.blobs.failures import Refusal
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints, Subject

#: Any two neighbouring parts of evidence hold more than this, under any setting.
_TWO_PARTS = 100_000
#: So many keys fit in a record, under any setting and with the longest ids.
_MOST_KEYS = 300


async def survey(services: Services, subject: Subject, found: Checkpoints) -> list[Remains]:
    owner, outcomes, binding = subject.owner, outcome_keys(subject, found), found.get(steps.INPUT)
    request = await request_of(services, binding)
    snapshot, material = found.get(steps.SNAPSHOT), found.get(steps.MATERIAL)
    sources = request.sources if request else []
    digests = {one.sha256 for one in snapshot.sources} if snapshot else set[str]()
    digests |= uploads_of(request) if request else set[str]()
    digests |= {sha256(one.text.encode()) for one in sources if one.text is not None}

    keys: dict[str, list[str]] = {"analyses": outcomes} if outcomes else {}
    for source, ref in zip(sources, material.sources if material else [], strict=False):
        parts, pictures = await _extent(services, ref)
        prefix = f"{owner}/{source.id}"
        keys.setdefault("evidence", []).extend(f"{prefix}/{n}" for n in range(1, parts + 1))
        keys.setdefault("media", []).extend(f"{prefix}/{n}" for n in range(pictures + 1))
    whole = Remains(
        scope=request.scope if request and binding and not binding.replay_of else None,
        at=binding.at if binding else None,
        replay_of=binding.replay_of if binding else None,
        digests=sorted(digests),
        unknown_digests=any(one.path for one in sources) and not _first_run_took_snapshot(found),
        named_paths=any(one.path for one in sources) or None,
        context=material.sources if material else [],
        keys=keys,
    )
    if sum(map(len, keys.values())) <= _MOST_KEYS:
        return [whole] if whole != Remains() else []
    return [
        whole.model_copy(update={"keys": {topic: names[start : start + _MOST_KEYS]}})
        for topic, names in keys.items()
        for start in range(0, len(names), _MOST_KEYS)
    ]


async def scope_of(services: Services, found: Checkpoints) -> Scope | None:
    """The scope in which a task is remembered. A replay is not."""
    for remains in found.under(steps.REMAINS).values():
        if remains.scope:
            return remains.scope
    binding = found.get(steps.INPUT)
    request = await request_of(services, binding)
    return request.scope if request and binding and not binding.replay_of else None


async def request_of(services: Services, binding: Binding | None) -> Request | None:
    """None if it is erased or damaged."""
    data = binding and await services.blobs.find(binding.request)
    intact = binding and data and binding.request.endswith(sha256(data))
    return Request.model_validate_json(data) if data and intact else None


def uploads_of(request: Request) -> set[str]:
    return {one.sha256 for one in request.sources if one.sha256 and not (one.path or one.text)}


def outcome_keys(subject: Subject, found: Checkpoints) -> list[str]:
    family = steps.END if subject.kind == "task" else steps.OPERATION_END
    ends = [f"{subject.owner}/{run}" for run, _ in found.ends(family)]
    return [subject.owner, *ends] if steps.REPORT in found else ends


def _first_run_took_snapshot(found: Checkpoints) -> bool:
    """A run that ended without one may have kept what its paths held then."""
    names = (key.partition("/")[0] for key in found.records)
    return next((one for one in names if one in (steps.SNAPSHOT, steps.END)), "") == steps.SNAPSHOT


async def _extent(services: Services, ref: Ref) -> tuple[int, int]:
    """At least as many evidence parts, and as many pictures, as were published for a source."""
    try:
        async with services.blobs.opened(ref) as data:
            document = await asyncio.to_thread(Stored.of(data).without_blocks, Decoded)
            return 2 * size_of(data) // _TWO_PARTS + 1, len(document.pictures)
    except Refusal:
        raise
    except (CitestreamError, ValueError):  # Damaged or lost, so there is no telling.
        parts = 2 * (await services.blobs.size(ref) or 0) // _TWO_PARTS + 1
        return max(parts, 100), services.settings.max_frames
