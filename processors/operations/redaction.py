"""Keeps a tool's secrets out of whatever its receiver says back."""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from pydantic import BaseModel, JsonValue, SecretStr

# Blanking anything shorter would garble results, and protect nothing.
_SHORTEST = 4
# A reply may repeat only the part that matters: a header's token or cookie, or a URL's password.
_PARTS = re.compile(r"^\w+ (\S+)$|://[^:/@]*:([^@]+)@|(?:^|; |[?&](?=password))[\w-]+=([^;&]+)")


def redact(tool: BaseModel, value: JsonValue) -> JsonValue:
    forms = {form for secret in _secrets(tool) for form in _forms(secret) if len(form) >= _SHORTEST}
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


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for each in dict(value).values():
            yield from _secrets(each)


def _forms(secret: str) -> Iterator[str]:
    for part in [secret, *map("".join, _PARTS.findall(secret))]:
        yield from (part, quote(part, safe=""), unquote(part))
        # An error's message quotes the reply as JSON.
        yield json.dumps(part, ensure_ascii=False)[1:-1]
