"""Noticing a transaction that was left open, which hides all that follows it on its partition.

A producer that hangs does that until its timeout. A broker with KAFKA-20734 can do it for good.
Only the producer knows whether the transaction was meant to count, so we neither read nor abort it.
"""

import time
from collections.abc import Iterable

from ....schemas.errors import Outage
from ...settings import Settings
from ...topics import AnyTopic
from .client import Kafka


async def check_none_left_open(
    kafka: Kafka, settings: Settings, topic: AnyTopic, partitions: Iterable[int]
) -> None:
    for partition in partitions:
        end = await kafka.end(topic, partition)
        first = await kafka.end(topic, partition, is_committed=True)
        if first >= end:
            continue
        records, _ = await kafka.fetch(topic, partition, first, most=1)
        if records and time.time() - records[0].timestamp / 1000 > settings.stuck_after_seconds:
            raise Outage(
                "transaction_open",
                f"A transaction is open at offset {first} of {settings.prefix}{topic}, partition "
                f"{partition}, and the records after it wait. If its producer has gone, end it "
                "with `kafka-transactions.sh abort`, and send its own records again.",
            )
