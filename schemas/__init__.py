"""The wire contract."""

from .analysis import Analysis, Citation, Finding
from .errors import CitestreamError
from .evidence import Block, Evidence, Gap, Media
from .outcome import Artifact, DeadLetter, Outcome, Report
from .request import Observation, Request, Rule, Scope, Source

__all__ = [
    "Analysis",
    "Artifact",
    "Block",
    "Citation",
    "CitestreamError",
    "DeadLetter",
    "Evidence",
    "Finding",
    "Gap",
    "Media",
    "Observation",
    "Outcome",
    "Report",
    "Request",
    "Rule",
    "Scope",
    "Source",
]
