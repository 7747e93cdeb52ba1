"""How a task and the whole pipeline are getting on."""

from .base import Event, Model


class Progress(Model):
    """Where a slow task stands."""

    stage: str
    done: int
    total: int
    """Pieces or model calls; 0 when the stage cannot tell."""
    seconds: float
    """Time in this stage so far."""
    waiting_for: list[str]

    @property
    def seconds_left(self) -> float | None:
        return self.seconds * (self.total - self.done) / self.done if self.done else None


class LaneStatus(Model):
    lag: int
    workers: int


class PipelineStatus(Event):
    """What `citestream status --json` prints."""

    ready: bool
    """Kafka and Redis answer, and every stage of an analysis has a worker."""
    kafka: str | None = None
    redis: str | None = None
    """Without its password."""
    blobs: str | None = None
    sources: str | None = None
    lanes: dict[str, LaneStatus] = {}
    problem: str | None = None
