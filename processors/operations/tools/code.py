"""Runs Python in bubblewrap or Docker, and never on the host."""

import asyncio
import json
import math
import os
import secrets
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from ....schemas.errors import CitestreamError
from ....schemas.tools import (
    Tool,
)
from ..kind import MAX_RESULT_BYTES, TEXT, Done, Invocation, Kind, Signature, too_large
from .sandbox import LIBRARIES, NOBODY, jail, program, unavailable

_SCRATCH_MB = 32
_STARTED = b"+"

# Runs inside. Its first byte tells a sandbox that did not start from code that failed.
_BOOT = """
import json, os, resource, sys
given = json.load(sys.stdin.buffer)
for name, limit in given["limits"].items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (limit, limit))
os.write(1, b"+")
exec(compile(given["code"], "<code>", "exec"), {"__name__": "__main__", "data": given["data"]})
"""
_PYTHON_FLAGS = ["-I", "-X", "utf8", "-c", _BOOT]


class CodeTool(Tool):
    image: Annotated[str, Field(pattern=r"^\w\S*$")] | None = None
    """A Docker image that is already pulled. Left out, the sandbox is bubblewrap."""
    python: str = "python3"
    memory_mb: Annotated[int, Field(ge=64)] = 256
    cpu_seconds: PositiveInt = 10
    processes: Annotated[int, Field(ge=4)] = 16
    timeout: PositiveFloat = 12


def signature(tool: CodeTool) -> Signature:
    return Signature(
        summary="Runs Python with no network or files, and returns what it prints.",
        parameters={
            "code": {**TEXT, "description": "A Python program."},
            "data": {"description": "Any JSON value. The program sees it as `data`."},
        },
        optional=["data"],
        destinations=["code"],
        effect="runs code in a sandbox",
        contained=True,
    )


async def perform(tool: CodeTool, invocation: Invocation) -> Done:
    container = f"citestream-{secrets.token_hex(8)}"
    command = _docker(tool, tool.image, container) if tool.image else _bubblewrap(tool)
    # Only the Docker client needs the worker's environment, and it passes none of it on.
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=None if tool.image else {}, cwd="/"
    )
    try:
        async with asyncio.timeout(invocation.seconds_left):
            stdout, stderr = await _converse(process, _input(tool, invocation))
            status = await process.wait()
    except TimeoutError:
        raise CitestreamError("code_timeout", f"The code ran over {tool.timeout:g} s.") from None
    finally:
        if process.returncode is None:
            await _stop(process, container if tool.image else None)
    errors = stderr.decode(errors="replace")
    if not stdout.startswith(_STARTED):
        raise unavailable(f"The sandbox did not start: {errors.strip()[-300:]}.")
    if status == 128 + signal.SIGKILL:
        raise CitestreamError("code_failed", "The code was stopped at its CPU or memory limit.")
    if status:
        raise CitestreamError("code_failed", f"The code exited with {status}: {errors[-1500:]}")
    return Done({"stdout": stdout[1:].decode(errors="replace"), "stderr": errors})


def _input(tool: CodeTool, invocation: Invocation) -> bytes:
    limits = {
        "CPU": tool.cpu_seconds,
        "AS": tool.memory_mb * 2**20,
        "FSIZE": _SCRATCH_MB * 2**20,
        "NOFILE": 64,
        "CORE": 0,
        # Docker shares this count among containers, and has its own limit on processes.
        **({} if tool.image else {"NPROC": tool.processes}),
    }
    return json.dumps({"data": None, **invocation.arguments, "limits": limits}).encode()


async def _converse(process: Process, given: bytes) -> list[bytes]:
    async def capped(stream: asyncio.StreamReader) -> bytes:
        try:
            await stream.readexactly(len(_STARTED) + MAX_RESULT_BYTES + 1)
        except asyncio.IncompleteReadError as end:
            return end.partial
        raise too_large("The code's output")

    assert process.stdin and process.stdout and process.stderr
    # A sandbox that failed to start has closed its input already.
    with suppress(ConnectionError, RuntimeError):
        process.stdin.write(given)
        process.stdin.close()
    readers = [asyncio.create_task(capped(each)) for each in (process.stdout, process.stderr)]
    try:
        return await asyncio.gather(*readers)
    finally:
        for reader in readers:
            reader.cancel()
        await asyncio.wait(readers)


async def _stop(process: Process, container: str | None) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    if container:
        remove = ["docker", "rm", "--force", container]
        await (await asyncio.create_subprocess_exec(*remove, stdout=DEVNULL, stderr=DEVNULL)).wait()
    await process.communicate()


def _bubblewrap(tool: CodeTool) -> list[str]:
    # The system's Python: the worker's own would bring its packages, and often its home.
    python = Path(program(tool.python, "/usr/bin:/usr/local/bin")).resolve()
    # The kernel exempts root from the limit on processes, even inside a user namespace.
    drop_root = (
        [program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        if os.geteuid() == 0
        else []
    )
    return [
        *drop_root,
        *jail([*LIBRARIES, python.parent.parent / "lib", python], _SCRATCH_MB),
        *("--disable-userns", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"),
        *("--", str(python), *_PYTHON_FLAGS),
    ]


def _docker(tool: CodeTool, image: str, container: str) -> list[str]:
    # The client would copy its own proxy settings, passwords included, into the container.
    proxies = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "all", "no")]
    return [
        *(program("docker"), "run", "--rm", "--interactive", "--pull=never", f"--name={container}"),
        *("--network=none", "--read-only", f"--user={NOBODY}:{NOBODY}", "--cap-drop=ALL"),
        *("--security-opt=no-new-privileges", "--log-driver=none", "--cpus=1", "--workdir=/tmp"),
        *(f"--memory={tool.memory_mb}m", f"--memory-swap={tool.memory_mb}m"),
        *(f"--pids-limit={tool.processes}", f"--tmpfs=/tmp:size={_SCRATCH_MB}m,mode=1777"),
        *(f"--env={name}=" for proxy in proxies for name in (proxy, proxy.upper())),
        # A container outlives a worker that is killed, so it keeps its own time.
        *("--init", "--entrypoint=timeout", image, "-s", "KILL", str(math.ceil(tool.timeout))),
        *(tool.python, *_PYTHON_FLAGS),
    ]


KIND = Kind(CodeTool, signature, perform, is_heavy=True, cleanup_seconds=30)
