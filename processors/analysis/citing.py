"""Make citations, and find them again in an analysis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue

from ...schemas.analysis import Analysis, Citation, Finding, Support
from ...schemas.evidence import Block, Document, Picture
from .clauses import section_of

T = TypeVar("T")


def cite(document: Document, block: Block, start: int = 0, end: int | None = None) -> Citation:
    """Quote a span of a block, or all of it. Speech is timed by the words quoted."""
    end = len(block.text) if end is None else end
    spoken = [word for word in block.words or () if word[0] < end and word[1] > start]
    return Citation(
        source_id=document.id,
        location=block.location,
        quote=block.text[start:end],
        block=block.index,
        start=start,
        end=end,
        boxes=[block.box] if block.box else None,
        start_ms=spoken[0][2] if spoken else block.start_ms,
        end_ms=spoken[-1][3] if spoken else block.end_ms,
        section=section_of(document.blocks, block),
    )


def cite_picture(document: Document, picture: Picture) -> Citation:
    return Citation(
        source_id=document.id,
        location=picture.location,
        quote="",
        start_ms=picture.start_ms,
        sha256=picture.sha256,
    )


def finding(
    statement: str,
    cited: Sequence[Citation],
    support: Support | None = None,
    formula: str | None = None,
) -> Finding:
    """A statement with its citations, the main one first."""
    main, also = _fields(cited[0]), list(cited[1:])
    return Finding(**main, statement=statement, also=also, support=support, formula=formula)


def cited_by(found: Finding) -> list[Citation]:
    return [Citation(**_fields(found)), *found.also]


def distinct(cited: Iterable[Citation]) -> list[Citation]:
    return list({(c.source_id, c.location, c.block, c.start, c.end): c for c in cited}.values())


def places(cited: Iterable[Citation]) -> frozenset[tuple[object, ...]]:
    """Equal for two lists that cite the same spans, in any order."""
    return frozenset((c.source_id, c.block, c.start, c.end, c.sha256) for c in cited)


def items(data: JsonValue) -> Iterator[tuple[dict[str, JsonValue], list[Citation]]]:
    """Each item of `data` that carries citations, with them."""
    if isinstance(data, list):
        for child in data:
            yield from items(child)
    elif isinstance(data, dict):
        if isinstance(cited := data.get("citations"), list):
            yield data, [Citation.model_validate(citation) for citation in cited]
        for key, child in data.items():
            if key not in ("citations", _USERS_OWN):
                yield from items(child)


def citations(analysis: Analysis) -> Iterator[Citation]:
    """Every citation of the findings, then of `data`."""
    for found in analysis.findings:
        yield from cited_by(found)
    for _, cited in items(analysis.data):
        yield from cited


def map_citations(analysis: Analysis, change: Callable[[Citation], Citation]) -> Analysis:
    """The same analysis with each citation passed through `change`."""

    def visit(data: JsonValue, key: str = "") -> JsonValue:
        if key == _USERS_OWN:
            return data
        if isinstance(data, dict):
            return {name: visit(child, name) for name, child in data.items()}
        if isinstance(data, list) and key == "citations":
            return [change(Citation.model_validate(c)).model_dump(mode="json") for c in data]
        return [visit(child) for child in data] if isinstance(data, list) else data

    findings = [
        f.model_copy(update=_fields(main) | {"also": also})
        for f in analysis.findings
        for main, *also in [map(change, cited_by(f))]
    ]
    return analysis.model_copy(update={"findings": findings, "data": visit(analysis.data)})


def recited(result: T, change: Callable[[Citation], Citation]) -> T:
    """`map_citations` for anything that is made of models, dataclasses and plain collections."""

    def visit(value: Any) -> Any:
        if isinstance(value, Analysis):
            return map_citations(value, change)
        if type(value) is Citation:
            return change(value)
        if isinstance(value, BaseModel):
            return value.model_copy(update=visit(dict(value)))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **visit(vars(value)))
        if isinstance(value, dict):
            return {key: visit(child) for key, child in value.items()}
        return type(value)(map(visit, value)) if isinstance(value, list | tuple) else value

    return visit(result)


#: What lies under this key has the shape of a user's schema, which may name anything `citations`.
_USERS_OWN = "value"


def _fields(citation: Citation) -> dict[str, Any]:
    return {name: getattr(citation, name) for name in Citation.model_fields}
