"""The one way out of a desktop app's jail: a port in it that leads to the tool's origin."""

import asyncio
import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import urlsplit

#: On the jail's own loopback, where it is always free.
PORT = 17080


@asynccontextmanager
async def relayed(origin: str | None, handover: str) -> AsyncGenerator[list[str]]:
    """Chromium flags that send `origin` to the port, which `launcher` passes us at `handover`."""
    if origin is None:
        yield []
        return
    url, links = urlsplit(origin), set[asyncio.StreamWriter]()

    async def link(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        links.add(writer)
        with suppress(OSError), closing(writer):
            answers, onward = await asyncio.open_connection(url.hostname, url.port)
            links.add(onward)
            await asyncio.gather(_copy(reader, onward), _copy(answers, writer))

    async def serve(waiting: socket.socket) -> None:
        with (await asyncio.get_running_loop().sock_accept(waiting))[0] as launcher:
            launcher.settimeout(5)
            _, [door], *_ = await asyncio.to_thread(socket.recv_fds, launcher, 1, 1)
        with closing(await asyncio.start_server(link, sock=socket.socket(fileno=door))):
            await asyncio.Future()

    with socket.create_server(handover, family=socket.AF_UNIX) as waiting:
        waiting.setblocking(False)
        serving = asyncio.create_task(serve(waiting))
        try:
            yield [f"--host-resolver-rules=MAP {url.netloc} 127.0.0.1:{PORT}"]
        finally:
            serving.cancel()
            for writer in links:
                writer.close()
            await asyncio.wait([serving])


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError), closing(writer):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
