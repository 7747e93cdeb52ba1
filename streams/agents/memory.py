"""memory: whoever holds a partition of this lane holds the index of the scopes that lie in it.

Nothing of memory is loaded until a scope has a record or a command.
"""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

from pydantic import Field, JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python

from ...schemas.commands import MemoryCommand
from ...schemas.errors import CitestreamError, unexpected
from ..runtime.lanes import Delivery
from ..runtime.services import Services
from ..runtime.telemetry import log
from .commands import HandedOn, answer

if TYPE_CHECKING:
    from ..recall.partition_index import PartitionIndex

_COMMAND: TypeAdapter[MemoryCommand] = TypeAdapter(
    Annotated[MemoryCommand, Field(discriminator="type")], config={"defer_build": True}
)

_POLL = 1.0


class MemoryAgent:
    def __init__(self) -> None:
        self._indexes: dict[int, PartitionIndex] = {}

    async def handle(self, services: Services, delivery: Delivery) -> None:
        async def carry_out(command: MemoryCommand) -> JsonValue:
            from ..recall.commands import CommandRun

            at = int(delivery.headers.get("at", delivery.at))
            index = self._index(services, delivery.partition)
            try:
                return to_jsonable_python(await CommandRun(services, index, command, at).run())
            except (CitestreamError, HandedOn):
                raise
            except Exception as error:
                if self._indexes.get(delivery.partition) is not index:
                    raise  # The partition has moved, and its next owner will answer.
                raise unexpected(error) from None

        await answer(services, delivery, _COMMAND, carry_out)

    async def tend(self, services: Services, held: Callable[[], set[int]]) -> NoReturn:
        """Open the index of each partition that comes to us, and drop those that leave."""
        chores: dict[int, asyncio.Task[None]] = {}
        count = await services.kafka.partitions("observations")
        try:
            while True:
                await asyncio.sleep(_POLL)
                ours = {partition for partition in held() if partition < count}
                for partition in chores.keys() - ours:
                    chores.pop(partition).cancel()
                for partition in self._indexes.keys() - ours:
                    self._indexes.pop(partition).close()
                    log.info("index released", partition=partition)
                for partition in ours:
                    if partition not in chores or chores[partition].done():
                        chores[partition] = asyncio.create_task(self._tidy(services, partition))
        finally:
            for chore in chores.values():
                chore.cancel()

    async def _tidy(self, services: Services, partition: int) -> None:
        try:
            if end := await services.kafka.end("observations", partition):
                await self._index(services, partition).tend(end)
        except Exception as error:
            failure = error if isinstance(error, CitestreamError) else unexpected(error)
            log.error("index not tidied", partition=partition, reason=failure.message)

    def _index(self, services: Services, partition: int) -> "PartitionIndex":
        from ..recall.partition_index import PartitionIndex

        if partition not in self._indexes:
            self._indexes[partition] = PartitionIndex(services, partition)
            log.info("index taken", partition=partition)
        return self._indexes[partition]
