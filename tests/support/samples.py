"""Documents read from the packaged examples, from files and from text."""

import hashlib
from pathlib import Path

from citestream.schemas.evidence import Document
from tests.support.reading import read_bytes

EXAMPLES = Path(__file__).parents[2] / "examples"


def from_text(data, name, id="doc"):
    """Read bytes, or text as UTF-8, as if they were a file of this name."""
    data = data.encode() if isinstance(data, str) else data
    sha256 = hashlib.sha256(data).hexdigest()
    return Document(**dict(read_bytes(data, name)), id=id, name=name, sha256=sha256)


def from_file(path, id="doc"):
    return from_text(path.read_bytes(), path.name, id)


def example(name, id="doc"):
    return from_file(EXAMPLES / name, id)
