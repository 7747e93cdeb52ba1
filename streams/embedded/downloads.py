"""Java, Redis and Kafka's jars: from PATH or the cache, else downloaded into the cache."""

import asyncio
import hashlib
import re
import shutil
import subprocess
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import CitestreamError
from .jars import JARS, KAFKA_VERSION
from .locks import Lock

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Package:
    """A program, the oldest major version that will do, and its conda-forge package."""

    name: str
    binary: str
    oldest: int
    spec: str
    version_flag: str = "--version"


@dataclass(frozen=True)
class Program:
    path: str
    banner: str
    """What it prints about its version."""


JAVA = Package("Java", "java", 17, "openjdk >=17,<26")
REDIS_SERVER = Package("Redis", "redis-server", 7, "redis-server >=7,<9")


def program(package: Package, cache: Path, progress: Progress) -> Program:
    if found := _usable(package, shutil.which(package.binary)):
        return found
    prefix = cache / "programs" / package.binary
    binary, done = str(prefix / "bin" / package.binary), prefix / ".complete"
    if not done.exists():
        with _downloading(package.name, prefix, progress):
            if not done.exists():
                # A conda environment cannot be moved into place, so a marker says it is whole.
                shutil.rmtree(prefix, ignore_errors=True)
                _run(_install(package, prefix, progress))
                done.touch()
    if found := _usable(package, binary):
        return found
    raise CitestreamError(
        "download_failed",
        f"The {package.name} in {prefix} does not run. Delete that folder, "
        f"or put {package.binary} {package.oldest} or newer on PATH.",
    )


def _usable(package: Package, path: str | None) -> Program | None:
    if path is None:
        return None
    try:
        ran = subprocess.run(
            [path, package.version_flag], capture_output=True, text=True, check=True, timeout=60
        )
    except (OSError, subprocess.SubprocessError):
        return None  # Java 8 has no --version, and macOS has a `java` that only prints advice.
    major = re.search(r"[ =](\d+)\b", ran.stdout)
    if (int(major[1]) if major else 0) >= package.oldest:
        return Program(str(Path(path).absolute()), ran.stdout)
    return None


def _run(work: Coroutine[None, None, None]) -> None:
    """Like `asyncio.run`, but also where a loop is running already, as in a notebook."""
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(work)
        try:
            thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)


async def _install(package: Package, prefix: Path, say: Progress) -> None:
    import rattler
    from rattler.install.installer import InstallerReporter

    class Reporter(InstallerReporter):
        def __init__(self) -> None:
            self.received: dict[int, int] = {}
            self.shown = -1

        def on_download_start(self, cache_entry: int) -> int:
            return cache_entry

        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            return operation

        def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
            self.received[download_idx] = progress
            tenths = 10 * sum(self.received.values()) // size
            if tenths > self.shown:
                self.shown = tenths
                say(f"Downloading {package.name}: {10 * tenths}% of {size / 1e6:.0f} MB")

    say(f"Looking up {package.name} on conda-forge")
    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [package.spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    size = sum(record.size or 1 for record in records)
    await rattler.install(
        records, prefix, cache_dir=downloads, show_progress=False, reporter=Reporter()
    )


def kafka_jars(cache: Path, progress: Progress) -> list[Path]:
    """Each jar gets its final name only once its checksum is right."""
    folder = cache / f"kafka-{KAFKA_VERSION}"
    jars = {name: folder / ("-".join(name.split(":")[1:]) + ".jar") for name in JARS}
    if not all(jar.exists() for jar in jars.values()):
        with _downloading("Kafka", folder, progress):
            _fetch_jars({n: jar for n, jar in jars.items() if not jar.exists()}, folder, progress)
    return list(jars.values())


def _fetch_jars(missing: dict[str, Path], folder: Path, progress: Progress) -> None:
    from jgo.maven import MavenContext

    partial = folder / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    maven = MavenContext(repo_cache=partial, timeout=30)

    def fetch(name: str) -> None:
        group, artifact, version = name.split(":")
        fetched = maven.project(group, artifact).at_version(version).artifact().resolve()
        if hashlib.sha256(fetched.read_bytes()).hexdigest() != JARS[name]:
            raise ValueError(f"{name} does not match its pinned SHA-256")
        fetched.replace(missing[name])

    pool = ThreadPoolExecutor(8)
    try:
        jobs = [pool.submit(fetch, name) for name in missing]
        for count, job in enumerate(as_completed(jobs), len(JARS) - len(missing) + 1):
            job.result()
            progress(f"Downloading Apache Kafka {KAFKA_VERSION}: {count} of {len(JARS)} files")
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _downloading(name: str, target: Path, progress: Progress) -> Generator[None]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            Lock(target.with_name(f"{target.name}.lock")) as lock,
            lock.alone(lambda: progress(f"Waiting for another command to download {name}")),
        ):
            yield
    except Exception as error:  # Neither client has a base class for its errors.
        raise CitestreamError(
            "download_failed",
            f"{name} could not be downloaded to {target.parent}: {error}. "
            "Check the network and the disk, then run the command again.",
        ) from error
