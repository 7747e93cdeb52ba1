"""Bringing up to date what 0.1.0 stored, whose plain forget ended recall and nothing else."""

from ...schemas import steps
from ...schemas.checkpoints import Mark
from .. import topics
from ..retention.purge import request_purge
from ..retention.segments import ends_of
from ..retention.turns import alone
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject

_SUBJECT = Subject("upgrade", "-", "forgetting")


async def withhold_forgotten(services: Services) -> None:
    """Once for a log, before any worker serves it: settle each index, which withholds its tasks."""
    if steps.UPGRADED in await services.log.read(_SUBJECT):
        return
    async with alone(services, _SUBJECT) as work:
        if steps.UPGRADED in work.checkpoints:
            return
        for _, partition in await ends_of(services, [topics.OBSERVATIONS]):
            from .partition_index import PartitionIndex  # A worker starts sooner without numpy.

            index = PartitionIndex(services, partition)
            try:
                if erased := await index.settle():
                    await request_purge(services, erased)
            finally:
                index.close()
        await work.commit(steps.UPGRADED, Mark())
