"""The command line on the embedded stack, with downloads cached: start-up, latency and memory."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers import corpus
from benchmarks.stage import family, header, megabytes, row
from tests.support.pipeline import clean_environment
from tests.support.services import wait_until

CITESTREAM = Path(sys.executable).with_name("citestream")


def main(folder):
    paper = corpus() / "pdf/two-column-paper.pdf"

    def launch(home, *arguments):
        environment = clean_environment() | {"CITESTREAM_HOME": str(folder / home)}
        options = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([CITESTREAM, *arguments], **options)

    def seconds(home, *arguments):
        """Until the first line of the result, and until the command exits."""
        began = time.perf_counter()
        with launch(home, *arguments) as command:
            command.stdout.readline()
            first = time.perf_counter() - began
            command.stdout.read()
        assert command.returncode == 0
        return first, time.perf_counter() - began

    def analyze(home, number):  # A tenant of its own reuses nothing.
        return seconds(home, "analyze", paper, "--tenant", f"t{number}")

    def report(what, runs):
        row(what, *(f"{statistics.median(column):.2f} s" for column in zip(*runs, strict=True)))

    analyze("cache", 0)
    header("Median", "To the result", "To exit")
    report("`--help`", [seconds("cache", "--help") for _ in range(9)])
    report("`analyze`, new data folder", [analyze(f"new{n}", n) for n in range(3)])
    report("`analyze`, stopped stack", [analyze("cache", n) for n in range(1, 4)])

    def is_ready():
        with launch("cache", "status", "--json") as status:
            return json.load(status.stdout)["ready"]

    with launch("cache", "up") as up:
        try:
            wait_until(is_ready)
            time.sleep(3)
            fresh = megabytes(family(up.pid))
            report("`analyze`, with `up` running", [analyze("cache", n) for n in range(4, 11)])
            time.sleep(3)
            used = megabytes(family(up.pid))
        finally:
            up.terminate()
    print(f"\nThe idle stack: {fresh:.0f} MB resident when new, {used:.0f} MB after that work.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
