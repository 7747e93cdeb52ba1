"""The `[tools.<tenant>.<name>]` tables of `citestream.toml`, and their common parts."""

import os
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    SecretStr,
    model_validator,
)

from .config import Config

PLACEHOLDER = re.compile(r"\{(\w+)\}")
#: Blanking anything shorter would garble results.
SHORTEST_SECRET = 4


def _from_environment(value: object) -> object:
    match value:
        case {"env": str(name)} if name in os.environ:
            return os.environ[name]
        case {"env": str(name)}:
            raise ValueError(f"the environment variable {name} is not set")
        case _:
            return value


def _blankable(value: SecretStr) -> SecretStr:
    if 0 < len(value.get_secret_value().strip()) < SHORTEST_SECRET:
        raise ValueError(
            f"a secret under {SHORTEST_SECRET} characters cannot be kept out of results. "
            "Lengthen it or, if it is no secret, write it in `public_headers`, the path or the step"
        )
    return value


def _header(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value.get_secret_value()):
        raise ValueError("a header must be one line of ASCII, with no space at either end")
    return value


def _origin(value: str) -> str:
    url = urlsplit(value)
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?/?", value, re.ASCII):
        raise ValueError("give a scheme, host and port only, as in https://api.example.com")
    port = url.port or {"http": 80, "https": 443}[url.scheme]
    return f"{url.scheme}://{re.sub(r':[0-9]+$', '', url.netloc).lower()}:{port}"


#: Text, or `{ env = "NAME" }`.
Secret = Annotated[SecretStr, BeforeValidator(_from_environment), AfterValidator(_blankable)]
#: Always with its port, so that two origins compare as text.
Origin = Annotated[str, AfterValidator(_origin)]
UrlPath = Annotated[str, Field(pattern=r"^/[^\s#]*$")]
StatusPath = Annotated[str, Field(pattern=r"^/[^\s#{]*\{key\}[^\s#{]*$")]
FileName = Annotated[str, Field(pattern=r"^\w[\w .-]{0,127}$")]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Schema = dict[str, JsonValue]
#: Each argument's JSON Schema, by name.
Parameters = dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w-]*$")], Schema]


class Tool(Config):
    """What every tool's table may hold. A kind of tool adds its own settings in a subclass."""

    kind: str
    description: str = ""
    """Tells a model when to choose this tool."""
    effects: list[str] = []
    """What a call changes, beyond what its kind implies. This describes, and permits nothing."""
    must_pin: list[str] = []
    """Arguments that a model may never fill."""
    timeout: PositiveFloat = 5
    """Seconds for one attempt."""
    settle: NonNegativeFloat = 5
    """Seconds past an unclear attempt's deadline before the receiver is asked about it."""
    patience: NonNegativeFloat = 60
    """Seconds to keep trying a receiver that is down."""


class Server(Config):
    origin: Origin
    headers: dict[str, Annotated[Secret, AfterValidator(_header)]] = {}
    public_headers: dict[str, str] = {}
    """Headers that are no secret, and so are not blanked where a reply repeats them."""


class Status(Server):
    """Where a receiver says whether it has seen an operation."""

    path: StatusPath


class Templated(Tool):
    """A tool whose settings have `{placeholders}` for its parameters and secrets."""

    parameters: Parameters = {}
    secrets: dict[str, Secret] = {}

    def templates(self) -> list[str]:
        raise NotImplementedError

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        named = set(PLACEHOLDER.findall(" ".join(self.templates())))
        if unknown := named - {"key", *self.parameters, *self.secrets}:
            raise ValueError(f"{{{min(unknown)}}} is in neither `parameters` nor `secrets`")
        if taken := {"key", *self.secrets} & self.parameters.keys():
            raise ValueError(f"the name `{min(taken)}` is taken; rename that parameter")
        return self
