"""The whole client."""

from ...schemas.progress import PipelineStatus
from .grids import Grids
from .memory import Remembering
from .operations import Operations
from .overview import Overview
from .replays import Replays


class Client(Remembering, Replays, Operations, Overview, Grids):
    """
    async with Client() as client:
        outcome = await client.analyze("nda.pdf", instruction="How long does it last?")
    """

    async def status(self) -> PipelineStatus:
        from .status import pipeline_status

        return await pipeline_status(self.settings)
