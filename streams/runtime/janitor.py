"""Work topics keep records for ever, so that none is lost unread. This trims what was read."""

import time

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from ..settings import Settings
from .kafka import Kafka, stop
from .topics import group


async def trim(settings: Settings, kafka: Kafka, topics: list[str]) -> None:
    """Delete the records that are both committed and older than `trim_after_seconds`."""
    cutoff = int((time.time() - settings.trim_after_seconds) * 1000)
    async with kafka.admin() as admin:
        for topic in topics:
            committed = await admin.list_consumer_group_offsets(group(settings, topic))
            consumer = await kafka.consumer(topic)
            try:
                places = list(consumer.assignment())
                consumer.pause(*places)
                young = await consumer.offsets_for_times(dict.fromkeys(places, cutoff))
                starts = await consumer.beginning_offsets(places)
            finally:
                await stop(consumer)
            doomed: dict[TopicPartition, RecordsToDelete] = {}
            for place in committed.keys() & places:
                read, first_young = committed[place].offset, young[place]
                before = min(read, first_young.offset) if first_young else read
                if before > starts[place]:
                    doomed[place] = RecordsToDelete(before)
            if doomed:
                await admin.delete_records(doomed)
