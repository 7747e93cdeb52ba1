"""The wire contract."""

from .analysis import Analysis, Citation, Finding
from .errors import CitestreamError
from .evidence import Block, Cell, Chunk, Evidence, Gap, Media
from .outcome import Artifact, DeadLetter, Outcome, Report
from .request import Observation, Question, Request, Rule, Scope, Source

__all__ = [
    "Analysis",
    "Artifact",
    "Block",
    "Cell",
    "Chunk",
    "Citation",
    "CitestreamError",
    "DeadLetter",
    "Evidence",
    "Finding",
    "Gap",
    "Media",
    "Observation",
    "Outcome",
    "Question",
    "Report",
    "Request",
    "Rule",
    "Scope",
    "Source",
]
