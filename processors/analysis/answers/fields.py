"""Fill a JSON Schema with no model: each field is a question."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import JsonValue

from ....schemas.analysis import Citation
from ....schemas.request import AnswerType
from ...language.dates import moments
from ...language.figures import TIME_UNITS, Figure, figures
from ...language.tokens import word_stems, words
from ..citing import cited_by
from ..prompting.form import Form, Leaf, Path
from .question import is_question
from .sources import Reply, Sources
from .tables.grid import quantity

_STATE = ("is", "are", "was", "can", "does", "must", "may")


class Found(NamedTuple):
    value: Leaf
    confidence: float
    citations: list[Citation]


class _Asked(NamedTuple):
    path: Path
    is_list: bool
    wanted: AnswerType
    unit: str
    reply: Reply


def fill(form: Form, sources: Sources) -> Iterator[tuple[Path, Found]]:
    """The fields that the sources surely give, in the type that the schema asks for."""
    for path, is_list, wanted, unit, reply in _asked(form, sources):
        first, answer = (*path, 0) if is_list else path, reply.answer
        # A value that we worked out is not in what it cites.
        if not answer or not answer.value or not answer.confidence or answer.finding.formula:
            continue
        written = answer.value.split("; ") if is_list else [answer.value]
        values = [_typed(form, first, one, wanted, unit) for one in written]
        for n, value in enumerate(value for value in values if value is not None):
            found = Found(value, answer.confidence, cited_by(answer.finding))
            yield (*path, n) if is_list else path, found


def closest(form: Form, sources: Sources) -> Iterator[Citation]:
    """What each field's answer rests on, and its rivals, without which it would seem surer."""
    for *_, reply in _asked(form, sources):
        for found in reply.findings:
            yield from cited_by(found)


def _asked(form: Form, sources: Sources) -> Iterator[_Asked]:
    for path, is_list in _fields(form.fill({})):
        schema = {key: value for node in form.options(path) for key, value in node.items()}
        wanted = _wanted(form, (*path, 0) if is_list else path, schema)
        text, unit = _question(path, schema, wanted, is_list)
        reply = sources.ask(text, "list" if is_list and wanted == "text" else wanted)
        yield _Asked(path, is_list, wanted, unit, reply)


def _fields(empty: JsonValue, path: Path = ()) -> Iterator[tuple[Path, bool]]:
    """Each field of an empty instance, and whether it is a list."""
    if isinstance(empty, dict):
        for name, child in empty.items():
            yield from _fields(child, (*path, name))
    else:
        yield path, isinstance(empty, list)


def _wanted(form: Form, path: Path, schema: Mapping[str, Any]) -> AnswerType:
    types = {
        kind for node in form.options(path) for kind in re.findall(r"\w+", str(node.get("type")))
    }
    if "boolean" in types:
        return "yes-no"
    if types & {"number", "integer"}:
        return "amount"
    return "date" if schema.get("format") == "date" else "text"


def _question(
    path: Path, schema: Mapping[str, Any], wanted: AnswerType, is_list: bool
) -> tuple[str, str]:
    """The question for a field, and the unit of time that its name ends with, if any."""
    name = words(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", " ".join(map(str, path))))
    unit = name[-1].removesuffix("s") if wanted == "amount" and len(name) > 1 else ""
    if unit in TIME_UNITS:
        name = name[:-2] if name[-2] == "in" else name[:-1]
    unit = unit if unit in TIME_UNITS else ""
    described = str(schema.get("description") or "").strip()
    if described and is_question(described):
        return described, unit
    subject = re.sub(r"(?i)^the ", "", described.rstrip(".")) or " ".join(name)
    if wanted != "yes-no":
        return f"What {'are' if is_list else 'is'} the {subject}?", unit
    opening, _, rest = subject.partition(" ")
    if opening.lower() in _STATE:
        return f"{opening.title()} it {rest}?", unit
    return f"Is there a {rest if opening.lower() == 'has' else subject}?", unit


def _typed(form: Form, path: Path, value: str, wanted: AnswerType, unit: str) -> Leaf | None:
    if wanted == "yes-no":
        return {"yes": True, "no": False}.get(value)
    if form.is_choice(path):
        return _choice(value, [one for node in form.options(path) for one in node.get("enum", ())])
    typed = (
        _number(value, unit) if wanted == "amount" else _day(value) if wanted == "date" else value
    )
    return None if typed is None else form.fitted(path, typed)


def _choice(value: str, choices: Sequence[object]) -> str | None:
    """The one choice that the value names."""
    said = f" {' '.join(word_stems(value))} "
    named = [c for c in choices if isinstance(c, str) and f" {' '.join(word_stems(c))} " in said]
    return named[0] if len(named) == 1 else None


def _number(value: str, unit: str) -> float | None:
    """Three months are not 3 for a field of days, and are not converted."""
    found: list[Figure] = figures(value)
    if len(found) != 1 or (unit and found[0].unit not in (unit, "")):
        return None
    is_negative = (quantity(value) or 0) < 0
    return float(-abs(found[0].value) if is_negative else found[0].value)


def _day(value: str) -> str | None:
    """As ISO 8601, unless it lacks a part or could be read two ways, as 03/04/2025 can."""
    days = {
        (when.year, when.month, when.day) for _, readings in moments(value)[0] for when in readings
    }
    if len(days) != 1 or not all(day := days.pop()):
        return None
    return "{}-{:02}-{:02}".format(*day)
