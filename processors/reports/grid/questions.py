"""A file of questions, as people write one: a line each, a table, or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from ....schemas.errors import CitestreamError, explain
from ....schemas.request import AnswerType, Question
from ...readers.common.encoding import decode, encoding

#: A question as it is written, or its fields.
Written = Question | str | Mapping[str, object]

_TYPES = get_args(AnswerType)
_FIELDS = {"question": "text", "questions": "text", "text": "text", "id": "id", "type": "type"}
_MARKER = re.compile(r"(?:[-*•–]|\(?[Qq]?\d{1,3}(?:\.\d+)*[.):]|\(?[a-z]\))\s+")
_COMMENT = re.compile("#(?! of )")
_MOST_BYTES = 2**20


def read_questions(path: Path) -> list[Question]:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise CitestreamError("source_unreadable", f"{path}: {error.strerror}.") from None
    try:
        if len(data) > _MOST_BYTES or encoding(data) is None or data.startswith(rb"{\rtf"):
            raise ValueError("Save the questions as plain text, CSV or JSON, of at most 1 MB.")
        text, suffix = decode(data), path.suffix.lower()
        read = {".json": _listed, ".csv": _tabled, ".tsv": _tabled}.get(suffix, _lines)
        return _numbered(list(read(text)))
    except (ValueError, csv.Error) as error:
        raise CitestreamError("invalid_request", f"{path}: {error}") from None


def questions_of(written: Sequence[Written]) -> list[Question]:
    """One that has no id is named by its place: `q1`, `q2` and so on."""
    try:
        return _numbered(written)
    except ValueError as error:
        raise CitestreamError("invalid_request", str(error)) from None


def _numbered(written: Sequence[object]) -> list[Question]:
    if not written:
        raise ValueError("There is no question.")
    return [_question(number, one) for number, one in enumerate(written, 1)]


def _question(number: int, written: object) -> Question:
    if isinstance(written, Question):
        return written
    given: Mapping[str, object] = written if isinstance(written, Mapping) else {"text": written}
    fields: dict[str, object] = {"id": f"q{number}"}
    for name, value in given.items():
        name = _FIELDS.get(name.lower(), name)
        if isinstance(value, str) or (name == "id" and isinstance(value, int)):
            value = _type(str(value)) if name == "type" else " ".join(str(value).split())
        if value not in (None, ""):
            fields[name] = value
    if "text" not in fields:
        raise ValueError(f"Question {number} has no text.")
    try:
        return Question.model_validate(fields)
    except ValidationError as error:
        raise ValueError(f"Question {number}: {explain(error)}.") from None


def _type(written: str) -> str:
    """`Yes/No` is `yes-no`."""
    return "-".join(re.findall(r"[^\W_]+", written.lower()))


def _lines(text: str) -> Iterator[str]:
    for line in map(str.strip, text.split("\n")):
        marker = _MARKER.match(line)
        if any(map(str.isalnum, line)) and not _COMMENT.match(line):
            yield line[marker.end() if marker else 0 :]


def _listed(text: str) -> list[object]:
    try:
        found = json.loads(text)
    except ValueError as error:
        raise ValueError(f"It is not JSON: {error}.") from None
    found = found.get("questions") if isinstance(found, dict) else found
    if not isinstance(found, list):
        raise ValueError('Give a list, as in [{"text": "Who signs?", "type": "party"}].')
    return found


def _tabled(text: str) -> Iterator[dict[str, str]]:
    """A question holds commas, so the separator is the one that sets a header or a type apart."""
    if text.count('"') % 2:
        raise ValueError("A quotation mark is never closed. Close it, or remove it.")
    rows = max((_rows(text, separator) for separator in "\t;,|"), key=_known_cells)
    at = next((n for n, (_, cells) in enumerate(rows) if _is_header(cells)), None)
    names = ["text", "type"] if at is None else _named(rows[at][1])
    if names.count("text") != 1:
        raise ValueError("Exactly one column must be headed `question`.")
    for line, cells in rows if at is None else rows[at + 1 :]:
        if any(cells[len(names) :]):
            raise ValueError(
                f"Line {line} has more cells than there are columns. Head the columns "
                "`question`, `type` and `id`, and put quotation marks around a question."
            )
        if any(cells) and not _is_header(cells):
            yield {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def _is_header(cells: Sequence[str]) -> bool:
    """`text` is a type too, so beside a question it makes no header."""
    filled = [cell.lower() for cell in cells if cell]
    known = [name for name in filled if name in _FIELDS]
    return filled == ["text"] or len(known) > 1 or any(n.startswith("question") for n in known)


def _named(cells: Sequence[str]) -> list[str]:
    return [_FIELDS.get(cell.lower(), "") for cell in cells]


def _known_cells(rows: Sequence[tuple[int, list[str]]]) -> int:
    return sum(c.lower() in _FIELDS or _type(c) in _TYPES for _, cells in rows for c in cells)
