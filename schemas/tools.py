"""The `[tools.<tenant>.<name>]` tables of `citestream.toml`: each tool and its bounds."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from .config import Config

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _from_environment(value: object) -> object:
    match value:
        case {"env": str(name)} if name in os.environ:
            return os.environ[name]
        case {"env": str(name)}:
            raise ValueError(f"the environment variable {name} is not set")
        case _:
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
Secret = Annotated[SecretStr, BeforeValidator(_from_environment)]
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


class HttpTool(Templated, Server):
    kind: Literal["http"]
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    path: UrlPath = "/"
    optional: list[str] = []
    status: StatusPath | None = None
    """The path, with `{key}`, at which the origin says whether it has seen an operation."""

    def templates(self) -> list[str]:
        return [self.path]


class RecordTool(Tool, Server):
    kind: Literal["record"]
    path: Annotated[str, Field(pattern=r"^/[^\s#{]*\{record\}[^\s#{]*$")]
    fields: Annotated[Parameters, Field(min_length=1)]
    id_field: str = "id"
    record_at: list[str] = []
    """The keys that lead to the updated record within the reply."""
    status: StatusPath | None = None


class SqlTool(Tool):
    """One statement, which the tool's name names."""

    kind: Literal["sql"]
    url: Secret
    statement: str
    parameters: Parameters = {}
    writes: bool = False
    ledger: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.\w+)?$")] | None = None
    """A table `(key text primary key, result text)`, written in the statement's transaction."""

    @model_validator(mode="after")
    def _is_scoped(self) -> Self:
        if not re.match(r"sqlite:///.|postgres(ql)?://", self.url.get_secret_value()):
            raise ValueError("`url` must start with sqlite:/// or postgresql://")
        code = re.sub(r"'[^']*'|--[^\n]*|/\*.*?\*/", " ", self.statement, flags=re.DOTALL)
        bound = set(re.findall(r"(?<![:\w]):(\w+)", code))
        if "tenant" not in bound or "tenant" in self.parameters:
            raise ValueError("`statement` must use :tenant, which is bound and is no parameter")
        if odd := (bound - {"tenant"}) ^ self.parameters.keys():
            raise ValueError(f"`{min(odd)}` must be in both `statement` and `parameters`")
        return self


class FilesTool(Tool):
    kind: Literal["files"]
    root: Folder
    """Holds the workspaces, as `<tenant>/<task or operation id>/`."""
    names: Annotated[list[FileName], Field(min_length=1)]
    writes: bool = False
    settle: NonNegativeFloat = 0


class CodeTool(Tool):
    kind: Literal["code"]
    image: Annotated[str, Field(pattern=r"^\w\S*$")] | None = None
    """A Docker image that is already pulled. Left out, the sandbox is bubblewrap."""
    python: str = "python3"
    memory_mb: Annotated[int, Field(ge=64)] = 256
    cpu_seconds: PositiveInt = 10
    processes: Annotated[int, Field(ge=4)] = 16
    timeout: PositiveFloat = 12


class Step(Config):
    do: Literal["goto", "fill", "select", "click", "press", "expect", "read", "download"]
    on: str = ""
    """A Playwright selector. It has no placeholders, so no argument can aim a step."""
    value: str = ""
    """The path, the text, the option or the key; for `read` and `download`, the result's name."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.do == "goto" and not self.value.startswith("/"):
            raise ValueError("`goto` needs a path that starts with / as its `value`")
        if self.do != "goto" and not self.on:
            raise ValueError(f"`{self.do}` needs a selector in `on`")
        if self.do in {"press", "read", "download"} and not re.fullmatch(r"\w[\w.+-]*", self.value):
            raise ValueError(f"`{self.do}` needs a plain name as its `value`")
        return self


class Scripted(Templated):
    """A tool that takes configured steps in a Chromium window."""

    steps: Annotated[list[Step], Field(min_length=1)]
    status: Status | None = None
    timeout: PositiveFloat = 60
    step_timeout: PositiveFloat = 10

    def templates(self) -> list[str]:
        return [step.value for step in self.steps]


class BrowserTool(Scripted):
    kind: Literal["browser"]
    origin: Origin
    executable: str | None = None
    """Left out: Chromium or Chrome on PATH, else Playwright's own."""


class DesktopTool(Scripted):
    kind: Literal["desktop"]
    command: Annotated[list[str], Field(min_length=1)]
    root: Folder
    origin: Origin | None = None
    """The one server that the app may reach."""
    reads: list[Folder] = []
    """Folders that the app may read besides the system's, such as its own."""
    saves: list[FileName] = []
    """Files that the app must leave in its working folder."""
    display: str | None = None
    """An X display. Left out, the worker's `DISPLAY`."""


class Mailbox(Config):
    """An IMAP folder that gets a copy of each mail that the server accepts."""

    host: str
    port: PositiveInt = 993
    security: Literal["tls", "starttls", "none"] = "tls"
    username: str
    password: Secret
    folder: str = "INBOX"


class MailTool(Tool):
    kind: Literal["mail"]
    host: str
    port: PositiveInt = 587
    security: Literal["tls", "starttls", "none"] = "starttls"
    username: str | None = None
    password: Secret | None = None
    sender: Annotated[str, Field(pattern=r"^([^<>\r\n]*<[^\s<>@]+@[\w.-]+>|[^\s<>@]+@[\w.-]+)$")]
    recipients: Annotated[
        list[Annotated[str, Field(pattern=r"^[^\s<>@]+@[\w.-]+$")]], Field(min_length=1)
    ]
    """Addresses, or `*@example.com` for a whole domain."""
    mailbox: Mailbox | None = None
    status: Status | None = None
    timeout: PositiveFloat = 20
    settle: NonNegativeFloat = 60

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both or neither of `username` and `password`")
        return self


AnyTool = Annotated[
    HttpTool | RecordTool | SqlTool | FilesTool | CodeTool | BrowserTool | DesktopTool | MailTool,
    Field(discriminator="kind"),
]
