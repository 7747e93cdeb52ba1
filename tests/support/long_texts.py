"""Long, dull sources with a few lines that matter, as a task's stored evidence."""

from citestream.processors import jobs
from citestream.schemas.request import Request
from tests.support.reading import read_bytes


def filler(count):
    return [f"Crate {number} was weighed on the quay." for number in range(count)]


def among(inserted, count=300):
    lines = filler(count)
    for place, line in sorted(inserted.items(), reverse=True):
        lines.insert(place, line)
    return "\n\n".join(lines)


def packed(*texts, name="a.txt"):
    return [
        jobs.Packed(f"s{n}", f"s{n}", "0" * 64, read_bytes(text, name).to_bytes())
        for n, text in enumerate(texts)
    ]


def asking(sources, **fields):
    named = [{"id": one.id, "text": "-"} for one in sources]
    return Request.model_validate({"id": "t", "tenant": "t", "sources": named, **fields})
