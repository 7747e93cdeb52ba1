"""JSON Schemas and an AsyncAPI document, generated from the models: `make contract`."""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from .commands import Cancel, MemoryCommand, Replay, Reply
from .evidence import Evidence, Media
from .operations import Cancellation, Operation, Receipt, Resolution
from .outcome import DeadLetter, Outcome
from .request import Request


class Channel(NamedTuple):
    action: Literal["receive", "send"]
    """What Citestream does with the topic."""
    description: str
    events: tuple[type[BaseModel], ...]

    @property
    def mode(self) -> JsonSchemaMode:
        return "validation" if self.action == "receive" else "serialization"


CHANNELS = {
    "requests": Channel("receive", "Tasks to run. Any key, or none.", (Request,)),
    "analyses": Channel(
        "send", "Keyed `tenant/id` when completed, else `tenant/id/run`. Compacted.", (Outcome,)
    ),
    "evidence": Channel("send", "Keyed `tenant/id/source/part`. Compacted.", (Evidence,)),
    "media": Channel("send", "Keyed `tenant/id/source/n`. Compacted.", (Media,)),
    "dead-letters": Channel("send", "Records that named no task.", (DeadLetter,)),
    "commands": Channel(
        "receive", "Cancelling, and evidence memory.", (Cancel, *get_args(MemoryCommand))
    ),
    "replays": Channel("receive", "Past tasks to run again.", (Replay,)),
    "replies": Channel("send", "Keyed by the command's id.", (Reply,)),
    "operations": Channel("receive", "Tool operations.", (Operation, Resolution, Cancellation)),
    "receipts": Channel("send", "How each operation ended. Compacted.", (Receipt,)),
}


def asyncapi() -> dict[str, Any]:
    events: list[tuple[type[BaseModel], JsonSchemaMode]] = [
        (event, channel.mode) for channel in CHANNELS.values() for event in channel.events
    ]
    refs, schemas = models_json_schema(events, ref_template="#/components/schemas/{model}")
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Citestream", "version": version("citestream")},
        "defaultContentType": "application/json",
        "channels": {
            name: {
                "address": f"citestream.{name}",
                "description": channel.description,
                "messages": {
                    event.__name__: {"payload": refs[event, channel.mode]}
                    for event in channel.events
                },
            }
            for name, channel in CHANNELS.items()
        },
        "operations": {
            name: {"action": channel.action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, channel in CHANNELS.items()
        },
        "components": {"schemas": schemas["$defs"]},
    }


def files() -> dict[str, str]:
    documents = {"asyncapi.json": asyncapi()}
    for channel in CHANNELS.values():
        for event in channel.events:
            schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
            name = f"{event.__name__}.schema.json"
            documents[name] = schema | event.model_json_schema(mode=channel.mode)
    return {name: json.dumps(document, indent=1) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files().items():
        (folder / file).write_text(text)
