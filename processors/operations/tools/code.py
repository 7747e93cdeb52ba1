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
#: How many characters of each output a failure quotes.
_QUOTED = 1900
_STARTED = b"+"
#: The program itself and what starts it, which the kernel counts against `processes`.
_OWN_PROCESSES = 2
#: The memory limit counts address space, and glibc would reserve 64 MiB of it for each thread.
_ARENAS = "MALLOC_ARENA_MAX", "1"

# Runs inside. Its first byte tells a sandbox that did not start from code that failed.
_BOOT = """
import _thread, json, os, resource, sys
_thread.stack_size(2**21)
given = json.load(sys.stdin.buffer)
for name, limit in given["limits"].items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (limit, limit))
os.write(1, b"+")
exec(compile(given["code"], "<code>", "exec"), {"__name__": "__main__", "data": given["data"]})
"""
_PYTHON_FLAGS = ["-I", "-u", "-X", "utf8", "-c", _BOOT]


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
    stdout, stderr = bytearray(), bytearray()
    try:
        async with asyncio.timeout(invocation.seconds_left):
            await _converse(process, _input(tool, invocation), stdout, stderr)
            status = await process.wait()
    except TimeoutError:
        status = None
    finally:
        if process.returncode is None:
            await _stop(process, container if tool.image else None)
    printed, errors = (each.decode(errors="backslashreplace") for each in (stdout[1:], stderr))
    before = f"\nBefore that it printed:\n{_end(printed)}" if printed else ""
    if status is None:
        raise CitestreamError("code_timeout", f"The code ran over {tool.timeout:g} s.{before}")
    if not stdout.startswith(_STARTED):
        raise unavailable(f"The sandbox did not start: {errors.strip()[-300:]}.")
    if status == 128 + signal.SIGKILL:
        cause = "The code was stopped at its CPU or memory limit."
        raise CitestreamError("code_failed", f"{cause}{before}")
    if status:
        raise CitestreamError(
            "code_failed", f"The code exited with {status}: {_end(errors)}{before}"
        )
    return Done({"stdout": printed, "stderr": errors})


def _end(text: str) -> str:
    return text if len(text) <= _QUOTED else f"…{text[-_QUOTED:]}"


def _input(tool: CodeTool, invocation: Invocation) -> bytes:
    limits = {
        "CPU": tool.cpu_seconds,
        "AS": tool.memory_mb * 2**20,
        "FSIZE": _SCRATCH_MB * 2**20,
        "NOFILE": 64,
        "CORE": 0,
        # Docker shares this count among containers, and has its own limit on processes.
        **({} if tool.image else {"NPROC": tool.processes + _OWN_PROCESSES}),
    }
    return json.dumps({"data": None, **invocation.arguments, "limits": limits}).encode()


async def _converse(process: Process, given: bytes, stdout: bytearray, stderr: bytearray) -> None:
    """The output is added as it comes, so that it outlasts a timeout."""

    async def collect(stream: asyncio.StreamReader, output: bytearray) -> None:
        while chunk := await stream.read(MAX_RESULT_BYTES):
            output += chunk
            if len(output) > len(_STARTED) + MAX_RESULT_BYTES:
                raise too_large("The code's output")

    assert process.stdin and process.stdout and process.stderr
    # A sandbox that failed to start has closed its input already.
    with suppress(ConnectionError, RuntimeError):
        process.stdin.write(given)
        process.stdin.close()
    streams = (process.stdout, stdout), (process.stderr, stderr)
    readers = [asyncio.create_task(collect(*each)) for each in streams]
    try:
        await asyncio.gather(*readers)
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
        *("--setenv", *_ARENAS),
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
        *(
            f"--pids-limit={tool.processes + _OWN_PROCESSES + 1}",
            f"--tmpfs=/tmp:size={_SCRATCH_MB}m,mode=1777",
        ),
        *(f"--env={name}=" for proxy in proxies for name in (proxy, proxy.upper())),
        f"--env={'='.join(_ARENAS)}",
        # A container outlives a worker that is killed, so it keeps its own time.
        *("--init", "--entrypoint=timeout", image, "-s", "KILL", str(math.ceil(tool.timeout))),
        *(tool.python, *_PYTHON_FLAGS),
    ]


KIND = Kind(CodeTool, signature, perform, is_heavy=True, cleanup_seconds=30)
