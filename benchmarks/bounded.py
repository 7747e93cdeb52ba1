"""Each process's peak memory on a 100 MB CSV file, a 200,000-row workbook and 60 MB of
contracts, which come from CITESTREAM_BENCHMARKS. Linux only."""

import argparse
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import labelled
from benchmarks.stage import deployed, family, header, row
from tests.support.pipeline import CLI
from tests.support.tables import write_csv, write_workbook

#: The rows that make 100 MB.
CSV_ROWS, WORKBOOK_ROWS = 1_320_000, 200_000
CLIENT = """
import sys
from citestream.streams.client import BlockingClient
with BlockingClient() as client:
    outcome = client.analyze(sys.argv[1], mode="ingest")
    assert client.evidence(outcome)[-1].blocks[-1].text in client.text(outcome)
"""


def runs(path, report):
    question = "What is the price of order SO0001234?"
    return {
        "Client": [sys.executable, "-c", CLIENT, path],
        "parse": [*CLI, "parse", path],
        "summary": [*CLI, "analyze", path, "--out", report.with_name("summary")],
        "question": [*CLI, "analyze", path, "--instruction", question, "--out", report],
        "markdown": [*CLI, "parse", path, "--format", "markdown"],
        "verify": [*CLI, "verify", "--strict", report],
    }


def prose_runs(folder, share):
    """The contracts three times over, and a version of that with five changes."""
    files = sorted((labelled.folder() / "cuad").glob("*.txt"))
    text = "\n\n".join(path.read_text() for path in files[: int(len(files) * share)] * 3)
    old, new = folder / "contracts.txt", folder / "amended.txt"
    old.write_text(text)
    new.write_text(text.replace("thirty (30)", "sixty (60)", 5))
    rule = 'It must not say "unlimited liability". It must state its governing law.'
    ann = ["--user", "ann"]
    return old, {
        "question": [*CLI, "analyze", old, "--instruction", "Who is the distributor?"],
        "review": [*CLI, "analyze", old, "--mode", "document-review", "--instruction", rule],
        "comparison": [*CLI, "analyze", old, new, "--mode", "document-comparison"],
        "transcription": [*CLI, "analyze", old, "--mode", "audio-transcription"],
        "remember": [*CLI, "remember", old, *ann],
        "recall": [*CLI, "recall", "Who is the distributor?", *ann],
        "ask": [*CLI, "ask", "Who is the distributor?", *ann],
        "forget": [*CLI, "forget", "--all", "--hard", "--yes", *ann],
    }


def note_peaks(processes, peaks):
    """The kernel's own high-water marks, in MB, which are then set back."""
    for process in processes:
        with suppress(OSError, TypeError):
            folder = Path(f"/proc/{process.pid}")
            kilobytes = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1])
            peaks[process.pid] = max(peaks[process.pid], kilobytes / 1000)
            (folder / "clear_refs").write_text("5")


def measure(deployment, worker, command):
    """Peaks of the command, the worker and its largest child, and the seconds that it took."""
    peaks, began = Counter(), time.perf_counter()
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=deployment.environment(), **silent) as run:
        while run.poll() is None:
            time.sleep(0.1)
            with suppress(psutil.Error):
                note_peaks([*family(worker), run], peaks)
    assert run.returncode == 0, command
    return peaks.pop(run.pid), peaks.pop(worker), max(peaks.values()), time.perf_counter() - began


def main(share, chosen, only):
    header("Input", "Run", "Command MB", "Worker MB", "Largest child MB", "Seconds")
    with deployed() as deployment:
        worker, folder = deployment.worker().process.pid, deployment.folder
        tables = (
            write_workbook(folder / "orders.xlsx", int(WORKBOOK_ROWS * share)),
            write_csv(folder / "orders.csv", int(CSV_ROWS * share)),
        )
        inputs = [(path, runs(path, folder / path.suffix[1:] / "answer")) for path in tables]
        for path, commands in (*inputs, prose_runs(folder, share)):
            name = f"{path.name}, {path.stat().st_size / 1e6:.0f} MB"
            for run, command in commands.items() if only in path.name else ():
                if not chosen or run in chosen:
                    row(name, run, *(f"{n:.0f}" for n in measure(deployment, worker, command)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help="such as Client, question or comparison")
    parser.add_argument("--share", type=float, default=1, help="of the inputs' full size")
    parser.add_argument("--only", default="", help="the inputs whose names hold this")
    arguments = parser.parse_args()
    main(arguments.share, arguments.runs, arguments.only)
