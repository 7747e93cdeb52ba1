"""The table of modes. A mode's file is imported when a task first needs it."""

from importlib import import_module

from ..contract import Mode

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
