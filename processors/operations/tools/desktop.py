"""Configured steps in the visible window of an Electron or Chromium-based app."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urljoin, urlsplit

from pydantic import Field

from ....schemas.errors import CitestreamError, Outage, RetryableError
from ....schemas.tools import (
    FileName,
    Folder,
    Origin,
)
from ..kind import Done, Invocation, Kind, Signature
from ..redaction import forms_of
from . import launcher, relay, workspace
from .exchange import ask_status
from .sandbox import LIBRARIES, jail
from .steps import Scripted, environment, script_signature, take_steps, without_default_port

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page

# What a graphical program needs of the system. The rest of /etc may hold the worker's secrets.
_SYSTEM = [
    *LIBRARIES,
    *("/usr/bin", "/usr/share", "/bin", "/sys/devices", "/var/cache/fontconfig"),
    *(f"/etc/{name}" for name in ("alternatives", "chromium", "chromium.d", "fonts", "localtime")),
    *(f"/etc/{name}" for name in ("hosts", "nsswitch.conf", "ssl/certs")),
]


class DesktopTool(Scripted):
    command: Annotated[list[str], Field(min_length=1)]
    root: Folder
    origin: Origin | None = None
    """The one server that the app may reach."""
    reads: list[Folder] = []
    """Folders that the app may read besides the system's, such as its own."""
    saves: list[FileName] = []
    """Files that the app must leave in its working folder."""
    display: str | None = None
    """An X display to show the app on. Left out, each call gets a private one."""


def signature(tool: DesktopTool) -> Signature:
    if not tool.origin and any(step.do == "goto" for step in tool.steps):
        raise ValueError("a `goto` step needs an `origin`")
    return script_signature(tool, "Takes fixed steps in a desktop app.", "acts in a desktop app")


async def perform(tool: DesktopTool, invocation: Invocation) -> Done:
    from playwright.async_api import Error, async_playwright

    # A folder for each operation, so that no app can change what an earlier one saved.
    names = (invocation.tenant, invocation.workspace, invocation.key)
    with (
        workspace.opened(tool.root, *names, create=True) as folder,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        handover = f"{scratch}/relay"
        async with relay.relayed(tool.origin, handover) as flags, async_playwright() as playwright:
            command = _command(tool, tool.root.joinpath(*names), scratch, handover)
            try:
                # Over a pipe, since a debugging port would be open to every local user.
                app = await playwright.chromium.launch_persistent_context(
                    scratch,
                    executable_path=command[0],
                    args=[*command[1:], *flags, "--remote-debugging-pipe"],
                    ignore_default_args=True,
                    env=environment(),
                    headless=False,
                    no_viewport=True,
                    service_workers="block",
                    downloads_path=scratch,
                    timeout=invocation.seconds_left * 600,
                )
                page = await _window(app)
                if tool.origin:
                    await _tell_online(page)
            except Error:
                raise Outage(
                    "receiver_unavailable",
                    "The app opened no window. Check the tool's `command`, `reads` and `display`.",
                ) from None
            home = _home(tool, page.url)
            done = await take_steps(
                page, tool, invocation, tool.origin or "", lambda url: url.startswith(home)
            )
            await app.close()
        return Done(done.result, await asyncio.to_thread(_collect, tool, folder, done.files))


async def ask(tool: DesktopTool, invocation: Invocation) -> Done | None:
    return await ask_status(tool.status, invocation)


def _command(tool: DesktopTool, folder: Path, scratch: str, handover: str) -> list[str]:
    app = _installed(tool.command[0], "program for the tool's `command`")
    python, library = Path(sys.executable).resolve(), Path(sys.base_prefix).resolve() / "lib"
    readable = [*_SYSTEM, *tool.reads, app, python, library, launcher.__file__]
    xvfb, settings = "", ["--setenv", "HOME", scratch]
    if tool.display:
        authority = os.environ.get("XAUTHORITY") or str(Path.home() / ".Xauthority")
        number = tool.display.rpartition(":")[2].partition(".")[0]
        readable += [f"/tmp/.X11-unix/X{number}", authority]
        settings += ["--setenv", "DISPLAY", tool.display, "--setenv", "XAUTHORITY", authority]
    else:
        readable.append(xvfb := _installed("Xvfb", "Xvfb: install it, or set `display`"))
    return [
        *jail(readable, scratch_mb=512),
        *("--bind", str(folder), str(folder), "--bind", scratch, scratch, "--remount-ro", "/"),
        *("--chdir", str(folder), *settings, "--", str(python), "-IS", launcher.__file__),
        *(xvfb, handover if tool.origin else "", str(relay.PORT)),
        *(app, *tool.command[1:], f"--user-data-dir={scratch}/profile"),
        *("--no-first-run", "--password-store=basic", "--disable-gpu"),
        # Chromium refuses to use its sandbox as root.
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]


def _installed(name: str, missing: str) -> str:
    if found := shutil.which(name):
        return str(Path(found).resolve())
    raise CitestreamError("app_unavailable", f"The worker has no {missing}.")


async def _window(app: "BrowserContext") -> "Page":
    page = app.pages[0] if app.pages else await app.wait_for_event("page")
    await page.wait_for_url(lambda url: url not in {"", "about:blank"})
    if page.url.startswith("chrome-error:"):
        raise Outage("receiver_unavailable", "The app could not load its first page.")
    return page


async def _tell_online(page: "Page") -> None:
    """With only a loopback, Chromium tells pages that they are offline. Some then save nothing."""
    session = await page.context.new_cdp_session(page)
    # It overrides that only on a network that is said to be slower than it is.
    network = {"offline": False, "latency": 1, "downloadThroughput": -1, "uploadThroughput": -1}
    for method, given in (("enable", {}), ("emulateNetworkConditions", network)):
        await session.send(f"Network.{method}", given)  # pyright: ignore[reportUnknownMemberType]


def _home(tool: DesktopTool, first: str) -> tuple[str, ...]:
    """Where the window may go: the tool's origin, and the folder or scheme it started in."""
    url = urlsplit(first)
    own = urljoin(first, ".") if url.scheme == "file" else f"{url.scheme}://{url.netloc}/"
    return (own, "blob:", *([f"{without_default_port(tool.origin)}/"] if tool.origin else []))


def _collect(tool: DesktopTool, folder: int, evidence: dict[str, bytes]) -> dict[str, bytes]:
    try:
        saved = {name: workspace.read(folder, name) for name in tool.saves}
        # Files that may show a secret are yet to be searched, and the workspace never forgets.
        if not forms_of(tool):
            for name, content in evidence.items():
                workspace.write_once(folder, name, content)
    except (CitestreamError, OSError) as error:
        why = error.strerror if isinstance(error, OSError) else error.message
        raise RetryableError(
            "step_failed", f"The steps ran, but the result was not saved: {why}"
        ) from None
    return {**saved, **evidence}


KIND = Kind(DesktopTool, signature, perform, ask, needs=("playwright",), is_heavy=True)
