"""The bubblewrap jail that code and desktop apps run in."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ....schemas.errors import CitestreamError

NOBODY = "65534"
LIBRARIES = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache"]


def unavailable(cause: str) -> CitestreamError:
    return CitestreamError("sandbox_unavailable", f"{cause} Nothing runs without a sandbox.")


def program(name: str, path: str | None = None) -> str:
    if found := shutil.which(name, path=path):
        return found
    raise unavailable(f"The worker has no `{Path(name).name}`: install it.")


def jail(readable: Iterable[str | Path], scratch_mb: int) -> list[str]:
    """The start of a command: nothing of the host but `readable`, and a private `/tmp`."""
    return [
        program("bwrap"),
        *("--unshare-all", "--unshare-user", "--uid", NOBODY, "--gid", NOBODY),
        *("--cap-drop", "ALL", "--die-with-parent", "--new-session", "--hostname", "sandbox"),
        *("--proc", "/proc", "--dev", "/dev"),
        *("--size", str(scratch_mb * 2**20), "--tmpfs", "/tmp"),
        *(part for path in readable for part in ("--ro-bind-try", str(path), str(path))),
    ]
