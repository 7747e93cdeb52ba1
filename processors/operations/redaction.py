"""Keeps a tool's secrets out of whatever its receiver says back."""

import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote

from pydantic import BaseModel, JsonValue, SecretStr

from ...schemas.tools import SHORTEST_SECRET
from .kind import Done
from .unpacking import layers

_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be")
# A reply may repeat only the part that matters: a header's token or cookie, or a URL's password.
_PARTS = re.compile(r"^\w+ (\S+)$|://[^:/@]*:([^@]+)@|(?:^|; |[?&](?=password))[\w-]+=([^;&]+)")


def forms_of(tool: BaseModel) -> set[str]:
    """Each way in which one of the tool's secrets may be written."""
    forms = (form for secret in _secrets(tool) for form in _forms(secret))
    return {form for form in forms if len(form.strip()) >= SHORTEST_SECRET}


def cleared(tool: BaseModel, done: Done) -> Done:
    """Blanking would spoil a file, so one that holds a secret is withheld and named."""
    result, forms = redact(tool, done.result), forms_of(tool)
    needles = {form.encode(code, "xmlcharrefreplace") for form in forms for code in _ENCODINGS}
    withheld = [
        name for name, content in done.files.items() if needles and _holds(content, needles)
    ]
    if withheld:
        told: dict[str, JsonValue] = result if isinstance(result, dict) else {"result": result}
        told["withheld"] = [*withheld]
        result = told
    return Done(result, {name: data for name, data in done.files.items() if name not in withheld})


def redact(tool: BaseModel, value: JsonValue) -> JsonValue:
    forms = forms_of(tool)
    if not forms:
        return value
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))

    def blank(item: JsonValue) -> JsonValue:
        match item:
            case str():
                return pattern.sub("[secret]", item)
            case list():
                return [blank(each) for each in item]
            case dict():
                return {str(blank(name)): blank(each) for name, each in item.items()}
            case _:
                return "[secret]" if type(item) is int and str(item) in forms else item

    return blank(value)


def _holds(content: bytes, needles: set[bytes]) -> bool:
    try:
        return any(needle in layer for layer in layers(content) for needle in needles)
    except OverflowError:  # There is no telling.
        return True


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for each in dict(value).values():
            yield from _secrets(each)


def _forms(secret: str) -> Iterator[str]:
    for part in [secret, *map("".join, _PARTS.findall(secret))]:
        yield from (part, quote(part, safe=""), quote_plus(part), unquote(part))
        yield from (html.escape(part), html.escape(part, quote=False))
        # An error's message quotes the reply as JSON.
        yield json.dumps(part, ensure_ascii=False)[1:-1]
