"""Tables, headings and reading order on DP-Bench, and their cost beside PyMuPDF4LLM.

    CITESTREAM_BENCHMARKS=... python -m benchmarks.layout [--part tuned|unseen|all] [--time]

The scorer needs `apted`. The readers were developed on three pages in five, and the others are
`unseen`. With `--time`, both readers are warm and have OCR off.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from citestream.processors import export, readers
from tests.support.reading import job_for, read_file


def pages(folder, part):
    unseen = {"tuned": [False], "unseen": [True], "all": [False, True]}[part]
    paths = sorted(folder.glob("*.pdf"))
    return [path for place, path in enumerate(paths) if (place % 5 in (1, 3)) in unseen]


def score(scorer, paths):
    with tempfile.TemporaryDirectory() as truths, tempfile.TemporaryDirectory() as ours:
        for path in paths:
            shutil.copy(path.with_suffix(".md"), truths)
            Path(ours, f"{path.stem}.md").write_text(export.markdown(read_file(path).blocks))
        subprocess.run([sys.executable, scorer, truths, ours], check=True)


def without_ocr(path):
    job = job_for(path)
    return export.markdown(readers.assemble(job, [readers.read(job, None)]).blocks)


def milliseconds(read, paths):
    """The CPU time of a page, in the second of two rounds."""
    for _ in range(2):
        start = time.process_time()
        for path in paths:
            read(path)
    return 1000 * (time.process_time() - start) / len(paths)


def compare_times(paths):
    import pymupdf4llm  # First: once we have imported its layout package, it loads no model.

    theirs = milliseconds(lambda path: pymupdf4llm.to_markdown(path, use_ocr=False), paths)
    ours = milliseconds(without_ocr, paths)
    print("| Reader | CPU ms a page |\n| --- | --- |")
    print(f"| Citestream | {ours:.0f} |\n| PyMuPDF4LLM | {theirs:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["tuned", "unseen", "all"], default="all")
    parser.add_argument("--time", action="store_true", help="measure CPU time, not quality")
    options = parser.parse_args()
    folder = Path(os.environ.get("CITESTREAM_BENCHMARKS") or sys.exit("Set CITESTREAM_BENCHMARKS."))
    paths = pages(folder / "dpbench", options.part)
    if options.time:
        compare_times(paths)
    else:
        score(folder / "score_layout.py", paths)


if __name__ == "__main__":
    main()
