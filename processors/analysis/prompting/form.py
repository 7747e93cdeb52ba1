"""A user's JSON Schema as a form: which leaves it has, what each takes, and how they assemble."""

import json
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.validators import extend, validator_for
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ....schemas.errors import CitestreamError

Node = dict[str, Any]
Path = tuple[str | int, ...]
Leaf = str | int | float | bool

DEEPEST = 12


class Form:
    def __init__(self, schema: Node) -> None:
        self.schema = schema
        try:
            kind = validator_for(schema, default=Draft202012Validator)
            kind.check_schema(schema)
        except (SchemaError, TypeError, AttributeError, RecursionError) as error:
            fault = error.message if isinstance(error, SchemaError) else "it cannot be read"
            raise _bad(f"It is no valid JSON Schema: {fault[:200]}.") from None
        # An empty registry fetches nothing, where the default one would follow a URL.
        self._validator = extend(kind, {"multipleOf": _multiple_of})(schema, registry=Registry())
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        self._check_references(schema)
        if not any(_KEYWORDS.intersection(option) for option in self._options(schema)):
            raise _bad('It names no field. Give `properties`, as in {"type": "object", ...}.')

    def path(self, pointer: str) -> Path | None:
        """The place that a JSON Pointer names, if the schema has one there."""
        # Some models write `items[0].name`, whatever they are told.
        dotted = not pointer.startswith("/")
        steps: list[str] = re.findall(r"[^$./\[\]]+", pointer) if dotted else pointer.split("/")[1:]
        path: Path = ()
        for step in [] if steps == [""] else steps[: DEEPEST + 1]:
            listed = step.isascii() and step.isdigit() and len(step) < 7
            listed = listed and self._is(path, "array")
            path += (int(step) if listed else step.replace("~1", "/").replace("~0", "~"),)
        return path if len(path) <= DEEPEST and self._at(path) else None

    def fitted(self, path: Path, value: Leaf) -> Leaf | None:
        """`value` as the leaf takes it: 5 for "5", or the reverse. None if it does not fit."""
        tries: list[Leaf] = [value, json.dumps(value)] if not isinstance(value, str) else [value]
        if isinstance(value, str) and re.fullmatch(
            r"-?(0|[1-9]\d{0,17})(\.\d+)?|true|false", value
        ):
            tries.append(json.loads(value))
        if isinstance(value, float) and value.is_integer():
            tries.insert(0, int(value))
        # A schema that gives `properties` and no `type` would let any text stand for the object.
        if self._is(path, "object", "array") and not self._is(path, *_SCALARS):
            return None
        takers = [self._validator.evolve(schema=node) for node in self._at(path)]
        return next((each for each in tries if any(t.is_valid(each) for t in takers)), None)

    def is_choice(self, path: Path) -> bool:
        return any("enum" in option or "const" in option for option in self.options(path))

    def fill(self, leaves: Mapping[Path, Leaf], path: Path = ()) -> JsonValue:
        """The instance that holds `leaves`, whose lists are numbered from 0 without a break."""
        if path in leaves:
            return leaves[path]
        below: dict[str | int, dict[Path, Leaf]] = {}
        for at, value in leaves.items():
            below.setdefault(at[len(path)], {})[at] = value
        if path and not below:
            # A schema that refers to itself would never end.
            above = {id(o) for n in range(len(path)) for o in self.options(path[:n])}
            nested = any(id(option) in above for option in self.options(path))
            if nested or self._is(path, "null"):
                return None
        if self._is(path, "array") and all(isinstance(step, int) for step in below):
            return [self.fill(below[step], (*path, step)) for step in sorted(below)]
        if not (below or self._is(path, "object")):
            return None
        names = [name for option in self.options(path) for name in option.get("properties", ())]
        return {
            str(name): self.fill(below.get(name, {}), (*path, name))
            for name in dict.fromkeys([*names, *below])
        }

    def misfits(self, value: JsonValue) -> list[str]:
        """Where `value` is no instance of the schema, as when a required field was not found."""
        errors = self._validator.iter_errors(value)
        return sorted({pointer(tuple(error.absolute_path)) or "/" for error in errors})

    def _at(self, path: Path) -> list[Node]:
        nodes = [self.schema]
        for step in path:
            options = [option for node in nodes for option in self._options(node)]
            children = [_child(option, step) for option in options]
            nodes = [{} if c is True else c for c in children if c is True or isinstance(c, dict)]
        return nodes

    def options(self, path: Path) -> list[Node]:
        return [option for node in self._at(path) for option in self._options(node)]

    def _options(self, node: object, within: tuple[int, ...] = ()) -> Iterator[Node]:
        """A schema, with those that it refers to or combines."""
        if id(node) in within:
            raise _bad("A `$ref` leads back to itself.")
        if isinstance(node, dict):
            yield node
            further = [x for key in ("allOf", "anyOf", "oneOf") for x in node.get(key, ())]
            further += [self._resolve(node["$ref"])] if "$ref" in node else []
            for other in further:
                yield from self._options(other, (*within, id(node)))

    def _is(self, path: Path, *kinds: str) -> bool:
        hints = {"object": "properties", "array": "items"}
        return any(
            kind in option.get("type", ()) or hints.get(kind) in option
            for option in self.options(path)
            for kind in kinds
        )

    def _resolve(self, reference: str) -> object:
        try:
            return self._resolver.lookup(reference).contents
        except (Unresolvable, ValueError):
            remedy = "Nothing is fetched: put what it names under `$defs`."
            raise _bad(f"`$ref` {reference[:200]} is not in the schema. {remedy}") from None

    def _check_references(self, node: object) -> None:
        if isinstance(node, dict):
            for key in ("$ref", "$dynamicRef"):
                if isinstance(node.get(key), str):
                    list(self._options(self._resolve(node[key])))
            node = list(node.values())
        for child in node if isinstance(node, list) else ():
            self._check_references(child)


_SCALARS = "string", "number", "integer", "boolean"
_KEYWORDS = {"type", "properties", "items", "prefixItems", "enum"}


def _multiple_of(_: object, step: float, value: object, __: object) -> Iterator[ValidationError]:
    """In binary floating point, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _child(node: Node, step: str | int) -> object:
    if isinstance(step, int):
        items = node.get("items", node.get("type") == "array")
        fixed: list[object] = items if isinstance(items, list) else node.get("prefixItems", [])
        return fixed[step] if step < len(fixed) else items
    if step in node.get("properties", ()):
        return node["properties"][step]
    for pattern, child in node.get("patternProperties", {}).items():
        if re.search(pattern, step):
            return child
    # A field that the schema merely tolerates was not asked for.
    return node.get(
        "additionalProperties", node.get("type") == "object" and "properties" not in node
    )


def pointer(path: Path) -> str:
    return "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in path)


def leaves_of(value: JsonValue, path: Path = ()) -> Iterator[tuple[Path, Leaf]]:
    """Each leaf that is not null."""
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_of(child, (*path, step))
    elif value is not None:
        yield path, value


def _bad(cause: str) -> CitestreamError:
    return CitestreamError("bad_schema", f"The request's `schema` cannot be used. {cause}")
