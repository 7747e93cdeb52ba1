"""Read a file as a worker would, with no services."""

import tempfile
import tracemalloc
from pathlib import Path

from platformdirs import user_cache_path

from citestream.processors import jobs, readers
from citestream.processors.readers.contract import Job
from citestream.schemas.config import Limits, Speech


def job_for(path, **fields):
    path = Path(path)
    defaults = {"limits": Limits(), "speech": Speech(cache=user_cache_path("citestream"))}
    if "media_type" not in fields:
        defaults["media_type"] = readers.detect(path, path.name, None)
    return Job(path=path, **(defaults | fields))


def read_file(path, **job_fields):
    return readers.read_all(job_for(path, **job_fields))


def read_bytes(data, name, **job_fields):
    """Read bytes, or text as UTF-8, as if they were a file of this name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_file(path, **job_fields)


def peak_of_reading(path, data, limits):
    """The most memory that reading these bytes, or this text, takes."""
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    job = job_for(path, limits=limits)
    tracemalloc.start()
    jobs.read_piece(job, None, path.with_name("spill"))
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def texts(decoded):
    return [block.text for block in decoded.blocks]


def tables(decoded):
    """Each table as its header rows and its other rows, with each row as its cells' texts."""
    found = {}
    for block in decoded.blocks:
        if block.table:
            cells = [block.text[cell.start : cell.end] for cell in block.cells]
            found.setdefault(block.table, ([], []))[not block.header].append(cells)
    return list(found.values())


def outline(decoded):
    """Each block's text, level and parent's text."""
    blocks = decoded.blocks
    return [(b.text, b.level, None if b.parent is None else blocks[b.parent].text) for b in blocks]
