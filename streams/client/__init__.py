"""What programs use to talk to the pipeline. The command line is built on it."""

from .blocking import BlockingClient
from .client import Client
from .replays import Selection

__all__ = ["BlockingClient", "Client", "Selection"]
