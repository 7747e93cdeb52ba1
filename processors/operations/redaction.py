"""Keeps a tool's secrets out of whatever its receiver says back."""

import asyncio
import html
import json
import re
from collections.abc import Awaitable, Callable, Iterator
from urllib.parse import quote, quote_plus, unquote

from pydantic import BaseModel, JsonValue, SecretStr
from rapidfuzz.fuzz import partial_ratio

from ...schemas.errors import CitestreamError
from ...schemas.tools import SHORTEST_SECRET
from .kind import Done
from .shown_text import Shown
from .unpacking import layers

#: Gives `shown_text` of a file, from a process that never learns a secret.
ReadFile = Callable[[bytes], Awaitable[Shown]]

#: A shorter secret is sought only as it is written, since it is like many words.
_TELLING = 8
#: OCR may misread one character in twelve, besides those that look alike.
_LIKENESS = 91
_LOOKALIKES = str.maketrans("0l1|", "oiii", "-_")
_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be")
# A reply may repeat only the part that matters: a header's token or cookie, or a URL's password.
_PARTS = re.compile(r"^\w+ (\S+)$|://[^:/@]*:([^@]+)@|(?:^|; |[?&](?=password))[\w-]+=([^;&]+)")


def forms_of(tool: BaseModel) -> set[str]:
    """Each way in which one of the tool's secrets may be written."""
    forms = (form for secret in _secrets(tool) for form in _forms(secret))
    return {form for form in forms if len(form.strip()) >= SHORTEST_SECRET}


def bare(text: str) -> str:
    """A page may wrap a secret, group its digits or set it in capitals."""
    return "".join(text.split()).casefold()


async def cleared(tool: BaseModel, done: Done, read: ReadFile) -> Done:
    """Blanking would spoil a file, so one that holds a secret is withheld and named."""
    result, forms = redact(tool, done.result), forms_of(tool)
    withheld = [
        name for name, data in done.files.items() if forms and await _betrays(data, forms, read)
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


async def _betrays(content: bytes, forms: set[str], read: ReadFile) -> bool:
    try:
        if await asyncio.to_thread(_holds, content, forms):
            return True
        return await asyncio.to_thread(_shows, await read(content), forms)
    except (OverflowError, OSError, CitestreamError):  # There is no telling.
        return True


def _holds(content: bytes, forms: set[str]) -> bool:
    needles = {form.encode(code, "xmlcharrefreplace") for form in forms for code in _ENCODINGS}
    return any(needle in layer for layer in layers(content) for needle in needles)


def _shows(shown: Shown, forms: set[str]) -> bool:
    whole, guessed = bare(shown.whole), _outline(shown.guessed)

    def is_like(form: str) -> bool:
        # The search is far slower past 64 characters, and a token's start is often a common one.
        ending = _outline(form)[-64:]
        # At the text's edge, a part of the secret would do.
        edge = " " * len(ending)
        return bool(partial_ratio(ending, edge + guessed + edge, score_cutoff=_LIKENESS))

    telling = (form for form in forms if len(bare(form)) >= _TELLING)
    return any(form in shown.whole for form in forms) or any(
        bare(form) in whole or is_like(form) for form in telling
    )


def _outline(text: str) -> str:
    return bare(text).translate(_LOOKALIKES)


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
