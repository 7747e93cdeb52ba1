"""The table of modes. A mode's file is imported when a task first needs it."""

from importlib import import_module

from ....schemas.analysis import Analysis
from ....schemas.evidence import Document
from ....schemas.request import Request
from ..mode import Mode

FILES = {
    "document-parsing": "parsing",
    "document-comparison": "comparison",
    "document-review": "review",
    "image-understanding": "image",
    "chart-understanding": "chart",
    "audio-transcription": "transcription",
    "video-understanding": "video",
    "meeting-notes": "meeting",
    "question": "question",
    "extraction": "extraction",
    "ingest": "ingest",
}


def load(name: str) -> Mode:
    return import_module(f".{FILES[name]}", __name__).MODE


def without_model(request: Request, documents: list[Document]) -> Analysis:
    """Run the mode's extractive form. Unlike a `Mode`, this can be sent to another process."""
    work = load(request.mode).without_model
    assert work, f"{request.mode} has no extractive form"
    return work(request, documents)
