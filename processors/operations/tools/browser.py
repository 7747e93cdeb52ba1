"""Configured steps on one site, in a fresh headless Chromium."""

import asyncio
import os
import shutil
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from ....schemas.errors import CitestreamError
from ....schemas.tools import (
    Origin,
)
from ..kind import Done, Invocation, Kind, Signature
from .exchange import ask_status
from .steps import (
    Scripted,
    acts,
    environment,
    script_signature,
    take_steps,
    without_default_port,
)

_NAMES = ["chromium", "chromium-browser", "google-chrome"]


class BrowserTool(Scripted):
    origin: Origin
    executable: str | None = None
    """Left out: Chromium or Chrome on PATH, else Playwright's own."""


def signature(tool: BrowserTool) -> Signature:
    if tool.steps[0].do != "goto":
        raise ValueError("the first step must be a `goto`")
    effect = "acts on a website" if acts(tool) else None
    return script_signature(tool, "Takes fixed steps on a website.", effect)


async def perform(tool: BrowserTool, invocation: Invocation) -> Done:
    from playwright.async_api import Error, async_playwright

    home = (f"{without_default_port(tool.origin)}/", f"blob:{without_default_port(tool.origin)}/")
    async with _walled(tool.origin) as flags, async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=tool.executable
                or next(filter(None, map(shutil.which, _NAMES)), None),
                args=flags,
                env=environment(),
                # Chromium refuses to use its sandbox as root.
                chromium_sandbox=os.geteuid() != 0,
            )
        except Error:
            raise CitestreamError(
                "browser_unavailable",
                "Chromium did not start. Install it, or name it in the tool's `executable`; "
                "its own sandbox needs unprivileged user namespaces or chromium-sandbox.",
            ) from None
        page = await browser.new_page(service_workers="block")
        return await take_steps(
            page, tool, invocation, tool.origin, lambda url: url.startswith(home)
        )


async def ask(tool: BrowserTool, invocation: Invocation) -> Done | None:
    return await ask_status(tool.status, invocation)


@asynccontextmanager
async def _walled(origin: str) -> AsyncGenerator[list[str]]:
    """Chromium flags that send all but `origin` to a proxy that hangs up.

    Playwright's request routing would miss redirects, WebSockets and the browser's own traffic.
    """
    wall = await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0)
    direct = [origin, origin.replace("http", "ws", 1)]
    try:
        yield [
            f"--proxy-server=http://127.0.0.1:{wall.sockets[0].getsockname()[1]}",
            f"--proxy-bypass-list={';'.join(['<-loopback>', *direct])}",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]
    finally:
        wall.close()


KIND = Kind(BrowserTool, signature, perform, ask, needs=("playwright",), is_heavy=True)
