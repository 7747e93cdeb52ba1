"""Reads a todo.txt list: a task on each line, and `x ` before one that is done."""

from citestream.processors.readers.common.encoding import file_text
from citestream.processors.readers.common.items import Passage, collect
from citestream.processors.readers.contract import Format, Job, Piece, Reader, Reading


def read(job: Job, piece: Piece | None) -> Reading:
    tasks = (
        (f"line:{number}", Passage(line.strip(), "note" if line.startswith("x ") else "list-item"))
        for number, line in enumerate(file_text(job).splitlines(), 1)
        if line.strip()
    )
    return collect(tasks, READER.decoder)


READER = Reader(
    formats=(Format("text/x-todo", "todo", is_text=True),),
    read=read,
    version=1,
    libraries="citestream-todo",
)
