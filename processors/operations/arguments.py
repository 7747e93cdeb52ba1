"""Checks arguments against a tool's signature, and fills them into its templates."""

import json
import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, unquote

from pydantic import JsonValue

from ...schemas.errors import CitestreamError
from ...schemas.operations import Arguments
from ...schemas.tools import PLACEHOLDER, Schema, Templated
from .kind import Invocation, Signature


def json_schema(signature: Signature, without: Collection[str] = ()) -> Schema:
    names = [name for name in signature.parameters if name not in without]
    return {
        "type": "object",
        "properties": {name: signature.parameters[name] for name in names},
        "required": [name for name in names if name not in signature.optional],
        "additionalProperties": False,
    }


def check_signature(signature: Signature, must_pin: Collection[str]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    if unknown := {*must_pin, *signature.optional} - signature.parameters.keys():
        raise ValueError(f"`{min(unknown)}` is not one of its parameters")
    schema = json_schema(signature)
    if '"$ref"' in json.dumps(schema):
        raise ValueError("write each parameter's schema out in full, without $ref")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"a parameter's schema is invalid: {error.message}") from None


def check_arguments(signature: Signature, arguments: Arguments) -> None:
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(json_schema(signature))
    faults = [
        ": ".join([*map(str, fault.path), fault.message[-200:]])
        for fault in validator.iter_errors(arguments)
    ]
    if faults:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise CitestreamError("bad_arguments", f"{'; '.join(faults[:5])}. The tool takes {takes}.")
    signature.check(arguments)


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def placeholders(tool: Templated, invocation: Invocation) -> Arguments:
    secrets = {name: secret.get_secret_value() for name, secret in tool.secrets.items()}
    return {**invocation.arguments, **secrets, "key": invocation.key}


def fill(template: str, values: Mapping[str, JsonValue]) -> str:
    """One pass, so a value that looks like a placeholder stays text."""
    return PLACEHOLDER.sub(lambda found: as_text(values[found[1]]), template)


def fill_path(template: str, values: Mapping[str, JsonValue]) -> str:
    names = PLACEHOLDER.findall(template)
    return fill(template, {name: quote(as_text(values[name]), safe="") for name in names})


def check_path(template: str, arguments: Arguments) -> None:
    """Some servers decode before they route, so quoting alone would not hold a value in place."""
    for name in set(PLACEHOLDER.findall(template.partition("?")[0])) & arguments.keys():
        if re.search(r"[/\\]|^\.{0,2}(;|$)", unquote(as_text(arguments[name]))):
            raise CitestreamError(
                "path_escapes", f"`{name}` must be one path segment: not empty, `..` or with a /."
            )
