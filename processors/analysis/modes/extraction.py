"""Fill the request's JSON Schema, with a citation for each leaf.

A model answers with a flat list of leaves. That one shape suits every server, whatever the
user's schema holds, and the leaves from the parts of a long input merge easily.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import JsonValue
from pydantic.json_schema import SkipJsonSchema

from ....schemas.analysis import Analysis, Citation
from ....schemas.base import Confidence, Model, Sparse
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Request
from ...concurrency import gather_or_cancel
from ...language.figures import UNITS
from ...language.measures import other_measures
from ...outline import Remark, Row, Section, Table
from ..citing import finding
from ..mode import Mode, keeping
from ..prompting.form import Form, Leaf, Path, leaves_of, pointer
from ..prompting.shapes import Assertion, StatementForm
from ..verification.support import SupportChecker
from ..verification.values import unsupported

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "extraction"

TASK = """\
Fill in this JSON Schema from the sources: {schema}
Give one item for each leaf that the sources state, and none for a leaf that they do not. Keep \
names and identifiers as they are written."""

UNSURE = (
    "With no model, a null field or an empty list means that it was not found, and not that the "
    "sources have none. Lists of objects, and values in another unit, are not looked for."
)

#: A text of more words than this may be the model's own wording, such as a description.
LONGEST_NAME = 8


class Field(Model):
    path: str
    """A JSON Pointer into `value`."""
    stated: bool
    """False for a boolean or a choice from an enum, which was judged from what it cites."""
    confidence: Sparse[Confidence] = None
    """Measured, where no language model gave the value."""
    citations: list[Citation]


class Data(Model):
    value: JsonValue
    fields: list[Field]


class Filled(Assertion):
    statement: SkipJsonSchema[str] = ""
    path: str
    """A JSON Pointer, such as /buyer/name or /items/0/price."""
    value: str | int | float | bool | None

    def said(self) -> str:
        return _statement(self.path, self.value)

    def meaning(self) -> str:
        """Without its place in a list, which would read as a figure."""
        return _statement(re.sub(r"/\d+(?=/|$)", "", self.path), self.value)

    def wording(self) -> StatementForm:
        """A discount of 50 that is printed as -50 or (50) would read as a contradiction."""
        is_signed = any(re.search(r"[-−(]\W?\d", cited.quote) for cited in self.citations)
        return "phrase" if is_signed and type(self.value) in (int, float) else "field"

    def is_void(self) -> bool:
        return self.value is None or self.value == ""


class Answer(Model):
    leaves: list[Filled]


def without_model(request: Request, documents: list[Document]) -> Analysis:
    from ..answers.fields import fill
    from ..answers.long_tables import partly_read
    from ..answers.sources import Sources

    form, checker = Form(request.json_schema or {}), _sources_only(documents)
    found = {
        path: one
        for path, one in fill(form, Sources(documents))
        if _is_judged(form, path, one.value) or _is_stated(checker, path, one.value, one.citations)
    }
    value = form.fill({path: one.value for path, one in found.items()})
    fields = [
        Field(
            path=pointer(path),
            stated=not _is_judged(form, path, one.value),
            confidence=one.confidence,
            citations=one.citations,
        )
        for (path, _), one in zip(leaves_of(value), found.values(), strict=True)
    ]
    limitations = [UNSURE, *partly_read(documents), *_misfits(form, value)]
    return _analysis(Data(value=value, fields=fields)).model_copy(
        update={"limitations": limitations}
    )


def _closest(request: Request, documents: list[Document]) -> Iterator[Citation]:
    from ..answers.fields import closest
    from ..answers.sources import Sources

    return closest(Form(request.json_schema or {}), Sources(documents))


async def with_model(session: "Session") -> Analysis:
    form = Form(session.request.json_schema or {})
    checker = _sources_only(session.documents)

    def vet(leaf: Filled) -> str | None:
        if (path := form.path(leaf.path)) is None:
            return "The schema has no such field."
        finite = not isinstance(leaf.value, float) or math.isfinite(leaf.value)
        if leaf.value is None or not finite or (value := form.fitted(path, leaf.value)) is None:
            return "The value does not fit the schema."
        if _is_judged(form, path, value) or _is_stated(checker, path, value, leaf.citations):
            return None
        return "The value is not in what it cites."

    task = TASK.format(schema=json.dumps(form.schema, ensure_ascii=False, separators=(",", ":")))
    parts = await session.ask(task, Answer, vet=vet)
    candidates = _merged(form, [part.answer.leaves for part in parts])
    disputed = {path: leaves for path, leaves in candidates.items() if len(leaves) > 1}
    purpose = "the right value of the field"
    picks = await gather_or_cancel(session.best(leaves, 1, purpose) for leaves in disputed.values())
    candidates.update(zip(disputed, picks, strict=True))
    chosen = {path: leaves[0] for path, leaves in candidates.items()}

    value = form.fill({path: leaf.value for path, leaf in chosen.items() if leaf.value is not None})
    fields = [
        Field(
            path=pointer(path),
            stated=not _is_judged(form, path, leaf),
            citations=chosen[path].citations,
        )
        for path, leaf in leaves_of(value)
    ]
    analysis = _analysis(Data(value=value, fields=fields))
    limitations = [
        f"The sources give {pointer(path)} several values: "
        f"{', '.join(json.dumps(leaf.value, ensure_ascii=False) for leaf in leaves[:5])}."
        for path, leaves in disputed.items()
    ]
    return analysis.model_copy(update={"limitations": [*limitations, *_misfits(form, value)]})


def _is_judged(form: Form, path: Path, value: Leaf) -> bool:
    return isinstance(value, bool) or form.is_choice(path)


def _misfits(form: Form, value: JsonValue) -> list[str]:
    places = ", ".join(form.misfits(value)[:20])
    return [f"What was found does not satisfy the schema at {places}."] if places else []


def _merged(form: Form, parts: Sequence[Sequence[Filled]]) -> dict[Path, list[Filled]]:
    """The distinct values for each leaf. Each part counts list items from 0, so they move up."""
    merged: dict[Path, list[Filled]] = {}
    items: dict[Path, dict[object, int]] = {}
    for leaves in parts:
        placed = [(form.path(leaf.path) or (), leaf) for leaf in leaves]
        placed.sort(key=lambda pair: [step for step in pair[0] if isinstance(step, int)])
        contents = _contents(placed)
        for given, leaf in placed:
            path: Path = ()
            for depth, step in enumerate(given, 1):
                if isinstance(step, int):
                    known = items.setdefault(path, {})
                    step = known.setdefault(contents[given[:depth]], len(known))
                path += (step,)
            value = None if leaf.value is None else form.fitted(given, leaf.value)
            others = merged.setdefault(path, [])
            if all(other.value != value for other in others):
                said = _statement(pointer(path), value) + f" ({leaf.citations[0].quote})"
                others.append(leaf.model_copy(update={"value": value, "statement": said}))
    return merged


def _contents(placed: list[tuple[Path, Filled]]) -> dict[Path, object]:
    """What tells each list item from others. One that two parts both report is the same item."""
    held: dict[Path, set[tuple[Path, object]]] = {}
    for path, leaf in placed:
        for depth, step in enumerate(path, 1):
            if isinstance(step, int):
                held.setdefault(path[:depth], set()).add((path[depth:], leaf.value))
    # Equal items within one part are two items, such as two equal lines of an invoice.
    seen: dict[object, int] = {}
    contents: dict[Path, object] = {}
    for path, own in held.items():
        content = path[:-1], frozenset(own)
        seen[content] = seen.get(content, 0) + 1
        contents[path] = frozenset(own), seen[content]
    return contents


def _analysis(data: Data) -> Analysis:
    values = {pointer(path): leaf for path, leaf in leaves_of(data.value)}
    findings = [finding(_statement(f.path, values[f.path]), f.citations) for f in data.fields]
    return Analysis(
        summary=f"Values found: {len(values)}." if values else "None of the fields was found.",
        data=data.model_dump(mode="json"),
        findings=findings,
    )


def _statement(path: str, value: Leaf | None) -> str:
    shown = value if isinstance(value, str) else json.dumps(value)
    return f"{path.removeprefix('/') or 'value'}: {shown}"


def _sources_only(documents: list[Document]) -> SupportChecker:
    """An example in the instruction is no value of the source."""
    return SupportChecker(documents, instruction=None, rules=None)


def _is_stated(checker: SupportChecker, path: Path, value: Leaf, cited: list[Citation]) -> bool:
    if any(citation.sha256 for citation in cited):
        return True
    evidence = checker.evidence(cited)
    if not isinstance(value, str):
        # The field's name may account for a sign: a `discount` of 50 is printed as -50.
        hint = " ".join(re.findall(r"(?i)discount|credit|refund|loss|deficit", pointer(path[-1:])))
        return not unsupported(f"{hint} {Decimal(str(value)):f}", evidence)
    whole = " ".join(evidence)
    if other_measures(value, whole):
        return False
    if currency := next((UNITS[c] for c in "$€£¥" if re.fullmatch(UNITS[c], value, re.I)), None):
        return bool(re.search(rf"(?<![a-z])(?:{currency})(?![a-z])", whole, re.I))
    # A phone or account number may be written without its spaces and dashes.
    code = re.sub(r"[\s+()-]", "", value)
    spread = r"[\s()-]*".join(map(re.escape, code))
    if 7 <= len(code) <= 40 and re.search(rf"(?<!\w){spread}(?!\w|[.,]\d)", whole, re.I):
        return True
    return not unsupported(value, evidence, [value] if len(value.split()) <= LONGEST_NAME else [])


def faults(documents: list[Document], analysis: Analysis) -> Iterator[str]:
    data = Data.model_validate(analysis.data)
    leaves = list(leaves_of(data.value))
    cited = [field.path if field.citations else None for field in data.fields]
    if [pointer(path) for path, _ in leaves] != cited:
        yield "A value has no citation, or a citation no value."
        return
    said, due = (
        [a.summary, *(f.statement for f in a.findings)] for a in (analysis, _analysis(data))
    )
    if said != due:
        yield "The findings differ from the extracted values."
    checker = _sources_only(documents)
    for (path, value), field in zip(leaves, data.fields, strict=True):
        if field.stated and not _is_stated(checker, path, value, field.citations):
            yield f"The value at {field.path} is not in what it cites."


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    fields = {field.path: field for field in data.fields}
    rows: list[Row] = []
    for path, leaf in _every_leaf(data.value, ()):
        name = " › ".join(str(step + 1) if isinstance(step, int) else step for step in path)
        if field := fields.get(pointer(path)):
            shown = ("yes" if leaf else "no") if isinstance(leaf, bool) else str(leaf)
            shown += "" if field.stated else " (judged from the quote)"
            rows.append(Row([name or "value", shown], field.citations, confidence=field.confidence))
        else:
            rows.append(Row([name or "value", "(not found)"], []))
    yield Table("Fields", ["Field", "Value"], rows)


def _every_leaf(value: JsonValue, path: Path) -> Iterator[tuple[Path, JsonValue]]:
    """With the nulls and empty lists, since what was not found is worth showing."""
    if not (value and isinstance(value, dict | list)):
        yield path, value
        return
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _every_leaf(child, (*path, step))


def _remarks(analysis: Analysis) -> list[Remark]:
    return [Remark(json.dumps(analysis.data["value"], indent=2, ensure_ascii=False))]


MODE = Mode(
    title="Extraction",
    data=Data,
    needs=lambda request: None if request.json_schema else "a `schema`",
    with_model=with_model,
    without_model=without_model,
    sift=keeping(_closest),
    faults=faults,
    generated=True,
    sections=_sections,
    remarks=_remarks,
)
