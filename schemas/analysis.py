"""Findings and the citations that tie them to evidence."""

from typing import Literal

from pydantic import JsonValue

from .base import Confidence, Milliseconds, Model, Sparse
from .evidence import Box

#: The source's own words; checked and borne out; or checked with no verdict.
Support = Literal["quoted", "confirmed", "unconfirmed"]


class Citation(Model):
    """`blocks[block].text[start:end] == quote`, in Unicode code points.

    A visual citation has an empty quote, no block, and the `sha256` of the pixels a model saw.
    """

    source_id: str
    location: str
    quote: str
    block: Sparse[int] = None
    start: Sparse[int] = None
    end: Sparse[int] = None
    boxes: Sparse[list[Box]] = None
    start_ms: Sparse[Milliseconds] = None
    end_ms: Sparse[Milliseconds] = None
    sha256: Sparse[str] = None
    section: Sparse[str] = None
    """The section or clause that the quote stands in, such as `§12.3 Term`."""


class Check(Model):
    """How a model's statement was checked against the meaning of what it cites."""

    model: Sparse[str] = None
    """The entailment model. Absent for a language that it does not read."""
    score: Sparse[Confidence] = None
    """From that model's reading: how likely the cited text is to bear the statement out."""
    judge: Sparse[str] = None
    """The language model that was asked, where that reading left doubt."""


class Finding(Citation):
    """A statement, with the fields of its main citation."""

    statement: str
    also: list[Citation] = []
    support: Sparse[Support] = None
    formula: Sparse[str] = None
    """For a computed figure, the arithmetic over the cited ones."""
    check: Sparse[Check] = None


class Rejected(Model):
    """A model's statement that its citations did not support."""

    statement: str
    reason: str


class Analysis(Model):
    summary: str
    data: dict[str, JsonValue] = {}
    """Shaped by the mode. Every item in it carries `citations`."""
    findings: list[Finding] = []
    limitations: list[str] = []
    rejected: list[Rejected] = []


class Usage(Model):
    """What one model did for a task."""

    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int


class Analyzed(Model):
    """An analysis, and who made it at what cost."""

    analyst: str
    analysis: Analysis
    usage: list[Usage] = []
    checker: Sparse[int] = None
    """The version of the rules that the analysis has to pass."""
