"""Ask a question with nothing but aiokafka: python plain_kafka.py "$KAFKA" [PREFIX]"""

import asyncio
import json
import logging
import os
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

REQUEST = {
    "id": "nda-7",
    "tenant": "acme",
    "mode": "question",
    "instruction": "How long does the agreement last?",
    "sources": [{"id": "nda", "text": "Fees are due monthly. The agreement lasts two years."}],
}
LOGIN = {
    "security_protocol": os.getenv("CITESTREAM_KAFKA_SECURITY", "PLAINTEXT"),
    "sasl_mechanism": os.getenv("CITESTREAM_KAFKA_MECHANISM"),
    "sasl_plain_username": os.getenv("CITESTREAM_KAFKA_USERNAME"),
    "sasl_plain_password": os.getenv("CITESTREAM_KAFKA_PASSWORD"),
}
logging.disable(logging.WARNING)  # aiokafka warns of a password without TLS, even on loopback.


async def main(kafka, prefix="citestream."):
    async with AIOKafkaProducer(bootstrap_servers=kafka, **LOGIN) as producer:
        await producer.send_and_wait(f"{prefix}requests", json.dumps(REQUEST).encode())

    options = {"bootstrap_servers": kafka, "auto_offset_reset": "earliest", **LOGIN}
    async with AIOKafkaConsumer(f"{prefix}analyses", **options) as consumer:
        async for record in consumer:
            if record.value and record.key.split(b"/")[:2] == [b"acme", b"nda-7"]:
                outcome = json.loads(record.value)
                return outcome["error"] or outcome["analysis"]["findings"][0]
    return None


print(asyncio.run(main(*sys.argv[1:])))
