"""Evidence memory: the records on `observations`, and what its commands answer.

An id is a path. An episode is `task`, an asset `task/source`, an observation `task/source/n`.
"""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue

from .analysis import Citation, Rejected
from .base import Confidence, Event, Model, Sparse
from .evidence import Block, BlockKind, Picture
from .outcome import Failure
from .request import Origin, Scope

Change = Literal["proposed", "approved", "rejected", "corrected"]
ClaimStatus = Literal["pending", "approved", "rejected", "invalidated"]
Side = Literal["before", "after"]
Coverage = Literal["supported", "partial", "none"]

#: After a plain forget, a hard one, and expiry.
Fate = Literal["withheld", "erased", "expired"]


def owner_of(tenant: str, scope: Scope) -> str:
    """What a scope's records are partitioned by, and what their keys begin with."""
    return f"{tenant}/{scope.user}/{scope.namespace}"


class _Entry(Event):
    tenant: str
    scope: Scope
    id: str

    @property
    def owner(self) -> str:
        return owner_of(self.tenant, self.scope)


class Captured(_Entry):
    """What a task brought. The request, never the content, gives its scope and origin."""

    origin: Origin
    received_ms: int
    """When the request first reached Kafka."""


class Episode(Captured):
    """Written when a task is admitted, so that forgetting finds it even if it fails."""

    type: Literal["episode"] = "episode"
    final: bool = True
    """False for a task of partials alone, which is no episode to its user."""
    withheld: Sparse[bool] = None
    """True once a plain forget of it, or of a part of it, has reached the task's own log."""


class Asset(Captured):
    type: Literal["asset"] = "asset"
    name: str
    sha256: str
    media_type: str
    captured_at: Sparse[datetime] = None
    final: bool = True
    pictures: list[Picture] = []
    evidence: Sparse[str] = None
    """Where the blob store has all that was decoded from it. 0.1.0 gave none."""
    metadata: Sparse[dict[str, JsonValue]] = None
    """Its request's."""
    error: Sparse[Failure] = None
    """Why nothing could be read from it."""

    @property
    def is_file(self) -> bool:
        """False for a text that came with no file name."""
        return "." in self.name

    @property
    def at_ms(self) -> int:
        return round(self.captured_at.timestamp() * 1000) if self.captured_at else self.received_ms


class Observed(Captured):
    type: Literal["observation"] = "observation"
    block: Block
    picture: Sparse[str] = None
    """For a description, the SHA-256 of the pixels that the model saw."""
    vector: Sparse[str] = None
    """The text's embedding, in Base64, so that rebuilding an index runs no model."""
    headers: Sparse[list[int]] = None
    """For a table row, the indexes of its header rows: no words, which could not be forgotten."""
    captured_ms: Sparse[int] = None
    """Its source's `capturedAt`."""

    @property
    def at_ms(self) -> int:
        return self.received_ms if self.captured_ms is None else self.captured_ms


class Partial(Captured):
    type: Literal["partial"] = "partial"
    text: str


class Consulted(Captured):
    """`task/<hash>`: what a question to the scope read. Its task goes when any of that does."""

    type: Literal["consulted"] = "consulted"
    paths: list[str]


class Replaced(_Entry):
    """A text-free mark: the asset `id` has a later version."""

    type: Literal["replaced"] = "replaced"
    by: str
    read: bool
    """Until that one has been read, or replaced in its turn, this one is still recalled."""


class Support(Model):
    """A span of an observation. It holds no quote, so forgetting leaves none behind."""

    observation_id: str
    start: int = 0
    end: Sparse[int] = None


class Version(Model):
    version: int
    change: Change
    statement: str
    """Empty, like `reason`, once what it rested on has been forgotten for good."""
    by: str
    reason: Sparse[str] = None
    at: datetime


class Revision(_Entry, Version):
    """One version of the claim `id`."""

    type: Literal["claim"] = "claim"
    cause: str
    """The command or task that made it. Doing that again adds no version."""
    subject: Sparse[str] = None
    confidence: Confidence = 1.0
    support: list[Support]
    drawn: bool = False
    """An analyst made it from its evidence, so it may quote any part of that."""


class Forgotten(_Entry):
    """A text-free mark. It beats all that lies under `id`, in whichever order they came."""

    type: Literal["forgotten"] = "forgotten"
    hard: bool
    until_ms: Sparse[int] = None
    """With an empty `id`: the whole scope, as far as it was received by then."""
    cause: Sparse[Literal["asked", "dropped", "expired"]] = None
    """A partial is `dropped`. An `expired` mark goes with what it covers. 0.1.0 gave none."""


Entry = Annotated[
    Episode | Asset | Observed | Partial | Consulted | Replaced | Revision | Forgotten,
    Field(discriminator="type"),
]


def key_of(entry: Entry) -> str:
    parts: list[object] = [entry.owner, entry.type, entry.id]
    if entry.type == "claim":
        parts += [entry.version, entry.cause]
    elif entry.type == "replaced":
        parts += [entry.by, "read" if entry.read else "sent"]
    elif entry.type == "forgotten":
        strength = "expired" if entry.cause == "expired" else "hard" if entry.hard else "soft"
        parts += [strength, entry.until_ms or 0]
    return "/".join(map(str, parts))


class Forgetting(Event):
    """`forgotten` in `memory`: the task or operation has ended for good."""

    fate: Fate = "erased"
    at: Sparse[int] = None
    """When, in milliseconds since 1970."""


class Remains(Event):
    """`remains/<hash>` in `memory`: where a forgotten task had things. It outlives them."""

    scope: Sparse[Scope] = None
    at: Sparse[int] = None
    """When it first reached Kafka."""
    replay_of: Sparse[str] = None
    digests: list[str] = []
    unknown_digests: bool = False
    """Whether it may have kept bytes that no checkpoint names."""
    named_paths: Sparse[bool] = None
    """Whether it named files in the sources folder, which are not ours to delete."""
    context: list[str] = []
    keys: dict[str, list[str]] = {}
    """For each compacted topic."""


class Cited(Citation):
    """A citation that names its task and asset too."""

    observation_id: str
    task_id: str
    name: str
    asset_sha256: str
    asset_uri: str | None
    """Null when the bytes went with another observation of theirs, in a hard forget."""


class Claim(Model):
    id: str
    status: ClaimStatus
    statement: str
    subject: Sparse[str] = None
    confidence: Confidence
    citations: list[Cited]
    conflicts_with: list[str] = []
    history: list[Version]


class Item(Model):
    """An observation, as recalled."""

    citation: Cited
    kind: BlockKind | str
    speaker: Sparse[str] = None
    producer: str
    confidence: Confidence
    origin: Origin
    trusted: bool
    """True only for what the host says the user typed."""
    agent: Sparse[str] = None
    session: Sparse[str] = None
    at: datetime
    superseded_by: Sparse[str] = None
    """A claim that rested on this, and was then corrected."""
    outdated_by: Sparse[str] = None
    """A later observation that says otherwise. It is recalled just before this one."""
    frame: Sparse[Picture] = None
    """What a video showed at the time."""
    headers: Sparse[list[Cited]] = None
    """For a table row, the header rows of its table."""
    moment: list["Item"] = []
    """What was seen while this was said, or said while this was seen."""
    neighbours: Sparse[list["Item"]] = None
    """For a turn of a conversation, the turns before and after it."""
    turn: Sparse[Side] = None
    """Which of those a neighbour is."""


class Working(Model):
    """A partial, as recalled."""

    citation: Cited
    agent: Sparse[str] = None
    session: Sparse[str] = None


class Recollection(Model):
    coverage: Coverage
    claims: list[Claim] = []
    """Approved ones only."""
    observations: list[Item] = []
    partials: list[Working] = []
    omitted: int = 0
    """Matches that did not fit the budget."""
    limitations: list[str] = []
    markdown: str = ""


class AssetSummary(Model):
    id: str
    name: str
    sha256: str
    status: Literal["observed", "pending", "partial"]
    """`pending`: stored, with nothing yet to recall it by."""
    observations: int
    error: Sparse[Failure] = None
    """Why a pending one could not be read."""
    replaced_by: Sparse[str] = None
    """Its later version, which is recalled in its place."""


class EpisodeSummary(Model):
    task_id: str
    at: datetime
    origin: Origin
    agent: Sparse[str] = None
    session: Sparse[str] = None
    assets: list[AssetSummary]


class Consolidated(Model):
    claims: list[Claim]
    rejected: list[Rejected] = []


class Remnant(Model):
    """Something that an erasure left, and why."""

    code: Literal[
        "shared_bytes",
        "operation_effects",
        "source_files",
        "old_versions",
        "dead_letters",
        "broker_disk",
    ]
    message: str


class Erasure(Model):
    """What a forget or an expiry took."""

    hard: bool
    tasks: int = 0
    """Those whose reports went, which is all that quoted any of it."""
    observations: int = 0
    claims: int = 0
    stays: Sparse[list[Remnant]] = None

    def leaving(self, *remnants: Remnant) -> Self:
        return self.model_copy(update={"stays": [*(self.stays or ()), *remnants] or None})
