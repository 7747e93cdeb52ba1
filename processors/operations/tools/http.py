"""One configured request to one origin."""

from functools import partial
from typing import Literal
from urllib.parse import urlencode

from ....schemas.tools import (
    PLACEHOLDER,
    Server,
    StatusPath,
    Templated,
    UrlPath,
)
from ..arguments import as_text, check_path, fill_path, placeholders
from ..kind import Done, Invocation, Kind, Signature, too_large
from .exchange import check_status, exchange, look_up


class HttpTool(Templated, Server):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    path: UrlPath = "/"
    optional: list[str] = []
    status: StatusPath | None = None
    """The path, with `{key}`, at which the origin says whether it has seen an operation."""

    def templates(self) -> list[str]:
        return [self.path]


def signature(tool: HttpTool) -> Signature:
    in_path = set(PLACEHOLDER.findall(tool.path)) & tool.parameters.keys()
    return Signature(
        summary=f"Sends an HTTP {tool.method} request.",
        parameters=tool.parameters,
        optional=set(tool.optional) - in_path,
        destinations=in_path if _acts(tool) else (),
        effect=None if tool.method == "GET" else f"sends an HTTP {tool.method}",
        check=partial(check_path, tool.path),
    )


async def perform(tool: HttpTool, invocation: Invocation) -> Done:
    path = fill_path(tool.path, placeholders(tool, invocation))
    in_path = PLACEHOLDER.findall(tool.path)
    rest = {name: value for name, value in invocation.arguments.items() if name not in in_path}
    in_query = tool.method in {"GET", "DELETE"}
    if in_query and rest:
        query = urlencode({name: as_text(value) for name, value in rest.items()})
        path += ("&" if "?" in path else "?") + query
    reply = await exchange(tool, invocation, tool.method, path, None if in_query else rest)
    check_status(reply, _acts(tool))
    if reply.file:
        name, content = reply.file
        return Done({"status": reply.status, "body": None, "file": name}, {name: content})
    if not reply.too_large:
        return Done({"status": reply.status, "body": reply.body})
    if _acts(tool):
        # The effect happened, and the receipt must say so.
        return Done({"status": reply.status, "body": None, "bodyTooLarge": True})
    raise too_large("The response")


async def ask(tool: HttpTool, invocation: Invocation) -> Done | None:
    found = await look_up(tool, tool.status, invocation)
    return None if found is None else Done({"status": 200, "body": found})


def _acts(tool: HttpTool) -> bool:
    return tool.method != "GET" or bool(tool.effects)


KIND = Kind(HttpTool, signature, perform, ask)
