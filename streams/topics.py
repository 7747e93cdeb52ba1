"""Every topic: its name without the prefix, the events on it, and how long it keeps them."""

from typing import Any, Generic, Literal, Self, TypeVar

from ..schemas.base import Model
from ..schemas.checkpoints import Ticket
from ..schemas.commands import Command, MemoryCommand, Replay, Reply
from ..schemas.evidence import Evidence, Media
from ..schemas.memory import Entry
from ..schemas.operations import Order, Receipt
from ..schemas.outcome import DeadLetter, Outcome
from ..schemas.request import Request

E = TypeVar("E", bound=Model)

#: `work` is kept until its agent has consumed it, `compacted` by key, and `notices` for a time.
Keeping = Literal["work", "compacted", "notices"]


class Topic(str, Generic[E]):
    keeping: Keeping

    def __new__(cls, name: str, keeping: Keeping) -> Self:
        topic = super().__new__(cls, name)
        topic.keeping = keeping
        return topic

    @property
    def lane(self) -> str:
        """What logs, metrics and `status` call the consumer of a work topic."""
        return self.removeprefix("lane.")


# Users produce to these.
REQUESTS = Topic[Request]("requests", "work")
COMMANDS = Topic[Command]("commands", "work")
OPERATIONS = Topic[Order]("operations", "work")
REPLAYS = Topic[Replay]("replays", "work")

# Agents hand work to each other on these.
PARSE = Topic[Ticket]("lane.parse", "work")
PARSE_SLOW = Topic[Ticket]("lane.parse-slow", "work")
SAVE = Topic[Ticket]("lane.save", "work")
UNDERSTAND = Topic[Ticket]("lane.understand", "work")
UNDERSTAND_MODEL = Topic[Ticket]("lane.understand-model", "work")
DELIVER = Topic[Ticket]("lane.deliver", "work")
MEMORY_COMMANDS = Topic[MemoryCommand]("lane.memory", "work")

# State: the checkpoint log, and what each scope remembers.
CHECKPOINTS = Topic[Model]("memory", "compacted")
OBSERVATIONS = Topic[Entry]("observations", "compacted")

# Users consume these.
EVIDENCE = Topic[Evidence]("evidence", "compacted")
MEDIA = Topic[Media]("media", "compacted")
ANALYSES = Topic[Outcome]("analyses", "compacted")
RECEIPTS = Topic[Receipt]("receipts", "compacted")
REPLIES = Topic[Reply]("replies", "notices")
DEAD_LETTERS = Topic[DeadLetter]("dead-letters", "notices")

AnyTopic = Topic[Any]

ALL: list[AnyTopic] = [topic for topic in list(globals().values()) if isinstance(topic, Topic)]
